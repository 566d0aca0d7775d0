"""Prominence prediction as a `Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tpp_spark.events.time import Duration
from tpp_spark.feature_sets.attributes.features import attribute_features
from tpp_spark.feature_sets.direction import NODE_DIRECTION
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.feature_sets.node.temporal import TEMPORAL_NODES
from tpp_spark.feature_sets.weights import NODE_WEIGHTS, NODE_WEIGHTS_BY_WAY
from tpp_spark.graph.degrees import Survey
from tpp_spark.prediction.methods import Method
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.prominence import cohort, evaluation, scoring
from tpp_spark.progress import note


class Prominence(Problem):
    task, table, top_k = "prominence", "nodes", None
    undersamples = lists_pairs = False

    class_counts = cohort.class_counts
    sample = cohort.sample_cohort
    unlabelled = cohort.unlabelled_cohort
    test = evaluation.evaluate
    score = scoring.score
    feature_table = scoring.feature_table

    @property
    def stride(self) -> Duration:
        return self.period

    @property
    def history_needed(self) -> str:
        return f"two periods of {self.period}"

    def has_candidates(self, as_of: int, start: int) -> bool:
        """The first period is no cohort. A log rarely begins on the stroke of one, though."""
        return self.period.shift(as_of, -1) >= start + 0.9 * self.period.length

    def variants(self, length: str) -> list[dict[str, Any]]:
        lengths = {"horizon": length, "period": length}
        return [lengths, lengths | {"keep_prominent": True}]

    def baselines(self, cutoff: Cutoff) -> list[str]:
        return ["degree"]

    def suited(self, method: Method, cutoff: Cutoff) -> Method:
        if TEMPORAL_NODES not in method.features:
            return method
        directed, weighted = cutoff.directed, self.log.is_weighted
        added = {
            NODE_DIRECTION: directed,
            NODE_WEIGHTS: weighted,
            NODE_WEIGHTS_BY_WAY: directed and weighted,
        }
        if cutoff.attributes:
            added[attribute_features(self.task, cutoff.attributes.kinds)] = True
        return replace(method, features=(*method.features, *filter(added.get, added)))

    def check(self, survey: Survey) -> None:
        if survey.is_two_sided:
            note("This log is two-sided, like users and items. Prominence ranks both together.")
