"""Link prediction as a `Problem`."""

from __future__ import annotations

from typing import Any

from tpp_spark.events.time import Duration
from tpp_spark.graph.degrees import Survey
from tpp_spark.prediction.links import evaluation, feature_table, limits, sampling, scoring
from tpp_spark.prediction.problem import Problem


class Links(Problem):
    task, table, top_k = "links", "links", scoring.TOP_K
    undersamples = lists_pairs = True

    class_counts = sampling.class_counts
    sample = sampling.sample_pairs
    unlabelled = sampling.unlabelled_pairs
    test = evaluation.evaluate
    score = scoring.score
    feature_table = feature_table.feature_table

    @property
    def stride(self) -> Duration:
        return self.horizon

    @property
    def history_needed(self) -> str:
        return "some events"

    def has_candidates(self, as_of: int, start: int) -> bool:
        return as_of > start

    def variants(self, length: str) -> list[dict[str, Any]]:
        return [{"horizon": length}]

    def check(self, survey: Survey) -> None:
        limits.check_sides(survey.is_two_sided)
