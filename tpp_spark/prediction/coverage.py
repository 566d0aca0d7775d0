"""Which stretches of time a log covers, judged from the events before a cutoff alone.

A pair that did not link during an outage is no negative, so labels come from covered windows.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from operator import add

import numpy as np

from tpp_spark.events.log import Span
from tpp_spark.events.silences import Rhythm, Silence, outages
from tpp_spark.events.strays import span_on
from tpp_spark.events.tally import Bin, Histogram
from tpp_spark.events.time import DAY, Duration, TimeAxis
from tpp_spark.graph.history import History
from tpp_spark.graph.network import Network
from tpp_spark.progress import step

#: The share of a window that may be missing at the end of the log, and that within it.
_AT_THE_END, _WITHIN = 0.05, 0.1
#: Bins are this fine at the cutoff, and double in width every so many bins before it.
_BINS_PER_HORIZON, _BINS_PER_DOUBLING = 32, 1024
#: Before a feed counts as stopped: a long weekend, or so many times the usual silence.
_GRACE, _SLACK = 3 * DAY, 1.6


@dataclass(frozen=True)
class Coverage:
    axis: TimeAxis
    horizon: Duration
    until: int
    #: The events before `until`, of which there are some.
    bins: list[Bin]

    @classmethod
    def of(cls, network: Network, axis: TimeAxis, horizon: Duration, until: int) -> Coverage:
        scale = horizon.length / _BINS_PER_HORIZON * _BINS_PER_DOUBLING

        def binned(history: History) -> Histogram:
            times = history.times[history.sent & (history.times < until)]
            keys = np.log2(1 + (until - times) / scale) * _BINS_PER_DOUBLING
            return Histogram.of(keys.astype(np.intp), times, times)

        with step("Packing the network"):
            return cls(axis, horizon, until, network.histories.map(binned).reduce(add).bins)

    @cached_property
    def span(self) -> Span:
        return span_on(self.axis, self.bins)

    @property
    def has_stopped(self) -> bool:
        """Whether the silence that leads up to the cutoff is unusual for this log."""
        silence = self.until - self.span.end
        grace = min(self.horizon.length / 2, _GRACE if self.axis.kind == "calendar" else np.inf)
        return silence > grace and not Rhythm(self._real_bins).is_usual(silence / _SLACK)

    def gap_in(self, start: int) -> Silence | None:
        """The latest outage in the horizon from `start`, if too much of that is missing."""
        end = self.horizon.shift(start, 1)
        found = [silence for silence in self._outages if silence.overlap(start, end)]
        missing = sum(silence.overlap(start, end) for silence in found)
        tolerance = _AT_THE_END if found and found[-1].end == self.until else _WITHIN
        return found[-1] if missing > tolerance * (end - start) else None

    @property
    def _real_bins(self) -> list[Bin]:
        return [bin for bin in self.bins if self.span.start <= bin.first < self.span.end]

    @cached_property
    def _outages(self) -> list[Silence]:
        shortest = max(self.span.tick, int(_AT_THE_END * self.horizon.length))
        found = outages(self._real_bins, self.until, shortest)
        return [Silence(self.axis.after(one.start, self.span.tick), one.end) for one in found]
