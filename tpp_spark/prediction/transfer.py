"""Stored models meeting a network: their own, or another."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from tpp_spark.feature_sets.measuring import Cutoff, columns_of
from tpp_spark.learning.model import Model
from tpp_spark.learning.predictors import Linear
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import record, step

SCALER_ROWS = 100_000


def scorers_for(
    problem: Problem, cutoff: Cutoff, models: Mapping[str, Model], other_network: Collection[str]
) -> dict[str, Scorer]:
    """A linear model from an `other_network` is standardised again on the candidates here."""
    for name, model in models.items():
        problem.check_model(name, model, cutoff)
    scorers = {name: Scorer.of(model) for name, model in models.items()}
    linear = {n: p for n in other_network if isinstance(p := models[n].predictor, Linear)}
    sharing: dict[object, list[str]] = defaultdict(list)
    for name in linear:
        sharing[scorers[name].method.sources].append(name)
    for names in sharing.values():
        record("standardised_again", True)
        methods = [scorers[name].method for name in names]
        with step("Standardising on this network"):
            features = problem.unlabelled(cutoff, methods, SCALER_ROWS)
        columns = columns_of(features_of(methods))
        for name in names if len(features) else []:
            rows = [columns.index(column) for column in columns_of(scorers[name].method.features)]
            scorers[name] = replace(
                scorers[name], predictor=linear[name].rescaled(features.T[rows])
            )
    return scorers
