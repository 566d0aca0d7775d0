"""Applying models at a cutoff, for both tasks: evaluation, scores and feature tables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from pyspark.sql import DataFrame

from tpp_spark.learning.model import Model
from tpp_spark.measures.features import columns_of
from tpp_spark.runtime.caching import cache_scope
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import note, record, step
from tpp_spark.tasks import limits
from tpp_spark.tasks.links import evaluation as links_evaluation
from tpp_spark.tasks.links import scoring as links_scoring
from tpp_spark.tasks.links import table as links_table
from tpp_spark.tasks.methods import Method, features_of
from tpp_spark.tasks.problem import Problem
from tpp_spark.tasks.prominence import evaluation as prominence_evaluation
from tpp_spark.tasks.prominence import scoring as prominence_scoring
from tpp_spark.tasks.training import scorer_of, train
from tpp_spark.tasks.transfer import scorers_for


def evaluate(
    problem: Problem,
    as_of: int,
    methods: dict[str, Method],
    models: Mapping[str, Model],
    other_network: Collection[str],
) -> dict[str, Any]:
    """One fold: train the methods as of this cutoff, then test them and the given models."""
    cutoff = problem.cutoff(as_of)
    task = links_evaluation if problem.task == "links" else prominence_evaluation
    with cache_scope(own=True):
        limits.check(problem, cutoff)
        trained = train(problem, as_of, methods) if methods else {}
        scorers = {name: scorer_of(model) for name, model in trained.items()}
        scorers |= scorers_for(problem, cutoff, models, other_network)
        fold = task.evaluate(problem, cutoff, scorers)
    counts = {name: fold.pop(name) for name in ("candidates", "positives")}
    when = {"as_of": as_of, "until": problem.horizon.shift(as_of, 1)}
    return (
        {name: problem.axis.label(instant) for name, instant in when.items()}
        | counts
        | {"positive_rate": counts["positives"] / counts["candidates"]}
        | fold
    )


def require_unseen(problem: Problem, as_of: int, name: str, model: Model) -> None:
    """Refuse to test a model of this network on a window that it may have learnt from."""
    training = model.training
    if training.time_axis != problem.axis.kind:
        cause = "counts time in another way than this log"
    elif training.instant > as_of:
        cause = (
            f"was trained as of {training.as_of}, so it has seen what follows the test's cutoff "
            f"of {problem.axis.label(as_of)}. Test it at a later --as-of, or train it earlier"
        )
    else:
        return
    raise InputError(
        f"The model '{name}' {cause}. If it is from another network, say --other-network."
    )


def score(
    problem: Problem,
    as_of: int,
    model: Model,
    top_k: int | None,
    nodes: DataFrame | None,
    explain: bool,
    other_network: bool,
) -> DataFrame:
    cutoff = problem.cutoff(as_of)
    problem.require_history(as_of, training=False)
    problem.require_fresh(as_of)
    limits.check(problem, cutoff, whole=nodes is None)
    if as_of < model.training.instant and not other_network:
        record("before_training_cutoff", True)
        note(
            f"The cutoff {problem.axis.label(as_of)} is before the model's training cutoff "
            f"{model.training.as_of}: the model has seen the future that it predicts, so these "
            "scores are no test of it."
        )
    foreign = [model.method] * other_network
    (scorer,) = scorers_for(problem, cutoff, {model.method: model}, foreign).values()
    task = links_scoring if problem.task == "links" else prominence_scoring
    with step("Measuring the snapshot"):
        return task.score(problem, cutoff, scorer, top_k, nodes, explain)  # type: ignore[no-any-return]


def feature_table(
    problem: Problem, as_of: int, methods: dict[str, Method], max_cells: int
) -> DataFrame:
    """Labels are null at a cutoff that nothing follows, where features are for predicting."""
    cutoff, labelled = problem.cutoff(as_of), as_of < problem.log.end
    sets = features_of(methods.values())
    problem.require_history(as_of, training=False)
    if labelled:
        problem.require_labels(as_of)
    else:
        problem.require_fresh(as_of)
        note("The log ends at the cutoff, so the labels are null.")
    degrees = limits.check(problem, cutoff)
    if problem.task == "links":
        limits.check_table(problem, degrees, len(columns_of(sets)), max_cells)
    task = links_table if problem.task == "links" else prominence_scoring
    with step("Measuring the snapshot"):
        return task.feature_table(problem, cutoff, sets, labelled)  # type: ignore[no-any-return]
