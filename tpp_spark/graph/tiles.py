"""A tile: all that is needed to join the nodes of two blocks through their common neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from tpp_spark.graph import pair_tiles
from tpp_spark.graph.blocks import Columns, concat
from tpp_spark.graph.pair_tiles import STEPS_PER_PAIR, PairTile, batches, by_longer
from tpp_spark.graph.pairs import Pairs, Paths
from tpp_spark.graph.slices import Slices
from tpp_spark.kernels import twopaths
from tpp_spark.kernels.intersections import meet
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, group, offsets_of, sums


class Tile(PairTile):
    """Every pair of nodes lies in exactly one tile, with all of its common neighbours."""

    def __init__(self, inbox: Iterable[Any], blocks: int, constants: dict[str, Any]) -> None:
        super().__init__(inbox, blocks, constants)
        slices, sides = self._mail.pop(Slices), range(1 if self.diagonal else 2)
        self.centres = concat([part.centres for part in slices])
        self.arcs = concat([part.arcs[side] for side in sides for part in slices])
        sizes = np.concatenate([part.sizes[side] for side in sides for part in slices])
        del slices
        bounds, shape = offsets_of(sizes), (len(sides), len(self.centres["code"]))
        self._begins, self._ends = bounds[:-1].reshape(shape), bounds[1:].reshape(shape)
        self.members = self.arcs["member"]
        self.members[bounds[shape[1]] :] += self._second
        order = np.argsort(self.centres["code"], kind="stable")  # It merges the sorted runs.
        self.centres_of = twopaths.by_node(self.members, self._begins, self._ends, order, self.size)

    @cached_property
    def centre_of(self) -> Array:
        """The centre of each arc."""
        centres = np.tile(np.arange(self._begins.shape[1], dtype=np.uint32), len(self._begins))
        return np.repeat(centres, (self._ends - self._begins).ravel())

    @cached_property
    def fan(self) -> Array:
        """How many two-paths leave each node for the opposite side."""
        offsets, centres, _ = self.centres_of
        sizes = self._ends - self._begins
        split = offsets[self._second]
        steps = np.concatenate(
            [gather(sizes[-1], centres[:split]), gather(sizes[0], centres[split:])]
        )
        return sums(steps, offsets).astype(np.int64)

    def candidates(
        self,
        without: Columns | None = None,
        sources: Array | None = None,
        weights: tuple[str, str] | None = None,
        needs: twopaths.Needs | None = None,
    ) -> Iterator[Pairs]:
        """Pairs at distance two, in batches that are valid until the next is drawn.

        Each pair comes once; with the mask `sources`, once from each of its ends in the mask.
        `without` names pairs to leave out: as `s` < `t`, or with `sources` as found from `s`.
        `weights` names an arc and a centre column: a two-path then also counts as the product of
        its arcs' and its centre's. For `needs`, see `twopaths.reach`.
        """
        barred = [self.edges] + ([] if without is None else [without])
        onward = self.diagonal and sources is None
        if is_both_ways := sources is None:
            sources = np.arange(self.size) < self._first_size
        else:
            barred.append({"s": self.edges["t"], "t": self.edges["s"]})
        bars = _by_source(barred, self.size)
        seen = np.zeros(self.size, np.uint32)
        room = pair_tiles.BATCH_STEPS + self.size + 3
        found: Any = tuple(np.empty(room, np.uint32) for _ in range(3))
        weighing = None
        if weights:
            scratch = np.zeros(self.size), np.empty(room)
            weighing = self.arcs[weights[0]], self.centres[weights[1]], *scratch
        walkers = np.flatnonzero(sources & (self.fan > 0)).astype(np.uint32)
        for side, nodes in enumerate(np.split(walkers, [np.searchsorted(walkers, self._second)])):
            if is_both_ways:  # Hubs first: they fill others' top lists with offers that will stay.
                nodes = nodes[np.argsort(-np.log2(self.fan[nodes]).astype(np.int8), kind="stable")]
            opposite = self.members, self._begins[side - 1], self._ends[side - 1], onward
            targets = (0, self._second) if side and self._second else (self._second, self.size)
            for batch in batches(self.fan[nodes]):
                count = twopaths.reach(
                    nodes[batch],
                    self.fan,
                    targets,
                    self.centres_of,
                    opposite,
                    bars,
                    seen,
                    found,
                    weighing,
                    needs,
                )
                ends, others, common = (column[:count] for column in found)
                paths = partial(self._walk, ends, others, common, opposite, seen)
                weighted = weighing and weighing[3][:count]
                yield Pairs(self, ends, others, np.True_, common, paths, weighted)

    def pairs(self, nodes: Array, partners: Array) -> Iterator[tuple[Array, Pairs]]:
        """The given pairs in batches, each with its rows. `s` is the end with more centres."""
        rows, longer, shorter = self.by_longer_list(nodes, partners)
        steps = np.diff(self.centres_of[0])[shorter].astype(np.int64)
        marks = np.zeros(len(self.centres["code"]), np.uint32)
        for batch in batches(steps + STEPS_PER_PAIR):
            ends, forward = (longer[batch], shorter[batch]), longer[batch] == nodes[rows[batch]]
            common, to_s, to_t = meet(*ends, self.centres_of, marks, steps[batch].sum())
            paths = partial(Paths, offsets_of(common), to_s, to_t)
            yield rows[batch], Pairs(self, *ends, forward, common, paths)

    def by_longer_list(self, s: Array, t: Array) -> tuple[Array, Array, Array]:
        return by_longer(np.diff(self.centres_of[0]), s, t)

    def _walk(self, s: Array, t: Array, common: Array, opposite: Any, scratch: Array) -> Paths:
        offsets = offsets_of(common)
        return Paths(offsets, *twopaths.walk(s, t, offsets, self.centres_of, opposite, scratch))


def _by_source(tables: list[Columns], nodes: int) -> tuple[Array, Array]:
    """These pairs as lists: the offset of each `s`, and the `t`."""
    order, offsets = group(np.concatenate([pairs["s"] for pairs in tables]), nodes)
    return offsets, gather(np.concatenate([pairs["t"] for pairs in tables]), order)
