"""Exact metrics of one ranking of all open pairs within two steps, without collecting them.

One pass scores the positives. A second counts, for each of their scores, the negatives above
it and at it: over the whole network for AUPR and AUC, and at either end for MRR and hits@k.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Columns, take
from tpp_spark.graph.draws import gather
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.learning import metrics
from tpp_spark.prediction.links.candidates import Candidates, pair_draws
from tpp_spark.prediction.links.goal import PLAIN, Goal, among
from tpp_spark.prediction.links.tallies import DROPPED, Counter, Judge, Marks, rankers
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import note, step

MAX_POSITIVES = 100_000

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
    goal = Goal.at(cutoff)
    judges = [
        Judge(name, scorer, name in listed, goal.directed) for name, scorer in scorers.items()
    ]
    seed, snapshot = cutoff.seed, candidates.with_future(cutoff).snapshot
    for judge in (judge for judge in judges if judge.is_listed):
        snapshot = snapshot.with_pairs(judge.table, listed[judge.name])
    sets = features_of(j.scorer.method for j in judges if j.scorer and not j.is_listed)
    tiles = candidates.of(snapshot).tiles(sets, Reads(ends=("hash", "degree")) | goal.reads)
    with step("Scoring the pairs that linked"):
        scored = tiles.map(lambda tile: _scored_positives(tile, goal, judges, seed))
        found, counts = gather(scored, MAX_POSITIVES)
    sample: dict[Any, Array] = found
    positives, new_links, known_links = counts.tolist()
    if not positives:
        raise OneClass(_nothing(problem, cutoff, "none"))
    marks = {name: Marks.of(sample["rankers"], sample[name, "ends"]) for name in scorers}
    with step("Scoring all other candidates"):
        tallies = tiles.map(lambda tile: _tally_negatives(tile, goal, judges, marks)).reduce(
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
        f"There is nothing to rank: of the candidate pairs as of "
        f"{problem.axis.label(cutoff.as_of)}, {how_many} linked within {problem.horizon}, so the "
        f"test has no {'positives' if how_many == 'none' else 'negatives'}."
    )


def _scored_positives(
    tile: Tile, goal: Goal, judges: list[Judge], seed: int
) -> tuple[Columns, Array]:
    """Under (name, "ends") each method's scores as the `rankers` have them, and under "best"."""
    coming, positives = goal.coming(tile), goal.positives(tile)
    s, t, codes, present = (
        positives["s"],
        positives["t"],
        tile.nodes["code"],
        tile.nodes["degree"] > 0,
    )
    shape, are_neighbours = (len(s), 2 - goal.directed), among(positives, goal.neighbours(tile))
    table: dict[Any, Array] = {(judge.name, "ends"): np.empty(shape) for judge in judges}
    table["rankers"] = np.empty(shape, np.uint32)
    for rows, pairs in tile.pairs(s, t):
        table["rankers"][rows] = codes[np.stack(rankers(pairs, goal.directed), axis=1)]
        for judge in judges:
            table[judge.name, "ends"][rows] = np.stack(judge.scores(pairs), axis=1)
    for judge in judges:
        if not judge.is_listed:
            table[judge.name, "ends"][are_neighbours] = DROPPED
        table[judge.name, "best"] = table[judge.name, "ends"].max(axis=1)
    table["draw"] = pair_draws(tile, s, t, seed, goal.directed)
    known = np.count_nonzero(present[coming["s"]] & present[coming["t"]])
    return table, np.array([len(s), len(coming["s"]), known])


def _tally_negatives(
    tile: Tile, goal: Goal, judges: list[Judge], marks: dict[str, Marks]
) -> dict[Any, Any]:
    counters = [Counter(tile, judge, marks[judge.name]) for judge in judges]
    everywhere = [counter for counter in counters if not counter.judge.is_listed]
    coming, neighbours = goal.coming(tile), goal.neighbours(tile)

    def add(cases: Columns, counters: list[Counter]) -> int:
        cases = take(cases, goal.is_close(tile, cases) & ~among(cases, coming))
        for _, pairs in tile.pairs(cases["s"], cases["t"]) if counters else ():
            for counter in counters:
                counter.add(pairs)
        return len(cases["s"])

    negatives = add(take(neighbours, goal.admits(neighbours["linked"])), [])
    either_way = PLAIN.cases({"node": coming["s"], "partner": coming["t"]})
    for pairs in tile.candidates(without=either_way) if goal.links != "repeat" else ():
        for forward in (np.True_, np.False_)[: 1 + goal.directed]:
            negatives += len(pairs)
            for counter in everywhere:
                counter.add(replace(pairs, forward=forward) if goal.directed else pairs)
    if goal.directed:
        backwards = {"s": coming["t"], "t": coming["s"]}
        negatives += add(take(backwards, ~among(backwards, neighbours)), everywhere)
    for counter in (counter for counter in counters if counter.judge.is_listed):
        add(goal.cases(tile.table(counter.judge.table)), [counter])
    return {"negatives": negatives} | {
        (counter.judge.name, kind): tally
        for counter in counters
        for kind, tally in counter.tallies(negatives)
    }
