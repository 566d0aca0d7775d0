"""Link prediction as a `Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tpp_spark.events.time import Duration
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.degrees import Survey
from tpp_spark.learning.model import Model
from tpp_spark.prediction.links import evaluation, feature_table, limits, sampling, scoring, suiting
from tpp_spark.prediction.links.listing import TOP_K
from tpp_spark.prediction.methods import Method
from tpp_spark.prediction.problem import Problem
from tpp_spark.progress import note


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

    @property
    def learner(self) -> str | None:
        """Repeats have few candidates, so there trees are worth their time."""
        return self.settings.learner or ("blend" if self.settings.links == "repeat" else None)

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
        if cutoff.links != "new":
            return ["recent"]
        return ["popular", *["aa"] * limits.can_rank_all(self, cutoff, is_quick=True)]

    def affordable(self, methods: dict[str, Method], cutoff: Cutoff) -> dict[str, Method]:
        if cutoff.two_sided or limits.can_rank_all(self, cutoff, is_quick=False):
            return methods
        note("Methods that visit every two-path are left out: there are over `max_two_paths`.")
        return {name: method for name, method in methods.items() if not method.needs_paths}

    def misfit(self, method: Method, cutoff: Cutoff) -> str | None:
        return suiting.misfit(method, cutoff)

    def suited(self, method: Method, cutoff: Cutoff) -> Method:
        return suiting.suited(method, cutoff, self.log.is_weighted)

    def check_model(self, name: str, model: Model, cutoff: Cutoff) -> None:
        super().check_model(name, model, cutoff)
        suiting.check_model(name, model, cutoff)
