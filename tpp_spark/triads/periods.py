"""The snapshots of a log at regular cutoffs."""

from tpp_spark.errors import InputError, spelt
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import Interval, Length, Time
from tpp_spark.progress import note

MAX_WINDOWS = 1000


def period_snapshots(
    log: EventLog, period: Length, as_of: Time | None, window: Length | None
) -> list[Interval]:
    """Two or more snapshots a period apart, from the start of the log up to `as_of`."""
    axis, end = log.time_axis, log.cutoff(as_of)
    stride, length = axis.duration(period), end - log.start
    if length > (MAX_WINDOWS + 1) * stride.length:
        raise InputError(
            f"A period of {stride} makes {length // stride.length:,} windows, and the limit is "
            f"{MAX_WINDOWS:,}. Try {spelt(period=axis.span_text(length // 12))}."
        )
    steps = range(max(length, 0) // stride.length + 1, -1, -1)
    times = [time for back in steps if (time := stride.shift(end, -back)) > log.start]
    if len(times) < 2:
        shorter = axis.span_text((length if length > 0 else log.end - log.start) // 4)
        raise InputError(
            f"Too little history: the log starts at {axis.label(log.start)}, not even a period of "
            f"{stride} before {axis.label(end)}. Try {spelt(period=shorter)}"
            f"{' without `as_of`' * (length <= 0)}."
        )
    if times[-2] > log.last:
        raise InputError(
            f"The last event is at {axis.label(log.last)}, so nothing happens in the period before "
            f"{axis.label(end)}. Use an earlier `as_of`."
        )
    if end - log.end > stride.length / 4:
        note(f"The log ends at {axis.label(log.end)}, so it covers only part of the last window.")
    recent = None if window is None else axis.duration(window)
    return [(recent.shift(time, -1) if recent else None, time) for time in times]
