"""Training, for both tasks: tasks sample, the driver fits."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np

from tpp_spark.engine.caching import cache_scope, once
from tpp_spark.events.time import Time
from tpp_spark.feature_sets.measuring import Cutoff, columns_of
from tpp_spark.graph.blocks import Columns, concat
from tpp_spark.learning.bagging import fit, reliance
from tpp_spark.learning.model import Label, Model, Recipe, Training
from tpp_spark.learning.sample import Sample
from tpp_spark.prediction import checks
from tpp_spark.prediction.advice import suggesting
from tpp_spark.prediction.methods import Method, features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.progress import note, record, step

#: With so many links to learn from, a further and older cutoff adds nothing.
ENOUGH_POSITIVES = 20_000
#: With more features than this, as from many attributes, the sample has fewer rows.
_USUAL_FEATURES = 200


def train(problem: Problem, name: str, as_of: Time | None) -> Model:
    instant = problem.log.cutoff(as_of)
    chosen = problem.method(name, problem.cutoff(instant))
    checks.require_history(problem, instant, any(method.learner for method in chosen.values()))
    checks.require_snapshot(problem, problem.cutoff(instant))
    with suggesting(problem, testing=False):
        (model,) = fit_methods(problem, instant, chosen).values()
    return model


def fit_methods(problem: Problem, as_of: int, methods: dict[str, Method]) -> dict[str, Model]:
    """Fit each method on what is known at `as_of`. Methods that can share a sample do."""
    sharing: dict[object, dict[str, Method]] = defaultdict(dict)
    for name, method in methods.items():
        if method.learner:
            sharing[method.cutoffs, method.sources][name] = method
    unlearnt = Training(problem.axis.label(as_of), as_of, problem.axis.kind, 0, 0, [])
    unlearnt = replace(
        unlearnt,
        two_sided=problem.cutoff(as_of).two_sided,
        weight=problem.log.columns.get("weight"),
    )
    models = {name: _unfitted(problem, name, method, unlearnt) for name, method in methods.items()}
    for group in sharing.values():
        cutoffs = problem.training_cutoffs(as_of, next(iter(group.values())).cutoffs)
        sample = _sample(problem, cutoffs, list(group.values()))
        training = replace(
            unlearnt,
            rows=len(sample.labels),
            positives=int(sample.labels.sum()),
            label_windows=_label_windows(problem, as_of, cutoffs[: sample.cutoffs.max() + 1]),
        )
        columns, seed = columns_of(features_of(group.values())), problem.settings.seed
        for name, method in group.items():
            rows = [columns.index(column) for column in columns_of(method.features)]
            with step(f"Fitting {name}"):
                predictor, calibration = fit(str(method.learner), sample, rows, seed)
            shares = reliance(predictor, sample, rows)
            models[name] = replace(
                models[name],
                training=replace(
                    training, reliance=dict(zip(columns_of(method.features), shares, strict=True))
                ),
                predictor=predictor,
                calibration=calibration,
            )
            record(f"training rows for {name}", training.rows)
    return models


def _unfitted(problem: Problem, name: str, method: Method, training: Training) -> Model:
    recipes = [Recipe(f.name, f.version, list(f.columns)) for f in method.features]
    sources = [source.stored() for source in method.sources]
    return Model(
        problem.task, name, recipes, problem.stored_settings(), training, None, None, sources
    )


def _label_windows(problem: Problem, as_of: int, cutoffs: list[Cutoff]) -> list[list[Label]]:
    starts, label = [cutoff.as_of for cutoff in cutoffs], problem.axis.label
    windows = [[label(start), label(problem.horizon.shift(start, 1))] for start in starts]
    latest = problem.horizon.shift(as_of, -1)
    if starts != [problem.stride.shift(latest, -back) for back in range(len(starts))]:
        note(
            f"The log has a gap before {label(as_of)}, so training learns from the latest "
            f"windows that it covers: {', '.join(f'{start} to {end}' for start, end in windows)}."
        )
    return windows


def _sample(problem: Problem, cutoffs: list[Cutoff], methods: list[Method]) -> Sample:
    rows_that_fit = (
        problem.settings.max_rows * _USUAL_FEATURES // len(columns_of(features_of(methods)))
    )
    most = min(problem.settings.max_rows, rows_that_fit) // methods[0].cutoffs

    def draw(cutoff: Cutoff) -> Columns:
        with cache_scope(own=True), step(f"Sampling as of {problem.axis.label(cutoff.as_of)}"):
            return problem.sample(cutoff, methods, most)

    # A test and the final training after it have most of their cutoffs in common.
    what = problem.settings, tuple(methods)
    tables: list[Columns] = []
    for cutoff in cutoffs:
        tables.append(once(("sample", what, cutoff), partial(draw, cutoff)))
        if problem.undersamples and sum(rows["label"].sum() for rows in tables) >= ENOUGH_POSITIVES:
            break
    rows = concat(tables)
    if rows["label"].all() or not rows["label"].any():
        missing = "no negatives" if rows["label"].any() else "no positives"
        raise OneClass(
            f"There is nothing to learn from: the training candidates as of "
            f"{problem.axis.label(cutoffs[0].as_of)} have {missing} after {problem.horizon}."
        )
    of_cutoff = np.repeat(np.arange(len(tables)), [len(table["label"]) for table in tables])
    return Sample(
        rows["features"].T, rows["label"], rows["weight"], of_cutoff, problem.undersamples
    )
