"""Exact ranking metrics over all pairs at distance two, without collecting them.

One pass scores the positives. A second counts, for each of their scores, the negatives above
it and at it: over the whole network for AUPR and AUC, and at either end for MRR and hits@k.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Columns
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.ranking import place_among
from tpp_spark.kernels.segments import offsets_of
from tpp_spark.learning import metrics
from tpp_spark.prediction.draws import gather
from tpp_spark.prediction.links import candidates as pool
from tpp_spark.prediction.links.candidates import Candidates
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import note, step

MAX_POSITIVES = 100_000
HITS_AT = (1, 10, 50)
# The score of a pair that is on no list: below all that are.
DROPPED = -np.inf

_OF_FOLD = (
    "candidates",
    "positives",
    "positive_rate",
    "positives_sampled",
    "new_links",
    "new_links_between_known_nodes",
    "coverage",
    "verdict",
)
_OF_METHOD = ("aupr", "aupr_interval", "auc", "auc_interval", "top_k", "curves", "mrr", "hits")


@dataclass(frozen=True)
class _Judge:
    """A method in the tiles. One that lists pairs has its scores attached, under its name."""

    name: str
    scorer: Scorer | None
    is_listed: bool

    def by_end(self, pairs: Pairs) -> list[Array]:
        """The scores as `s` ranks them, and as `t` does."""
        if self.scorer and not self.is_listed:
            return [self.scorer.of_pairs(pairs)] * 2
        tile, table = pairs.tile, self.table
        ways = tile.rows(table, pairs.s, pairs.t), tile.rows(table, pairs.t, pairs.s)
        scores = tile.table(table).get("score", np.empty(0))
        return [np.where(rows < 0, DROPPED, scores[rows] if len(scores) else 0) for rows in ways]

    @property
    def table(self) -> str:
        return f"scores of {self.name}"

    def chances(self, scores: Array) -> Array:
        """The tally of the probabilities, where the scores are any."""
        if not (self.scorer and self.scorer.predictor):
            return metrics.calibration_tally(np.empty(0))
        return metrics.calibration_tally(self.scorer.shown(scores[scores > DROPPED]))


def unmeasured(names: Iterable[str]) -> dict[str, Any]:
    return dict.fromkeys(_OF_FOLD) | {
        "methods": {name: dict.fromkeys(_OF_METHOD) for name in names}
    }


def metrics_of(
    problem: Problem,
    cutoff: Cutoff,
    candidates: Candidates,
    scorers: Mapping[str, Scorer | None],
    listed: Mapping[str, Parcels[Columns]],
) -> dict[str, Any]:
    """The `listed` methods have scored their pairs already. The others do so here."""
    judges = [_Judge(name, scorer, name in listed) for name, scorer in scorers.items()]
    seed, snapshot = cutoff.seed, candidates.with_future(cutoff).snapshot
    for judge in (judge for judge in judges if judge.is_listed):
        snapshot = snapshot.with_pairs(judge.table, listed[judge.name])
    sets = features_of(j.scorer.method for j in judges if j.scorer and not j.is_listed)
    tiles = candidates.of(snapshot).tiles(sets, Reads(ends=("hash", "degree")))
    with step("Scoring the pairs that linked"):
        scored = tiles.map(lambda tile: _scored_positives(tile, judges, seed))
        found, counts = gather(scored, MAX_POSITIVES)
    sample: dict[Any, Array] = found
    positives, new_links, known_links = counts.tolist()
    if not positives:
        raise OneClass(_nothing(problem, cutoff, "none"))
    marks = {name: _Marks.of(sample, name) for name in scorers}
    with step("Scoring all other candidates"):
        tallies = tiles.map(lambda tile: _tally_negatives(tile, judges, marks)).reduce(
            lambda one, other: {key: one[key] + other[key] for key in one}
        )
    negatives = int(tallies["negatives"])
    if not negatives:
        raise OneClass(_nothing(problem, cutoff, "all"))
    if (weight := positives / len(sample["draw"])) > 1:
        note(f"Metrics use a seeded sample of {MAX_POSITIVES:,} positives, and all negatives.")

    rankings = {
        name: metrics.Ranking.of_tally(
            sample[name, "best"], tallies[name, "all"], negatives, weight
        )
        for name in scorers
    }
    results, verdict = metrics.compare(rankings, seed)
    for judge in judges:
        name = judge.name
        results[name] |= marks[name].node_metrics(tallies[name, "node"])
        if judge.is_listed:
            results[name]["shortlisted_positives"] = float(np.mean(sample[name, "best"] > DROPPED))
        if judge.scorer and judge.scorer.predictor:
            classes = judge.chances(sample[name, "best"]), tallies[name, "calibration"]
            results[name]["calibration"] = metrics.calibration(*classes, weight)
    return {
        "candidates": positives + negatives,
        "positives": positives,
        "positive_rate": positives / (positives + negatives),
        "positives_sampled": len(sample["draw"]),
        "new_links": new_links,
        "new_links_between_known_nodes": known_links,
        "coverage": positives / new_links,
        "methods": results,
        "verdict": verdict,
    }


def _nothing(problem: Problem, cutoff: Cutoff, how_many: str) -> str:
    return (
        f"There is nothing to rank: of the pairs at distance two as of "
        f"{problem.axis.label(cutoff.as_of)}, {how_many} linked within {problem.horizon}, so the "
        f"test has no {'positives' if how_many == 'none' else 'negatives'}."
    )


def _scored_positives(tile: Tile, judges: list[_Judge], seed: int) -> tuple[Columns, Array]:
    """Each method's scores, and under (name, "ends") the scores as either end ranks them."""
    new, linked = pool.new_links(tile), pool.positives(tile)
    s, t, codes, present = linked["s"], linked["t"], tile.nodes["code"], tile.nodes["degree"] > 0
    table: dict[Any, Array] = {(judge.name, "ends"): np.empty((len(s), 2)) for judge in judges}
    table["ends", ""] = np.empty((len(s), 2), np.uint32)
    for rows, pairs in tile.pairs(s, t):
        table["ends", ""][rows] = np.c_[codes[pairs.s], codes[pairs.t]]
        for judge in judges:
            table[judge.name, "ends"][rows] = np.stack(judge.by_end(pairs), axis=1)
    table |= {(judge.name, "best"): table[judge.name, "ends"].max(axis=1) for judge in judges}
    table["draw"] = pool.pair_draws(tile, s, t, seed)
    known = np.count_nonzero(present[new["s"]] & present[new["t"]])
    return table, np.array([len(s), len(new["s"]), known])


@dataclass(frozen=True)
class _Marks:
    """The distinct scores of the positives, ascending: all together, and by end node."""

    scores: Array
    nodes: Array
    node_scores: Array
    # How many (node, positive) cases stand at each of `node_scores`.
    cases: Array

    @classmethod
    def of(cls, sample: dict[Any, Array], name: str) -> _Marks:
        by_node = np.c_[sample["ends", ""].ravel(), sample[name, "ends"].ravel()]
        distinct, cases = np.unique(by_node, axis=0, return_counts=True)
        nodes, scores = distinct[:, 0].astype(np.uint32), distinct[:, 1].copy()
        return cls(np.unique(sample[name, "best"]), nodes, scores, cases)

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


class _Counter:
    """One method's tallies in one tile."""

    def __init__(self, tile: Tile, judge: _Judge, marks: _Marks) -> None:
        self.judge, self.marks = judge, marks
        nodes = tile.index(marks.nodes)
        self.rows = np.argsort(nodes, kind="stable")
        self.offsets = offsets_of(np.bincount(nodes, minlength=tile.size + 1))
        self.node_scores = marks.node_scores[self.rows]
        self.overall = np.zeros((len(marks.scores), 2), np.int64)
        self.by_node = np.zeros((len(nodes), 2), np.int64)
        self.calibration = metrics.calibration_tally(np.empty(0))

    def add(self, pairs: Pairs, counted: Array | slice = slice(None)) -> None:
        by_end, marks = [scores[counted] for scores in self.judge.by_end(pairs)], self.marks.scores
        scores = np.maximum(*by_end) if self.judge.is_listed else by_end[0]
        one_group = np.zeros(len(scores), np.uint32), offsets_of(np.array([len(marks)]))
        place_among(one_group[0], scores, one_group[1], marks, self.overall)
        for ends, values in zip((pairs.s, pairs.t), by_end, strict=True):
            place_among(ends[counted], values, self.offsets, self.node_scores, self.by_node)
        self.calibration += self.judge.chances(scores)

    def tallies(self, negatives: int) -> Iterator[tuple[str, Array]]:
        if self.marks.scores[0] == DROPPED:
            self.overall[0, 1] = negatives - self.overall.sum()
        yield "all", self.overall
        yield "node", self.by_node[np.argsort(self.rows)]
        yield "calibration", self.calibration


def _tally_negatives(tile: Tile, judges: list[_Judge], marks: dict[str, _Marks]) -> dict[Any, Any]:
    counters = [_Counter(tile, judge, marks[judge.name]) for judge in judges]
    negatives, new = 0, pool.new_links(tile)
    for pairs in tile.candidates(without=new):
        negatives += len(pairs)
        for counter in (counter for counter in counters if not counter.judge.is_listed):
            counter.add(pairs)
    for counter in (counter for counter in counters if counter.judge.is_listed):
        listed = pool.unordered(tile.table(counter.judge.table), without=new)
        for _, pairs in tile.pairs(listed["s"], listed["t"]):
            counter.add(pairs, pairs.common > 0)
    return {"negatives": negatives} | {
        (counter.judge.name, kind): tally
        for counter in counters
        for kind, tally in counter.tallies(negatives)
    }
