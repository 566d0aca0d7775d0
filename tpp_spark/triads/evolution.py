"""The triad evolution matrix (section 5.1.1), without enumerating triples.

Among the nodes of the earlier snapshot, each edge is lost, gained or kept. The self-join counts
triangles by their three types, typed degrees give the two-paths, and inclusion-exclusion gives
every cell. One pass serves many windows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement, pairwise
from math import comb
from typing import Any

import numpy as np

from tpp_spark.engine.caching import cache_scope
from tpp_spark.errors import InputError, spelt
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Interval, Length, Time
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History
from tpp_spark.graph.network import Network
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.transitions import typed_degrees, typed_triangles
from tpp_spark.progress import note, step
from tpp_spark.triads.census import downward

LOST, GAINED, KEPT = TYPES = 1, 2, 3
WINDOWS_PER_PASS, MAX_WINDOWS = 30, 1000


@dataclass(frozen=True)
class Transitions:
    """`counts[i][j]` triples have i edges in the earlier snapshot and j in the later one."""

    nodes: int
    counts: list[list[int]]

    @property
    def matrix(self) -> list[list[float]]:
        return [[count / (sum(row) or 1) for count in row] for row in self.counts]

    @property
    def likelihood(self) -> list[float]:
        """Equation 3: the chance that a pair in each collocation element links."""
        empty, lone, path, _ = self.matrix
        beside = lone[2] / 2 + lone[3]
        return [empty[1] / 3 + 2 * empty[2] / 3 + empty[3], beside, beside, path[3]]


def evolution(
    log: EventLog,
    period: Length,
    as_of: Time | None,
    window: Length | None,
    verify: bool,
    blocks: int | None,
) -> list[dict[str, Any]]:
    """The windows of tem.json: one for each `period`, stepping back from `as_of`."""
    axis, times = log.time_axis, period_ends(log, period, as_of)
    recent = None if window is None else axis.duration(window)
    intervals = [(recent.shift(time, -1) if recent else None, time) for time in times]
    with step("Counting transitions"):
        counted = transitions(Network.of(log, blocks, since=intervals[0][0]), intervals)
    windows = []
    for (earlier, later), found in zip(pairwise(intervals), counted, strict=True):
        if verify:
            from tpp_spark.triads.verify import verify_transitions

            verify_transitions(log, earlier, later, found.counts)
        when = {"start": axis.label(earlier[1]), "end": axis.label(later[1])}
        windows.append(
            when | vars(found) | {"matrix": found.matrix, "likelihood": found.likelihood}
        )
    return windows


def period_ends(log: EventLog, period: Length, as_of: Time | None) -> list[int]:
    """Two or more cutoffs a period apart, from the start of the log up to `as_of`."""
    axis, end = log.time_axis, log.cutoff(as_of)
    stride, length = axis.duration(period), end - log.start
    if length > (MAX_WINDOWS + 1) * stride.length:
        raise InputError(
            f"A period of {stride} makes {length // stride.length:,} windows, and the limit is "
            f"{MAX_WINDOWS:,}. Try {spelt(period=axis.span_text(length // 12))}."
        )
    steps = range(max(length, 0) // stride.length + 1, -1, -1)
    times = [time for back in steps if (time := stride.shift(end, -back)) > log.start]
    if len(times) < 2:
        shorter = axis.span_text((length if length > 0 else log.end - log.start) // 4)
        raise InputError(
            f"Too little history: the log starts at {axis.label(log.start)}, not even a period of "
            f"{stride} before {axis.label(end)}. Try {spelt(period=shorter)}"
            f"{' without `as_of`' * (length <= 0)}."
        )
    if times[-2] > log.last:
        raise InputError(
            f"The last event is at {axis.label(log.last)}, so nothing happens in the period before "
            f"{axis.label(end)}. Use an earlier `as_of`."
        )
    if end - log.end > stride.length / 4:
        note(f"The log ends at {axis.label(log.end)}, so it covers only part of the last window.")
    return times


def transitions(network: Network, intervals: Sequence[Interval]) -> list[Transitions]:
    """The transitions from each of these snapshots, in order of time, to the next."""
    return [
        window
        for first in range(0, len(intervals) - 1, WINDOWS_PER_PASS)
        for window in _one_pass(network, intervals[first : first + WINDOWS_PER_PASS + 1])
    ]


def _one_pass(network: Network, intervals: Sequence[Interval]) -> list[Transitions]:
    windows = len(intervals) - 1

    def by_node(block: Block) -> list[Array]:
        member = block.nodes["snapshots"]
        nodes = np.array([np.count_nonzero(member & 1 << window) for window in range(windows)])
        return [nodes, *typed_degrees(block.arcs["types"], block.offsets, windows)]

    def by_tile(tile: Tile) -> Array:
        counts = np.zeros((windows, 4, 4), np.int64)
        for rows, pairs in tile.pairs(tile.edges["s"], tile.edges["t"]):
            typed_triangles(pairs.per_path(tile.edges["types"][rows]), *pairs.arcs("types"), counts)
        return counts

    union = network.snapshot(
        intervals[-1][1], intervals[0][0], [lambda h, b: _membership(h, b, intervals)]
    )
    with cache_scope(own=True):
        typed = union.with_neighbours(["degree", "snapshots"], _typed).cached()
        shares = typed.parcels.map(by_node).collect()
        if not shares:
            return [Transitions(0, [[0] * 4 for _ in range(4)])] * windows
        tiles = typed.tiles(Reads(arcs=("types",), edges=("types",)), "downward")
        triangles = tiles.map(by_tile).reduce(np.add)
    totals = [np.sum(parts, axis=0).tolist() for parts in zip(*shares, strict=True)]
    return [_cells(*window) for window in zip(*totals, triangles.tolist(), strict=True)]


def _membership(history: History, block: Block, intervals: Sequence[Interval]) -> Block:
    """Arc and node columns `snapshots`, with a bit for each snapshot that they are in."""
    bits = np.zeros(len(history.times), np.uint32)
    for bit, (since, as_of) in enumerate(intervals):
        inside = history.times < as_of
        if since is not None:
            inside &= history.times >= since
        bits |= inside * np.uint32(1 << bit)
    arcs = np.bitwise_or.reduceat(bits, history.arc_offsets[:-1])
    nodes, present = np.zeros(len(block.ids), np.uint32), block.present
    nodes[present] = np.bitwise_or.reduceat(arcs, block.offsets[present])
    return block.with_arcs(snapshots=arcs).with_nodes(snapshots=nodes)


def _typed(block: Block, far: Columns) -> Block:
    before = block.arcs["snapshots"]
    after = before >> 1 & far["snapshots"] & block.per_arc(block.nodes["snapshots"])
    types = after.astype(np.int64) << 32 | before
    return block.without("snapshots").with_arcs(
        types=types, downward=downward(block, far["degree"])
    )


def _cells(
    nodes: int, arcs: list[int], products: list[list[int]], triangles: list[list[int]]
) -> Transitions:
    """Count triples by the types of their edges, taking from each shape those in a larger one."""
    triples: Counter[tuple[int, ...]] = Counter()
    for three in combinations_with_replacement(TYPES, 3):
        triples[three] = triangles[three.count(LOST)][three.count(GAINED)]
    for a, b in combinations_with_replacement(TYPES, 2):
        triples[a, b] = (products[a][a] - arcs[a]) // 2 if a == b else products[a][b]
    for a in TYPES:
        triples[(a,)] = arcs[a] // 2 * (nodes - 2)
    triples[()] = comb(nodes, 3)
    counts = [[0] * 4 for _ in range(4)]
    for types in sorted(triples, key=len, reverse=True):
        for size in range(len(types)):
            for part in combinations(types, size):
                triples[part] -= triples[types]
        counts[len(types) - types.count(GAINED)][len(types) - types.count(LOST)] += triples[types]
    return Transitions(nodes, counts)
