"""Applying a model at a cutoff, and tables of features for users' own models."""

from __future__ import annotations

from typing import Any

from tpp_spark.engine.parcels import Rows
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Time
from tpp_spark.learning.model import Model
from tpp_spark.prediction import checks
from tpp_spark.prediction.methods import Names
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.requests import Request
from tpp_spark.prediction.tasks import problem_of
from tpp_spark.prediction.transfer import scorers_for
from tpp_spark.progress import note, record, step


def problem_for(
    model: Model, log: EventLog, as_of: Time | None, blocks: int | None, **changes: Any
) -> Problem:
    """The model's own problem on this log, but for the settings that aren't None."""
    if (axis := log.time_axis).kind != model.training.time_axis:
        theirs = "plain steps" if axis.kind == "calendar" else "calendar time"
        raise InputError(
            f"The model's horizon of {model.settings['horizon']} is in {theirs}, but this log "
            f"counts time in {axis}. Say what its numbers mean with `time_unit`, or train on it."
        )
    given = {name: value for name, value in changes.items() if value is not None}
    settings = model.settings | given
    return problem_of(model.task, log, settings, blocks, log.cutoff(as_of), bool(model.sources))


def score(
    problem: Problem, model: Model, as_of: int, request: Request, other_network: bool = False
) -> Rows:
    cutoff, trained = problem.cutoff(as_of), model.training
    record("as_of", problem.axis.label(as_of))
    record("model", {"method": model.method, "as_of": trained.as_of} | problem.stored_settings())
    checks.require_history(problem, as_of, training=False)
    checks.require_fresh(problem, as_of)
    checks.require_snapshot(problem, cutoff)
    if as_of < trained.instant and not other_network:
        record("before_training_cutoff", True)
        note(
            f"The cutoff {problem.axis.label(as_of)} is before the model's training cutoff "
            f"{trained.as_of}: the model has seen the future that it predicts, so these scores "
            "are no test of it."
        )
    foreign = [model.method] * other_network
    (scorer,) = scorers_for(problem, cutoff, {model.method: model}, foreign).values()
    with step("Measuring the snapshot"):
        return problem.score(cutoff, scorer, request)


def feature_table(problem: Problem, names: Names, as_of: Time | None, max_cells: int) -> Rows:
    """Labels are null at a cutoff that nothing follows, where features are for predicting."""
    instant = checks.latest_labelled(problem) if as_of is None else problem.log.cutoff(as_of)
    cutoff, labelled = problem.cutoff(instant), instant < problem.log.end
    checks.require_history(problem, instant, training=False)
    if labelled:
        checks.require_labels(problem, instant)
    else:
        checks.require_fresh(problem, instant)
        note("The log ends at the cutoff, so the labels are null.")
    checks.require_snapshot(problem, cutoff)
    methods = list(problem.methods(names, cutoff).values())
    with step("Measuring the snapshot"):
        return problem.feature_table(cutoff, methods, labelled, max_cells)
