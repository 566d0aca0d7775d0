"""Stray dates: a few events far from the rest of the log, or scattered after its end.

The test is local. It weighs a silence against the events just beyond it, so the start of a log
seldom moves as the log grows, and a gap in the middle is never a reason to drop anything.
"""

from dataclasses import replace
from math import gcd
from statistics import median

import numpy as np

from tpp_spark.events.log import Span
from tpp_spark.events.silences import Rhythm
from tpp_spark.events.tally import Bin
from tpp_spark.events.time import TimeAxis

#: Strays are few: at least this many times their number follow them.
_OUTNUMBERED = 10
#: The silence is long: at the pace that follows, it would hold this many times their number.
_MISSING = 100
#: The pace is taken over this many bins at least, so that it spans a weekend or a coarse tick.
_PACE_BINS = 10
#: Events in more bins than this have a rhythm of their own, and this many are more than a few.
_RHYTHM_BINS = 5
_SEVERAL = 50
#: A silence this many times the stretch of _PACE_BINS bins is no rhythm or pause.
_VAST = 20
#: A scatter after the end has at most this share of the events that were due at the pace before
#: it; a handful of events may be that larger share. More is real traffic that has collapsed.
_SCATTER_PACE, _HANDFUL_PACE, _HANDFUL = 0.01, 0.2, 30
_SCATTER_BINS = 3


def span_on(axis: TimeAxis, bins: list[Bin], grain: int | None = None) -> Span:
    """The span of these events. `grain` divides all their times; the bins' ends show it too."""
    tick = axis.tick(grain or gcd(*(at for bin in bins for at in (bin.first, bin.last))))
    span = find_span(bins, tick)
    return replace(span, end=axis.after(span.end - tick, tick))


def find_span(bins: list[Bin], tick: int) -> Span:
    """The span of the events in `bins`, whose last tick is `tick` instants long."""
    early = _leading_strays(bins)
    mirrored = [Bin(-bin.last, -bin.first, bin.count) for bin in reversed(bins[early:])]
    stop = len(bins) - _leading_strays(mirrored)
    stop -= _trailing_scatter(bins[early:stop])
    return Span(
        first=bins[0].first,
        last=bins[-1].last,
        start=bins[early].first,
        end=bins[stop - 1].last + tick,
        early_strays=sum(bin.count for bin in bins[:early]),
        late_strays=sum(bin.count for bin in bins[stop:]),
        tick=tick,
    )


def _trailing_scatter(bins: list[Bin]) -> int:
    """How many of the last bins are a thin scatter, such as mistyped dates, after a sudden end."""
    last, seen = np.array([bin.last for bin in bins]), np.cumsum([bin.count for bin in bins])

    def pace(since: int, until: int) -> float:
        return float((seen[until] - seen[since]) / (last[until] - last[since]))

    best, scattered = 0.0, 0
    for end in range(len(bins) - 1 - _SCATTER_BINS, _PACE_BINS, -1):
        events = int(seen[-1] - seen[end])
        if events > max(_HANDFUL, _SCATTER_PACE * seen[end]) or _OUTNUMBERED * events > seen[end]:
            break
        just_before = min(int(np.searchsorted(seen, seen[end] - events)), end - 1)
        # The median, so that what follows a burst is no scatter.
        typical = median(pace(at - 1, at) for at in range(end - _PACE_BINS, end))
        before = min(pace(just_before, end), typical)
        due = before * (last[-1] - last[end])
        is_thin = due >= _MISSING and events <= max(_HANDFUL, _SCATTER_PACE * due)
        # A log that fades gradually keeps much of its pace at first.
        half = int(np.searchsorted(seen, seen[end] + events / 2))
        is_sudden = pace(end, half) < _HANDFUL_PACE * before
        if is_thin and is_sudden and (missing := _HANDFUL_PACE * due - events) > best:
            best, scattered = missing, len(bins) - 1 - end
    if not scattered:
        return 0
    real, rest = bins[:-scattered], bins[-scattered:]
    usual = Rhythm(real).is_usual(rest[-1].last - real[-1].last, sum(bin.count for bin in rest))
    return 0 if usual else scattered


def _leading_strays(bins: list[Bin]) -> int:
    """How many of the first bins are strays."""
    total = sum(bin.count for bin in bins)
    strays = before = 0
    for at in range(1, len(bins)):
        before += bins[at - 1].count
        if total - before < _OUTNUMBERED * before:
            break
        if _is_cut_off(bins, at, before):
            strays = at
    return strays


def _is_cut_off(bins: list[Bin], at: int, before: int) -> bool:
    """Whether the gap in front of bin `at` cuts off the `before` events that precede it."""
    gap = bins[at].first - bins[at - 1].last
    events, stretch = _pace(bins, at, _OUTNUMBERED * before, gap)
    if not stretch or events < _OUTNUMBERED * before or gap * events < _MISSING * before * stretch:
        return False
    if at <= _RHYTHM_BINS:
        return True
    spacing = median(bins[i].first - bins[i - 1].last for i in range(1, at))
    if before >= _SEVERAL and spacing <= stretch and gap <= 2 * _VAST * _PACE_BINS * spacing:
        return False  # A pilot, say: steady use, and then a pause.
    # A slow start keeps to its own rhythm right up to the day when things take off.
    return gap > 3 * spacing or spacing > _VAST * stretch


def _pace(bins: list[Bin], at: int, wanted: int, gap: int) -> tuple[int, int]:
    """The events from bin `at` until there are `wanted`, and the time they take, if under `gap`."""
    events = stretch = 0
    for taken in range(len(bins) - at):
        following = bins[at + taken]
        if following.last - bins[at].first >= gap:
            # Only strays at the far end, far beyond what came so far, may cut the stretch short.
            return (events, stretch) if gap >= _PACE_BINS * stretch else (0, 0)
        events, stretch = events + following.count, following.last - bins[at].first
        if events >= wanted and taken + 1 >= _PACE_BINS:
            break
    return events, stretch
