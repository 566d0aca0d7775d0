"""What a block tells the blocks of its nodes' neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tpp_spark.engine.parcels import Deferred
from tpp_spark.graph.blocks import Block, Columns, Size, select, take
from tpp_spark.graph.lists import Lists
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, run_starts


@dataclass(frozen=True)
class Border:
    """The nodes of one block that have a neighbour in another, and the block's own size."""

    block: int
    places: Array
    nodes: Columns
    lists: dict[str, Lists]
    share: tuple[int, int]


@dataclass(frozen=True)
class AtRows(Mapping[str, Array]):
    """A column is gathered when it is asked for, as all of them at once may not fit."""

    columns: Columns
    rows: Array

    def __getitem__(self, name: str) -> Array:
        return gather(self.columns[name], self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


def share_of(block: Block) -> tuple[int, int]:
    return int(np.count_nonzero(block.degree)), int(block.degree.sum())


def size_of(shares: Iterable[tuple[int, int]]) -> Size:
    nodes, arcs = map(sum, zip((0, 0), *shares, strict=True))
    return Size(nodes, arcs // 2)


def post_borders(
    block: Block, columns: Sequence[str], lists: Sequence[str] = ()
) -> Iterator[tuple[int, Deferred]]:
    owners = block.owners
    nodes, share = select(block.nodes, columns), share_of(block)
    number, own = block.number, [block.lists[name] for name in lists]

    def border(places: Array) -> Border:
        theirs = {name: one.of_nodes(places) for name, one in zip(lists, own, strict=True)}
        return Border(number, places, take(nodes, places), theirs, share)

    for other, arcs in enumerate(block.arcs_by_block()):
        places = owners[arcs]
        yield other, Deferred(partial(border, places[run_starts(places)]))


def rows_of_arcs(block: Block, borders: list[Border]) -> Array:
    """Where each arc's far end is, among the nodes of all borders."""
    found, into, first = np.empty(len(block.neighbours), np.uint32), block.arcs_by_block(), 0
    # Blocks differ in size by one node at most.
    rows = np.empty(len(block.ids) + 1, np.uint32)
    for border in borders:
        arcs = into[border.block]
        rows[border.places] = np.arange(first, first := first + len(border.places))
        found[arcs] = gather(rows, block.neighbours[arcs] // block.blocks)
    return found
