"""Exact evaluation over all candidates, without collecting them.

One pass scores the positives. A second counts, for each of their scores, the negatives above
it and at it: over the whole network for AUPR and AUC, and at either end for MRR and hits@k.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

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
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import LISTED, Candidates
from tpp_spark.prediction.links.sources import with_sources
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import note, step

MAX_POSITIVES = 100_000
HITS_AT = (1, 10, 50)
# The score of a pair that a shortlist drops: below all that it keeps.
DROPPED = -np.inf


def evaluate(problem: Problem, cutoff: Cutoff, scorers: dict[str, Scorer]) -> dict[str, Any]:
    """One fold of metrics.json. All methods share the passes."""
    methods, seed = [scorer.method for scorer in scorers.values()], cutoff.seed
    limits.check_two_paths(problem, cutoff)
    with step("Scoring the pairs that linked"):
        candidates = Candidates.at(cutoff, features_of(methods)).cached()
        sources = dict.fromkeys(source for method in methods for source in method.sources)
        candidates = with_sources(candidates, tuple(sources))
        reads = Reads(ends=("hash", "degree"))
        tiles = candidates.with_future(cutoff).tiles(features_of(methods), reads)
        scored = tiles.map(lambda tile: _scored_positives(tile, scorers, seed))
        sample, counts = gather(scored, MAX_POSITIVES)
    positives, new_links, known_links = counts.tolist()
    if not positives:
        raise OneClass(_nothing(problem, cutoff, "none"))
    marks = {name: _Marks.of(sample, name) for name in scorers}
    with step("Scoring all other candidates"):
        tallies = tiles.map(lambda tile: _tally_negatives(tile, scorers, marks)).reduce(
            lambda one, other: {key: one[key] + other[key] for key in one}
        )
    negatives = int(tallies["negatives"])
    if not negatives:
        raise OneClass(_nothing(problem, cutoff, "all"))
    if (weight := positives / len(sample["draw"])) > 1:
        note(f"Metrics use a seeded sample of {MAX_POSITIVES:,} positives, and all negatives.")

    rankings = {
        name: metrics.Ranking.of_tally(sample[name], tallies[name, "all"], negatives, weight)
        for name in scorers
    }
    results, verdict = metrics.compare(rankings, seed)
    for name, scorer in scorers.items():
        results[name] |= marks[name].node_metrics(tallies[name, "node"])
        kept = sample[name][sample[name] > DROPPED]
        if scorer.method.sources:
            results[name]["shortlisted_positives"] = len(kept) / len(sample[name])
        if scorer.predictor:
            classes = metrics.calibration_tally(scorer.shown(kept)), tallies[name, "calibration"]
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


def _scored_positives(tile: Tile, scorers: dict[str, Scorer], seed: int) -> tuple[Columns, Array]:
    """Each method's scores, and under (name, "ends") the scores as either end ranks them."""
    new, linked = pool.new_links(tile), pool.positives(tile)
    s, t, codes, present = linked["s"], linked["t"], tile.nodes["code"], tile.nodes["degree"] > 0
    table: dict[Any, Array] = {name: np.empty(len(s)) for name in scorers}
    for rows, pairs in tile.pairs(s, t):
        for name, scorer in scorers.items():
            table[name][rows] = scorer.of_pairs(pairs)
    for name, scorer in scorers.items():
        by_end = np.stack(_as_ends_rank(tile, scorer, s, t, table[name]), axis=1)
        table[name], table[name, "ends"] = by_end.max(axis=1), by_end
    table["ends"], table["draw"] = np.c_[codes[s], codes[t]], pool.pair_draws(tile, s, t, seed)
    known = np.count_nonzero(present[new["s"]] & present[new["t"]])
    return table, np.array([len(s), len(new["s"]), known])


def _as_ends_rank(tile: Tile, scorer: Scorer, s: Array, t: Array, scores: Array) -> list[Array]:
    if not scorer.method.sources:
        return [scores, scores]
    listed = tile.rows(LISTED, s, t) >= 0, tile.rows(LISTED, t, s) >= 0
    return [np.where(on_list, scores, DROPPED) for on_list in listed]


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
        by_node = np.c_[sample["ends"].ravel(), sample[name, "ends"].ravel()]
        distinct, cases = np.unique(by_node, axis=0, return_counts=True)
        nodes, scores = distinct[:, 0].astype(np.uint32), distinct[:, 1].copy()
        return cls(np.unique(sample[name]), nodes, scores, cases)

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

    def __init__(self, tile: Tile, scorer: Scorer, marks: _Marks) -> None:
        self.tile, self.scorer, self.marks = tile, scorer, marks
        nodes = tile.index(marks.nodes)
        self.rows = np.argsort(nodes, kind="stable")
        self.offsets = offsets_of(np.bincount(nodes, minlength=tile.size + 1))
        self.node_scores = marks.node_scores[self.rows]
        self.overall = np.zeros((len(marks.scores), 2), np.int64)
        self.by_node = np.zeros((len(nodes), 2), np.int64)
        self.calibration = metrics.calibration_tally(np.empty(0))

    def add(self, pairs: Pairs) -> None:
        scores, marks = self.scorer.of_pairs(pairs), self.marks.scores
        one_group = np.zeros(len(pairs), np.uint32), offsets_of(np.array([len(marks)]))
        place_among(one_group[0], scores, one_group[1], marks, self.overall)
        by_end = _as_ends_rank(self.tile, self.scorer, pairs.s, pairs.t, scores)
        for ends, values in zip((pairs.s, pairs.t), by_end, strict=True):
            place_among(ends, values, self.offsets, self.node_scores, self.by_node)
        if self.scorer.predictor:
            self.calibration += metrics.calibration_tally(self.scorer.shown(scores))

    def tallies(self, negatives: int) -> Iterator[tuple[str, Array]]:
        if self.marks.scores[0] == DROPPED:
            self.overall[0, 1] = negatives - self.overall.sum()
        yield "all", self.overall
        yield "node", self.by_node[np.argsort(self.rows)]
        yield "calibration", self.calibration


def _tally_negatives(
    tile: Tile, scorers: dict[str, Scorer], marks: dict[str, _Marks]
) -> dict[Any, Any]:
    counters = {name: _Counter(tile, scorer, marks[name]) for name, scorer in scorers.items()}
    two_stage = [counter for counter in counters.values() if counter.scorer.method.sources]
    negatives = 0
    for pairs in pool.negatives(tile):
        negatives += len(pairs)
        for counter in counters.values():
            if counter not in two_stage:
                counter.add(pairs)
    listed = pool.listed_negatives(tile)
    for _, pairs in tile.pairs(listed["s"], listed["t"]):
        for counter in two_stage:
            counter.add(pairs)
    return {"negatives": negatives} | {
        (name, kind): tally
        for name, counter in counters.items()
        for kind, tally in counter.tallies(negatives)
    }
