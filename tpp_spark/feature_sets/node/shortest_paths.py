"""Betweenness and closeness, from libraries that need the whole graph on the driver."""

from __future__ import annotations

from typing import Any

import numpy as np

from tpp_spark.engine.caching import once
from tpp_spark.errors import InputError
from tpp_spark.feature_sets.measuring import Cutoff, Features
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import with_hashes
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.whole import WholeGraph
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import group
from tpp_spark.progress import step

MAX_EDGES = 2_000_000
EXACT_NODES = 2_000
SOURCES = 500


def betweenness(adjacency: Any, seed: int) -> Array:
    """The share of shortest paths through each node; estimated above EXACT_NODES nodes."""
    import networkit

    nodes, edges = adjacency.shape[0], adjacency.tocoo()
    once = edges.row < edges.col
    graph = networkit.Graph(nodes)
    graph.addEdges((edges.row[once].astype(np.uint64), edges.col[once].astype(np.uint64)))
    threads = networkit.getMaxNumberOfThreads()
    # More threads would draw sources and add paths in no fixed order.
    networkit.setNumberOfThreads(1)
    try:
        networkit.setSeed(seed, False)
        if nodes <= EXACT_NODES:
            paths = networkit.centrality.Betweenness(graph).run().scores()
        else:
            paths = networkit.centrality.EstimateBetweenness(graph, SOURCES).run().scores()
    finally:
        networkit.setNumberOfThreads(threads)
    return np.array(paths) / max((nodes - 1) * (nodes - 2), 1)


def closeness(adjacency: Any, seed: int) -> Array:
    """With the Wasserman-Faust correction; above EXACT_NODES, from SOURCES per component."""
    from scipy.sparse import csgraph

    nodes = adjacency.shape[0]
    count, component = csgraph.connected_components(adjacency)
    shuffled = np.random.default_rng(seed).permutation(nodes)
    order, offsets = group(component[shuffled].astype(np.uint32), count)
    sizes = np.diff(offsets).astype(np.int64)
    total, heard = np.zeros(nodes), np.zeros(nodes)
    for turn in range(sizes.max() if nodes <= EXACT_NODES else min(sizes.max(), SOURCES)):
        # Components don't touch, so one search serves a source in each.
        sources = shuffled[order[offsets[:-1][sizes > turn] + turn]]
        distance = csgraph.dijkstra(adjacency, indices=sources, min_only=True)
        reached = np.isfinite(distance) & (distance > 0)
        total[reached] += distance[reached]
        heard += reached
    return heard / total * (sizes[component] - 1) / (nodes - 1)  # type: ignore[no-any-return]


def _centralities(cutoff: Cutoff) -> tuple[Array, Columns]:
    from scipy.sparse import csr_array

    with step("Betweenness and closeness"):
        whole = WholeGraph.of(cutoff.snapshot().map(with_hashes).parcels.collect())
        lists = whole.neighbours.astype(np.int32), whole.offsets.astype(np.int32)
        adjacency = csr_array((np.ones(len(whole.neighbours)), *lists))
        return whole.codes, {
            "betweenness": betweenness(adjacency, cutoff.seed),
            "closeness": closeness(adjacency, cutoff.seed),
        }


def with_shortest_paths(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """Node columns `betweenness` and `closeness`."""
    codes, values = once(("shortest paths", cutoff), lambda: _centralities(cutoff))

    def own(block: Block) -> Block:
        mine = codes % block.blocks == block.number
        rows = {name: column[mine] for name, column in values.items()}
        return block.credited([{"node": codes[mine]} | rows])

    return snapshot.map(own)


def _refuse_large(snapshot: Snapshot) -> None:
    if (edges := snapshot.size().edges) > MAX_EDGES:
        raise InputError(
            f"`baseline` needs the whole graph in one process and takes at most {MAX_EDGES:,} "
            f"links; this has {edges:,}. temporal, tpp+, tpp and degree have no such limit."
        )


SHORTEST_PATHS = Features(
    "shortest_paths",
    {"betweenness": "Shortest paths through it", "closeness": "How near it is to all others"},
    lambda block: [block.nodes["betweenness"], block.nodes["closeness"]],
    measures=(with_shortest_paths,),
    limit=_refuse_large,
)
