"""Feature sets, and measuring a snapshot for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Any

import numpy as np

from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History, with_directions, with_hashes
from tpp_spark.graph.network import Network
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array

if TYPE_CHECKING:
    from tpp_spark.events.time import Duration, Interval
    from tpp_spark.feature_sets.attributes.table import Attributes


@dataclass(frozen=True)
class Clock:
    """A cutoff, the instant one horizon before it, and the horizon's length."""

    as_of: int
    recent: int
    horizon: int


@dataclass(frozen=True)
class Cutoff:
    """What is known of a network at one time: the events in [since, as_of)."""

    network: Network
    as_of: int
    horizon: Duration
    since: int | None = None
    max_hub_degree: int | None = None
    seed: int = 0
    #: Whether links only join sources to targets, as with users and items.
    two_sided: bool = False
    #: What is predicted: ordered pairs or not, and "new" links, "repeat" ones or "all".
    directed: bool = False
    links: str = "new"
    attributes: Attributes | None = None

    @property
    def clock(self) -> Clock:
        return Clock(self.as_of, self.horizon.shift(self.as_of, -1), self.horizon.length)

    def at(self, as_of: int) -> Cutoff:
        return replace(self, as_of=as_of)

    def snapshot(self) -> Snapshot:
        return self.network.snapshot(self.as_of, self.since)

    def future(self) -> Interval:
        return self.as_of, self.horizon.shift(self.as_of, 1)


#: Adds the columns that need the events themselves.
Reading = Callable[[History, Block, Clock], Block]
Measure = Callable[[Snapshot, Cutoff], Snapshot]


@dataclass(frozen=True)
class Features:
    """Columns with plain descriptions, computed from a `Block` of nodes or a batch of pairs.

    Readings and measures add what `compute` needs to the snapshot; those that several sets
    share run once. Models store `version`, so raise it when a column changes its meaning.
    """

    name: str
    columns: Mapping[str, str] = field(hash=False)
    compute: Callable[[Any], Sequence[Array] | Array] = field(compare=False)
    readings: tuple[Reading, ...] = ()
    measures: tuple[Measure, ...] = ()
    reads: Reads = field(default_factory=Reads)
    version: int = 1
    #: Whether it needs `Pairs` with their two-paths, or only their `Ends`.
    needs_paths: bool = True
    # For pair features affine in (common neighbours, smaller degree, larger degree, 1): their
    # matrix, given the snapshot's constants. A linear model then folds into four numbers.
    affine: Callable[[dict[str, Any]], Array] | None = None
    # Refuses, before any work, a snapshot too large for these features.
    limit: Callable[[Snapshot], None] | None = None

    def only(self, columns: Sequence[str]) -> Features:
        """These columns in this order, for a model from before the set gained others."""
        if list(columns) == list(self.columns):
            return self
        rows, compute = [list(self.columns).index(column) for column in columns], self.compute

        def chosen(subject: Any) -> list[Array]:
            computed = compute(subject)
            return [computed[row] for row in rows]

        described = {column: self.columns[column] for column in columns}
        return replace(self, columns=described, compute=chosen, affine=None)


def measure(cutoff: Cutoff, sets: Iterable[Features]) -> Snapshot:
    """The snapshot at a cutoff, with node hashes and all that these features need."""
    sets = list(sets)
    return with_measures(read_snapshot(cutoff, sets), cutoff, sets)


def read_snapshot(cutoff: Cutoff, sets: Sequence[Features]) -> Snapshot:
    """The first half of `measure`: what each block works out from its events before the cutoff."""
    for limit in dict.fromkeys(features.limit for features in sets):
        if limit:
            limit(cutoff.snapshot())
    since, clock = cutoff.since, cutoff.clock
    readings = [reading for features in sets for reading in features.readings]
    distinct = dict.fromkeys([*[with_directions] * cutoff.directed, *readings])

    def read(history: History) -> Block:
        history = history.between(since, clock.as_of)
        block = with_hashes(history.block())
        for reading in distinct:
            block = reading(history, block, clock)
        return block

    return cutoff.network.snapshot_of(cutoff.network.histories.map(read))


def with_measures(snapshot: Snapshot, cutoff: Cutoff, sets: Iterable[Features]) -> Snapshot:
    for add in dict.fromkeys(add for features in sets for add in features.measures):
        snapshot = add(snapshot, cutoff)
    return snapshot


def reads_of(sets: Iterable[Features]) -> Reads:
    return reduce(or_, (features.reads for features in sets), Reads())


def columns_of(sets: Iterable[Features]) -> list[str]:
    return [column for features in sets for column in features.columns]


def matrix(sets: Iterable[Features], subject: Any) -> Array:
    """One row per feature and one column per node or pair."""
    parts = [features.compute(subject) for features in sets]
    if all(isinstance(part, np.ndarray) for part in parts):  # These keep their own precision.
        return np.concatenate(parts) if len(parts) > 1 else np.asarray(parts[0])
    return np.array([row for part in parts for row in part], np.float64)
