"""Training, for both tasks: executors sample, the driver fits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tpp_spark.graph.blocks import Table, concat
from tpp_spark.learning.bagging import fit
from tpp_spark.learning.model import Label, Model, Recipe, Training
from tpp_spark.learning.sample import Sample
from tpp_spark.measures.features import Cutoff, columns_of
from tpp_spark.measures.temporal_links import TEMPORAL_LINKS
from tpp_spark.runtime.caching import cache_scope
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import note, record, step
from tpp_spark.tasks.links.sampling import sample_pairs
from tpp_spark.tasks.methods import Method, features_of, stored_features
from tpp_spark.tasks.problem import OneClass, Problem
from tpp_spark.tasks.prominence.cohort import sample_cohort
from tpp_spark.tasks.scorer import Scorer

# Gives up to so many labelled rows at a cutoff: `features`, `label` and `weight`.
SAMPLERS: dict[str, Callable[[Problem, Cutoff, Sequence[Method], int], Table]] = {
    "links": sample_pairs,
    "prominence": sample_cohort,
}


def train(problem: Problem, as_of: int, methods: dict[str, Method]) -> dict[str, Model]:
    """Fit each method on what is known at `as_of`. Methods that can share a sample do."""
    sharing: dict[object, dict[str, Method]] = defaultdict(dict)
    for name, method in methods.items():
        if method.learner:
            sharing[method.cutoffs, method.shortlisted][name] = method
    axis, settings = problem.axis, problem.stored_settings()
    unlearnt = Training(axis.label(as_of), as_of, axis.kind, 0, 0, [])
    models = {
        name: Model(problem.task, name, _recipes(method), settings, unlearnt, None)  # type: ignore[arg-type]
        for name, method in methods.items()
    }
    for group in sharing.values():
        cutoffs = problem.training_cutoffs(as_of, next(iter(group.values())).cutoffs)
        sample = _sample(problem, cutoffs, list(group.values()))
        training = replace(
            unlearnt,
            rows=len(sample.labels),
            positives=int(sample.labels.sum()),
            label_windows=_label_windows(problem, as_of, cutoffs),
        )
        columns = columns_of(features_of(group.values()))
        for name, method in group.items():
            rows = [columns.index(column) for column in columns_of(method.features)]
            with step(f"Fitting {name}"):
                predictor, calibration = fit(
                    str(method.learner), sample, rows, problem.settings.seed
                )
            models[name] = replace(
                models[name], training=training, predictor=predictor, calibration=calibration
            )
            record(f"training rows for {name}", training.rows)
    return models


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
    tables = []
    for cutoff in cutoffs:
        with cache_scope(own=True), step(f"Sampling as of {problem.axis.label(cutoff.as_of)}"):
            most = problem.settings.max_rows // len(cutoffs)
            tables.append(SAMPLERS[problem.task](problem, cutoff, methods, most))
    rows = concat(tables)
    if rows["label"].all() or not rows["label"].any():
        missing = "no negatives" if rows["label"].any() else "no positives"
        raise OneClass(
            f"There is nothing to learn from: the training candidates as of "
            f"{problem.axis.label(cutoffs[0].as_of)} have {missing} after {problem.horizon}."
        )
    of_cutoff = np.repeat(np.arange(len(tables)), [len(table["label"]) for table in tables])
    undersample = problem.task == "links"
    return Sample(rows["features"].T, rows["label"], rows["weight"], of_cutoff, undersample)


def _recipes(method: Method) -> list[Recipe]:
    return [Recipe(f.name, f.version, list(f.columns)) for f in method.features]


def scorer_of(model: Model) -> Scorer:
    """Computes the features that the model names, whatever its method lists today."""
    sets = tuple(stored_features(model.task, recipe) for recipe in model.features)
    if not sets or (model.predictor is None and len(columns_of(sets)) != 1):
        raise InputError("This model is damaged: it has no score. Restore it or train again.")
    shortlisted = any(features.name == TEMPORAL_LINKS.name for features in sets)
    return Scorer(Method(sets, shortlisted=shortlisted), model.predictor, model.calibration)
