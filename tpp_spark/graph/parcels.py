"""Parcels: large Python values that Spark moves as a few binary rows.

Spark's cost is per row, so the engine hands it whole arrays. Steps between two shuffles are
composed in Python and run as one `mapInArrow`, which Spark 3.5, Spark 4 and Connect all have.
"""

from __future__ import annotations

import gc
import pickle
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from itertools import chain
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from tpp_spark.runtime.caching import cached

T = TypeVar("T")
U = TypeVar("U")
Batches = Iterator[pa.RecordBatch]

# Spark puts 10,000 rows in an Arrow batch by default, and a batch must stay below 2 GB.
PIECE_BYTES = 1 << 16
PIECES_PER_BATCH = 64
_PIECES = "route int, parcel long, size long, start long, piece binary"


@dataclass(frozen=True)
class Parcels(Generic[T]):
    """A lazy distributed collection: `produce` turns one partition of `source` into values."""

    source: DataFrame
    produce: Callable[[Batches], Iterable[T]]

    def pipe(self, transform: Callable[[Iterator[T]], Iterable[U]]) -> Parcels[U]:
        """Transform each partition's values as a stream."""
        produce = self.produce
        return Parcels(self.source, lambda batches: transform(iter(produce(batches))))

    def map(self, transform: Callable[[T], U]) -> Parcels[U]:
        return self.pipe(lambda values: map(transform, values))

    def flat_map(self, transform: Callable[[T], Iterable[U]]) -> Parcels[U]:
        return self.pipe(lambda values: chain.from_iterable(map(transform, values)))

    def cached(self) -> Parcels[T]:
        """Compute these once for the current cache scope."""
        return Parcels(cached(self._pieces()), _unpack)

    def collect(self) -> list[T]:
        """Bring the values to the driver. Only for summaries and bounded samples."""
        return list(_assemble(self._pieces().collect()))

    def reduce(self, combine: Callable[[T, T], T]) -> T:
        """Fold the values on one executor, so the driver receives a single one."""
        addressed = self.map(lambda value: (0, value))
        return shuffle([addressed], 1, lambda values: [reduce(combine, values)]).collect()[0]

    def rows(self: Parcels[dict[str, Any]], schema: StructType) -> DataFrame:
        """Values that are columns by name, as an ordinary DataFrame."""
        fields = to_arrow_schema(schema)

        def batches(columns: dict[str, Any]) -> list[pa.RecordBatch]:
            return list(pa.table(columns, schema=fields).to_batches(max_chunksize=1 << 16))

        return self.flat_map(batches)._run(schema)

    def _pieces(self) -> DataFrame:
        return self.flat_map(lambda value: _pack(0, value))._run(_PIECES)

    def _run(self, schema: StructType | str) -> DataFrame:
        produce = self.produce

        def task(batches: Batches) -> Batches:
            yield from produce(batches)
            _settle(len(sys.modules))

        return self.source.mapInArrow(task, schema)


def shuffle(
    senders: Iterable[Parcels[tuple[int, Any]]],
    count: int,
    receive: Callable[[Iterator[Any]], Iterable[U]],
) -> Parcels[U]:
    """Deliver each (address, value) to task `address` of `count`, in no particular order.

    `receive` gets one address's values as a stream, and is not called where there are none.
    """
    frames = [sender.flat_map(lambda mail: _pack(*mail))._run(_PIECES) for sender in senders]

    def deliver(batches: Batches) -> Iterator[U]:
        inbox = _unpack(batches)
        for first in inbox:
            yield from receive(chain([first], inbox))

    return Parcels(reduce(DataFrame.union, frames).repartition(count, "route"), deliver)


def _route(address: int) -> int:
    """The int whose Spark hash is `address`, so that each address gets a task of its own.

    Spark hashes with Murmur3, seed 42, which bucketed tables fix for good. On a single int it
    is a bijection; these are its steps backwards.
    """
    size = 1 << 32

    def divide(value: int, factor: int) -> int:
        return value * pow(factor, -1, size) % size

    def rotate_right(value: int, bits: int) -> int:
        return (value >> bits | value << (32 - bits)) % size

    value = divide(address ^ address >> 16, 0xC2B2AE35)
    value = divide(value ^ value >> 13 ^ value >> 26, 0x85EBCA6B)
    value = rotate_right(divide((value ^ value >> 16 ^ 4) - 0xE6546B64, 5), 13) ^ 42
    value = divide(rotate_right(divide(value, 0x1B873593), 15), 0xCC9E2D51)
    return value - size if value >= size // 2 else value


def _pack(address: int, value: Any) -> Batches:
    payload = pa.py_buffer(pickle.dumps(value, protocol=5))
    route, parcel = np.int32(_route(int(address))), secrets.randbits(63)
    for begin in range(0, payload.size, PIECE_BYTES * PIECES_PER_BATCH):
        part = payload.slice(begin, min(PIECE_BYTES * PIECES_PER_BATCH, payload.size - begin))
        starts = np.arange(0, part.size, PIECE_BYTES)
        offsets = pa.py_buffer(np.append(starts, part.size).astype(np.int32))
        yield pa.record_batch(
            {
                "route": np.full(len(starts), route),
                "parcel": np.full(len(starts), parcel),
                "size": np.full(len(starts), payload.size),
                "start": begin + starts,
                "piece": pa.Array.from_buffers(pa.binary(), len(starts), [None, offsets, part]),
            }
        )


def _unpack(batches: Batches) -> Iterator[Any]:
    def rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
        *header, pieces = batch.columns
        views = (piece.as_buffer() for piece in pieces)
        return zip(*(column.to_pylist() for column in header), views, strict=True)

    return _assemble(chain.from_iterable(map(rows, batches)))


def _assemble(pieces: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    payloads: dict[int, Any] = {}
    missing: dict[int, int] = {}
    for _, parcel, size, start, piece in pieces:
        if parcel not in payloads:
            payloads[parcel], missing[parcel] = np.empty(size, np.uint8), size
        payloads[parcel][start : start + len(piece)] = np.frombuffer(piece, np.uint8)
        missing[parcel] -= len(piece)
        if not missing[parcel]:
            yield pickle.loads(payloads.pop(parcel))
    if payloads:
        raise RuntimeError(f"Spark delivered {len(payloads)} value(s) with pieces missing.")


@cache
def _settle(modules: int) -> None:
    """Hide what was imported from the collection that PySpark runs after every task.

    With Numba loaded, that collection takes longer than a small task does.
    """
    gc.collect()
    gc.freeze()
