"""From a log to predictions in one go: pick a horizon, test, train and score."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tpp_spark.engine.caching import remembering
from tpp_spark.engine.parcels import Rows
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Time
from tpp_spark.learning.model import Model
from tpp_spark.prediction import checks
from tpp_spark.prediction.advice import suggesting
from tpp_spark.prediction.evaluate import fold, metrics_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.requests import Request, Trial
from tpp_spark.prediction.score import score
from tpp_spark.prediction.tasks import problem_of
from tpp_spark.prediction.train import fit_methods
from tpp_spark.progress import note, step

#: Without a horizon, the first that works of the round ones that fit so often into the log.
_PARTS = (10, 6, 4, 3, 20)


@dataclass(frozen=True)
class Prediction:
    rows: Rows
    model: Model
    metrics: dict[str, Any]


def predict(
    task: str,
    log: EventLog,
    settings: dict[str, Any],
    method: str,
    as_of: Time | None,
    request: Request,
    blocks: int | None,
    attributes: Any = None,
) -> Prediction:
    """The test and the final model share the packed network and their training samples."""
    until, given = _cutoff(log, as_of), settings.get("horizon") is not None
    problem = problem_of(
        task, log, settings if given else settings | {"horizon": log.part(1)}, blocks
    ).with_attributes(attributes)
    with remembering(), suggesting(problem, testing=True):
        if given:
            checks.require_fresh(problem, until)
            folds = [_test(problem, until, method, request.top_k)]
        else:
            problem, folds = _first_that_works(problem, until, method, request.top_k)
        chosen = problem.method(method, problem.cutoff(until))
        with step("Training on all events"):
            checks.require_history(problem, until, any(one.learner for one in chosen.values()))
            (model,) = fit_methods(problem, until, chosen).values()
    return Prediction(score(problem, model, until, request), model, metrics_of(problem, folds))


def _cutoff(log: EventLog, as_of: Time | None) -> int:
    if as_of is not None:
        return log.cutoff(as_of)
    if log.span and log.span.late_strays:
        label = log.time_axis.label
        note(
            f"The log ends at {label(log.end)} but for {log.span.late_strays:,} stray event(s) as "
            f"late as {label(log.last)}, which are left out."
        )
    return log.end


def _test(problem: Problem, until: int, name: str, top_k: int | None) -> dict[str, Any]:
    """On the latest window before `until` that the log covers."""
    latest = next(problem.labelled_cutoffs(until), problem.horizon.shift(until, -1))
    cutoff = problem.cutoff(latest)
    methods = problem.method(name, cutoff) | problem.methods(problem.baselines(cutoff), cutoff)
    checks.require_history(problem, latest, any(method.learner for method in methods.values()))
    with step(f"Testing as of {problem.axis.label(latest)}"):
        return fold(problem, latest, methods, {}, Trial(top_k, is_quick=True))


def _first_that_works(
    problem: Problem, until: int, name: str, top_k: int | None
) -> tuple[Problem, list[dict[str, Any]]]:
    failures: list[InputError] = []
    for other in _with_each_horizon(problem, until):
        checks.require_fresh(other, until)
        latest = next(other.labelled_cutoffs(until), None)
        if latest is not None and checks.has_history(other, latest, training=True):
            try:
                found = _test(other, until, name, top_k)
            except OneClass as failure:
                failures.append(failure)
            else:
                note(f"The horizon is {other.horizon}, to suit the log. `horizon` sets another.")
                return other, [found]
    raise (
        failures[0]
        if failures
        else InputError(
            "The log has too few distinct times to train and test on: that takes some history, a "
            "horizon to learn from, and another to test on."
        )
    )


def _with_each_horizon(problem: Problem, until: int) -> Iterator[Problem]:
    span = problem.coverage(until).span
    lengths = (max((span.end - span.start) // parts, span.tick) for parts in _PARTS)
    for horizon in dict.fromkeys(map(problem.axis.span_text, lengths)):
        yield problem.changed(horizon=horizon)
