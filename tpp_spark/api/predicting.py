"""Evaluating, training and applying models, for the tasks "links" and "prominence".

`settings` are the fields of `TaskSettings`: `horizon` always, and `period`, `window`, `seed`...
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, takewhile
from os import PathLike
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from tpp_spark.api.inputs import Events, Time, cutoff_of, log_of
from tpp_spark.learning.model import Model
from tpp_spark.measures.pagerank import PAGERANK
from tpp_spark.runtime import files
from tpp_spark.runtime.caching import cache_scope
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import note, record
from tpp_spark.tasks import applying, limits, training
from tpp_spark.tasks.methods import DEFAULT, choose, features_of
from tpp_spark.tasks.problem import Problem, time_axis
from tpp_spark.tasks.settings import MAX_CELLS, TaskSettings
from tpp_spark.tasks.suggesting import suggesting

Names = str | Iterable[str] | None


@dataclass(frozen=True)
class Evaluation:
    """`metrics` is as in metrics.json; `table` has a row for each fold and method."""

    metrics: dict[str, Any]
    _spark: SparkSession = field(repr=False)

    @cached_property
    def table(self) -> DataFrame:
        rows = [
            (
                str(fold["as_of"]),
                name,
                one["aupr"],
                *one["aupr_interval"],
                fold["positive_rate"],
                one["auc"],
                one["top_k"]["50"],
            )
            for fold in self.metrics["folds"]
            for name, one in fold["methods"].items()
        ]
        numbers = ("aupr", "aupr_low", "aupr_high", "positive_rate", "auc", "top_50")
        schema = "as_of string, method string, " + ", ".join(f"{name} double" for name in numbers)
        return self._spark.createDataFrame(rows, schema)


@cache_scope()
def evaluate(
    task: str,
    events: Events,
    *,
    methods: Names = None,
    models: Mapping[str, Model] | None = None,
    other_network: bool | Collection[str] = False,
    as_of: Time | None = None,
    folds: int = 1,
    blocks: int | None = None,
    **settings: Any,
) -> Evaluation:
    """Train `methods` on what is known at `as_of`, and test them on the horizon after it.

    `models` are tested beside them, under the settings given here. They must have been trained
    by the cutoff, unless they are from an `other_network`: true for all, or a list of names.
    `folds` repeats this at rolling cutoffs, the last being `as_of`.
    """
    problem = _problem(task, events, settings, blocks)
    chosen = {} if models and methods is None else choose(task, methods, problem.settings.learner)
    for name in chosen.keys() & (models or {}):
        raise InputError(f"'{name}' names both a method and a model. Give the model another name.")
    if folds < 1:
        raise InputError(f"--folds must be at least 1, not {folds}.")
    last = problem.latest_labelled() if as_of is None else problem.axis.instant(as_of)
    learning = any(method.learner for method in chosen.values())
    problem.require_labels(last)
    problem.require_history(last, learning)
    earlier = problem.labelled_cutoffs(problem.horizon.shift(problem.stride.shift(last, -1), 1))
    usable = takewhile(lambda cutoff: problem.has_history(cutoff, learning), earlier)
    cutoffs = [last, *islice(usable, folds - 1)][::-1]
    if len(cutoffs) < folds:
        raise InputError(
            f"Too little history for {folds} folds, {problem.stride} apart. "
            f"Try --folds {len(cutoffs)}."
        )
    models = models or {}
    foreign = [*models] * other_network if isinstance(other_network, bool) else [*other_network]
    for name in models.keys() - foreign:
        applying.require_unseen(problem, cutoffs[0], name, models[name])
    with suggesting(problem, testing=True):
        results = [applying.evaluate(problem, at, chosen, models, foreign) for at in cutoffs]
    metrics = {"task": task, "settings": problem.stored_settings(), "folds": results}
    return Evaluation(metrics, problem.log.events.sparkSession)


@cache_scope()
def train(
    task: str,
    events: Events,
    *,
    method: str = DEFAULT,
    as_of: Time | None = None,
    blocks: int | None = None,
    **settings: Any,
) -> Model:
    """Fit a method on what is known at `as_of`, by default the end of the log."""
    problem = _problem(task, events, settings, blocks)
    chosen = choose(task, method, problem.settings.learner)
    if len(chosen) > 1:
        raise InputError("A model is of one method. `evaluate` compares several.")
    instant, learning = cutoff_of(problem.log, as_of), any(m.learner for m in chosen.values())
    problem.require_history(instant, learning)
    limits.check(problem, problem.cutoff(instant))
    with suggesting(problem, testing=False):
        (model,) = training.train(problem, instant, chosen).values()
    return model


@cache_scope()
def score(
    model: Model,
    events: Events,
    *,
    as_of: Time | None = None,
    top_k: int | None = None,
    nodes: DataFrame | None = None,
    explain: bool = False,
    other_network: bool = False,
    max_hub_degree: int | None = None,
    max_two_paths: int | None = None,
    blocks: int | None = None,
) -> DataFrame:
    """Predict from the events before `as_of`, for all nodes or the ids in `nodes`.

    A link model gives each node's best `top_k` partners as `src`, `dst`, `score`, `rank`. A
    prominence model gives the newcomers as `id`, `score`, `rank`. `explain` adds why.
    """
    log = log_of(events)
    if top_k is not None and top_k < 1:
        raise InputError(f"--top-k must be at least 1, not {top_k}.")
    if (axis := time_axis(log)).kind != model.training.time_axis:
        theirs = "plain steps" if axis.kind == "calendar" else "calendar time"
        raise InputError(
            f"The model's horizon of {model.settings['horizon']} is in {theirs}, but this log "
            f"counts time in {axis}. Say what its numbers mean with --time-unit, or train on it."
        )
    changes = {"max_hub_degree": max_hub_degree, "max_two_paths": max_two_paths}
    settings = model.settings | {name: value for name, value in changes.items() if value}
    problem, instant = _problem(model.task, log, settings, blocks), cutoff_of(log, as_of)
    record("as_of", axis.label(instant))
    record("model", {"method": model.method, "as_of": model.training.as_of} | settings)
    top_k = top_k and int(min(top_k, 2**31 - 1))
    return applying.score(problem, instant, model, top_k, nodes, explain, other_network)


@cache_scope()
def features(
    task: str,
    events: Events,
    *,
    methods: Names = None,
    as_of: Time | None = None,
    max_cells: int = MAX_CELLS,
    blocks: int | None = None,
    **settings: Any,
) -> DataFrame:
    """Every candidate with its `label` and the features of `methods`, for a model of your own.

    `as_of` defaults to the latest cutoff with labels. At the end of the log, labels are null.
    """
    problem = _problem(task, events, settings, blocks)
    instant = problem.latest_labelled() if as_of is None else cutoff_of(problem.log, as_of)
    return applying.feature_table(problem, instant, choose(task, methods), max_cells)


def save_model(model: Model, path: str | PathLike[str]) -> None:
    files.write_text(path, model.to_json())


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model file. It is plain data: nothing in it is ever run."""
    text = files.read_bytes(path)
    try:
        model = Model.from_json(text)
        training.scorer_of(model)
    except InputError as error:
        raise InputError(f"{files.display(path)}: {error}") from None
    return model


def needs_graphframes(task: str | Model, methods: Names = None, **settings: Any) -> bool:
    """Whether this work, or scoring with this model, needs Spark started with the jar."""
    if isinstance(task, Model):
        return needs_graphframes(task.task, task.method, **task.settings)
    by_pagerank = TaskSettings.for_task(task, settings).prominence_by == "pagerank"
    return PAGERANK in features_of(choose(task, methods).values()) or by_pagerank


def _problem(task: str, events: Events, settings: dict[str, Any], blocks: int | None) -> Problem:
    checked = TaskSettings.for_task(task, settings)
    if checked.max_hub_degree:
        note(f"Nodes with over {checked.max_hub_degree:,} neighbours are no common neighbours.")
    return Problem.of(task, log_of(events), checked, blocks)
