"""Where the negatives of one tile fall among the scores of the positives."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.ranking import place_among
from tpp_spark.kernels.segments import offsets_of
from tpp_spark.learning import metrics
from tpp_spark.prediction.scorer import Scorer

HITS_AT = (1, 10, 50)
# The score of a pair that is on no list: below all that are.
DROPPED = -np.inf


@dataclass(frozen=True)
class Judge:
    """A method in the tiles. One that lists pairs has its scores attached as a table."""

    name: str
    scorer: Scorer | None
    is_listed: bool
    directed: bool

    @property
    def table(self) -> str:
        return f"scores of {self.name}"

    def scores(self, pairs: Pairs) -> list[Array]:
        """The pairs' scores for each of the `rankers`: DROPPED if it doesn't list the pair."""
        if self.scorer and not self.is_listed:
            return [self.scorer.of_pairs(pairs)] * (2 - self.directed)
        scores = pairs.tile.table(self.table).get("score", np.zeros(1))
        ways = ((node, pairs.s ^ pairs.t ^ node) for node in rankers(pairs, self.directed))
        places = (pairs.tile.rows(self.table, *ends) for ends in ways)
        return [np.where(rows < 0, DROPPED, scores[rows]) for rows in places]

    def chances(self, scores: Array) -> Array:
        """Count the probabilities by calibration bin. A method without any counts none."""
        if not (self.scorer and self.scorer.predictor):
            return metrics.calibration_tally(np.empty(0))
        return metrics.calibration_tally(self.scorer.shown(scores[scores > DROPPED]))


def rankers(pairs: Pairs, directed: bool) -> list[Array]:
    """The nodes for whom a pair counts: both ends, or only the sender."""
    return [pairs.as_asked[0]] if directed else [pairs.s, pairs.t]


@dataclass(frozen=True)
class Marks:
    """The distinct scores of the positives, ascending: all together, and by node."""

    scores: Array
    nodes: Array
    node_scores: Array
    # How many (node, positive) cases stand at each of `node_scores`.
    cases: Array

    @classmethod
    def of(cls, nodes: Array, scores: Array) -> Marks:
        """From a row for each positive and a column for each of its rankers."""
        distinct, cases = np.unique(
            np.c_[nodes.ravel(), scores.ravel()], axis=0, return_counts=True
        )
        by_node = distinct[:, 0].astype(np.uint32), distinct[:, 1].copy()
        return cls(np.unique(scores.max(axis=1)), *by_node, cases)

    def node_metrics(self, tally: Array) -> dict[str, Any]:
        """Each new partner is ranked among the node's negatives; a dropped one is a miss."""
        reached = np.cumsum(np.r_[0, tally.sum(axis=1)])
        last = np.searchsorted(self.nodes, self.nodes, "right")
        rank = 1 + reached[last] - reached[:-1] - tally[:, 1] / 2
        rank[self.node_scores == DROPPED] = np.inf
        return {
            "mrr": float(np.average(1 / rank, weights=self.cases)),
            "hits": {str(k): float(np.average(rank <= k, weights=self.cases)) for k in HITS_AT},
        }


class Counter:
    """One method's tallies in one tile."""

    def __init__(self, tile: Tile, judge: Judge, marks: Marks) -> None:
        self.judge, self.marks = judge, marks
        nodes = tile.index(marks.nodes)
        self.rows = np.argsort(nodes, kind="stable")
        self.offsets = offsets_of(np.bincount(nodes, minlength=tile.size + 1))
        self.node_scores = marks.node_scores[self.rows]
        self.overall = np.zeros((len(marks.scores), 2), np.int64)
        self.by_node = np.zeros((len(nodes), 2), np.int64)
        self.calibration = metrics.calibration_tally(np.empty(0))

    def add(self, pairs: Pairs) -> None:
        by_end, marks = self.judge.scores(pairs), self.marks.scores
        scores = np.max(by_end, axis=0) if self.judge.is_listed else by_end[0]
        # Sorting the scores is several times quicker than a search for each.
        scores = np.sort(scores)
        below, up_to = scores.searchsorted(marks), scores.searchsorted(marks, "right")
        self.overall[:, 0] += np.append(below[1:], len(scores)) - up_to
        self.overall[:, 1] += up_to - below
        for nodes, values in zip(rankers(pairs, self.judge.directed), by_end, strict=True):
            place_among(nodes, values, self.offsets, self.node_scores, self.by_node)
        self.calibration += self.judge.chances(scores)

    def tallies(self, negatives: int) -> Iterator[tuple[str, Array]]:
        if self.marks.scores[0] == DROPPED:  # So is every negative that was not added.
            self.overall[0, 1] += negatives - self.overall.sum()
        yield "all", self.overall
        yield "node", self.by_node[np.argsort(self.rows)]
        yield "calibration", self.calibration
