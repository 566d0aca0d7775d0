"""Link prediction as a `Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tpp_spark.errors import InputError
from tpp_spark.events.time import Duration
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.degrees import Survey
from tpp_spark.learning.model import Model
from tpp_spark.prediction.links import evaluation, feature_table, limits, sampling, scoring
from tpp_spark.prediction.links.listing import TOP_K
from tpp_spark.prediction.links.sources import CommonNeighbours
from tpp_spark.prediction.methods import Method, Names
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.scorer import Scorer


class Links(Problem):
    task, table, top_k = "links", "links", TOP_K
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
        """Any snapshot will do. It is the methods that may not suit it."""

    def cutoff(self, as_of: int) -> Cutoff:
        cutoff = super().cutoff(as_of)
        return replace(cutoff, two_sided=self.survey(cutoff).is_two_sided)

    def baselines(self, cutoff: Cutoff) -> list[str]:
        return ["popular", *["aa"] * limits.can_rank_all(self, cutoff, is_quick=True)]

    def methods(self, names: Names, cutoff: Cutoff) -> dict[str, Method]:
        methods = super().methods(names, cutoff)
        if not cutoff.two_sided:
            return methods
        for name in (name for name, method in methods.items() if method.needs_paths):
            if names not in (None, "all"):
                limits.refuse_two_sides(name)
        return {
            name: replace(m, sources=tuple(s for s in m.sources if type(s) is not CommonNeighbours))
            for name, m in methods.items()
            if not m.needs_paths
        }

    def check_model(self, name: str, model: Model, cutoff: Cutoff) -> None:
        super().check_model(name, model, cutoff)
        if cutoff.two_sided and Scorer.of(model).method.needs_paths:
            limits.refuse_two_sides(name)
        if model.predictor and model.training.two_sided != cutoff.two_sided:
            which = "this log is" if cutoff.two_sided else "the model's log was"
            raise InputError(
                f"The model '{name}' doesn't suit this log: only {which} two-sided, like users and "
                "items. Check `sides` and `columns`, or train on this log."
            )
