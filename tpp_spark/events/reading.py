"""Reading event logs and lists of nodes."""

from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tpp_spark.events.instants import years_to_instants
from tpp_spark.events.log import EventLog, Span
from tpp_spark.events.membership import link_members
from tpp_spark.events.nodes import listed_nodes
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.roles import Roles, assign_roles
from tpp_spark.events.scan import Scan, refuse_bad_rows, scan_table
from tpp_spark.events.sources import explained_failures, open_table
from tpp_spark.events.status import Status
from tpp_spark.events.strays import span_on
from tpp_spark.events.table import Table, frame_table
from tpp_spark.events.tally import Bin, Tally, take_tally
from tpp_spark.events.time import STEP, UNIT_LENGTHS, TimeAxis
from tpp_spark.events.units import UNIX_UNITS, axis_of_unit, digit_format, settle_unit
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import note

_DEFAULTS = ReadOptions()


def read_events(spark: SparkSession, source: str, options: ReadOptions = _DEFAULTS) -> EventLog:
    """Read the log in a file, folder, glob or `table:NAME` of text, JSON Lines or Parquet.

    It costs one pass over the input. Whatever is ambiguous or unreadable raises an InputError
    that names the option which settles it.
    """
    with explained_failures(source):
        return _read(open_table(spark, source, options), source, options)


def from_frame(frame: DataFrame, options: ReadOptions = _DEFAULTS) -> EventLog:
    """Read the log in a DataFrame, which must give the same rows each time it is evaluated."""
    return _read(frame_table(frame), "the DataFrame", options)


def read_nodes(spark: SparkSession, source: str, log: EventLog) -> DataFrame:
    """Read a list of nodes, one id per line or Parquet, as distinct `id`s of the log's type."""
    with explained_failures(source):
        return listed_nodes(spark, source, log.events.schema["src"].dataType.simpleString())


def _read(table: Table, source: str, options: ReadOptions) -> EventLog:
    roles = assign_roles(table, options)
    scan = _settled_scan(table, roles, options)
    refuse_bad_rows(scan, source, options)
    tally, counts = scan.tally, scan.tally.counts
    if not counts[tally.kept]:
        loops = counts[Status.SELF_LOOP]
        cause = f"all its {loops:,} rows are self-loops" if loops else "it has no rows"
        raise InputError(f"There are no events in {source}: {cause}. Check the file and --columns.")

    events = scan.rows.where(f"status = {tally.kept:d}").drop("status")
    details: dict[str, Any] = dict(table.details)
    if scan.time_format:
        details["time_format"] = scan.time_format
    if roles.is_membership:
        events, groups = link_members(events, options)
        details |= groups
        tally = take_tally(events.withColumn("status", F.lit(int(Status.EVENT))))
        if not tally.counts:
            raise InputError(f"No group in {source} links two members. Check --columns.")
    labels = {role: table.label(at) for role, at in roles.positions.items()}
    if roles.two_sided:
        events = _kept_apart(events, labels)
    if scan.axis and scan.axis.unit == "years":
        events = years_to_instants(events)
    return EventLog(
        events=events,
        axis=scan.axis,
        span=_span(tally, scan.axis) if scan.axis else None,
        count=tally.counts[tally.kept],
        rows=counts.total() - counts[Status.COMMENT],
        self_loops=counts[Status.SELF_LOOP],
        skipped=sum(scan.faults.values()),
        two_sided=roles.two_sided,
        columns=labels,
        details=details,
    )


def _settled_scan(table: Table, roles: Roles, options: ReadOptions) -> Scan:
    """Scan the table, and again in the rare cases where the whole belies its first rows."""
    scan = scan_table(table, roles, options)
    if (odd := scan.tally.counts[Status.NOT_INTEGER]) and options.id_type is None:
        note(
            f"Ids are read as strings, because {odd:,} row(s) have one that is no plain integer. "
            "If those are missing values, use --id-type integer --skip-bad-rows."
            + scan.examples([Status.NOT_INTEGER])
        )
        return _settled_scan(table, roles, options.model_copy(update={"id_type": "string"}))
    tally = scan.tally
    if scan.axis or not tally.bins:
        return scan
    scale = list(UNIX_UNITS)[tally.kept]
    length = UNIT_LENGTHS[scale]
    whole = tally.grain >= length
    edges = [int(at / length) for bin in tally.bins for at in (bin.first, bin.last)]
    if whole and (form := digit_format(edges)):
        return scan_table(table, roles, options.model_copy(update={"time_format": form}))
    unit = settle_unit(scale, tally.bins[0].first, tally.median, tally.bins[-1].last, whole)
    return replace(scan, axis=axis_of_unit(unit))


def _kept_apart(events: DataFrame, labels: dict[str, str]) -> DataFrame:
    """Prefix each id with its column's name, so that user 7 and item 7 stay two nodes."""
    names = labels if labels["src"] != labels["dst"] else {"src": "src", "dst": "dst"}
    prefixed = {
        end: F.concat(F.lit(f"{names[end]}:"), F.col(end).cast("string")) for end in ("src", "dst")
    }
    return events.withColumns(prefixed)


def _span(tally: Tally, axis: TimeAxis) -> Span:
    if axis.unit != "years":
        return span_on(axis, tally.bins, tally.grain)
    starts = [(axis.instant(f"{bin.first // STEP:04}"), bin.count) for bin in tally.bins]
    return span_on(axis, [Bin(start, start, count) for start, count in starts])
