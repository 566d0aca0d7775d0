"""Positions in directed triads: the same self-join, with triangles counted by their corners."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from tpp_spark.graph.blocks import Block, Columns, select, take
from tpp_spark.graph.history import IN, OUT
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.intersections import count_typed_triangles
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather
from tpp_spark.triads.directed_types import MUTUAL, POSITION_CELLS, REVERSE, TYPE_OF, TYPES
from tpp_spark.triads.positions import downward, positions
from tpp_spark.triads.triples import Surroundings, all_triples, in_every_order, tally

_WAYS = OUT, IN, MUTUAL
_DEGREES = [f"links {way}" for way in _WAYS]
_CORNERS = {name: cells for name, cells in POSITION_CELLS.items() if all(cells[0])}
COLUMNS = ("out_degree", "in_degree", *POSITION_CELLS)
_NODES_PER_TABLE = 1 << 13


def _corner_places() -> Array:
    """By the types of x-y, x-z and y-z, the places of x, y and z among the corners."""
    places = np.zeros((4, 4, 4), np.uint8)
    for place, cells in enumerate(_CORNERS.values()):
        places[*zip(*cells, strict=True)] = place
    xy, xz, yz = np.indices(places.shape)
    of_y, of_z = places[REVERSE[xy], yz, xz], places[REVERSE[xz], REVERSE[yz], xy]
    return np.stack([places, of_y, of_z], axis=-1)


def profiled(snapshot: Snapshot) -> Snapshot:
    """The nodes alone, with all that their positions follow from. Arcs must have their `dyad`."""

    def by_way(block: Block, values: list[Array | None]) -> list[Array]:
        cells = block.per_arc(np.arange(len(block.ids)) * 3 - 1) + block.arcs["dyad"]
        sums = (np.bincount(cells, weights, 3 * len(block.ids)) for weights in values)
        return [one.astype(np.int64).reshape(-1, 3) for one in sums]

    def with_degrees(block: Block) -> Block:
        (degrees,) = by_way(block, [None])
        return block.with_nodes(**dict(zip(_DEGREES, degrees.T.astype("u4", "C"), strict=True)))

    def orient(block: Block, far: Columns) -> Block:
        theirs: list[Any] = [far[name] for name in _DEGREES]
        beyond = np.stack(by_way(block, theirs), axis=-1)
        oriented = block.with_arcs(downward=downward(block, np.sum(theirs, axis=0)))
        return oriented.with_nodes(beyond=beyond, neighbour_degrees=beyond.sum(axis=(1, 2)))

    def summed(block: Block) -> Block:
        block = block.with_nodes(triangles=np.sum([block.nodes[c] for c in _CORNERS], axis=0))
        return block.with_nodes(**positions(block))

    oriented = snapshot.map(with_degrees).with_neighbours(_DEGREES, orient)
    reads = Reads(arcs=("dyad",), edges=("dyad",))
    return oriented.with_tile_credits(reads, "downward", _credits, Block.without_arcs).map(summed)


def _credits(tile: Tile) -> Iterator[Columns]:
    rows, longer, shorter = tile.by_longer_list(tile.edges["s"], tile.edges["t"])
    (offsets, centres, arcs), dyads = tile.centres_of, tile.edges["dyad"][rows]
    of_edges = np.where(longer == tile.edges["s"][rows], dyads, REVERSE.astype(np.uint8)[dyads])
    types = gather(tile.arcs["dyad"], arcs), of_edges, _corner_places()
    counts = [np.zeros((len(n["code"]), 16), np.uint32) for n in (tile.nodes, tile.centres)]
    count_typed_triangles(longer, shorter, offsets, centres, counts[0], counts[1], types)
    for nodes, corners in zip((tile.nodes, tile.centres), counts, strict=True):
        some = np.flatnonzero(corners.any(axis=1))
        columns = dict(zip(_CORNERS, corners[some].T.astype(np.int64, "C"), strict=False))
        yield {"node": nodes["code"][some]} | columns


def _surroundings(nodes: Columns) -> Surroundings:
    size = len(nodes["degree"])
    degrees, beyond, triangles = (np.zeros((*[4] * axes, size), np.int64) for axes in (1, 2, 3))
    degrees[1:] = [nodes[name] for name in _DEGREES]
    beyond[1:, 1:] = nodes["beyond"].transpose(1, 2, 0)
    for name, cells in _CORNERS.items():
        triangles[*zip(*cells, strict=True)] = nodes[name] * (2 // len(cells))
    return Surroundings(1, degrees, degrees[:, None] * degrees, beyond, triangles)


def profiles(block: Block, totals: dict[str, Any]) -> Iterator[Columns]:
    """The profile's further columns, with the `place` of each node. `totals` are the network's."""
    present, arcs = block.present, np.array(totals["degrees"], np.int64)[:, None]
    for first in range(0, len(present), _NODES_PER_TABLE):
        places = present[first : first + _NODES_PER_TABLE]
        around = _surroundings(take(block.nodes, places))
        table, degrees = around.triples(totals["nodes"], arcs, REVERSE), around.degrees
        yield {
            "place": places,
            "out_degree": degrees[OUT] + degrees[MUTUAL],
            "in_degree": degrees[IN] + degrees[MUTUAL],
        } | {name: table[cells[0]] // (2 // len(cells)) for name, cells in POSITION_CELLS.items()}


def totals(block: Block) -> dict[str, Any]:
    """A block's share of what `summary` needs, in Python's integers."""
    degrees = np.array([np.zeros_like(block.degree), *select(block.nodes, _DEGREES).values()])
    corners = np.zeros((4, 4, 4), object)
    for name, cells in _CORNERS.items():
        corners[cells[0]] = int(block.nodes[name].sum())
    products = (degrees @ degrees.T).astype(object)
    return {"degrees": degrees.sum(axis=1).astype(object), "products": products, "corners": corners}


def summary(totals: dict[str, Any]) -> dict[str, Any]:
    degrees = totals["degrees"]
    triangles = in_every_order(totals["corners"], REVERSE) // 3
    triples = all_triples(totals["nodes"], degrees, totals["products"], triangles, REVERSE)
    arcs = degrees[OUT] + degrees[MUTUAL]
    return {
        "directed_edges": arcs,
        "reciprocity": degrees[MUTUAL] / arcs if arcs else 0.0,
        "triads": dict(zip(TYPES, tally(triples, TYPE_OF, len(TYPES)), strict=True)),
    }
