"""Finding settings that work, when the given ones leave only one class."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from tpp_spark.measures.features import Cutoff
from tpp_spark.runtime.caching import cache_scope
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import step
from tpp_spark.tasks.links import sampling
from tpp_spark.tasks.links.candidates import Candidates
from tpp_spark.tasks.problem import OneClass, Problem
from tpp_spark.tasks.prominence import cohort


@contextmanager
def suggesting(problem: Problem, testing: bool) -> Iterator[None]:
    """Add to a `OneClass` error the first of a few other settings that has both classes."""
    try:
        yield
    except OneClass as error:
        with step("Looking for settings that work"):
            found = next(_workable(problem, testing), None)
        otherwise = (
            "No other horizon that was tried does better: this takes a longer or denser log."
        )
        raise InputError(f"{error} {f'This would work: {found}' if found else otherwise}") from None


def _workable(problem: Problem, testing: bool) -> Iterator[str]:
    axis, end = problem.axis, problem.log.end
    spans = dict.fromkeys(map(problem.log.part, (4, 8, 16)))
    for keep in [False, True] if problem.task == "prominence" else [False]:
        for span in spans:
            cohorts = {"period": span, "keep_prominent": keep} if problem.task != "links" else {}
            other = problem.changed(horizon=span, **cohorts)
            as_of = next(other.labelled_cutoffs(end), other.log.start) if testing else end
            training = other.training_cutoffs(as_of, 1)
            cutoffs = training + [other.cutoff(as_of)] * testing
            if training and all(_has_both_classes(other, cutoff) for cutoff in cutoffs):
                period = f" --period {span}" * bool(cohorts) + " --keep-prominent" * keep
                yield f"--as-of {axis.label(as_of)} --horizon {span}{period}"


def _has_both_classes(problem: Problem, cutoff: Cutoff) -> bool:
    with cache_scope(own=True):
        if problem.task == "links":
            counts = sampling.class_counts(Candidates.at(cutoff, []).with_future(cutoff))
        else:
            counts = cohort.class_counts(problem, cutoff)
    return all(counts.values())
