"""Finding settings that work, when the given ones leave only one class."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tpp_spark.engine.caching import cache_scope
from tpp_spark.errors import InputError, spelt
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.progress import step


@contextmanager
def suggesting(problem: Problem, testing: bool) -> Iterator[None]:
    """Add to a `OneClass` error the first of a few other settings that has both classes."""
    try:
        yield
    except OneClass as error:
        with step("Looking for settings that work"):
            found = next(_workable(problem.whole(), testing), None)
        if found:
            raise InputError(f"{error} This would work: {spelt(**found)}") from None
        raise InputError(
            f"{error} No other horizon that was tried does better: this takes a longer or denser "
            "log."
        ) from None


def _workable(problem: Problem, testing: bool) -> Iterator[dict[str, Any]]:
    log = problem.log
    lengths = dict.fromkeys(map(log.part, (4, 8, 16)))
    for equally_plain in zip(*map(problem.variants, lengths), strict=True):
        for changes in equally_plain:
            other = problem.changed(**changes)
            as_of = next(other.labelled_cutoffs(log.end), log.start) if testing else log.end
            training = other.training_cutoffs(as_of, 1)
            cutoffs = training + [other.cutoff(as_of)] * testing
            with cache_scope(own=True):
                works = training and all(all(other.class_counts(c).values()) for c in cutoffs)
            if works:
                yield {"as_of": problem.axis.label(as_of)} | changes
