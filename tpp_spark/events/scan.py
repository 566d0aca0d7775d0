"""One pass over a sheet: convert every row, give it a status, and tally the lot."""

from collections import Counter
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.cells import mask, numbers_in
from tpp_spark.events.infer.roles import Roles
from tpp_spark.events.instants import TimeReading, time_reading
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.events.status import EVENTS, FAULTS, Status
from tpp_spark.events.tally import EXAMPLES, Tally
from tpp_spark.events.time import NO_TIME, TimeAxis
from tpp_spark.kernels.jit import Array
from tpp_spark.storage import files

#: Of the faults that a row has, the first counts. With one of the first three it is no event.
_PRECEDENCE = (
    Status.RAGGED,
    Status.NO_ID,
    Status.BAD_TIME,
    Status.BAD_WEIGHT,
    Status.UNDECODABLE,
    Status.INEXACT_ID,
    Status.NOT_INTEGER,
    Status.SELF_LOOP,
)


@dataclass(frozen=True)
class Scan:
    #: The kept rows: the two id columns under their roles' names, and perhaps `time` and `weight`.
    rows: Parcels[pa.Table]
    id_type: pa.DataType
    tally: Tally
    #: None without times, and while the unit of numbers is open.
    axis: TimeAxis | None
    time_format: str | None

    @property
    def faults(self) -> dict[Status, int]:
        """How many bad rows there are of each kind."""
        counts = self.tally.counts
        return {s: counts[s] for s in FAULTS if counts[s] and s != self.tally.kept}


def scan_sheet(sheet: Sheet, roles: Roles, options: ReadOptions) -> Scan:
    ends = {
        role: at for role, at in roles.positions.items() if role not in ("time", "clock", "weight")
    }
    if roles.is_membership:
        # Group names only have to be told apart, whatever the members' type.
        stated = {"group": None if sheet.types else "string", "member": options.id_type}
        kinds = {role: ids.common_type(sheet, {role: ends[role]}, stated[role]) for role in stated}
    else:
        kinds = dict.fromkeys(("src", "dst"), ids.common_type(sheet, ends, options.id_type))
    batches = sheet.pick(roles.positions)
    times = _time_reading(sheet, batches, roles, options) if "time" in roles.positions else None
    loops = not (roles.is_membership or roles.two_sided)
    rules = _Rules(kinds, times, sheet.types is None, loops, batches.engine.is_lazy)
    scanned = batches.map(rules.apply).cached()
    tally = sum(scanned.map(lambda part: part[1]).folded(add).collect(), Tally())
    kept = tally.kept
    rows = scanned.flat_map(lambda part: [part[0][kept]] if kept in part[0] else [])
    axis, time_format = (times.axis, times.time_format) if times else (None, None)
    return Scan(rows, [*kinds.values()][-1], tally, axis, time_format)


def _time_reading(
    sheet: Sheet, batches: Parcels[Batch], roles: Roles, options: ReadOptions
) -> TimeReading:
    at, column = roles.positions["time"], batches.map(_times)
    if (clock := roles.positions.get("clock")) is not None:
        sample = [f"{row[at]} {row[clock]}".strip() for row in sheet.sample() if row[at]]
        return time_reading(ids.TEXT, sample, options, column)
    if sheet.types is None or sheet.holds_text(at):
        return time_reading(ids.TEXT, sheet.values(at), options, column)
    return time_reading(sheet.types[at], [], options, column)


def _times(batch: Batch) -> pa.Array:
    if "clock" not in batch.columns:
        return batch.columns["time"]
    date, clock = (batch.columns[role].cast(pa.string()) for role in ("time", "clock"))
    return pc.binary_join_element_wise(date, clock.fill_null(""), " ")


@dataclass(frozen=True)
class _Rules:
    id_types: dict[str, pa.DataType]
    times: TimeReading | None
    is_text: bool
    drops_self_loops: bool
    sealed: bool

    def apply(self, batch: Batch) -> tuple[dict[Status, pa.Table], Tally]:
        """The batch's events by their status, which is their unit of time, and its tally."""
        columns, faults = {}, {} if batch.ragged is None else {Status.RAGGED: batch.ragged}
        for role, kind in self.id_types.items():
            columns[role], found = ids.converted(batch.columns[role], kind, self.is_text)
            faults |= {fault: rows | faults.get(fault, False) for fault, rows in found.items()}
        if self.drops_self_loops:
            faults[Status.SELF_LOOP] = mask(pc.equal(columns["src"], columns["dst"]))
        status = np.zeros(len(next(iter(columns.values()))), np.int8)
        if self.times:
            instants, status[:] = self.times.convert(_times(batch))
            columns["time"], faults[Status.BAD_TIME] = pa.array(instants), instants == NO_TIME
        if "weight" in batch.columns:
            weights, _ = numbers_in(batch.columns["weight"])
            columns["weight"], faults[Status.BAD_WEIGHT] = pa.array(weights), ~np.isfinite(weights)
        for fault in reversed(_PRECEDENCE):
            if fault in faults and faults[fault].any():
                status[faults[fault]] = fault
        if batch.marked is not None:
            no_event = np.isin(status[batch.marked], _PRECEDENCE[:3])
            status[batch.marked] = np.where(no_event, Status.COMMENT, Status.MARKED)
        return self._sorted_out(pa.table(columns), status, batch)

    def _sorted_out(
        self, table: pa.Table, status: Array, batch: Batch
    ) -> tuple[dict[Status, pa.Table], Tally]:
        present: Any = (
            np.flatnonzero(np.bincount(status)) if status.any() else [0] * bool(len(table))
        )
        events, others, examples = {}, Counter[Status](), []
        for fate in map(Status, present):
            rows = np.flatnonzero(status == fate) if len(present) > 1 else range(len(table))
            if fate in EVENTS:
                events[fate] = table.filter(status == fate) if len(present) > 1 else table
            else:
                others[fate] = len(rows)
            if fate not in (Status.SELF_LOOP, Status.COMMENT):
                examples += [(row, fate) for row in rows[:EXAMPLES]]
        place = f"{files.display(batch.file)}: " if batch.file else ""
        quoted: list[tuple[Status, str]] = [
            (fate, f"{place}{batch.line(row)[:120]!r}") for row, fate in sorted(examples)
        ]
        tallies = (Tally.of(part, fate, self.sealed) for fate, part in events.items())
        return events, reduce(add, tallies, Tally(others, examples=quoted))


def refuse_bad_rows(scan: Scan, source: str, options: ReadOptions) -> None:
    """Stop at rows that are in doubt, and at bad rows unless they may be skipped."""
    counts, faults = scan.tally.counts, scan.faults
    if counts[Status.MARKED]:
        raise InputError(
            f"{counts[Status.MARKED]:,} line(s) of {source} start with # or % like comments, yet "
            f"read as events:{scan.tally.quote([Status.MARKED])}\n"
            "Drop them with `comments='yes'`, or keep them with `comments='no'`."
        )
    if not faults or (options.skip_bad_rows and counts[scan.tally.kept]):
        return
    causes = ", ".join(f"{count:,} with {FAULTS[status][0]}" for status, count in faults.items())
    hints = ", ".join(dict.fromkeys(FAULTS[status][1] for status in faults if FAULTS[status][1]))
    fixes = ["Fix them", *([f"see {hints}"] if hints else [])]
    if counts[scan.tally.kept]:
        fixes.append("leave them out with `skip_bad_rows=True`")
    raise InputError(
        f"Cannot read {sum(faults.values()):,} of the {counts.total() - counts[Status.COMMENT]:,} "
        f"rows of {source} ({causes}):{scan.tally.quote(list(faults))}\n{', or '.join(fixes)}."
    )
