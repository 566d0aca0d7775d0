"""The features of HPLP that come from walks: PageRank, rooted PageRank and PropFlow.

Each block's task holds the whole graph and walks from its own nodes.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tpp_spark.engine.caching import once
from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.errors import InputError
from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.node.pagerank import RESTART
from tpp_spark.graph.blocks import Block, Columns, concat
from tpp_spark.graph.degrees import two_paths
from tpp_spark.graph.history import History, with_hashes
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.whole import WholeGraph
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import sums
from tpp_spark.kernels.walks import LANES, propflow, restarting_walks

# Walks cost nodes x edges in time, and their table two-paths in memory.
MAX_NODES_TIMES_EDGES = 10**11
MAX_TWO_PATHS = 50_000_000
_SOURCES_PER_TABLE = 32 * LANES


def event_counts(history: History, block: Block, clock: Clock | None = None) -> Block:
    """Arc column `events` and node column `volume`."""
    events = np.diff(history.arc_offsets)
    return block.with_arcs(events=events).with_nodes(volume=block.sum(events))


def with_walks(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """Node column `walk_rank`, and the pair table `walks`, with both directions of a pair."""
    walked = once(("walks", cutoff), lambda: _walked(cutoff))
    ranks = walked.flat_map(lambda rows: [rows] * ("walk_rank" in rows))
    pairs = walked.flat_map(lambda rows: [rows] * ("partner" in rows))
    return snapshot.with_credits(ranks).with_pairs("walks", pairs)


def _walked(cutoff: Cutoff) -> Parcels[Columns]:
    count = cutoff.network.blocks

    def everywhere(block: Block) -> Iterator[tuple[int, tuple[int, Block]]]:
        return ((task, (task, block)) for task in range(count))

    def walk(inbox: Iterator[tuple[int, Block]]) -> Iterator[Columns]:
        tasks, blocks = zip(*inbox, strict=True)
        whole = WholeGraph.of(blocks, ["events"])
        sources = np.flatnonzero(whole.codes % count == tasks[0])
        uniform = np.ones((len(whole.codes), LANES), np.float32)
        rank = restarting_walks(whole.offsets, whole.neighbours, uniform, RESTART)[:, 0]
        yield {"node": whole.codes[sources], "walk_rank": (rank * whole.degree)[sources]}
        for first in range(0, len(sources), _SOURCES_PER_TABLE):
            yield concat(list(_walks_from(whole, sources[first : first + _SOURCES_PER_TABLE])))

    counted = cutoff.network.snapshot(cutoff.as_of, cutoff.since, [event_counts]).map(with_hashes)
    return shuffle([counted.parcels.flat_map(everywhere)], count, walk).cached()


def _walks_from(whole: WholeGraph, sources: Array) -> Iterator[Columns]:
    lists, degree, weights = (whole.offsets, whole.neighbours), whole.degree, whole.arcs["events"]
    volume, scratch = sums(weights, whole.offsets), np.zeros((2, len(degree)))
    for first in range(0, len(sources), LANES):
        batch = sources[first : first + LANES]
        starts = np.zeros((len(degree), LANES), np.float32)
        starts[batch, np.arange(len(batch))] = 1
        rooted = restarting_walks(*lists, starts, RESTART)
        for lane, source in enumerate(batch):
            targets, flow = propflow(*lists, weights, volume, source, scratch)
            yield {
                "node": np.full(len(targets), whole.codes[source]),
                "partner": whole.codes[targets],
                "propflow": flow.astype(np.float32),
                "rooted_pagerank": (rooted[targets, lane] * degree[targets]).astype(np.float32),
            }


def _walk_features(pairs: Pairs) -> list[Array]:
    columns = [column for name in _ENDS for column in pairs.smaller_larger(name)]
    if not len(pairs):
        return columns + [np.empty(0)] * 4
    tile = pairs.tile
    there, back = tile.rows("walks", pairs.s, pairs.t), tile.rows("walks", pairs.t, pairs.s)
    for name in ("propflow", "rooted_pagerank"):
        both = tile.table("walks")[name][there], tile.table("walks")[name][back]
        columns += [np.minimum(*both), np.maximum(*both)]
    return columns


def _refuse_large(snapshot: Snapshot) -> None:
    size, paths = snapshot.size(), two_paths(snapshot)
    if size.nodes * size.edges > MAX_NODES_TIMES_EDGES or paths > MAX_TWO_PATHS:
        raise InputError(
            f"`hplp` walks the whole graph in one process, so it takes at most "
            f"{MAX_NODES_TIMES_EDGES:.0e} nodes x links and {MAX_TWO_PATHS:,} two-paths; this has "
            f"{size.nodes:,} x {size.edges:,} and {paths:,}. temporal, tem+, tem, tem-, cn, aa, "
            "ra, jaccard and pa have no such limit."
        )


_ENDS = ("degree", "volume", "walk_rank")
WALKS = Features(
    "walks",
    {
        f"{name}_{end}": f"{text}: the {end} of the two"
        for name, text in {
            "degree": "Links",
            "volume": "Events",
            "pagerank": "PageRank",
            "propflow": "The flow of short walks from one to the other",
            "rooted_pagerank": "How often a walk from one visits the other",
        }.items()
        for end in ("smaller", "larger")
    },
    _walk_features,
    readings=(event_counts,),
    measures=(with_walks,),
    reads=Reads(ends=_ENDS),
    limit=_refuse_large,
)
