"""Stored models meeting a network: their own, or another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from tpp_spark.graph.blocks import Block
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.learning.model import Model
from tpp_spark.learning.predictors import Linear
from tpp_spark.measures.features import Cutoff, columns_of
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import record, step
from tpp_spark.tasks import limits
from tpp_spark.tasks.links.sampling import unlabelled_pairs
from tpp_spark.tasks.methods import Method, features_of
from tpp_spark.tasks.problem import Problem
from tpp_spark.tasks.prominence.cohort import candidate_features, cohort
from tpp_spark.tasks.sampling import Counted, gather
from tpp_spark.tasks.scorer import Scorer
from tpp_spark.tasks.training import scorer_of

SCALER_ROWS = 100_000


def scorers_for(
    problem: Problem, cutoff: Cutoff, models: Mapping[str, Model], other_network: Collection[str]
) -> dict[str, Scorer]:
    """A linear model from an `other_network` is standardised again on the candidates here."""
    for name, model in models.items():
        if model.task != problem.task:
            raise InputError(f"The model '{name}' predicts {model.task}, not {problem.task}.")
    scorers = {name: scorer_of(model) for name, model in models.items()}
    foreign = [name for name in other_network if isinstance(models[name].predictor, Linear)]
    if foreign:
        # That visits all candidates, even where only some nodes are to be scored.
        limits.check(problem, cutoff)
        record("standardised_again", True)
        with step("Standardising on this network"):
            methods = [scorers[name].method for name in foreign]
            features = _unlabelled(problem, cutoff, methods)
        columns = columns_of(features_of(methods))
        for name in foreign if len(features) else []:
            method, predictor = scorers[name].method, scorers[name].predictor
            assert isinstance(predictor, Linear)
            rows = [columns.index(column) for column in columns_of(method.features)]
            scorers[name] = replace(scorers[name], predictor=predictor.rescaled(features.T[rows]))
    return scorers


def _unlabelled(problem: Problem, cutoff: Cutoff, methods: list[Method]) -> Array:
    sets, seed = features_of(methods), cutoff.seed
    if problem.task == "links":
        return unlabelled_pairs(cutoff, sets, SCALER_ROWS)

    def rows(block: Block) -> Counted:
        draw = draws(block.nodes["hash"][block.nodes["candidate"]], seed)
        return {"draw": draw, "features": candidate_features(block, sets).T}, np.zeros(0)

    blocks = cohort(problem, cutoff, sets, labelled=False).parcels
    return gather(blocks.map(rows), SCALER_ROWS)[0]["features"]
