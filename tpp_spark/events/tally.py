"""The one summary of a log: how many rows met each fate, and a histogram of their times."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from math import gcd

import numpy as np
import pyarrow as pa

from tpp_spark.events.cells import by_size
from tpp_spark.events.id_lists import Unsplit
from tpp_spark.events.ids import hashes_of
from tpp_spark.events.status import EVENTS, Status
from tpp_spark.events.time import DAY, STEP
from tpp_spark.kernels.jit import Array

EXAMPLES = 3
# Bin widths by the size of the time, both in steps or seconds. Any axis then gets some thousands
# of bins at most, before its unit is known: single steps and years, and days for Unix times.
_BIN_WIDTHS = {4096: 1, 400_000: 100, 40_000_000: 10_000, 10**10: DAY // STEP, 10**13: 10**9}
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, order=True)
class Bin:
    """Events that are close in time. The gaps between bins are exact."""

    first: int
    last: int
    count: int


@dataclass(frozen=True)
class Histogram:
    """Bins by key. Histograms with the same keys add up."""

    keys: Array
    first: Array
    last: Array
    count: Array

    @classmethod
    def of(cls, keys: Array, first: Array, last: Array, count: Array | None = None) -> Histogram:
        """Merge the events or bins that share a key. Keys lie close together."""
        low = keys.min() if len(keys) else 0
        counts = np.bincount(places := keys - low, count).astype(np.int64)
        earliest, latest = np.full(len(counts), 2**63 - 1), np.full(len(counts), -(2**63))
        np.minimum.at(earliest, places, first)
        np.maximum.at(latest, places, last)
        used = np.flatnonzero(counts)
        return cls(used + low, earliest[used], latest[used], counts[used])

    def __add__(self, other: Histogram) -> Histogram:
        both = zip(vars(self).values(), vars(other).values(), strict=True)
        return Histogram.of(*map(np.concatenate, both))

    @property
    def bins(self) -> list[Bin]:
        return sorted(map(Bin, self.first.tolist(), self.last.tolist(), self.count.tolist()))


@dataclass(frozen=True)
class Tally:
    """Tallies add up."""

    counts: Counter[Status] = field(default_factory=Counter)
    #: By the status of events: their times, and a number that divides them all and a day.
    times: dict[Status, tuple[Histogram, int]] = field(default_factory=dict)
    #: The first few rows of each status, as a message quotes them.
    examples: list[tuple[Status, str]] = field(default_factory=list)
    checksum: int = 0
    unsplit: Unsplit = field(default_factory=dict)

    @classmethod
    def of(cls, events: pa.Table, status: Status = Status.EVENT, sealed: bool = False) -> Tally:
        """Of some events. With `sealed`, their checksum is taken too."""
        times = {}
        if "time" in events.column_names and len(events):
            instants = events["time"].to_numpy()
            times[status] = Histogram.of(_bin_keys(instants), instants, instants), _grain(instants)
        return cls(Counter({status: len(events)}), times, checksum=sealed and checksum(events))

    def __add__(self, other: Tally) -> Tally:
        times = self.times | other.times
        for status in self.times.keys() & other.times:
            (one, grain), (two, other_grain) = self.times[status], other.times[status]
            times[status] = one + two, gcd(grain, other_grain)
        seen = Counter(status for status, _ in self.examples)
        further = [example for example in other.examples if seen[example[0]] < EXAMPLES]
        total = (self.checksum + other.checksum) % 2**64
        unsplit = other.unsplit | self.unsplit
        return Tally(self.counts + other.counts, times, self.examples + further, total, unsplit)

    @property
    def kept(self) -> Status:
        """The status of the events that are kept: the commonest, should their units differ."""
        return max(EVENTS, key=lambda status: self.counts[status])

    @property
    def bins(self) -> list[Bin]:
        """The kept events in order of time; empty without times."""
        return self.times[self.kept][0].bins if self.kept in self.times else []

    @property
    def grain(self) -> int:
        return self.times[self.kept][1]

    def quote(self, statuses: list[Status]) -> str:
        lines = [line for status, line in self.examples if status in statuses]
        return "".join(f"\n  {line}" for line in lines[:EXAMPLES])


def checksum(events: pa.Table) -> int:
    """The same for the same rows in any order, so that the checksums of parts add up."""
    mixed = np.zeros(len(events), np.uint64)
    for column in (column.combine_chunks() for column in events.columns):
        column = column.view(pa.int64()) if column.type == pa.float64() else column
        values = column.to_numpy() if pa.types.is_integer(column.type) else hashes_of(column)
        mixed += values.astype(np.uint64)
        mixed *= _ODD
        mixed ^= mixed >> np.uint64(32)
    return int(mixed.sum())


def _bin_keys(instants: Array) -> Array:
    keys, widths = np.empty(len(instants), np.int64), list(_BIN_WIDTHS.values())
    firsts = np.cumsum([0] + [size // width + 1 for size, width in _BIN_WIDTHS.items()])
    for place, rows in by_size(instants, [float(size * STEP) for size in _BIN_WIDTHS]):
        own = instants[rows] // (widths[place] * STEP)
        keys[rows] = own + firsts[place] if own.min() >= 0 else own + np.sign(own) * firsts[place]
    return keys


def _grain(instants: Array) -> int:
    grain = gcd(DAY, *instants[:64].tolist())
    while grain > 1 and len(rest := instants[instants // grain * grain != instants]):
        grain, instants = gcd(grain, *rest[:64].tolist()), rest
    return grain
