"""Parcels: lazy collections of large Python values, and the engine that computes them.

A value is something like a block of the graph or a table of a million rows, so an engine's cost
per value doesn't matter. The steps between two shuffles run as one task for each partition.
Values may be shared rather than copied, so a step must not change what it receives.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, tee
from typing import Any, Generic, TypeVar

import pyarrow as pa

from tpp_spark.errors import InputError
from tpp_spark.progress import note
from tpp_spark.storage import files

T = TypeVar("T")
U = TypeVar("U")

#: Column names, each perhaps with a minus in front for descending order.
Order = Sequence[str]
#: No task of a `reduce`, nor the driver, receives more values than this.
FAN_IN = 16


@dataclass(frozen=True)
class Parcels(Generic[T]):
    engine: Engine
    #: What the tasks start from. Only the engine looks inside.
    source: Any
    #: Turns a task's number and its share of the source into values.
    produce: Callable[[int, Iterator[Any]], Iterable[T]]
    #: None where the user's own DataFrame decides.
    tasks: int | None

    def pipe(self, transform: Callable[[Iterator[T]], Iterable[U]]) -> Parcels[U]:
        """Transform each task's values as a stream."""
        return self.by_task(lambda _, values: transform(values))

    def by_task(self, transform: Callable[[int, Iterator[T]], Iterable[U]]) -> Parcels[U]:
        """`pipe`, with the task's number."""
        produce = self.produce

        def both(task: int, inputs: Iterator[Any]) -> Iterable[U]:
            return transform(task, iter(produce(task, inputs)))

        return Parcels(self.engine, self.source, both, self.tasks)

    def map(self, transform: Callable[[T], U]) -> Parcels[U]:
        return self.pipe(lambda values: map(transform, values))

    def flat_map(self, transform: Callable[[T], Iterable[U]]) -> Parcels[U]:
        return self.pipe(lambda values: chain.from_iterable(map(transform, values)))

    def cached(self) -> Parcels[T]:
        """Compute these once, however often they are used."""
        return self.engine.cache(self)

    def cached_for_now(self) -> tuple[Parcels[T], Callable[[], object]]:
        """`cached`, and a function that frees the values. Later uses compute them again."""
        return self.engine.cache_for_now(self)

    def settled(self) -> Parcels[T]:
        """`cached` and computed now, so that the disk and memory that it took are free again."""
        return self.engine.settle(self)

    def collect(self) -> list[T]:
        """Bring the values to the driver, task by task. Only for summaries and bounded samples."""
        return self.engine.collect(self)

    def reduce(self, combine: Callable[[T, T], T]) -> T:
        """Fold the values, of which there must be some, into one."""
        return reduce(combine, self.folded(combine).collect())

    def folded(self, combine: Callable[[T, T], T]) -> Parcels[T]:
        """At most FAN_IN values, folded in a tree so that no task receives many."""

        def fold(values: Iterator[T]) -> list[T]:
            return [reduce(combine, values, first) for first in values]

        parcels = self.pipe(fold)
        while parcels.tasks is None or parcels.tasks > FAN_IN:
            groups = -(-parcels.tasks // FAN_IN) if parcels.tasks else self.engine.cores
            parcels = _regrouped(parcels, groups).pipe(fold)
        return parcels


@dataclass(frozen=True)
class Deferred:
    """In a shuffle, a value that is made as late as can be: by the receiver, if memory is shared.

    So a thread pool never holds all that its tasks cut out for each other.
    """

    make: Callable[[], Any]


def made(value: Any) -> Any:
    return value.make() if isinstance(value, Deferred) else value


def shuffle(
    senders: Sequence[Parcels[tuple[int, Any]]],
    count: int,
    receive: Callable[[Iterator[Any]], Iterable[U]],
) -> Parcels[U]:
    """Deliver each (address, value) to task `address` of `count`.

    `receive` gets one address's values in a fixed order: by sender, then by the task that sent
    them. It is not called where there are none.
    """

    def deliver(inbox: Iterator[Any]) -> Iterator[U]:
        for first in inbox:
            rest = chain(iter([first]), inbox)
            del first
            yield from receive(map(made, rest))

    if count == 1 and all(one.tasks == 1 and one.source is senders[0].source for one in senders):
        return _in_one_task(senders).map(lambda mail: mail[1]).pipe(deliver)
    return senders[0].engine.exchange(senders, count).pipe(deliver)


def _in_one_task(several: Sequence[Parcels[T]]) -> Parcels[T]:
    """The values of each in turn. They have one task and one source, so nothing need move."""
    producers = [one.produce for one in several]

    def produce(task: int, inputs: Iterator[Any]) -> Iterator[T]:
        shared = [inputs] if len(producers) == 1 else tee(inputs, len(producers))
        for producer, own in zip(producers, shared, strict=True):
            yield from producer(task, own)

    return replace(several[0], produce=produce)


def by_type(inbox: Iterable[Any]) -> dict[type, list[Any]]:
    """The values of each type, in their order. A type that is absent has none."""
    mail = defaultdict(list)
    for value in inbox:
        mail[type(value)].append(value)
    return mail


def _regrouped(parcels: Parcels[T], groups: int) -> Parcels[T]:
    addressed = parcels.by_task(lambda task, values: ((task % groups, one) for one in values))
    return shuffle([addressed], groups, iter)


@dataclass(frozen=True)
class Rows:
    """A result: a table in parts, which the engine hands to the user or writes."""

    parts: Parcels[pa.Table]
    schema: pa.Schema
    #: The order of its rows as CSV or in pandas.
    order: Order = ()
    why_empty: str = ""

    @classmethod
    def of(cls, columns: Parcels[Any], schema: pa.Schema, order: Order = ()) -> Rows:
        """From values that are arrays by name."""
        return cls(columns.map(lambda part: _table(part, schema)), schema, order)

    def if_empty(self, why: str) -> Rows:
        return replace(self, why_empty=why)

    def counted(self, rows: int) -> int:
        """Tell the user why there are no rows, if so."""
        if not rows and self.why_empty:
            note(self.why_empty)
        return rows


def _table(columns: Mapping[str, Any], schema: pa.Schema) -> pa.Table:
    return pa.table({name: columns[name] for name in schema.names}, schema=schema)


@dataclass(frozen=True)
class Frame:
    """A table with typed columns that an engine can read, such as a DataFrame."""

    schema: pa.Schema
    #: The columns at these positions, in batches.
    read: Callable[[Sequence[int]], Parcels[pa.Table]]
    #: So many of the first rows. A nested column may be left null.
    head: Callable[[int], pa.Table]


class Engine(ABC):
    """All that differs between running in this process and running on Spark."""

    name: str
    #: Whether a result may be computed later, from input that is read again.
    is_lazy: bool
    #: With fewer events than this for each, more tasks cost more than they save.
    events_per_task: int

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @abstractmethod
    def tasks(self, values: Sequence[T]) -> Parcels[T]:
        """A task for each value."""

    @abstractmethod
    def exchange(self, senders: Sequence[Parcels[tuple[int, Any]]], count: int) -> Parcels[Any]:
        """What `shuffle` hands to its receivers."""

    @abstractmethod
    def cache(self, parcels: Parcels[T]) -> Parcels[T]: ...

    @abstractmethod
    def cache_for_now(self, parcels: Parcels[T]) -> tuple[Parcels[T], Callable[[], object]]: ...

    @abstractmethod
    def settle(self, parcels: Parcels[T]) -> Parcels[T]: ...

    @abstractmethod
    def collect(self, parcels: Parcels[T]) -> list[T]: ...

    @abstractmethod
    def dataframe(self, rows: Rows) -> Any:
        """A result as the user gets it in Python."""

    @abstractmethod
    def write_parquet(self, rows: Rows, folder: str) -> None:
        """Write a new folder of Parquet files, whose names sort as the tasks do."""

    @abstractmethod
    def write_lines(self, lines: Parcels[pa.Array], folder: str, compressed: bool) -> None:
        """The same for lines of text, perhaps as gzip."""

    @abstractmethod
    def sorted(
        self, folder: str, schema: pa.Schema, order: Order, limit: int | None = None
    ) -> Parcels[pa.Table]:
        """The rows that `write_parquet` wrote, or the first so many, in order from task to task."""

    @abstractmethod
    def progress(self) -> tuple[int, int]:
        """How many of the running tasks are done, and how many there are."""

    @abstractmethod
    def reserve(self, size: float) -> None:
        """Raise TooLarge if the work can't have so many more bytes of memory."""

    @property
    def can_settle(self) -> bool:
        """Whether what is `settled` will still be there when the result is used."""
        return True

    def resolve(self, path: files.AnyPath) -> str:
        """The full URI of a path."""
        return files.resolve(path)

    def external(self) -> External:
        """What only Spark reaches."""
        raise InputError("Remote files, catalog tables and Spark DataFrames need `engine='spark'`.")

    def stop(self) -> None:  # noqa: B027
        """End all work, so that nothing more is written."""


class External(ABC):
    """Data that tasks cannot open for themselves, and that Spark reads for them."""

    @abstractmethod
    def frame(self, dataframe: Any) -> Frame: ...

    @abstractmethod
    def table(self, name: str) -> Frame: ...

    @abstractmethod
    def files_of(self, table: str) -> list[str]:
        """The URIs behind a catalog table; none if it could change while they don't."""

    @abstractmethod
    def parquet(self, listing: files.Listing, schema: pa.Schema) -> Frame:
        """`schema` is that of one file."""

    @abstractmethod
    def lines(self, listing: files.Listing, encoding: str | None) -> Parcels[tuple[str, bytes]]:
        """Runs of whole lines, with their file's URI.

        With an `encoding`, they come as UTF-8 and a task gets whole files.
        """

    @abstractmethod
    def contents(self, listing: files.Listing) -> Parcels[tuple[str, bytes]]:
        """Each file's URI and all its bytes, as stored."""
