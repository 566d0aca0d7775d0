"""Blocks: one share of the nodes, with the arcs that leave them.

A node's code is the rank of its id. Of B blocks, block `code % B` holds it at place `code // B`.
Dealing nodes out in turn balances the blocks even when old ids are the hubs.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Engine
from tpp_spark.graph.lists import Lists
from tpp_spark.kernels.bits import true_rows
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import group, maxima, sums

Columns: TypeAlias = dict[str, Array]
T = TypeVar("T")

# These keep a worker below 1.5 GB: while it sorts a block or joins two, and while it holds lists
# of pairs, which shrink with the square of the number of blocks.
EVENTS_PER_BLOCK = 7_000_000
EVENTS_PER_BLOCK_PAIR = 700_000


def block_count(events: int, engine: Engine, lists: float = 0) -> int:
    """Enough blocks to fit a worker's memory, and to give every core a couple of tiles.

    `lists` says how long the lists of partners are that tiles hold: 1 for those of `temporal`.
    """
    cores = engine.cores
    busy = min(cores, math.ceil(2 * math.sqrt(cores)), events // engine.events_per_task)
    for_lists = math.sqrt(lists * events / EVENTS_PER_BLOCK_PAIR)
    blocks = math.ceil(max(1, busy, events / EVENTS_PER_BLOCK, for_lists))
    # A few more are worth it if no core then idles in the last wave of tasks.
    even = blocks + -blocks % cores
    return even if cores < blocks and even <= blocks * 4 / 3 else blocks


def locate(codes: Array, blocks: int) -> tuple[Array, Array]:
    """The block of each code, and its place there."""
    places = codes // blocks
    return codes - places * blocks, places


def homes_of(codes: Array, blocks: int) -> Array:
    """`codes % blocks`, which NumPy does several times slower."""
    homes = codes // blocks
    homes *= blocks
    return np.subtract(codes, homes, out=homes)  # type: ignore[no-any-return]


def take(table: Columns, rows: Array | slice) -> Columns:
    if isinstance(rows, np.ndarray) and rows.dtype == np.bool_:
        rows = true_rows(rows)  # A mask costs a branch for each row of each column.
    return {name: column[rows] for name, column in table.items()}


def in_parts(table: Columns, most: int) -> Iterator[Columns]:
    """Views of about equal length, and of at most so many rows. An empty table is one part."""
    rows = len(next(iter(table.values())))
    parts = max(-(-rows // most), 1)
    return (take(table, slice(rows * at // parts, rows * (at + 1) // parts)) for at in range(parts))


def select(table: Columns, names: Iterable[str]) -> Columns:
    return {name: table[name] for name in names}


def concat(tables: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def drained(tables: list[dict[str, T]], join: Callable[[list[T]], T]) -> dict[str, T]:
    """Join the tables a column at a time and empty them, so that only one column is held twice."""
    return {name: join([table.pop(name) for table in tables]) for name in list(tables[0])}


def deal(addresses: Array, count: int) -> list[Array]:
    """For each address below `count`, the rows that go there, in order."""
    if count == 1:
        return [np.arange(len(addresses))]
    if count <= 4:  # A few passes without branches beat one sort.
        return [true_rows(addresses == address) for address in range(count)]
    order, offsets = group(addresses.astype(np.uint32, copy=False), count)
    return np.split(order.astype(np.intp), offsets[1:-1])


def dealt(table: Columns, addresses: Array, count: int) -> Iterator[tuple[int, Columns]]:
    """Each address below `count`, with its part of the table."""
    parts = [table] if count == 1 else (take(table, rows) for rows in deal(addresses, count))
    return enumerate(parts)


def to_blocks(table: Columns, by: str, blocks: int) -> Iterator[tuple[int, Columns]]:
    """Address each row to the block of the node in column `by`."""
    return dealt(table, homes_of(table[by], blocks), blocks)


@dataclass(frozen=True)
class Size:
    nodes: int
    edges: int


@dataclass(frozen=True)
class Block:
    """One block of a snapshot. Each edge is two arcs, one in the block of either end.

    Node columns cover every node of the network; those outside the snapshot have degree 0.
    Arc columns line up with `neighbours`, which is sorted by node and then by neighbour.
    """

    number: int
    blocks: int
    ids: pa.Array
    offsets: Array
    neighbours: Array
    nodes: Columns
    arcs: Columns = field(default_factory=dict)
    lists: dict[str, Lists] = field(default_factory=dict)
    # Of the whole snapshot, once the blocks have heard from each other.
    size: Size = Size(0, 0)

    @property
    def degree(self) -> Array:
        return self.nodes["degree"]

    @property
    def codes(self) -> Array:
        return self.codes_of(slice(None))

    def codes_of(self, nodes: slice) -> Array:
        return np.arange(*nodes.indices(len(self.ids)), dtype=np.uint32) * self.blocks + self.number

    @property
    def owners(self) -> Array:
        """The place of each arc's node."""
        return self.per_arc(np.arange(len(self.ids), dtype=np.uint32))

    @property
    def present(self) -> Array:
        """The places of the nodes that are in the snapshot."""
        return np.flatnonzero(self.degree > 0)

    def with_nodes(self, **columns: Array) -> Block:
        return replace(self, nodes=self.nodes | columns)

    def with_arcs(self, **columns: Array) -> Block:
        return replace(self, arcs=self.arcs | columns)

    def with_lists(self, **lists: Lists) -> Block:
        return replace(self, lists=self.lists | lists)

    def contacts(self, *channels: str) -> Lists:
        """The neighbours as lists, with these arc columns, which hold levels."""
        return Lists(self.offsets, self.neighbours).with_levels(**select(self.arcs, channels))

    def rows_of(self, lists: Lists, nodes: slice = slice(None)) -> Columns:
        """The entries of these nodes' lists, as the codes `node` and `partner`."""
        return {"node": lists.per_entry(self.codes_of(nodes)), "partner": lists.members}

    def with_ids(self) -> Block:
        """With the ids as node column `id`, for results that name nodes of other blocks."""
        return self.with_nodes(id=self.ids.to_numpy(zero_copy_only=False))

    def without(self, *names: str) -> Block:
        """Without these arc columns or lists, so that later shuffles don't carry them."""
        arcs, lists = (
            {k: v for k, v in d.items() if k not in names} for d in (self.arcs, self.lists)
        )
        return replace(self, arcs=arcs, lists=lists)  # type: ignore[arg-type]

    def without_arcs(self) -> Block:
        return replace(self, neighbours=self.neighbours[:0], arcs={})

    def per_arc(self, node_values: Array) -> Array:
        """Each node's value, repeated for its arcs."""
        return np.repeat(node_values, self.degree)

    def sum(self, arc_values: Array) -> Array:
        return sums(arc_values, self.offsets)

    def max(self, arc_values: Array) -> Array:
        return maxima(arc_values, self.offsets)

    def arcs_by_block(self) -> list[Array]:
        """For each block, the arcs that lead into it."""
        return deal(homes_of(self.neighbours, self.blocks), self.blocks)

    def credited(self, credits: Iterable[Columns]) -> Block:
        """With new columns that sum the rows for each `node`, or each (`node`, `neighbour`) arc.

        Rows arrive in any order, so a column is either whole numbers or credited once.
        """
        nodes: Columns = {}
        arcs: Columns = {}
        keys = None
        for credit in credits:
            columns, size, rows = nodes, len(self.ids), credit["node"] // self.blocks
            if "neighbour" in credit:
                if keys is None:
                    keys = pair_keys(self.per_arc(self.codes), self.neighbours)
                rows = np.searchsorted(keys, pair_keys(credit["node"], credit["neighbour"]))
                columns, size = arcs, len(keys)
            for name in (name for name in credit if name not in ("node", "neighbour")):
                if name not in columns:
                    columns[name] = np.zeros(size, credit[name].dtype)
                np.add.at(columns[name], rows, credit[name])
        return self.with_nodes(**nodes).with_arcs(**arcs)


def pair_keys(first: Array, second: Array) -> Array:
    """One integer per ordered pair of codes, sorting as the pairs do."""
    return first.astype(np.int64) << 32 | second
