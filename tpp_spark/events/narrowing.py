"""Leaving out the files that lie outside the time that a command needs."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Engine
from tpp_spark.events.ids import TEXT
from tpp_spark.events.infer.roles import Roles
from tpp_spark.events.infer.time_columns import TIME_PARTS
from tpp_spark.events.infer.units import YEARS, digit_format, looks_like_unix, unix_unit
from tpp_spark.events.instants import FROM_STEPS, time_reading
from tpp_spark.events.log import EventLog
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet, as_text
from tpp_spark.events.time import DAY, NO_TIME, Interval, Length, Time, TimeAxis
from tpp_spark.kernels.jit import Array

#: Telling an outage from a weekend takes some weeks of the log, however short the window.
_RHYTHM = 35 * DAY


@dataclass(frozen=True)
class Needed:
    """The events before `as_of`, by default the log's end, and within `window`."""

    as_of: Time | None = None
    window: Length | None = None

    def before(self, until: int, axis: TimeAxis) -> Interval:
        if self.window is None:
            return None, until
        since = axis.duration(self.window).shift(until, -1)
        return min(since, until - _RHYTHM) if axis.kind == "calendar" else since, until


EVERYTHING = Needed()


@dataclass(frozen=True)
class Narrowed:
    """The files to read, and options that read their times as those of the whole would be."""

    is_kept: Array
    options: ReadOptions
    #: The last time in the files before the window, and a number that divides all files' ends.
    skipped_until: int
    grain: int

    def suffices(self, log: EventLog, needed: Needed) -> bool:
        """Without an `as_of`, the files' extents only let us guess where the log ends."""
        if needed.as_of is not None or log.span is None:
            return True
        since = needed.before(log.end, log.time_axis)[0] or 0
        is_as_fine = log.span.tick <= log.time_axis.tick(self.grain)
        return since > self.skipped_until and is_as_fine and not log.span.late_strays


def needed_files(
    engine: Engine, sheet: Sheet, roles: Roles, options: ReadOptions, needed: Needed
) -> Narrowed | None:
    is_one_column = "time" in roles.positions and not roles.positions.keys() & TIME_PARTS
    # When a group's members met depends on all its rows.
    if needed == EVERYTHING or not is_one_column or "group" in roles.positions:
        return None
    if (extents := sheet.extents(roles.positions["time"])) is None or extents.null_count:
        return None
    if not (options := _with_unit(extents, options)):  # type: ignore[assignment]
        return None
    is_text = extents.type in (pa.string(), TEXT)
    kind, sample = (TEXT, as_text(extents)) if is_text else (extents.type, [])
    times = time_reading(kind, sample, options, engine.tasks([extents]))
    instants = times.convert(extents)[0]
    if times.axis is None or (instants == NO_TIME).any():
        return None
    first, last = FROM_STEPS.get(times.axis.unit or "", np.asarray)(instants).reshape(-1, 2).T  # type: ignore[operator]
    end = int(last.max()) if needed.as_of is None else times.axis.instant(needed.as_of)
    since, until = needed.before(end, times.axis)
    kept = first < (until or 0) + (needed.as_of is None)
    if since is not None:
        kept &= last >= since
        # An end far beyond all else is a stray date, which only the whole log shows.
        if needed.as_of is None and not (kept & (first <= since + (end - since) // 2)).any():
            return None
    if kept.all() or not kept.any():
        return None
    return Narrowed(
        kept, options, int(last[~kept].max()), math.gcd(DAY, *first.tolist(), *last.tolist())
    )


def _with_unit(extents: pa.Array, options: ReadOptions) -> ReadOptions | None:
    """None where only a full read can tell what the numbers count."""
    texts = as_text(extents)
    if options.time_unit or options.time_format or not all(map(str.isdigit, texts)):
        return options
    numbers = sorted(map(int, texts))
    if form := digit_format(numbers):
        return options.model_copy(update={"time_format": form})
    if looks_like_unix(middle := numbers[len(numbers) // 2]):
        unit = unix_unit(middle)
    elif numbers[0] in YEARS and numbers[-1] in YEARS:
        unit = "years"
    else:
        unit = "steps" if numbers[-1] < 10_000 else ""
    return options.model_copy(update={"time_unit": unit}) if unit else None
