"""A clean event log, with what was learnt while reading it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError, spelt
from tpp_spark.events.ids import type_name
from tpp_spark.events.tally import Bin
from tpp_spark.events.time import Interval, Length, Time, TimeAxis


@dataclass(frozen=True)
class Span:
    """Where a log lies in time. `start` and `end` leave stray dates out; `end` is exclusive."""

    first: int
    last: int
    start: int
    end: int
    early_strays: int = 0
    late_strays: int = 0
    #: The resolution of the times.
    tick: int = 1


def linking(events: pa.Table) -> pa.Table:
    """Without the weights, and without the events of negative weight, which make no link."""
    if "weight" not in events.column_names:
        return events
    return events.filter(events["weight"].to_numpy() >= 0).drop_columns("weight")


@dataclass(frozen=True)
class EventLog:
    """Events without nulls or self-loops; direction and repeats are kept.

    `events` has `src` and `dst`, of one type, and `time` in instants on `axis`. An edge list
    without times has no `time` column, no axis and no span. There may be a `weight`.
    """

    events: Parcels[pa.Table]
    id_type: pa.DataType
    axis: TimeAxis | None
    span: Span | None
    count: int
    #: Of the events, where they may be read again and could have changed by then.
    checksum: int | None
    rows: int
    self_loops: int = 0
    missing_ends: int = 0
    skipped: int = 0
    #: Where the two id columns name two kinds of node, what was put before the ids of each.
    prefixes: dict[str, str] = field(default_factory=dict)
    #: The column that plays each role.
    columns: dict[str, str] = field(default_factory=dict)
    #: What else was understood, such as the delimiter or the date format, for the manifest.
    details: dict[str, Any] = field(default_factory=dict)
    #: A histogram of the times.
    bins: list[Bin] = field(default_factory=list)
    #: Frees the cached events. Any later use reads them again.
    release: Callable[[], object] = field(default=lambda: None)

    def __repr__(self) -> str:
        return f"EventLog({self.describe()})"

    @property
    def engine(self) -> Engine:
        return self.events.engine

    @property
    def two_sided(self) -> bool:
        return bool(self.prefixes)

    @property
    def is_weighted(self) -> bool:
        return "weight" in self.columns

    def on(self, engine: Engine) -> "EventLog":
        """This log, moved to another engine."""
        return replace(self, events=engine.tasks(self.events.collect()))

    @property
    def first(self) -> int:
        """The instant of the earliest event, stray or not."""
        return self._timed()[1].first

    @property
    def last(self) -> int:
        """The instant of the latest event, stray or not."""
        return self._timed()[1].last

    @property
    def start(self) -> int:
        """The instant of the earliest event that is not a stray."""
        return self._timed()[1].start

    @property
    def end(self) -> int:
        """The end of the tick of the latest event that is not a stray."""
        return self._timed()[1].end

    @property
    def time_axis(self) -> TimeAxis:
        """The axis. Asking for it refuses a log without times."""
        return self._timed()[0]

    def cutoff(self, as_of: Time | None) -> int:
        """The instant of `as_of`, by default the end of the log. Some event must be before it."""
        if as_of is None:
            return self.default_as_of()
        label = self.time_axis.label
        if (instant := self.time_axis.instant(as_of)) <= self.first:
            raise InputError(
                f"There are no events before {label(instant)}: the log runs from "
                f"{label(self.first)} to {label(self.last)}. Use a later `as_of`."
            )
        return instant

    def interval(self, as_of: Time | None, window: Length | None) -> Interval:
        """With neither, every event counts, so stray dates or missing times don't matter."""
        if as_of is None and window is None:
            return None, None
        until = self.cutoff(as_of)
        return None if window is None else self.time_axis.duration(window).shift(until, -1), until

    def count_between(self, since: int | None, until: int | None) -> int:
        """About how many events lie in [since, until), and no fewer."""
        before = sum(bin.count for bin in self.bins if since is not None and bin.last < since)
        after = sum(bin.count for bin in self.bins if until is not None and bin.first >= until)
        return self.count - before - after

    def part(self, parts: int) -> str:
        """A round duration that fits so many times into the log, but is at least one tick."""
        axis, span = self._timed()
        return axis.span_text(max((span.end - span.start) // parts, span.tick))

    def default_as_of(self) -> int:
        """The end of the last event's tick, unless stray dates would decide it."""
        axis, span = self._timed()
        if span.late_strays:
            raise InputError(
                f"The log ends at {axis.label(span.end)} but for {span.late_strays:,} stray "
                f"event(s) as late as {axis.label(span.last)}, which would decide the cutoff. "
                f"Choose it yourself, for example with {spelt(as_of=axis.label(span.end))}"
            )
        return span.end

    def first_events(self, count: int) -> list[dict[str, Any]]:
        """As JSON values."""
        heads = self.events.pipe(lambda parts: [t[:count] for t in islice(filter(len, parts), 1)])
        rows = [row for head in heads.collect() for row in head.to_pylist()][:count]
        return [row | ({"time": self.axis.label(row["time"])} if self.axis else {}) for row in rows]

    def describe(self) -> str:
        """One line that says what was understood."""
        roles = ", ".join(f"{role}={name}" for role, name in self.columns.items())
        parts = [f"{self.count:,} events ({roles})", f"{type_name(self.id_type)} ids"]
        if self.axis and self.span:
            written = self.details.get("time_format")
            first, last = self.axis.label(self.first), self.axis.label(self.last)
            parts.append(f"{self.axis}{f' ({written})' if written else ''} from {first} to {last}")
            if self.span.early_strays:
                start = self.axis.label(self.start)
                parts.append(f"{self.span.early_strays:,} stray before {start}")
            if self.span.late_strays:
                parts.append(f"{self.span.late_strays:,} stray after {self.axis.label(self.end)}")
        else:
            parts.append("no times")
        if self.two_sided:
            parts.append("two kinds of node, kept apart (`sides='one'` merges them)")
        dropped = {
            "self-loops dropped": self.self_loops,
            "rows with a missing end dropped": self.missing_ends,
            "negative events, which make no link": self.details.get("negative_events"),
            "bad rows skipped": self.skipped,
            "files from other times not read": self.details.get("files_not_needed"),
            "large groups skipped": self.details.get("skipped_groups"),
        }
        parts += [f"{count:,} {what}" for what, count in dropped.items() if count]
        return "; ".join(parts)

    def summary(self) -> dict[str, Any]:
        """What was read and dropped, as JSON values."""
        summary = {
            "rows": self.rows,
            "events": self.count,
            "self_loops": self.self_loops,
            "missing_ends": self.missing_ends,
            "skipped": self.skipped,
            "columns": self.columns,
            "id_type": type_name(self.id_type),
            "two_sided": self.two_sided,
            **self.details,
        }
        if self.axis and self.span:
            marks = {"first": self.first, "last": self.last, "start": self.start, "end": self.end}
            summary["time_unit"] = self.axis.unit or str(self.axis).removeprefix("plain ")
            summary |= {name: self.axis.label(instant) for name, instant in marks.items()}
            summary["strays"] = {"early": self.span.early_strays, "late": self.span.late_strays}
        return summary

    def _timed(self) -> tuple[TimeAxis, Span]:
        if self.axis is None or self.span is None:
            raise InputError(
                "This needs the events' times, and no time column was found. If there is one, "
                "name it: `columns='src=NAME,dst=NAME,time=NAME'`, or src,dst,time by position. "
                "If the time is in the files' names, say `time_from_name=True`."
            )
        return self.axis, self.span
