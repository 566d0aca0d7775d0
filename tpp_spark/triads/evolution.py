"""The triad evolution matrix (section 5.1.1), without enumerating triples.

Among the nodes of the earlier snapshot, each edge is lost, gained or kept. The self-join counts
triangles by their three types, typed degrees give the two-paths, and inclusion-exclusion gives
every cell. One pass serves many windows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tpp_spark.engine.caching import cache_scope
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Interval, Length, Time
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History, is_between
from tpp_spark.graph.network import Network
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.progress import step
from tpp_spark.triads.directed_types import TYPES
from tpp_spark.triads.pair_histories import Directed, Undirected
from tpp_spark.triads.periods import period_snapshots
from tpp_spark.triads.positions import downward
from tpp_spark.triads.triples import all_triples, in_every_order, tally


@dataclass(frozen=True)
class Transitions:
    """`counts[i][j]` triples are of type i in the earlier snapshot and j in the later one."""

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
    directed: bool,
    verify: bool,
    blocks: int | None,
) -> list[dict[str, Any]]:
    """The windows of tem.json: one for each `period`, stepping back from `as_of`."""
    if verify and directed:
        raise InputError("`verify` recounts undirected triads. Leave it out.")
    label: Any = log.time_axis.label
    intervals = period_snapshots(log, period, as_of, window)
    with step("Counting transitions"):
        network = Network.of(log, blocks, since=intervals[0][0], until=intervals[-1][1])
        counted = transitions(network, intervals, directed)
    windows = []
    for (earlier, later), found in zip(pairwise(intervals), counted, strict=True):
        if verify:
            from tpp_spark.triads.verify import verify_transitions

            verify_transitions(log, earlier, later, found.counts)
        own = {"types": list(TYPES)} if directed else {"likelihood": found.likelihood}
        when = {"start": label(earlier[1]), "end": label(later[1])}
        windows.append(when | vars(found) | {"matrix": found.matrix} | own)
    return windows


def transitions(
    network: Network, intervals: Sequence[Interval], directed: bool = False
) -> list[Transitions]:
    """The transitions from each of these snapshots, in order of time, to the next."""
    kind = Directed() if directed else Undirected()
    return [
        window
        for first in range(0, len(intervals) - 1, kind.windows_per_pass)
        for window in _one_pass(network, intervals[first : first + kind.windows_per_pass + 1], kind)
    ]


def _one_pass(
    network: Network, intervals: Sequence[Interval], kind: Undirected
) -> list[Transitions]:
    windows, size = len(intervals) - 1, len(kind.reverse)

    def membership(history: History, block: Block) -> Block:
        """For each node, and each way of each arc, a bit for each snapshot that it is in."""
        bits = np.zeros(len(history.times), np.uint32)
        for bit, (since, as_of) in enumerate(intervals):
            bits |= is_between(history.times, since, as_of) * np.uint32(1 << bit)
        starts = history.arc_offsets[:-1]
        arcs = np.array([np.bitwise_or.reduceat(bits * way, starts) for way in kind.ways(history)])
        nodes, present = np.zeros(len(block.ids), np.uint32), block.present
        nodes[present] = np.bitwise_or.reduceat(np.bitwise_or.reduce(arcs), block.offsets[present])
        return block.with_arcs(snapshots=arcs.T).with_nodes(snapshots=nodes)

    def typed(block: Block, far: Columns) -> Block:
        before: Any = block.arcs["snapshots"].T
        after = before >> 1 & far["snapshots"] & block.per_arc(block.nodes["snapshots"])
        return block.without("snapshots").with_arcs(
            types=kind.types(before, after, windows), downward=downward(block, far["degree"])
        )

    def by_node(block: Block) -> list[Array]:
        member = block.nodes["snapshots"]
        nodes = np.array([np.count_nonzero(member & 1 << window) for window in range(windows)])
        return [nodes, *kind.degrees(block.arcs["types"], block.offsets, windows)]

    def by_tile(tile: Tile) -> Array:
        counts = np.zeros((windows, size, size, size), np.int64)
        for rows, pairs in tile.pairs(tile.edges["s"], tile.edges["t"]):
            kind.triangles(pairs, tile.edges["types"][rows], counts)
        return counts

    union = network.snapshot(intervals[-1][1], intervals[0][0], [membership])
    with cache_scope(own=True):
        snapshot = union.with_neighbours(["degree", "snapshots"], typed).cached()
        shares = snapshot.parcels.map(by_node).collect()
        if not shares:
            return [
                _cells(kind, 0, *(np.zeros([size] * axes, int) for axes in (1, 2, 3)))
            ] * windows
        tiles = snapshot.tiles(Reads(arcs=("types",), edges=("types",)), "downward")
        triangles = tiles.map(by_tile).reduce(np.add)
    totals = [np.sum(parts, axis=0) for parts in zip(*shares, strict=True)]
    return [_cells(kind, int(n), *window) for n, *window in zip(*totals, triangles, strict=True)]


def _cells(kind: Undirected, n: int, arcs: Array, products: Array, triangles: Array) -> Transitions:
    triples = all_triples(n, arcs, products, in_every_order(triangles, kind.reverse), kind.reverse)
    before, after = (kind.triad_types[np.ix_(at, at, at)] for at in (kind.before, kind.after))
    size = int(kind.triad_types.max()) + 1
    counts = tally(triples, before * size + after, size**2)
    return Transitions(n, [counts[first : first + size] for first in range(0, size**2, size)])
