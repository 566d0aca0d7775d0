"""Reading an event log."""

from dataclasses import replace
from itertools import compress
from operator import add
from typing import Any

import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.id_lists import refuse_doubtful
from tpp_spark.events.ids import TEXT, prefixed
from tpp_spark.events.infer.guessing import may_be_weights
from tpp_spark.events.infer.names import are_placeholders
from tpp_spark.events.infer.roles import Roles, assign_roles, unused_weight
from tpp_spark.events.infer.units import UNIX_UNITS, axis_of_unit, digit_format, settle_unit
from tpp_spark.events.instants import FROM_STEPS
from tpp_spark.events.log import EventLog, linking
from tpp_spark.events.narrowing import EVERYTHING, Needed, needed_files
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.scan import Scan, refuse_bad_rows, scan_sheet
from tpp_spark.events.sheet import Sheet
from tpp_spark.events.sources import files_sheet, name_of, open_sheet
from tpp_spark.events.status import Status
from tpp_spark.events.strays import span_on
from tpp_spark.events.tally import Tally
from tpp_spark.events.time import UNIT_LENGTHS, TimeAxis
from tpp_spark.progress import note

#: The memory that an event takes from reading it to the end of a census, besides its ids' text.
_BYTES_PER_EVENT = 110


def read_events(
    engine: Engine,
    source: Any,
    options: ReadOptions,
    weight: str | None = None,
    needed: Needed = EVERYTHING,
) -> EventLog:
    """Read the log in a file, folder, glob, `table:NAME` or DataFrame.

    It costs one pass over the input. Whatever is ambiguous or unreadable raises an InputError
    that names the option which settles it. `weight` is the column that a model learnt from.
    Files that hold nothing `needed` may be left out.
    """
    sheet, name = open_sheet(engine, source, options), name_of(source)
    roles = assign_roles(sheet, options, weight)
    if sheet.listing and (narrowed := needed_files(engine, sheet, roles, options, needed)):
        files = list(compress(sheet.listing.files, narrowed.is_kept))
        part = files_sheet(engine, replace(sheet.listing, files=files, is_partial=True), options)
        part.details["files_not_needed"] = len(sheet.listing.files) - len(files)
        log = _read(engine, part, assign_roles(part, options, weight), narrowed.options, name)
        if narrowed.suffices(log, needed):
            return log
    return _read(engine, sheet, roles, options, name)


def _read(engine: Engine, sheet: Sheet, roles: Roles, options: ReadOptions, name: str) -> EventLog:
    event_bytes = _event_bytes(sheet, roles)
    engine.reserve(sheet.size * event_bytes)
    scan = _settled_scan(sheet, roles, options)
    if _has_no_times(sheet, roles, scan, options):
        scan = _settled_scan(sheet, roles := roles.without_time(), options)
    refuse_doubtful(sheet, roles.ends, roles.two_sided, scan.tally.unsplit)
    refuse_bad_rows(scan, name, options)
    tally, counts = scan.tally, scan.tally.counts
    if not counts[tally.kept]:
        loops = counts[Status.SELF_LOOP]
        cause = f"all its {loops:,} rows are self-loops" if loops else "it has no rows"
        raise InputError(f"There are no events in {name}: {cause}. Check the file and `columns`.")

    events, details = scan.rows, dict(sheet.details)
    if scan.time_format:
        details["time_format"] = scan.time_format
    if roles.is_membership:
        from tpp_spark.events.membership import link_members

        events, pairs, groups = link_members(events, counts[tally.kept], options)
        if not pairs:
            raise InputError(
                f"No group in {name} links two members. Check `columns`. If a cell lists several, "
                "name what parts them, as in `separator=';'`."
            )
        engine.reserve(pairs * event_bytes)
        details |= groups
    if "weight" in roles.positions:
        details["negative_events"] = _negatives(events, counts[tally.kept])
    elif columns := unused_weight(sheet, roles.positions):
        details["columns_with_weight"] = columns
    labels = {role: sheet.label(at) for role, at in roles.positions.items()}
    prefixes = {}
    if roles.two_sided:  # So that user 7 and item 7 stay two nodes.
        alike = labels["src"] == labels["dst"]
        prefixes = {end: f"{end if alike else labels[end]}:" for end in ("src", "dst")}
        events = events.map(lambda some: _kept_apart(some, prefixes))
    if scan.axis and (dated := FROM_STEPS.get(scan.axis.unit or "")):
        events = events.map(
            lambda e: e.set_column(2, "time", pa.array(dated(e["time"].to_numpy())))
        )
    if events is not scan.rows or len(tally.times) > 1:
        events, tally = _tallied(events)
    return EventLog(
        events=events,
        id_type=TEXT if roles.two_sided else scan.id_type,
        axis=scan.axis,
        span=span_on(scan.axis, tally.bins, tally.grain) if scan.axis else None,
        count=tally.counts[tally.kept],
        checksum=tally.checksum if engine.is_lazy else None,
        rows=counts.total() - counts[Status.COMMENT],
        self_loops=counts[Status.SELF_LOOP],
        missing_ends=counts[Status.NO_ID],
        skipped=sum(scan.faults.values()),
        prefixes=prefixes,
        columns=labels,
        details=details,
        bins=tally.bins,
        release=scan.release,
    )


def _event_bytes(sheet: Sheet, roles: Roles) -> float:
    texts = [at for at in roles.positions.values() if sheet.size and sheet.holds_text(at)]
    ids = [value for at in texts if at != roles.positions.get("time") for value in sheet.values(at)]
    return _BYTES_PER_EVENT + 4 * sum(map(len, ids)) / max(len(ids), 1)


def _settled_scan(sheet: Sheet, roles: Roles, options: ReadOptions) -> Scan:
    """Scan the sheet, and again in the rare cases where the whole belies its first rows."""
    scan = scan_sheet(sheet, roles, options)
    tally = scan.tally
    if (odd := tally.counts[Status.NOT_INTEGER]) and options.id_type is None:
        note(
            f"Ids are read as strings, because {odd:,} row(s) have one that is no plain integer. "
            "If those stand for no node, name them in `missing`."
            + tally.quote([Status.NOT_INTEGER])
        )
        del scan
        return _settled_scan(sheet, roles, options.model_copy(update={"id_type": "string"}))
    if scan.axis or not (bins := tally.bins):
        return scan
    scale = list(UNIX_UNITS)[tally.kept]
    length = UNIT_LENGTHS[scale]
    whole = tally.grain % length == 0
    edges = [at * length.denominator // length.numerator for b in bins for at in (b.first, b.last)]
    if whole and (form := digit_format(edges)):
        return scan_sheet(sheet, roles, options.model_copy(update={"time_format": form}))
    left = tally.counts[tally.kept] / 2
    median = next(bin.first for bin in bins if (left := left - bin.count) <= 0)
    unit = settle_unit(
        scale, bins[0].first, median, bins[-1].last, whole, sheet.label(roles.positions["time"])
    )
    return replace(scan, axis=axis_of_unit(unit))


def _has_no_times(sheet: Sheet, roles: Roles, scan: Scan, options: ReadOptions) -> bool:
    """Whether the column that we took for the time proves empty, or to hold weights."""
    tally, at = scan.tally, roles.positions.get("time")
    if at is None or roles.is_time_stated or options.time_unit:
        return False
    if not tally.bins:
        return tally.counts[Status.BAD_TIME] > 0 and not sheet.values(at)
    is_guess = at == 2 and are_placeholders(sheet.names or []) and scan.axis == TimeAxis("steps")
    if is_guess and may_be_weights(sheet, roles.positions, tally.bins, tally.grain):
        note(
            "The third column may hold weights, so it is not read as the time. If it is the time, "
            "say `columns='src,dst,time'`."
        )
        return True
    return False


def _negatives(events: Parcels[pa.Table], count: int) -> int:
    negatives = sum(events.map(lambda some: len(some) - len(linking(some))).collect())
    if negatives == count:
        raise InputError("Every event has a negative weight, and such events make no link.")
    return negatives


def _tallied(events: Parcels[pa.Table]) -> tuple[Parcels[pa.Table], Tally]:
    events, sealed = events.cached(), events.engine.is_lazy
    return events, events.map(lambda some: Tally.of(some, sealed=sealed)).reduce(add)


def _kept_apart(events: pa.Table, prefixes: dict[str, str]) -> pa.Table:
    for at, end in enumerate(("src", "dst")):
        events = events.set_column(at, end, prefixed(events[end], prefixes[end]))
    return events
