"""Which pairs count: ordered or not, and unlinked, linked or both."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block, Columns, concat, pair_keys, take
from tpp_spark.graph.history import IN, OUT, History
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in, run_starts


@dataclass(frozen=True)
class Goal:
    """In a tile, a *case* is a pair `s`, `t`: from s to t if directed, and else with s < t."""

    directed: bool = False
    links: str = "new"

    @classmethod
    def at(cls, cutoff: Cutoff) -> Goal:
        return cls(cutoff.directed, cutoff.links)

    @property
    def reads(self) -> Reads:
        return Reads(edges=("dyad",) * self.directed)

    def admits(self, is_linked: Array) -> Array:
        return {"new": ~is_linked, "repeat": is_linked, "all": is_linked | True}[self.links]

    def arcs_linked(self, block: Block) -> Array:
        return (
            block.arcs["dyad"] & OUT > 0 if self.directed else np.ones(len(block.neighbours), "?")
        )

    def linked(self, block: Block) -> Lists:
        """Each node's partners so far."""
        contacts = block.contacts()
        return contacts.where(self.arcs_linked(block)) if self.directed else contacts

    def open_entries(self, block: Block, lists: Lists) -> Array:
        return self.admits(lists.among(self.linked(block)))

    def partners_in(self, history: History, sent: bool) -> Block:
        """The graph of these events. If directed, only of those that were `sent`, or received."""
        return (history.where(history.sent == sent) if self.directed else history).block()

    def case_of(self, nodes: Array, partners: Array) -> Columns:
        return {"s": nodes, "t": partners} if self.directed else unordered(nodes, partners)

    def cases(self, rows: Columns) -> Columns:
        """The distinct ones among a tile's rows of `node` and `partner`."""
        keys = np.sort(pair_keys(*self.case_of(rows["node"], rows["partner"]).values()))
        keys = keys[run_starts(keys)]
        return {"s": (keys >> 32).astype(np.uint32), "t": keys.astype(np.uint32)}

    def neighbours(self, tile: Tile) -> Columns:
        """The cases whose nodes have had an event, and whether each is `linked`."""
        s, t = tile.edges["s"], tile.edges["t"]
        if not self.directed:
            return {"s": s, "t": t, "linked": np.ones(len(s), np.bool_)}
        out, back = (tile.edges["dyad"] & way > 0 for way in (OUT, IN))
        return concat([{"s": s, "t": t, "linked": out}, {"s": t, "t": s, "linked": back}])

    def is_open(self, tile: Tile, cases: Columns) -> Array:
        neighbours = self.neighbours(tile)
        return self.admits(among(cases, take(neighbours, neighbours["linked"])))

    def is_close(self, tile: Tile, cases: Columns) -> Array:
        """Whether they are at most two steps apart."""
        close = among(cases, self.neighbours(tile))
        if self.links != "repeat":
            for rows, pairs in tile.pairs(cases["s"], cases["t"]):
                close[rows] |= pairs.common > 0
        return close

    def coming(self, tile: Tile) -> Columns:
        """The open cases with an event in the horizon, at any distance."""
        cases = self.cases(tile.table("future"))
        return take(cases, self.is_open(tile, cases))

    def positives(self, tile: Tile) -> Columns:
        coming = self.coming(tile)
        return take(coming, self.is_close(tile, coming))


#: New links in no order, as in the paper.
PLAIN = Goal()


def is_papers_task(cutoff: Cutoff) -> bool:
    """New links in no order among one kind of node, for which pairs at distance two will do."""
    return Goal.at(cutoff) == PLAIN and not cutoff.two_sided


def unordered(s: Array, t: Array) -> Columns:
    return {"s": np.minimum(s, t), "t": np.maximum(s, t)}


def among(cases: Columns, others: Columns) -> Array:
    keys = np.sort(pair_keys(others["s"], others["t"]))
    return places_in(keys, pair_keys(cases["s"], cases["t"])) >= 0
