"""Evaluating prominence methods on one cohort."""

from __future__ import annotations

from typing import Any

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.draws import Counted, gather
from tpp_spark.learning import metrics
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.prominence.cohort import candidate_features, cohort, labelled_rows
from tpp_spark.prediction.requests import Trial
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import note, step

MAX_NODES = 200_000


def evaluate(
    problem: Problem, cutoff: Cutoff, scorers: dict[str, Scorer], trial: Trial
) -> dict[str, Any]:
    """One fold of metrics.json. All methods share the passes."""
    seed = cutoff.seed

    def scored(block: Block) -> Counted:
        rows = labelled_rows(block, seed)
        for name, scorer in scorers.items():
            rows[name] = scorer.of_features(candidate_features(block, scorer.method.features))
        masks = block.nodes["candidate"], rows["label"], block.nodes["prominent"], block.degree
        return rows, np.array([np.count_nonzero(mask) for mask in masks])

    with step("Scoring the cohort"):
        sets = features_of(scorer.method for scorer in scorers.values())
        blocks = cohort(problem, cutoff, sets, labelled=True).parcels
        sample, counts = gather(blocks.map(scored), MAX_NODES)
    candidates, positives, prominent, nodes = counts.tolist()
    labels = sample["label"]
    if labels.all() or not labels.any():
        raise OneClass(
            f"There is nothing to rank: of the cohort of {candidates:,} newcomers as of "
            f"{problem.axis.label(cutoff.as_of)}, {positives:,} are prominent {problem.horizon} "
            f"later, so the test has no {'negatives' if labels.any() else 'positives'}."
        )
    if candidates > MAX_NODES:
        note(f"Metrics use a seeded sample of {MAX_NODES:,} of the cohort's nodes.")

    rankings = {name: metrics.Ranking.of(sample[name], labels) for name in scorers}
    results, verdict = metrics.compare(rankings, seed)
    for name, scorer in scorers.items():
        results[name]["accuracy"] = None
        if scorer.predictor:
            chance = scorer.shown(sample[name])
            hits, misses = (metrics.calibration_tally(chance[labels == y]) for y in (1, 0))
            results[name]["accuracy"] = float(np.mean((chance >= 0.5) == labels))
            results[name]["calibration"] = metrics.calibration(hits, misses)
    return {
        "candidates": candidates,
        "positives": positives,
        "positive_rate": positives / candidates,
        "candidates_sampled": len(labels),
        "prominent_share": prominent / nodes,
        "methods": results,
        "verdict": verdict,
    }
