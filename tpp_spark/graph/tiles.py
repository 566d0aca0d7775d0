"""A tile: all that is needed to join the nodes of two blocks through their common neighbours."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from tpp_spark.engine.threads import stop_if_asked
from tpp_spark.graph.blocks import Columns, concat, locate, pair_keys, take
from tpp_spark.graph.pairs import Pairs, Paths
from tpp_spark.graph.slices import PairRows, Side, Slices
from tpp_spark.kernels import twopaths
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import group, offsets_of, places_in, run_starts, sums

# Steps per batch of pairs: enough to hide Python's overhead, few enough to stay in cache.
BATCH_STEPS = 1 << 17


class Tile:
    """Nodes are numbered through the first block and on through the second, if there is one.

    Every pair of nodes lies in exactly one tile, with all of its common neighbours.
    """

    def __init__(self, inbox: Iterable[Any], blocks: int, constants: dict[str, Any]) -> None:
        mail = defaultdict(list)
        for message in inbox:
            mail[type(message)].append(message)
        self.blocks, self.constants = blocks, constants
        self._sides: list[Side] = sorted(mail[Side], key=lambda side: side.block)
        self.diagonal = len(self._sides) == 1
        self._second = 0 if self.diagonal else self._sides[0].size

        def with_codes(side: Side) -> Columns:
            return side.nodes | {"code": np.arange(side.size, dtype="u4") * blocks + side.block}

        self.nodes = concat([with_codes(side) for side in self._sides])
        self.size = len(self.nodes["code"])
        edges = self._sides[0].edges or {}
        self.edges = edges | {"t": edges["t"] + self._second}

        slices, sides = mail.pop(Slices), range(len(self._sides))
        self.centres = concat([part.centres for part in slices])
        self.arcs = concat([part.arcs[side] for side in sides for part in slices])
        sizes = np.concatenate([part.sizes[side] for side in sides for part in slices])
        del slices
        bounds, shape = offsets_of(sizes), (len(sides), len(self.centres["code"]))
        self._begins, self._ends = bounds[:-1].reshape(shape), bounds[1:].reshape(shape)
        self.members = self.arcs["member"]
        self.members[bounds[shape[1]] :] += self._second
        order = np.argsort(self.centres["code"])
        self.lists = twopaths.by_node(self.members, self._begins, self._ends, order, self.size)
        self._pair_rows: list[PairRows] = mail.pop(PairRows, [])
        self._tables: dict[str, Columns] = {}

    @cached_property
    def centre_of(self) -> Array:
        """The centre of each arc."""
        centres = np.tile(np.arange(self._begins.shape[1], dtype=np.uint32), len(self._begins))
        return np.repeat(centres, (self._ends - self._begins).ravel())

    @cached_property
    def fan(self) -> Array:
        """How many two-paths leave each node for the opposite side."""
        offsets, centres, _ = self.lists
        sizes = self._ends - self._begins
        split = offsets[self._second]
        steps = np.concatenate([sizes[-1][centres[:split]], sizes[0][centres[split:]]])
        return sums(steps, offsets).astype(np.int64)

    def index(self, codes: Array) -> Array:
        """The tile's number for each code, or `size` for a node of neither block."""
        homes, places = locate(codes, self.blocks)
        first, second = self._sides[0].block, self._sides[-1].block
        elsewhere = np.where(homes == second, places + self._second, self.size)
        return np.where(homes == first, places, elsewhere).astype(np.uint32)

    def table(self, name: str) -> Columns:
        """The attached rows of this name, with `node` and `partner` as the tile numbers them."""
        if name not in self._tables:
            none = np.empty(0, np.uint32)
            parts = [pairs.rows for pairs in self._pair_rows if pairs.name == name]
            self._pair_rows = [pairs for pairs in self._pair_rows if pairs.name != name]
            rows = concat(parts) if parts else {"node": none, "partner": none}
            del parts
            rows |= {end: self.index(rows[end]) for end in ("node", "partner")}
            keys = pair_keys(rows["node"], rows["partner"])
            self._tables[name] = take(rows | {"key": keys}, np.argsort(keys))
        return self._tables[name]

    def rows(self, name: str, nodes: Array, partners: Array) -> Array:
        """Where these pairs are in `table(name)`, or -1."""
        return places_in(self.table(name)["key"], pair_keys(nodes, partners))

    def candidates(
        self,
        without: Columns | None = None,
        sources: Array | None = None,
        weights: tuple[str, str] | None = None,
    ) -> Iterator[Pairs]:
        """Pairs at distance two, in batches that are valid until the next is drawn.

        Each pair comes once; with the mask `sources`, once from each of its ends in the mask.
        `without` names pairs to leave out, as `s` < `t`. `weights` names an arc and a centre
        column: a two-path then also counts as the product of its arcs' and its centre's.
        """
        barred = [self.edges] + ([] if without is None else [without])
        s, t = (np.concatenate([pairs[end] for pairs in barred]) for end in "st")
        onward = self.diagonal and sources is None
        if sources is None:
            sources = np.arange(self.size) < self._sides[0].size
        else:
            s, t = np.concatenate([s, t]), np.concatenate([t, s])
        order, bars = group(s, self.size)
        t = t[order]
        seen = np.zeros(self.size, np.uint32)
        room = BATCH_STEPS + self.size + 1
        found: Any = tuple(np.empty(room, np.uint32) for _ in range(3))
        weighing = None
        if weights:
            scratch = np.zeros(self.size), np.empty(room)
            weighing = self.arcs[weights[0]], self.centres[weights[1]], *scratch
        walkers = np.flatnonzero(sources & (self.fan > 0)).astype(np.uint32)
        for side, nodes in enumerate(np.split(walkers, [np.searchsorted(walkers, self._second)])):
            # Well-connected nodes first: they fill others' top lists with offers that will stay.
            nodes = nodes[np.argsort(-np.log2(self.fan[nodes]).astype(np.int8), kind="stable")]
            opposite = self.members, self._begins[side - 1], self._ends[side - 1], onward
            targets = (0, self._second) if side and self._second else (self._second, self.size)
            for batch in _batches(self.fan[nodes]):
                count = twopaths.reach(
                    nodes[batch],
                    self.fan,
                    targets,
                    self.lists,
                    opposite,
                    (bars, t),
                    seen,
                    found,
                    weighing,
                )
                ends, others, common = (column[:count] for column in found)
                paths = partial(self._walk, ends, others, common, opposite, seen)
                yield Pairs(self, ends, others, common, paths, weighing and weighing[3][:count])

    def pairs(self, s: Array, t: Array) -> Iterator[tuple[Array, Pairs]]:
        """The given pairs in batches, each with its rows of `s` and `t`. Ends may be swapped."""
        rows, longer, shorter = self.by_longer_list(s, t)
        steps = np.diff(self.lists[0])[shorter].astype(np.int64)
        marks = np.zeros(len(self.centres["code"]), np.uint32)
        # The constant bounds a batch's pairs too, for the features that are computed on them.
        for batch in _batches(steps + 8):
            ends = longer[batch], shorter[batch]
            common, to_s, to_t = twopaths.meet(*ends, self.lists, marks, steps[batch].sum())
            paths = partial(Paths, offsets_of(common), to_s, to_t)
            yield rows[batch], Pairs(self, *ends, common, paths)

    def by_longer_list(self, s: Array, t: Array) -> tuple[Array, Array, Array]:
        """The pairs' order when grouped by the end with more centres; that end; the other."""
        lengths = np.diff(self.lists[0])
        longer = np.where(lengths[s] < lengths[t], t, s)
        rows = group(longer, self.size)[0].astype(np.intp)
        return rows, longer[rows], (s ^ t ^ longer)[rows]

    def _walk(self, s: Array, t: Array, common: Array, opposite: Any, scratch: Array) -> Paths:
        offsets = offsets_of(common)
        return Paths(offsets, *twopaths.walk(s, t, offsets, self.lists, opposite, scratch))


def _batches(steps: Array) -> Iterator[slice]:
    """Runs of items that, but for their last, take fewer than BATCH_STEPS steps."""
    starts = run_starts((np.cumsum(steps) - steps) // BATCH_STEPS)
    for bounds in pairwise([*starts.tolist(), len(steps)]):
        stop_if_asked()
        yield slice(*bounds)
