"""Clustering, and Burt's efficiency, constraint and hierarchy, all unweighted."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff, Features
from tpp_spark.feature_sets.pair.indices import resource_allocation
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.positions import with_triangles


def clustering(block: Block) -> Array:
    degree = block.degree
    return 2 * block.nodes["triangles"] / np.maximum(degree * (degree - 1), 1)  # type: ignore[no-any-return]


def with_indirect_ties(snapshot: Snapshot, _: Cutoff) -> Snapshot:
    """Arc column `indirect`: the sum of 1/d over the common neighbours of the edge's ends."""

    def credits(tile: Tile) -> Iterator[Columns]:
        s, t = tile.edges["s"], tile.edges["t"]
        indirect = np.zeros(len(s))
        for rows, pairs in tile.pairs(s, t):
            (indirect[rows],) = resource_allocation(pairs)
        for node, neighbour in ((s, t), (t, s)):
            codes = tile.nodes["code"]
            yield {"node": codes[node], "neighbour": codes[neighbour], "indirect": indirect}

    return snapshot.with_tile_credits(Reads(centres=("degree",)), None, credits)


def _structural_holes(block: Block) -> list[Array]:
    degree = np.maximum(block.degree, 1)
    dyadic = ((1 + block.arcs["indirect"]) / block.per_arc(degree)) ** 2
    constraint = block.sum(dyadic)
    relative = dyadic * block.per_arc(degree) / block.per_arc(constraint)
    entropy = block.sum(relative * np.log(relative))
    hierarchy = np.divide(entropy, degree * np.log(degree), np.ones(len(degree)), where=degree > 1)
    efficiency = 1 - 2 * block.nodes["triangles"] / degree**2
    return [clustering(block), efficiency, constraint, hierarchy]


STRUCTURAL_HOLES = Features(
    "structural_holes",
    {
        "clustering": "The share of its neighbours' pairs that are linked",
        "efficiency": "The share of its links that reach separate circles",
        "constraint": "How far its neighbours hem it in",
        "hierarchy": "How much of that comes from one neighbour",
    },
    _structural_holes,
    measures=(with_triangles, with_indirect_ties),
)
