"""The first stage of stored `temporal` models of version 1: a cheap score lists partners."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.pair import temporal_v1 as temporal_links
from tpp_spark.graph.blocks import Columns, pair_keys, select, take
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, places_in
from tpp_spark.prediction.chosen_nodes import with_wanted
from tpp_spark.prediction.links.candidates import LISTED, Candidates
from tpp_spark.prediction.links.ranking import best_candidates, from_tiles, merged

# From this many blocks on, tiles that send only their likely share save more than checking costs.
MANY_BLOCKS = 6
_READS = Reads(ends=("pull", "list_length"), centres=("focus",), arcs=("tie",))
_ENDS = ("node", "partner")


def with_shortlist(candidates: Candidates, at_least: int = 0) -> Candidates:
    """Attach each node's best partners by the first stage.

    A list is spread over all of a node's tiles, so with many blocks each sends only a generous
    share of it. The few nodes that used up the share of some tile are listed again, in full.
    """
    staged = candidates.of(temporal_links.with_first_stage(candidates.snapshot))
    snapshot, blocks = candidates.snapshot, candidates.snapshot.blocks
    if blocks >= MANY_BLOCKS and not candidates.restricted:
        split = _lists(staged, at_least, blocks).map(lambda rows: _checked(rows, blocks)).cached()
        snapshot = snapshot.with_pairs(LISTED, split.map(lambda parts: parts[0]))
        staged = staged.around(with_wanted(staged.snapshot, split.map(lambda p: p[1])))
    whole = _lists(staged, at_least, 1).map(lambda rows: select(rows, _ENDS))
    return candidates.of(snapshot.with_pairs(LISTED, whole.cached()))


def _lists(staged: Candidates, at_least: int, shares: int) -> Parcels[Columns]:
    def score(pairs: Pairs) -> Array:
        return np.multiply(*pairs.ends("pull")) * pairs.weighted

    def rank(tile: Tile) -> Iterator[Columns]:
        room = np.maximum(tile.nodes["list_length"], at_least)
        for rows in best_candidates(tile, score, _share(room, shares), ("tie", "focus")):
            yield rows | {"room": gather(room, rows["node"])}

    usual = max(temporal_links.LIST_LENGTHS[1], at_least)
    return merged([from_tiles(staged.tiles([], _READS), rank)], usual, staged.snapshot.blocks)


def _share(room: Array, shares: int) -> Array:
    """Four standard deviations above an even share."""
    even = room / shares
    return np.minimum(room, even + 4 * np.sqrt(even) + 2).astype(np.uint32)


def _checked(rows: Columns, blocks: int) -> tuple[Columns, Array]:
    """The lists that are sure to be the best, and the nodes of the others."""
    tiles = pair_keys(rows["node"], rows["partner"] % blocks)
    _, firsts, taken = np.unique(tiles, return_index=True, return_counts=True)
    room = rows["room"][firsts]
    unsure = np.unique(rows["node"][firsts[(taken == _share(room, blocks)) & (taken < room)]])
    return take(select(rows, _ENDS), places_in(unsure, rows["node"]) < 0), unsure
