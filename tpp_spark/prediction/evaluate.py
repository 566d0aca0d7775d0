"""Evaluation, for both tasks: train on what is known at a cutoff, and test on what follows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from itertools import islice, takewhile
from typing import Any

from tpp_spark.engine.caching import cache_scope
from tpp_spark.errors import InputError, spelt
from tpp_spark.events.time import Time
from tpp_spark.learning.model import Model
from tpp_spark.prediction import checks
from tpp_spark.prediction.advice import suggesting
from tpp_spark.prediction.methods import Method, Names, choose
from tpp_spark.prediction.predictions import read_predictions
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.requests import Trial
from tpp_spark.prediction.train import fit_methods
from tpp_spark.prediction.transfer import scorers_for


def evaluate(
    problem: Problem,
    names: Names = None,
    as_of: Time | None = None,
    folds: int = 1,
    models: Mapping[str, Model] | None = None,
    other_network: bool | Collection[str] = False,
    predictions: Mapping[str, Any] | None = None,
    top_k: int | None = None,
) -> dict[str, Any]:
    """The content of metrics.json. `predictions` are tables or result folders, by name."""
    models, predictions = models or {}, predictions or {}
    if problem.top_k is None and (predictions or top_k):
        raise InputError(
            f"`predictions` and `top_k` don't apply to {problem.task}; leave them out."
        )
    chosen = {} if (models or predictions) and names is None else choose(problem.task, names)
    for name, uses in Counter([*chosen, *models, *predictions]).items():
        if uses > 1:
            raise InputError(f"'{name}' names two methods or models. Give one another name.")
    given = [*models, *predictions]
    foreign = given * other_network if isinstance(other_network, bool) else [*other_network]
    for name in set(foreign) - set(given):
        raise InputError(f"`other_network` names '{name}', which is not among the models.")
    learning = any(method.learner for method in chosen.values())
    cutoffs = _test_cutoffs(problem, as_of, folds, learning)
    for name in (name for name in models if name not in foreign):
        _require_unseen(problem, cutoffs[0], name, models[name])
    tables = {
        name: read_predictions(problem.log, name, source, cutoffs[0])
        for name, source in predictions.items()
    }
    methods = problem.methods(names, problem.cutoff(cutoffs[-1])) if chosen else {}
    if names is None:
        methods = problem.affordable(methods, problem.cutoff(cutoffs[-1]))
    with suggesting(problem, testing=True):
        trial = Trial(top_k, tables)
        return metrics_of(
            problem, [fold(problem, at, methods, models, trial, foreign) for at in cutoffs]
        )


def metrics_of(problem: Problem, folds: list[dict[str, Any]]) -> dict[str, Any]:
    return {"task": problem.task, "settings": problem.stored_settings(), "folds": folds}


def fold(
    problem: Problem,
    as_of: int,
    methods: dict[str, Method],
    models: Mapping[str, Model],
    trial: Trial,
    other_network: Collection[str] = (),
) -> dict[str, Any]:
    """Train the methods as of this cutoff, then test them and the given models."""
    cutoff = problem.cutoff(as_of)
    with cache_scope(own=True):
        checks.require_snapshot(problem, cutoff)
        tested = fit_methods(problem, as_of, methods) | dict(models)
        found = problem.test(cutoff, scorers_for(problem, cutoff, tested, other_network), trial)
    when = {"as_of": as_of, "until": problem.horizon.shift(as_of, 1)}
    return {name: problem.axis.label(instant) for name, instant in when.items()} | found


def _test_cutoffs(problem: Problem, as_of: Time | None, folds: int, learning: bool) -> list[int]:
    """Oldest first. Earlier folds step over gaps in the log."""
    last = checks.latest_labelled(problem) if as_of is None else problem.axis.instant(as_of)
    checks.require_labels(problem, last)
    checks.require_history(problem, last, learning)
    earlier = problem.labelled_cutoffs(problem.horizon.shift(problem.stride.shift(last, -1), 1))
    usable = takewhile(lambda cutoff: checks.has_history(problem, cutoff, learning), earlier)
    if len(cutoffs := [last, *islice(usable, folds - 1)]) < folds:
        raise InputError(
            f"Too little history for {folds} folds, {problem.stride} apart. "
            f"Try {spelt(folds=len(cutoffs))}."
        )
    return cutoffs[::-1]


def _require_unseen(problem: Problem, as_of: int, name: str, model: Model) -> None:
    """Refuse to test a model of this network on a window that it may have learnt from."""
    training = model.training
    if training.time_axis != problem.axis.kind:
        cause = "counts time in another way than this log"
    elif training.instant > as_of:
        cause = (
            f"was trained as of {training.as_of}, so it has seen what follows the test's cutoff "
            f"of {problem.axis.label(as_of)}. Test it at a later `as_of`, or train it earlier"
        )
    else:
        return
    raise InputError(
        f"The model '{name}' {cause}. If it is from another network, say `other_network=True`."
    )
