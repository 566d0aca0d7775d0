"""What blocks send to tiles.

Tile (i, j), i <= j, joins block i with block j. A centre sends it two slices of its neighbour
list, those in block i and those in block j, and only if they make a two-path. Traffic is thus
bounded both by edges x blocks and by the number of two-paths.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Deferred
from tpp_spark.graph.blocks import Block, Columns, deal, homes_of, in_parts, locate, select, take
from tpp_spark.graph.lists import Lists
from tpp_spark.kernels.bits import true_rows
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import offsets_of, within

_POSTED_ROWS = 1 << 21


@dataclass(frozen=True)
class Reads:
    """The columns that travel to tiles: of the ends, of the centres, and of arcs and edges.

    An arc's columns are those at its centre; an edge's are those at its end `s`. The ends also
    bring these `lists`, and their neighbours as the list "contacts" with the levels `contacts`.
    """

    ends: tuple[str, ...] = ()
    centres: tuple[str, ...] = ()
    arcs: tuple[str, ...] = ()
    edges: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    contacts: tuple[str, ...] = ()

    def __or__(self, other: Reads) -> Reads:
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Reads(*(tuple(dict.fromkeys(mine + theirs)) for mine, theirs in both))


@dataclass(frozen=True)
class Slices:
    """One block's centres, and for each side of the tile their list sizes and arcs."""

    centres: Columns
    sizes: list[Array]
    arcs: list[Columns]


@dataclass(frozen=True)
class Side:
    """The nodes of one of a tile's blocks. The first side brings the tile's edges."""

    block: int
    size: int
    nodes: Columns
    lists: dict[str, Lists]
    edges: Columns | None = None
    #: Where these nodes are in their block, unless they are all of it.
    places: Array | None = None

    @classmethod
    def of(cls, block: Block, reads: Reads) -> Side:
        lists = {name: block.lists[name] for name in reads.lists}
        if reads.contacts:
            lists["contacts"] = block.contacts(*reads.contacts)
        return cls(block.number, len(block.ids), select(block.nodes, reads.ends), lists)

    def only(self, places: Array) -> Side:
        lists = {name: one.of_nodes(places) for name, one in self.lists.items()}
        return Side(self.block, len(places), take(self.nodes, places), lists, None, places)


@dataclass(frozen=True)
class PairRows:
    """Rows about pairs of nodes, whose codes are in columns `node` and `partner`."""

    name: str
    rows: Columns


def tile_count(blocks: int) -> int:
    return blocks * (blocks + 1) // 2


def tile_address(low: Any, high: Any, blocks: int) -> Any:
    """Tiles are numbered with the diagonal last: it has half the work, so it fills the gaps."""
    apart = high * (high - 1) // 2 + low
    return np.where(low == high, tile_count(blocks) - blocks + low, apart)


def tiles_of(block: Block) -> Array:
    """The tile that joins this block with each block."""
    others = np.arange(block.blocks)
    return tile_address(
        np.minimum(block.number, others), np.maximum(block.number, others), block.blocks
    )  # type: ignore[no-any-return]


def post_sides(block: Block, reads: Reads) -> Iterator[tuple[int, Side]]:
    side = Side.of(block, reads)
    return ((address, side) for address in tiles_of(block))


def post_ends(block: Block, reads: Reads, pairs: Columns) -> Iterator[tuple[int, Side]]:
    """Send each tile only the nodes that it has in these pairs."""
    side, ends = Side.of(block, reads), (pairs["node"], pairs["partner"])
    own, others = np.concatenate(ends), np.concatenate(ends[::-1])
    homes, places = locate(own, block.blocks)
    places, others = (column[homes == block.number] for column in (places, others))
    for address, rows in zip(
        tiles_of(block), deal(others % block.blocks, block.blocks), strict=True
    ):
        yield address, side.only(np.unique(places[rows]))


def post_slices(
    block: Block, reads: Reads, through: str | None = None, touching: str | None = None
) -> Iterator[tuple[int, Any]]:
    """Send a block to the tiles.

    Two-paths use only the arcs in the mask column `through`. Those with neither arc in the mask
    column `touching` may be left out.
    """
    size, blocks = len(block.ids), block.blocks
    owners = block.owners
    members = block.neighbours // blocks
    into = block.arcs_by_block()

    for other, (address, side) in enumerate(post_sides(block, reads)):
        edges = None
        if other >= block.number:
            rows = into[other]
            if other == block.number:
                rows = rows[true_rows(owners[rows] < members[rows])]
            edges = take({"s": owners, "t": members} | select(block.arcs, reads.edges), rows)
        yield address, replace(side, edges=edges)

    if through is not None:
        into = [rows[true_rows(block.arcs[through][rows])] for rows in into]
    arcs = [take({"member": members} | select(block.arcs, reads.arcs), rows) for rows in into]
    sizes = [np.bincount(owners[rows], minlength=size).astype(np.uint32) for rows in into]
    touched = np.full((blocks, size), touching is None)
    if touching is not None:
        for other, rows in enumerate(into):
            touched[other, owners[rows[block.arcs[touching][rows]]]] = True
    del into, owners, members
    offsets = [offsets_of(counts) for counts in sizes]
    centres = {"code": block.codes} | select(block.nodes, reads.centres)

    def slices(low: int, high: int) -> Slices:
        sides = [low] if low == high else [low, high]
        joined = sizes[low] > 1 if low == high else (sizes[low] > 0) & (sizes[high] > 0)
        rows = true_rows(joined & (touched[low] | touched[high]))
        return Slices(
            take(centres, rows),
            [sizes[one][rows] for one in sides],
            [take(arcs[one], within(offsets[one], rows)) for one in sides],
        )

    for low, high in combinations_with_replacement(range(blocks), 2):
        yield tile_address(low, high, blocks), Deferred(partial(slices, low, high))


def post_pairs(
    pairs: PairRows, blocks: int, tiles: range | None = None
) -> Iterator[tuple[int, PairRows]]:
    """Send each row to the tile of its pair, if that is among the `tiles`."""
    for some in in_parts(pairs.rows, _POSTED_ROWS):
        one, other = (homes_of(some[end], blocks) for end in ("node", "partner"))
        addresses = tile_address(np.minimum(one, other), np.maximum(one, other), blocks)
        for address, rows in enumerate(deal(addresses, tile_count(blocks))):
            if len(rows) and (tiles is None or address in tiles):
                yield address, PairRows(pairs.name, take(some, rows))
