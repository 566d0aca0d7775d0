"""Refusals that come before the work: too little history, a gap in the log, an empty snapshot."""

from __future__ import annotations

from dataclasses import replace

from tpp_spark.errors import InputError, spelt
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.degrees import links_of
from tpp_spark.prediction.problem import Problem
from tpp_spark.progress import record


def has_history(problem: Problem, as_of: int, training: bool) -> bool:
    if training:
        return bool(problem.training_cutoffs(as_of, 1))
    return problem.has_candidates(as_of, problem.log.start)


def require_history(problem: Problem, as_of: int, training: bool) -> None:
    if has_history(problem, as_of, training):
        return
    horizon, window, start = problem.horizon, problem.window, problem.log.start
    if training and window and window.length <= horizon.length:
        wider = replace(horizon, months=horizon.months * 4, instants=horizon.instants * 4)
        raise InputError(
            f"Training takes its labels from the last {horizon}, which leaves no history in a "
            f"window of {window}. Use a wider one, such as {spelt(window=str(wider))}."
        )
    if training and problem.has_candidates(latest := horizon.shift(as_of, -1), start):
        require_labels(problem, latest, "No earlier horizon is covered either. ")
    label, then = problem.axis.label, f" and then a horizon of {horizon} to learn from" * training
    raise InputError(
        f"Too little history as of {label(as_of)}: the log starts at {label(start)}, and this "
        f"needs {problem.history_needed}{then}. {_advice(problem)}"
    )


def require_labels(problem: Problem, as_of: int, also: str = "") -> None:
    """Refuse a cutoff whose horizon the log doesn't cover, as its labels would be wrong."""
    end, label = problem.horizon.shift(as_of, 1), problem.axis.label
    if end > problem.log.first and (outage := problem.coverage(end).gap_in(as_of)):
        covered = 1 - outage.overlap(as_of, end) / (end - as_of)
        raise InputError(
            f"The log has next to no events from {label(outage.start)} to {label(outage.end)}, so "
            f"it covers {covered:.0%} of the horizon of {problem.horizon} after {label(as_of)}. "
            f"{also}{_advice(problem)}"
        )


def require_fresh(problem: Problem, as_of: int) -> None:
    """Refuse to predict from a log whose feed seems to have stopped before the cutoff."""
    if as_of == problem.log.end or not (coverage := problem.coverage(as_of)).has_stopped:
        return
    span, label = coverage.span, problem.axis.label
    last = max(bin.last for bin in coverage.bins if bin.last < span.end)
    strays = f", but for {span.late_strays:,} stray one(s)" * (span.late_strays > 0)
    raise InputError(
        f"The last event before {label(as_of)} is at {label(last)}{strays}, and this log is not "
        "usually silent for so long. Check that its feed is running. To use the log as it ended, "
        f"give {spelt(as_of=label(span.end))}"
    )


def latest_labelled(problem: Problem) -> int:
    """The latest cutoff whose horizon the log covers."""
    log, label = problem.log, problem.axis.label
    latest = next(problem.labelled_cutoffs(log.end), problem.horizon.shift(log.end, -1))
    if log.span and log.span.late_strays:
        raise InputError(
            f"The log ends at {label(log.end)} but for {log.span.late_strays:,} stray event(s) as "
            f"late as {label(log.last)}, which would decide the cutoff. Choose it yourself, for "
            f"example with {spelt(as_of=label(latest))}"
        )
    return latest


def require_snapshot(problem: Problem, cutoff: Cutoff) -> None:
    """Refuse a snapshot that is empty, or that doesn't suit the task."""
    if not (degrees := (survey := problem.survey(cutoff)).degrees):
        raise InputError(
            f"There are no events in the window before {problem.axis.label(cutoff.as_of)}. Use a "
            "wider `window` or another `as_of`."
        )
    record("snapshot", {"nodes": degrees.total(), "edges": links_of(degrees)})
    problem.check(survey)


def _advice(problem: Problem) -> str:
    """Settings that leave room to train and to test, keeping the given lengths if they can."""
    problem = problem.whole()
    for changes in ({}, problem.variants(problem.log.part(5))[0]):
        other = problem.changed(**changes)
        latest = next(other.labelled_cutoffs(problem.log.end), None)
        if latest is not None and has_history(other, latest, training=True):
            return f"Try {spelt(as_of=problem.axis.label(latest), **changes)}."
    return "The log has too few distinct times to train and test on."
