"""Membership tables: everyone in a group is linked with everyone else in it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.errors import InputError
from tpp_spark.events.ids import hashes_of
from tpp_spark.events.options import ReadOptions
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import run_starts

_ROWS_PER_TASK = 1 << 21
_PAIRS_PER_BATCH = 1 << 20


@dataclass(frozen=True)
class _Groups:
    """Rows by group and then by member. Each row pairs with the `later` members of its group."""

    rows: pa.Table
    later: Array
    ends: Array


def link_members(
    memberships: Parcels[pa.Table], count: int, options: ReadOptions
) -> tuple[Parcels[pa.Table], int, dict[str, int]]:
    """One event per pair in each group, their number, and counts for the manifest.

    A pair meets when the later of the two first appears in the group, so no event is dated
    before it could be known.
    """
    tasks, most = -(-count // _ROWS_PER_TASK), options.max_group_size

    def post(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        homes = hashes_of(rows["group"].combine_chunks()) % np.uint64(tasks)
        return ((task, rows.filter(homes == task)) for task in np.unique(homes).tolist())

    def receive(inbox: Iterator[pa.Table]) -> list[tuple[_Groups, tuple[Any, ...]]]:
        return [_grouped(pa.concat_tables(inbox), most)]

    grouped = shuffle([memberships.flat_map(post)], tasks, receive).cached()
    groups, large, pairs, largest = zip(*grouped.map(lambda part: part[1]).collect(), strict=True)
    if sum(large) and not options.skip_large_groups:
        size, name = max(largest)
        raise InputError(
            f"{sum(large):,} group(s) have more than {most:,} members; {name!r} has {size:,} and "
            f"would alone make {size * (size - 1) // 2:,} links. Leave such groups out with "
            "`skip_large_groups=True`, or raise `max_group_size`."
        )
    events = grouped.flat_map(lambda part: _pairs(part[0]))
    return events, sum(pairs), {"groups": sum(groups), "skipped_groups": sum(large)}


def _grouped(rows: pa.Table, most: int) -> tuple[_Groups, tuple[Any, ...]]:
    group, member = (
        pc.rank(rows[name], tiebreaker="dense").to_numpy() for name in rows.schema.names[:2]
    )
    times = rows["time"].to_numpy() if "time" in rows.column_names else np.zeros(len(rows))
    keys = group << np.uint64(32) | member
    order = np.lexsort((times, keys))
    # Repeated rows stay, as repeated events do; a later return to the group is not a new meeting.
    order = order[times[order] == times[order][_runs(keys[order])[0]]]
    (firsts, ends), (_, others) = _runs(group[order]), _runs(keys[order])
    sizes, rows = ends - firsts, rows.take(order)
    later = np.where(sizes <= most, ends - others, 0)
    largest = int(sizes.max()), rows["group"][int(sizes.argmax())].as_py()
    counts = len(np.unique(firsts)), len(np.unique(firsts[sizes > most])), int(later.sum())
    return _Groups(rows.drop_columns("group"), later, ends), (*counts, largest)


def _runs(values: Array) -> tuple[Array, Array]:
    """For each row, where its run of equal values begins and ends."""
    bounds = np.append(run_starts(values), len(values))
    return np.repeat(bounds[:-1], np.diff(bounds)), np.repeat(bounds[1:], np.diff(bounds))


def _pairs(groups: _Groups) -> Iterator[pa.Table]:
    batches = np.cumsum(groups.later) // _PAIRS_PER_BATCH
    for rows in np.split(np.arange(len(batches)), run_starts(batches)[1:]):
        later = groups.later[rows]
        first = np.repeat(rows, later)
        second = np.arange(len(first)) + np.repeat(groups.ends[rows] - np.cumsum(later), later)
        one, other = groups.rows.take(first), groups.rows.take(second)
        events = {"src": one["member"], "dst": other["member"]}
        if "time" in one.column_names:
            events["time"] = pc.max_element_wise(one["time"], other["time"])
        yield pa.table(events)
