"""A snapshot in blocks, and the few ways in which its blocks work together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels, Rows, shuffle
from tpp_spark.graph.blocks import Block, Columns, Size, select, take, to_blocks
from tpp_spark.graph.slices import (
    PairRows,
    Reads,
    post_pairs,
    post_slices,
    tile_address,
    tile_count,
)
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import run_starts

T = TypeVar("T")


@dataclass(frozen=True)
class Snapshot:
    """Lazy and immutable. Each step takes its blocks along, so a chain of steps runs once."""

    parcels: Parcels[Block]
    blocks: int
    id_type: pa.DataType
    # Small values and rows about pairs, for the tiles.
    constants: dict[str, Any] = field(default_factory=dict)
    attached: tuple[Parcels[tuple[int, PairRows]], ...] = ()

    def map(self, transform: Callable[[Block], Block]) -> Snapshot:
        return replace(self, parcels=self.parcels.map(transform))

    def cached(self) -> Snapshot:
        return replace(self, parcels=self.parcels.cached())

    def size(self) -> Size:
        shares = self.parcels.map(_share).collect()
        return _whole(shares)

    def with_constants(self, **constants: Any) -> Snapshot:
        return replace(self, constants=self.constants | constants)

    def with_pairs(self, name: str, tables: Parcels[Columns]) -> Snapshot:
        """Attach rows about (`node`, `partner`) pairs; tiles find theirs as `table(name)`."""
        blocks = self.blocks
        posted = tables.flat_map(lambda rows: post_pairs(PairRows(name, rows), blocks))
        return replace(self, attached=(*self.attached, posted))

    def with_neighbours(
        self, columns: Sequence[str], transform: Callable[[Block, Columns], Block]
    ) -> Snapshot:
        """Show `transform` each block with these node columns at the far end of its arcs."""

        def receive(inbox: Iterator[Any]) -> Iterator[Block]:
            block, borders = _own_block(inbox)
            size = _whole(border.share for border in borders)
            yield transform(replace(block, size=size), _at_neighbours(block, borders))

        posted = self.parcels.flat_map(lambda block: _post_borders(block, columns))
        return replace(self, parcels=shuffle([posted], self.blocks, receive))

    def with_credits(self, credits: Parcels[Columns]) -> Snapshot:
        """Add the columns that these rows make: see `Block.credited`."""
        blocks = self.blocks
        own = self.parcels.map(lambda block: (block.number, block))
        posted = credits.flat_map(lambda rows: to_blocks(rows, "node", blocks))
        return replace(self, parcels=shuffle([own, posted], blocks, _credit))

    def tiles(
        self, reads: Reads, through: str | None = None, touching: str | None = None
    ) -> Parcels[Tile]:
        """The self-join. `through` and `touching` confine its two-paths: see `post_slices`."""
        blocks, constants = self.blocks, self.constants
        posted = self.parcels.flat_map(lambda block: post_slices(block, reads, through, touching))
        senders = [posted, *self.attached]
        return shuffle(senders, tile_count(blocks), lambda inbox: [Tile(inbox, blocks, constants)])

    def with_tile_credits(
        self,
        reads: Reads,
        through: str | None,
        credits: Callable[[Tile], Iterable[Columns]],
        keep: Callable[[Block], Block] = lambda block: block,
    ) -> Snapshot:
        """`with_credits` from the tiles. What to `keep` of a block rides on its diagonal tile."""
        blocks, constants = self.blocks, self.constants

        def post(block: Block) -> Iterator[tuple[int, Any]]:
            yield tile_address(block.number, block.number, blocks), keep(block)
            yield from post_slices(block, reads, through)

        def join(inbox: Iterator[Any]) -> Iterator[tuple[int, Any]]:
            mail = []
            for message in inbox:
                if isinstance(message, Block):
                    yield message.number, message
                else:
                    mail.append(message)
            tile = Tile(mail, blocks, constants)
            del mail
            for rows in credits(tile):
                yield from to_blocks(rows, "node", blocks)

        joined = shuffle([self.parcels.flat_map(post)], tile_count(blocks), join)
        return replace(self, parcels=shuffle([joined], blocks, _credit))

    def schema(self, ids: Sequence[str], **others: Any) -> pa.Schema:
        """A result's schema: columns of ids, then the others."""
        return pa.schema(dict.fromkeys(ids, self.id_type) | others)

    def node_rows(self, **columns: Any) -> Rows:
        """`id` and these node columns, for the nodes of the snapshot."""

        def rows(block: Block) -> dict[str, Any]:
            present = block.present
            return {"id": block.ids.take(present)} | take(select(block.nodes, columns), present)

        return Rows.of(self.parcels.map(rows), self.schema(["id"], **columns), ["id"])


@dataclass(frozen=True)
class _Border:
    """The nodes of one block that have a neighbour in another, and the block's own size."""

    block: int
    places: Array
    nodes: Columns
    share: tuple[int, int]


def _share(block: Block) -> tuple[int, int]:
    return len(block.present), int(block.degree.sum())


def _whole(shares: Iterable[tuple[int, int]]) -> Size:
    nodes, arcs = map(sum, zip((0, 0), *shares, strict=True))
    return Size(nodes, arcs // 2)


def _post_borders(block: Block, columns: Sequence[str]) -> Iterator[tuple[int, Any]]:
    yield block.number, block
    owners = block.per_arc(np.arange(len(block.ids), dtype=np.uint32))
    nodes, share = select(block.nodes, columns), _share(block)
    for other, arcs in enumerate(block.arcs_by_block()):
        places = owners[arcs]
        places = places[run_starts(places)]
        yield other, _Border(block.number, places, take(nodes, places), share)


def _at_neighbours(block: Block, borders: list[_Border]) -> Columns:
    far = {name: np.empty(len(block.neighbours), v.dtype) for name, v in borders[0].nodes.items()}
    into = block.arcs_by_block()
    # Blocks differ in size by one node at most.
    rows = np.empty(len(block.ids) + 1, np.intp)
    for border in borders:
        arcs = into[border.block]
        rows[border.places] = np.arange(len(border.places))
        found = rows.take(block.neighbours[arcs] // block.blocks)
        for name, column in far.items():
            column[arcs] = border.nodes[name][found]
    return far


def _own_block(inbox: Iterator[Any]) -> tuple[Block, list[Any]]:
    mail = list(inbox)
    (block,) = (message for message in mail if isinstance(message, Block))
    return block, [message for message in mail if message is not block]


def _credit(inbox: Iterator[Any]) -> Iterator[Block]:
    block, credits = _own_block(inbox)
    yield block.credited(credits)
