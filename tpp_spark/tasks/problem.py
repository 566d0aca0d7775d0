"""A prediction problem: a log and its settings, with the checks that time alone can decide."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from tpp_spark.graph.network import Network
from tpp_spark.measures.features import Cutoff
from tpp_spark.runtime.errors import InputError
from tpp_spark.tasks.coverage import Coverage

if TYPE_CHECKING:
    from tpp_spark.events.log import EventLog
    from tpp_spark.events.time import Duration, TimeAxis
    from tpp_spark.tasks.settings import TaskSettings


class OneClass(InputError):
    """The candidates at a cutoff are all positive or all negative, or there are none."""


@dataclass(frozen=True)
class Problem:
    task: str
    log: EventLog
    settings: TaskSettings
    network: Network
    _coverages: dict[tuple[Duration, int], Coverage] = field(default_factory=dict)

    @classmethod
    def of(cls, task: str, log: EventLog, settings: TaskSettings, blocks: int | None) -> Problem:
        """Cached for the current scope. Nothing runs until a snapshot is used."""
        time_axis(log)
        network = Network.of(log, blocks, lists_pairs=task == "links")
        return cls(task, log, settings, network.cached())

    @property
    def axis(self) -> TimeAxis:
        return time_axis(self.log)

    @cached_property
    def horizon(self) -> Duration:
        return self.axis.duration(self.settings.horizon)

    @cached_property
    def period(self) -> Duration:
        given = self.settings.period
        return self.horizon if given is None else self.axis.duration(given)

    @cached_property
    def window(self) -> Duration | None:
        return None if self.settings.window is None else self.axis.duration(self.settings.window)

    @property
    def stride(self) -> Duration:
        """From one fold to the next: new labels for links, a new cohort for prominence."""
        return self.horizon if self.task == "links" else self.period

    def changed(self, **settings: Any) -> Problem:
        return replace(self, settings=self.settings.model_copy(update=settings))

    def stored_settings(self) -> dict[str, Any]:
        """What differs from the defaults, with durations as text that suits any log."""
        given = self.settings.model_dump(exclude_defaults=True)
        spans = [name for name in ("horizon", "period", "window") if name in given]
        return given | {name: str(getattr(self, name)) for name in spans}

    def cutoff(self, as_of: int) -> Cutoff:
        since = self.window.shift(as_of, -1) if self.window else None
        settings = self.settings
        return Cutoff(
            self.network, as_of, self.horizon, since, settings.max_hub_degree, settings.seed
        )

    def has_candidates(self, as_of: int, start: int, since: int | None = None) -> bool:
        """Whether a log from `start` reaches far enough back. Its first period is no cohort."""
        if self.task == "links":
            return as_of > max(start, start if since is None else since)
        # A log rarely begins on the stroke of a period.
        return self.period.shift(as_of, -1) >= start + 0.9 * self.period.length

    def coverage(self, until: int) -> Coverage:
        if (key := (self.horizon, until)) not in self._coverages:
            self._coverages[key] = Coverage.of(self.network, self.axis, self.horizon, until)
        return self._coverages[key]

    def labelled_cutoffs(self, until: int) -> Iterator[int]:
        """Cutoffs a stride apart, latest first, whose horizon ends by `until` and is covered."""
        if until <= self.log.first:
            return
        coverage, latest, back = self.coverage(until), self.horizon.shift(until, -1), 0
        while (cutoff := self.stride.shift(latest, -back)) > coverage.span.start:
            if outage := coverage.gap_in(cutoff):
                latest, back = self.horizon.shift(outage.start, -1), 0
            else:
                yield cutoff
                back += 1

    def training_cutoffs(self, as_of: int, most: int) -> list[Cutoff]:
        """Up to `most` cutoffs to learn from, latest first. Later events don't choose them."""
        now = self.cutoff(as_of)
        usable = takewhile(
            lambda time: self.has_candidates(time, self.coverage(as_of).span.start, now.since),
            self.labelled_cutoffs(as_of),
        )
        return [now.at(time) for time in islice(usable, most)]

    def has_history(self, as_of: int, training: bool) -> bool:
        if training:
            return bool(self.training_cutoffs(as_of, 1))
        return self.has_candidates(as_of, self.log.start)

    def require_history(self, as_of: int, training: bool) -> None:
        if self.has_history(as_of, training):
            return
        if training and self.window and self.window.length <= self.horizon.length:
            wider = replace(self.horizon, months=self.horizon.months * 4)
            raise InputError(
                f"Training takes its labels from the last {self.horizon}, which leaves no history "
                f"in a window of {self.window}. Use a wider one, such as --window "
                f"{replace(wider, instants=wider.instants * 4)}."
            )
        label, start = self.axis.label, self.log.start
        if training and self.has_candidates(latest := self.horizon.shift(as_of, -1), start):
            self.require_labels(latest, "No earlier horizon is covered either. ")
        needs = ["some events" if self.task == "links" else f"two periods of {self.period}"]
        needs += [f"then a horizon of {self.horizon} to learn from"] * training
        raise InputError(
            f"Too little history as of {label(as_of)}: the log starts at {label(start)}, and "
            f"this needs {' and '.join(needs)}. {self._advice()}"
        )

    def require_labels(self, as_of: int, also: str = "") -> None:
        """Refuse a cutoff whose horizon the log doesn't cover, as its labels would be wrong."""
        end, label = self.horizon.shift(as_of, 1), self.axis.label
        if end > self.log.first and (outage := self.coverage(end).gap_in(as_of)):
            covered = 1 - outage.overlap(as_of, end) / (end - as_of)
            raise InputError(
                f"The log has next to no events from {label(outage.start)} to "
                f"{label(outage.end)}, so it covers {covered:.0%} of the horizon of "
                f"{self.horizon} after {label(as_of)}. {also}{self._advice()}"
            )

    def require_fresh(self, as_of: int) -> None:
        """Refuse to predict from a log whose feed seems to have stopped before the cutoff."""
        if as_of == self.log.end or not (coverage := self.coverage(as_of)).has_stopped:
            return
        span, label = coverage.span, self.axis.label
        last = max(bin.last for bin in coverage.bins if bin.last < span.end)
        strays = f", but for {span.late_strays:,} stray one(s)" * (span.late_strays > 0)
        raise InputError(
            f"The last event before {label(as_of)} is at {label(last)}{strays}, and this log is "
            "not usually silent for so long. Check that its feed is running. To use the log as "
            f"it ended, give --as-of {label(span.end)}"
        )

    def latest_labelled(self) -> int:
        """The latest cutoff whose horizon the log covers."""
        latest, span = self.horizon.shift(self.log.end, -1), self.log.span
        if span and span.late_strays:
            raise InputError(
                f"The log ends at {self.axis.label(span.end)} but for {span.late_strays:,} stray "
                f"event(s) as late as {self.axis.label(span.last)}, which would decide the "
                f"cutoff. Choose it yourself, for example with --as-of {self.axis.label(latest)}"
            )
        return next(self.labelled_cutoffs(self.log.end), latest)

    def _advice(self) -> str:
        """Options that leave room to train and to test, keeping the given spans if they can."""
        span = self.log.part(5)
        spans = {"horizon": span} | ({} if self.task == "links" else {"period": span})
        for changes in ({}, spans):
            other = self.changed(**changes)
            latest = next(other.labelled_cutoffs(self.log.end), None)
            if latest is not None and other.has_history(latest, training=True):
                options = {"as-of": self.axis.label(latest)} | changes
                return f"Try {' '.join(f'--{name} {value}' for name, value in options.items())}."
        return "The log has too few distinct times to train and test on."


def time_axis(log: EventLog) -> TimeAxis:
    """The log's axis; asking for its start refuses a log without times."""
    _ = log.start
    assert log.axis is not None
    return log.axis
