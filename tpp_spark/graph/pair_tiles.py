"""A tile for pairs that are given: the nodes of two blocks, their lists, and tables of pairs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import by_type
from tpp_spark.engine.threads import stop_if_asked
from tpp_spark.graph.blocks import Columns, concat, drained, locate, pair_keys
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import PairRows, Side
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, group, places_in, run_starts

# Steps per batch of pairs: enough to hide Python's overhead, few enough to stay in cache.
BATCH_STEPS = 1 << 18
# A pair counts for so many steps besides, for the features that are computed on it.
STEPS_PER_PAIR = 8


class PairTile:
    """Nodes are numbered through the first block and on through the second, if there is one."""

    def __init__(self, inbox: Iterable[Any], blocks: int, constants: dict[str, Any]) -> None:
        self._mail = by_type(inbox)
        self.blocks, self.constants = blocks, constants
        sides: list[Side] = sorted(self._mail.pop(Side), key=lambda side: side.block)
        self.diagonal = len(sides) == 1
        self._homes, self._first_size = (sides[0].block, sides[-1].block), sides[0].size
        self._has_all_nodes = sides[0].places is None
        self._second = 0 if self.diagonal else sides[0].size
        edges = sides[0].edges
        self.edges = edges | {"t": edges["t"] + self._second} if edges else {}

        def with_codes(side: Side) -> Columns:
            places = np.arange(side.size) if side.places is None else side.places
            return side.nodes | {"code": places.astype(np.uint32) * blocks + side.block}

        nodes, lists = [with_codes(side) for side in sides], [dict(side.lists) for side in sides]
        del sides
        self.nodes, self.lists = drained(nodes, np.concatenate), drained(lists, Lists.joined)
        self.size = len(self.nodes["code"])
        self._tables: dict[str, Columns] = {}
        self._sorted: dict[str, tuple[Array, Array]] = {}

    def index(self, codes: Array) -> Array:
        """The tile's number for each code, or `size` for a node that it lacks."""
        if not self._has_all_nodes:
            order = np.append(np.argsort(self.nodes["code"]), self.size).astype(np.uint32)
            return order[places_in(self.nodes["code"][order[:-1]], codes)]
        homes, places = locate(codes, self.blocks)
        elsewhere = np.where(homes == self._homes[1], places + self._second, self.size)
        return np.where(homes == self._homes[0], places, elsewhere).astype(np.uint32, copy=False)

    def table(self, name: str) -> Columns:
        """The attached rows of this name, with `node` and `partner` as the tile numbers them."""
        if name not in self._tables:
            none, waiting = np.empty(0, np.uint32), self._mail[PairRows]
            parts = [pairs.rows for pairs in waiting if pairs.name == name]
            waiting[:] = [pairs for pairs in waiting if pairs.name != name]
            rows = concat(parts) if parts else {"node": none, "partner": none}
            del parts
            self._tables[name] = rows | {end: self.index(rows[end]) for end in ("node", "partner")}
        return self._tables[name]

    def rows(self, name: str, nodes: Array, partners: Array) -> Array:
        """Where these pairs are in `table(name)`, or -1."""
        if name not in self._sorted:
            keys = pair_keys(self.table(name)["node"], self.table(name)["partner"])
            order = np.argsort(keys)
            self._sorted[name] = keys[order], np.append(order, -1)
        keys, order = self._sorted[name]
        return order[places_in(keys, pair_keys(nodes, partners))]

    def pairs(self, nodes: Array, partners: Array) -> Iterator[tuple[Array, Ends]]:
        """The given pairs in batches, each with its rows. `s` is the end with more contacts."""
        lengths = self.lists["contacts"].sizes if self.lists else np.zeros(self.size, np.uint32)
        rows, longer, shorter = by_longer(lengths, nodes, partners)
        # A hub's list is hashed once for each batch, so its pairs get batches as long as that is.
        stretch = np.maximum(gather(lengths, longer) // (BATCH_STEPS // 4), 1)
        for batch in batches((gather(lengths, shorter) + 4 * STEPS_PER_PAIR) / stretch):
            forward = longer[batch] == nodes[rows[batch]]
            yield rows[batch], Ends(self, longer[batch], shorter[batch], forward)


def by_longer(lengths: Array, s: Array, t: Array) -> tuple[Array, Array, Array]:
    """Group pairs by their end with the longer list. Gives the order, those ends and the others."""
    longer = np.where(gather(lengths, s) < gather(lengths, t), t, s)
    rows = group(longer, len(lengths))[0]
    return rows, gather(longer, rows), gather(s ^ t ^ longer, rows)


def batches(steps: Array) -> Iterator[slice]:
    """Runs of items that, but for their last, take fewer than BATCH_STEPS steps."""
    starts = run_starts((np.cumsum(steps) - steps).astype(np.int64) // BATCH_STEPS)
    for bounds in pairwise([*starts.tolist(), len(steps)]):
        stop_if_asked()
        yield slice(*bounds)
