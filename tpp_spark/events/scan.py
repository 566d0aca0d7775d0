"""One pass over a sheet: convert every row, give it a status, and tally the lot."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.cells import mask, numbers_in
from tpp_spark.events.id_lists import Unsplit, listed_values, one_id_each
from tpp_spark.events.infer.missing import missing_words
from tpp_spark.events.infer.roles import Roles
from tpp_spark.events.infer.time_columns import TIME_PARTS
from tpp_spark.events.instants import TimeReading, column_reading, time_reading
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.events.status import EVENTS, FAULTS, Status
from tpp_spark.events.tally import EXAMPLES, Tally
from tpp_spark.events.time import NO_TIME, TimeAxis
from tpp_spark.kernels.jit import Array
from tpp_spark.storage import files

#: Rows without an id are dropped, but a larger share than this means wrong columns.
_MOST_MISSING = 0.4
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
    release: Callable[[], object]

    @property
    def faults(self) -> dict[Status, int]:
        """How many bad rows there are of each kind."""
        counts = self.tally.counts
        return {s: counts[s] for s in FAULTS if counts[s] and s != self.tally.kept}


def scan_sheet(sheet: Sheet, roles: Roles, options: ReadOptions) -> Scan:
    ends, batches = roles.ends, sheet.pick(roles.positions)
    listed = cache(lambda at: listed_values(sheet, at, options.separator))
    # Typed columns have nulls for that, and their sample may cost a job.
    missing = {
        role: []
        if sheet.types and not options.missing
        else missing_words(listed(at), options.missing)
        for role, at in ends.items()
    }

    def ids_in(at: int) -> list[str]:
        return [one for one in listed(at) if not any(one in words for words in missing.values())]

    kinds = dict.fromkeys(ends, ids.common_type(sheet, ends, options.id_type, ids_in))
    if "group" in roles.positions:
        # Group names only have to be told apart, whatever the members' type.
        group = {"group": roles.positions["group"]}
        kinds = {"group": ids.common_type(sheet, group, None if sheet.types else "string")} | kinds
    elif roles.is_membership:
        kinds, batches = {"group": pa.int64()} | kinds, batches.by_task(_a_group_each)
    times = _time_reading(sheet, batches, roles, options) if "time" in roles.positions else None
    loops = not (roles.is_membership or roles.two_sided)
    rules = _Rules(
        kinds, missing, options.separator, times, sheet.types is None, loops, batches.engine.is_lazy
    )
    scanned, release = batches.map(rules.apply).cached_for_now()
    tally = sum(scanned.map(lambda part: part[1]).folded(add).collect(), Tally())
    kept = tally.kept
    rows = scanned.flat_map(lambda part: [part[0][kept]] if kept in part[0] else [])
    axis, time_format = (times.axis, times.time_format) if times else (None, None)
    return Scan(rows, [*kinds.values()][-1], tally, axis, time_format, release)


def _a_group_each(task: int, batches: Iterator[Batch]) -> Iterator[Batch]:
    """Where each row lists a group's members."""
    first = task << 32
    for batch in batches:
        groups = np.arange(first, first := first + len(batch.columns["member"]))
        yield replace(batch, columns=batch.columns | {"group": pa.array(groups)})


def _time_reading(
    sheet: Sheet, batches: Parcels[Batch], roles: Roles, options: ReadOptions
) -> TimeReading:
    at, column = roles.positions["time"], batches.map(lambda batch: _times(batch.columns))
    if parts := {role: at for role, at in roles.positions.items() if role in TIME_PARTS}:
        rows, parts = [row for row in sheet.sample() if row[at]], parts | {"time": at}
        texts = {
            role: pa.array([row[at] for row in rows], pa.string()) for role, at in parts.items()
        }
        return time_reading(ids.TEXT, _times(texts).to_pylist(), options, column)
    return column_reading(sheet, at, options, column)


def _times(columns: Mapping[str, pa.Array]) -> pa.Array:
    """As one text, where the time is spread over several columns."""
    times = columns["time"]
    for part, (mark, default) in TIME_PARTS.items():
        if part in columns or (default and "month" in columns):
            text = columns[part].cast(pa.string()).fill_null("") if part in columns else default
            times = pc.binary_join_element_wise(times.cast(pa.string()), text, mark)
    return times if times is columns["time"] else pc.ascii_trim(times, " ")


@dataclass(frozen=True)
class _Rules:
    id_types: dict[str, pa.DataType]
    #: By the role of each end, the words that stand for no node.
    missing: dict[str, list[str]]
    separator: str | None
    times: TimeReading | None
    is_text: bool
    drops_self_loops: bool
    sealed: bool

    def apply(self, batch: Batch) -> tuple[dict[Status, pa.Table], Tally]:
        """The batch's events by their status, which is their unit of time, and its tally."""
        unsplit: Unsplit = {}
        for role in self.missing:
            quick = {role: ids.if_plain_numbers(batch.columns[role], self.id_types[role])}
            batch = replace(batch, columns=batch.columns | quick)
            batch, whole = one_id_each(batch, role, self.separator)
            unsplit |= whole
        columns, faults = {}, {} if batch.ragged is None else {Status.RAGGED: batch.ragged}
        for role, kind in self.id_types.items():
            missing = self.missing.get(role, ())
            columns[role], found = ids.converted(batch.columns[role], kind, self.is_text, missing)
            faults |= {fault: rows | faults.get(fault, False) for fault, rows in found.items()}
        if self.drops_self_loops:
            faults[Status.SELF_LOOP] = mask(pc.equal(columns["src"], columns["dst"]))
        status = np.zeros(len(next(iter(columns.values()))), np.int8)
        if self.times:
            instants, status[:] = self.times.convert(_times(batch.columns))
            columns["time"], faults[Status.BAD_TIME] = pa.array(instants), instants == NO_TIME
        if "weight" in batch.columns:
            weights, _ = numbers_in(batch.columns["weight"])
            columns["weight"], faults[Status.BAD_WEIGHT] = (
                pa.array(weights),
                ~(np.abs(weights) < 1e100),
            )
        for fault in reversed(_PRECEDENCE):
            if fault in faults and faults[fault].any():
                status[faults[fault]] = fault
        if batch.marked is not None:
            no_event = np.isin(status[batch.marked], _PRECEDENCE[:3])
            status[batch.marked] = np.where(no_event, Status.COMMENT, Status.MARKED)
        events, tally = self._sorted_out(pa.table(columns), status, batch)
        return events, replace(tally, unsplit=unsplit)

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
    if (lacking := counts[Status.NO_ID]) > _MOST_MISSING * counts.total() and not (
        options.skip_bad_rows and counts[scan.tally.kept]
    ):
        raise InputError(
            f"{lacking:,} of the {counts.total():,} rows of {source} lack an id:"
            f"{scan.tally.quote([Status.NO_ID])}\nCheck `columns` and `missing`, or leave them out "
            "with `skip_bad_rows=True`."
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
