"""A snapshot in blocks, and the few ways in which its blocks work together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels, Rows, shuffle
from tpp_spark.graph.blocks import Block, Columns, Size, concat, pair_keys, select, take, to_blocks
from tpp_spark.graph.borders import AtRows, Border, post_borders, rows_of_arcs, share_of, size_of
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.pair_tiles import PairTile
from tpp_spark.graph.slices import (
    PairRows,
    Reads,
    post_ends,
    post_pairs,
    post_sides,
    post_slices,
    tile_address,
    tile_count,
)
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array

T = TypeVar("T")

#: A wave is a group of tiles that run together, so many for each core. On a large network, each
#: tile receives about 400 MB.
TILES_PER_CORE, MOST_WAVES = 18, 16


@dataclass(frozen=True)
class Snapshot:
    """Lazy and immutable. Each step takes its blocks along, so a chain of steps runs once."""

    parcels: Parcels[Block]
    blocks: int
    id_type: pa.DataType
    # Small values and rows about pairs, for the tiles.
    constants: dict[str, Any] = field(default_factory=dict)
    attached: tuple[Parcels[tuple[int, PairRows]], ...] = ()
    own_pairs: dict[str, Callable[[Block], Columns]] = field(default_factory=dict)

    def map(self, transform: Callable[[Block], Block]) -> Snapshot:
        return replace(self, parcels=self.parcels.map(transform))

    def cached(self) -> Snapshot:
        return replace(self, parcels=self.parcels.cached())

    def settled(self) -> Snapshot:
        return replace(self, parcels=self.parcels.settled())

    def size(self) -> Size:
        shares = self.parcels.map(share_of).collect()
        return size_of(shares)

    def with_constants(self, **constants: Any) -> Snapshot:
        return replace(self, constants=self.constants | constants)

    def with_pairs(self, name: str, tables: Parcels[Columns]) -> Snapshot:
        """Attach rows about (`node`, `partner`) pairs; tiles find theirs as `table(name)`."""
        blocks = self.blocks
        posted = tables.flat_map(lambda rows: post_pairs(PairRows(name, rows), blocks))
        return replace(self, attached=(*self.attached, posted))

    def with_own_pairs(self, name: str, rows: Callable[[Block], Columns]) -> Snapshot:
        """The same for rows that each block makes as it goes to the tiles."""
        return replace(self, own_pairs=self.own_pairs | {name: rows})

    def exchange(
        self,
        post: Callable[[Block], Iterable[tuple[int, Any]]],
        receive: Callable[[Block, list[Any]], Block],
        leave: Sequence[str] = (),
    ) -> Snapshot:
        """One round of messages: `post` addresses them, and `receive` gets a block with its mail.

        The lists named in `leave` are dropped from the block on the way.
        """

        def send(block: Block) -> Iterator[tuple[int, Any]]:
            yield block.number, block.without(*leave)
            yield from post(block)

        mail = [self.parcels.flat_map(send)]
        return replace(self, parcels=shuffle(mail, self.blocks, lambda m: [receive(*_opened(m))]))

    def with_neighbours(
        self, columns: Sequence[str], transform: Callable[[Block, Columns], Block]
    ) -> Snapshot:
        """Show `transform` each block with these node columns at the far end of its arcs."""

        def receive(block: Block, borders: list[Border]) -> Block:
            size = size_of(border.share for border in borders)
            rows, nodes = rows_of_arcs(block, borders), concat([b.nodes for b in borders])
            return transform(replace(block, size=size), cast(Columns, AtRows(nodes, rows)))

        return self.exchange(lambda block: post_borders(block, columns), receive)

    def with_neighbours_lists(
        self, name: str, transform: Callable[[Block, Lists, Array], Block]
    ) -> Snapshot:
        """Show it the neighbours' lists of this name, and which of those is at each arc's end."""

        def receive(block: Block, borders: list[Border]) -> Block:
            rows, heard = rows_of_arcs(block, borders), [b.lists[name] for b in borders]
            borders.clear()
            joined = Lists.joined(heard)
            del heard
            return transform(block, joined, rows)

        return self.exchange(lambda block: post_borders(block, (), [name]), receive, [name])

    def with_rows(
        self, tables: Parcels[Columns], receive: Callable[[Block, list[Columns]], Block]
    ) -> Snapshot:
        """Show each block the rows whose `node` is one of its own."""
        blocks = self.blocks
        own = self.parcels.map(lambda block: (block.number, block))
        posted = tables.flat_map(lambda rows: to_blocks(rows, "node", blocks))
        return replace(
            self, parcels=shuffle([own, posted], blocks, lambda m: [receive(*_opened(m))])
        )

    def with_credits(self, credits: Parcels[Columns]) -> Snapshot:
        """Add the columns that these rows make: see `Block.credited`."""
        return self.with_rows(credits, Block.credited)

    def with_lists(self, name: str, tables: Parcels[Columns]) -> Snapshot:
        """Each `node` gets the sorted list of its distinct `partner`s in these rows."""

        def receive(block: Block, mail: list[Columns]) -> Block:
            keys = [pair_keys(rows["node"] // block.blocks, rows["partner"]) for rows in mail]
            lists = Lists.of_keys(np.concatenate([np.empty(0, np.int64), *keys]), len(block.ids))
            return block.with_lists(**{name: lists})

        return self.with_rows(tables, receive)

    def tiles(
        self, reads: Reads, through: str | None = None, touching: str | None = None
    ) -> Parcels[Tile]:
        """The self-join. `through` and `touching` confine its two-paths: see `post_slices`."""
        return self._joined(Tile, lambda block: post_slices(block, reads, through, touching))

    def pair_tiles(self, reads: Reads, wave: range | None = None) -> Parcels[PairTile]:
        """Tiles without two-paths, for the attached pairs alone: all, or those of one wave."""
        return self._joined(PairTile, lambda block: post_sides(block, reads), wave)

    def sample_tiles(self, reads: Reads, name: str, pairs: Columns) -> Parcels[PairTile]:
        """The same for a few pairs that the driver holds. Only their ends travel."""

        def own(block: Block) -> Columns:
            return take(pairs, pairs["node"] % block.blocks == block.number)

        with_pairs = self.with_own_pairs(name, own)
        return with_pairs._joined(PairTile, lambda block: post_ends(block, reads, pairs))

    @property
    def waves(self) -> list[range]:
        """The tiles in shares, so that the disk need hold the traffic of only one at a time."""
        count = tile_count(self.blocks)
        waves = min(-(-count // (TILES_PER_CORE * self.parcels.engine.cores)), MOST_WAVES)
        return [range(count * at // waves, count * (at + 1) // waves) for at in range(waves)]

    def _joined(
        self,
        kind: Callable[..., T],
        post: Callable[[Block], Iterable[tuple[int, Any]]],
        wave: range | None = None,
    ) -> Parcels[T]:
        blocks, constants, own = self.blocks, self.constants, self.own_pairs
        tiles = wave or range(tile_count(blocks))

        def send(block: Block) -> Iterator[tuple[int, Any]]:
            yield from post(block)
            for name, rows in own.items():
                yield from post_pairs(PairRows(name, rows(block)), blocks, tiles)

        def in_wave(mail: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
            return ((int(to) - tiles.start, value) for to, value in mail if int(to) in tiles)

        senders = [one.pipe(in_wave) for one in (self.parcels.flat_map(send), *self.attached)]
        return shuffle(senders, len(tiles), lambda inbox: [kind(inbox, blocks, constants)])

    def with_tile_credits(
        self,
        reads: Reads,
        through: str | None,
        credits: Callable[[Tile], Iterable[Columns]],
        keep: Callable[[Block], Block] = lambda block: block,
    ) -> Snapshot:
        """Run `credits` on every tile, and sum its rows into the blocks' columns.

        `keep(block)` travels by way of the block's diagonal tile, so the block is computed once.
        """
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
        return replace(
            self, parcels=shuffle([joined], blocks, lambda m: [Block.credited(*_opened(m))])
        )

    def schema(self, ids: Sequence[str], **others: Any) -> pa.Schema:
        """A result's schema: columns of ids, then the others."""
        return pa.schema(dict.fromkeys(ids, self.id_type) | others)

    def node_rows(self, **columns: Any) -> Rows:
        """`id` and these node columns, for the nodes of the snapshot."""

        def rows(block: Block) -> dict[str, Any]:
            present = block.present
            return {"id": block.ids.take(present)} | take(select(block.nodes, columns), present)

        return Rows.of(self.parcels.map(rows), self.schema(["id"], **columns), ["id"])


def _opened(inbox: Iterator[Any]) -> tuple[Block, list[Any]]:
    mail = list(inbox)
    (block,) = (message for message in mail if isinstance(message, Block))
    return block, [message for message in mail if message is not block]
