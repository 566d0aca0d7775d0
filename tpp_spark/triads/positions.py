"""Triad position profiles (Definition 4), and the triad counts that they add up to.

Only triangles need the self-join. With d the degree, S the sum of the neighbours' degrees and
D the triangles at a node, the rest follows by counting:

    p1  an end of a lone edge            d(n - d) - S + 2D
    p2  the node apart from a lone edge  m - S + D
    p3  an end of an open path           S - d - 2D
    p4  the centre of an open path       d(d - 1)/2 - D
    p5  a corner of a triangle           D
"""

from __future__ import annotations

from collections.abc import Iterator
from math import comb
from typing import Any

import numpy as np

from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.arcs import lead_down
from tpp_spark.kernels.intersections import count_triangles
from tpp_spark.kernels.jit import Array

POSITIONS = ("p1", "p2", "p3", "p4", "p5")
EMPTY_WINDOW = "The result is empty: the `window` before the cutoff holds no events."


def downward(block: Block, far_degree: Array) -> Array:
    """The arcs to a neighbour of lower degree, with codes breaking ties.

    Over these arcs each triangle is one two-path, centred on its largest corner, and no node
    has more than sqrt(2m) centres. That bounds the join by m^1.5 steps, whatever the hubs.
    """
    return lead_down(block.offsets, block.codes, block.neighbours, far_degree)


def with_triangles(snapshot: Snapshot, _: object = None, *, arcs: bool = True) -> Snapshot:
    """Node columns `triangles` and `neighbour_degrees`. Without `arcs`, less is shuffled."""

    def orient(block: Block, far: Columns) -> Block:
        oriented = block.with_arcs(downward=downward(block, far["degree"]))
        return oriented.with_nodes(neighbour_degrees=block.sum(far["degree"]).astype(np.int64))

    def keep(block: Block) -> Block:
        return block.without("downward") if arcs else block.without_arcs()

    oriented = snapshot.with_neighbours(["degree"], orient)
    return oriented.with_tile_credits(Reads(), "downward", _triangle_credits, keep)


def _triangle_credits(tile: Tile) -> Iterator[Columns]:
    _, longer, shorter = tile.by_longer_list(tile.edges["s"], tile.edges["t"])
    offsets, centres, _ = tile.centres_of
    counts = [np.zeros(len(n["code"]), np.uint32) for n in (tile.nodes, tile.centres)]
    count_triangles(longer, shorter, offsets, centres, counts[0], counts[1])
    for nodes, triangles in zip((tile.nodes, tile.centres), counts, strict=True):
        rows = np.flatnonzero(triangles > 0)
        yield {"node": nodes["code"][rows], "triangles": triangles[rows].astype(np.int64)}


def positions(block: Block) -> Columns:
    """p1 to p5, for a block that has its triangles."""
    n, m = block.size.nodes, block.size.edges
    d, around, closed = block.degree, block.nodes["neighbour_degrees"], block.nodes["triangles"]
    counts = (
        d * (n - d) - around + 2 * closed,
        m - around + closed,
        around - d - 2 * closed,
        d * (d - 1) // 2 - closed,
        closed,
    )
    return dict(zip(POSITIONS, counts, strict=True))


def profiled(snapshot: Snapshot) -> Snapshot:
    """The nodes alone, with columns p1 to p5."""
    counted = with_triangles(snapshot, arcs=False)
    return counted.map(lambda block: block.with_nodes(**positions(block)))


def totals(block: Block) -> dict[str, Any]:
    """A block's share of what `summary` needs."""
    columns = block.degree > 0, block.degree, block.nodes["p4"], block.nodes["p5"]
    names = "nodes", "arcs", "paths", "triangle corners"
    return {name: int(column.sum()) for name, column in zip(names, columns, strict=True)}


def summary(totals: dict[str, Any]) -> dict[str, Any]:
    """Nodes, edges, triads by their number of edges, and the balance rate (equation 1).

    In Python's integers, since triples outgrow 64 bits at 3.8 million nodes.
    """
    nodes, paths, corners = (totals[name] for name in ("nodes", "paths", "triangle corners"))
    edges, triangles = totals["arcs"] // 2, corners // 3
    lone = edges * (nodes - 2) - 2 * paths - 3 * triangles
    return {
        "nodes": nodes,
        "edges": edges,
        "triads": [comb(nodes, 3) - lone - paths - triangles, lone, paths, triangles],
        "balance_rate": corners / (paths + corners) if corners else 0.0,
    }
