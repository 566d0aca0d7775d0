"""Silences in a log: the usual ones, such as weekends, and outages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpp_spark.events.tally import Bin

#: An earlier silence is a precedent for one that it matches to this share of its length.
_SIMILAR = 0.8
#: Precedents make a silence usual if two or more take this share of the log, or one takes that.
_SEVERAL_SHARE, _SINGLE_SHARE = 0.03, 0.15
#: A silence in which fewer events were due may be chance.
_EVENTS_DUE = 20
#: A bin with less than this share of the recent median is a trickle, and breaks no silence.
_TRICKLE, _RECENT_BINS = 0.002, 256
_FEWEST_BINS = 5


@dataclass(frozen=True)
class Silence:
    """A stretch [start, end) without events."""

    start: int
    end: int

    def overlap(self, start: int, end: int) -> int:
        return max(0, min(self.end, end) - max(self.start, start))


class Rhythm:
    """How a log's events are spaced, leaving out its first tenth, which is often slow."""

    def __init__(self, bins: Sequence[Bin]) -> None:
        first, last, count = np.array([(b.first, b.last, b.count) for b in bins], np.int64).T
        seen = np.cumsum(count)
        settled = slice(int(np.searchsorted(seen, seen[-1] / 10)), None)
        self._first, self._last, self._seen = first[settled], last[settled], seen[settled]
        self._events, self._length = int(count[settled].sum()), int(last[-1] - self._first[0])

    def is_usual(self, length: float, events: int = 0, start: int | None = None) -> bool:
        """Whether the log often goes about this long with so few events.

        A stretch that lies in the log names its `start`, so that it isn't its own precedent.
        """
        inside = start is not None and self._first[0] <= start < self._last[-1]
        timeline = max(self._length - (length if inside else 0), 1)
        if self._events * length / timeline < _EVENTS_DUE:
            return True
        beyond = np.searchsorted(self._seen, self._seen + events, "right")
        begins = np.flatnonzero(beyond < len(self._seen))
        starts, ends = self._last[begins], self._first[beyond[begins]]
        similar, free, precedents = ends - starts >= _SIMILAR * length, self._first[0], []
        for since, until in zip(starts[similar], ends[similar], strict=True):
            if since >= free and since != start:
                precedents.append(until - since)
                free = until
        needed = _SEVERAL_SHARE if len(precedents) > 1 else _SINGLE_SHARE
        return bool(sum(map(int, precedents)) >= needed * timeline)


def outages(bins: Sequence[Bin], until: int, longer_than: int) -> list[Silence]:
    """The unusual silences up to `until`. Each starts at the last event before it."""
    trickle = _TRICKLE * np.median([bin.count for bin in bins[-_RECENT_BINS:]])
    bins = [
        bin
        for before, bin in zip([bins[0], *bins], bins, strict=False)
        # The bin in which a feed stops is thin too.
        if bin.count >= trickle
        or (before.count >= trickle and bin.last - before.last <= longer_than)
    ]
    rhythm, resumed = Rhythm(bins), [*(bin.first for bin in bins[1:]), until]
    silences = [Silence(bin.last, end) for bin, end in zip(bins, resumed, strict=True)]
    return [
        silence
        # A log of a few distinct times has no rhythm to break.
        for silence in (silences if len(bins) >= _FEWEST_BINS else silences[-1:])
        if (length := silence.end - silence.start) > longer_than
        and not rhythm.is_usual(length, start=silence.start)
    ]
