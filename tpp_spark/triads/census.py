"""The census: each node's profile and the network's triad counts, at one cutoff or at several."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Rows
from tpp_spark.errors import InputError
from tpp_spark.events.instants import shown_times
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Interval, Length, Time
from tpp_spark.graph.blocks import Block, select, take
from tpp_spark.graph.history import with_directions
from tpp_spark.graph.network import Network
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.triads import directed_positions, movement, positions
from tpp_spark.triads.periods import period_snapshots

_COLUMNS = ("degree", *positions.POSITIONS)
_NONE = np.zeros(0, np.int64)
_NO_NODES = Block(0, 1, pa.nulls(0), _NONE, _NONE, defaultdict(lambda: _NONE))


@dataclass(frozen=True)
class Census:
    profiles: Rows
    summary: Callable[[], dict[str, Any]]


def census(
    log: EventLog,
    as_of: Time | None,
    window: Length | None,
    period: Length | None,
    directed: bool,
    verify: bool,
    blocks: int | None,
) -> Census:
    if verify and (directed or period is not None):
        raise InputError("`verify` recounts one undirected census. Leave it out.")
    if period is None:
        intervals = [log.interval(as_of, window)]
    else:
        intervals = period_snapshots(log, period, as_of, window)
    since, until, is_series = intervals[0][0], intervals[-1][1], period is not None
    network = Network.of(log, blocks, since=since, until=until, timed=is_series)
    if is_series:
        network = network.cached()
        parts = movement.in_series([_profiled(network, one, directed) for one in intervals])
    else:
        parts = _profiled(network, (None, None), directed).parcels.map(lambda block: (0, block))
    parts = parts.cached()

    def share(part: tuple[int, Block]) -> dict[int, dict[str, Any]]:
        found = positions.totals(part[1])
        found |= directed_positions.totals(part[1]) if directed else {}
        return {part[0]: found | (movement.totals(part[1]) if is_series else {})}

    @cache
    def totals() -> dict[int, dict[str, Any]]:
        nothing = {number: share((0, _NO_NODES))[0] for number in range(len(intervals))}
        return _added(nothing, *parts.map(share).folded(_added).collect())

    def summary() -> dict[str, Any]:
        found = [
            positions.summary(one) | (directed_positions.summary(one) if directed else {})
            for one in totals().values()
        ]
        if not is_series:
            return found[0]
        labels = [log.time_axis.label(until or 0) for _, until in intervals]
        return found[-1] | movement.summary(labels, found, list(totals().values()))

    of_networks, columns = totals() if directed else {}, [*_COLUMNS]
    columns += directed_positions.COLUMNS * directed
    cutoffs = (
        shown_times(log.time_axis, np.array([one[1] for one in intervals])) if is_series else None
    )

    def rows(part: tuple[int, Block]) -> Iterator[dict[str, Any]]:
        number, block = part
        tables: Any = [{"place": block.present}]
        if directed:
            tables = directed_positions.profiles(block, of_networks[number])
        for table in tables:
            places = table["place"]
            when = {"as_of": pa.repeat(cutoffs[number], len(places))} if cutoffs else {}
            own = take(select(block.nodes, _COLUMNS), places)
            yield {"id": block.ids.take(places)} | when | own | table

    keys = {"id": log.id_type} | ({"as_of": cutoffs.type} if cutoffs else {})
    schema = pa.schema(keys | dict.fromkeys(columns, "int64"))
    profiles = Rows.of(parts.flat_map(rows), schema, list(keys))
    if verify:
        from tpp_spark.triads.verify import verify_profiles

        verify_profiles(log, intervals[0], profiles)
    return Census(profiles.if_empty(positions.EMPTY_WINDOW), summary)


def _profiled(network: Network, interval: Interval, directed: bool) -> Snapshot:
    if directed:
        return directed_positions.profiled(network.snapshot(*interval[::-1], [with_directions]))
    return positions.profiled(network.snapshot(*interval[::-1]))


def _added(*shares: dict[Any, Any]) -> dict[Any, Any]:
    """Sums by key, at any depth."""
    total: dict[Any, Any] = {}
    for key, value in (item for share in shares for item in share.items()):
        if key in total:
            value = _added(total[key], value) if isinstance(value, dict) else total[key] + value
        total[key] = value
    return total
