"""Python values as binary rows, which is how Spark shuffles and caches them.

Spark's cost is per row, so a value travels as pieces of 4 KB. The same values always give the
same bytes: Spark compares a recomputed stage with the first, and aborts if they differ.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from types import SimpleNamespace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.types import BinaryType, IntegerType, LongType, StructField, StructType

from tpp_spark.engine.parcels import made

# Spark copies thousands of rows at a time, so larger pieces would only make its buffers vast.
PIECE_BYTES = 1 << 12
PIECES_PER_BATCH = 1024
SCHEMA = StructType(
    [
        StructField("route", IntegerType()),
        *(StructField(name, LongType()) for name in ("parcel", "size", "start")),
        StructField("piece", BinaryType()),
    ]
)

Batches = Iterator[pa.RecordBatch]


def pack(mail: Iterable[tuple[int, Any]], task: int, sender: int = 0) -> Batches:
    """Rows for (address, value) pairs. A parcel's number is its place in the receiver's inbox."""
    for place, (address, value) in enumerate(mail):
        chunks = _pickled(made(value))
        del value
        size, begin = sum(map(len, chunks)), 0
        header = np.int32(route_to(int(address))), sender << 52 | task << 28 | place, size
        for part in _parts(chunks):
            starts = np.arange(0, len(part), PIECE_BYTES)
            buffers = map(pa.py_buffer, (np.append(starts, len(part)).astype(np.int32), part))
            pieces = pa.Array.from_buffers(pa.binary(), len(starts), [None, *buffers])
            columns = [*(np.full(len(starts), field) for field in header), begin + starts, pieces]
            yield pa.record_batch(columns, SCHEMA.names)
            begin += len(part)


def unpack(batches: Batches) -> Iterator[Any]:
    """The values of pieces that come in order, as they do from a cache or a sort."""
    return map(pickle.loads, map(itemgetter(1), _payloads(_rows(batches))))


def unpack_inbox(batches: Batches) -> Iterator[Any]:
    """The values of pieces that come in any order, as they do from a shuffle."""
    return in_order(_rows(batches))


def in_order(pieces: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
    payloads = dict(_payloads(pieces))
    return (pickle.loads(payloads.pop(parcel)) for parcel in sorted(payloads))


def route_to(address: int) -> int:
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


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Arrow's own pickle holds whole buffers, with what a slice hides and unset padding."""
        if isinstance(value, pa.Table):
            return _table_of, (_stream_of(value),)
        if isinstance(value, pa.Array):
            return _array_of, (_stream_of(pa.table([value], [""])),)
        return NotImplemented


def _pickled(value: Any) -> list[memoryview]:
    """Large arrays are among the chunks as they are, so a block is never held twice."""
    chunks: list[Any] = []
    pickler = _Pickler(SimpleNamespace(write=chunks.append), protocol=5)
    pickler.fast = True  # Without the memo, the bytes don't depend on which objects are shared.
    pickler.dump(value)
    return [pickle.PickleBuffer(chunk).raw() for chunk in chunks]


def _parts(chunks: list[memoryview]) -> Iterator[bytes]:
    """The same bytes, a batch's worth at a time. The chunks are used up."""
    waiting: list[memoryview] = []
    room = PIECE_BYTES * PIECES_PER_BATCH
    while chunks:
        chunk = chunks.pop(0)
        while len(chunk) >= room:
            yield b"".join([*waiting, chunk[:room]])
            waiting, chunk, room = [], chunk[room:], PIECE_BYTES * PIECES_PER_BATCH
        waiting.append(chunk)
        room -= len(chunk)
    if any(map(len, waiting)):
        yield b"".join(waiting)


def _stream_of(table: pa.Table) -> pickle.PickleBuffer:
    with pa.ipc.new_stream(written := pa.BufferOutputStream(), table.schema) as writer:
        writer.write_table(table)
    return pickle.PickleBuffer(written.getvalue())


def _table_of(stream: bytes) -> pa.Table:
    return pa.ipc.open_stream(stream).read_all()


def _array_of(stream: bytes) -> pa.Array:
    column = _table_of(stream).column(0)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _rows(batches: Batches) -> Iterator[tuple[Any, ...]]:
    """Pieces that follow each other, in a batch and in their value, come as one."""
    for batch in filter(len, batches):
        *header, pieces = batch.columns
        _, parcel, _, start = columns = [column.to_numpy() for column in header]
        _, offsets, data = pieces.buffers()
        width = np.int64 if pa.types.is_large_binary(pieces.type) else np.int32
        ends = np.frombuffer(offsets, width)[pieces.offset : pieces.offset + len(pieces) + 1]
        breaks = np.flatnonzero((np.diff(parcel) != 0) | (np.diff(start - ends[:-1]) != 0)) + 1
        for first, last in pairwise([0, *breaks, len(pieces)]):
            yield *(int(column[first]) for column in columns), data[ends[first] : ends[last]]


def _payloads(pieces: Iterable[tuple[Any, ...]]) -> Iterator[tuple[int, Any]]:
    payloads: dict[int, Any] = {}
    missing: dict[int, int] = {}
    for _, parcel, size, start, piece in pieces:
        if parcel not in payloads:
            payloads[parcel], missing[parcel] = np.empty(size, np.uint8), size
        payloads[parcel][start : start + len(piece)] = np.frombuffer(piece, np.uint8)
        missing[parcel] -= len(piece)
        if not missing[parcel]:
            yield parcel, payloads.pop(parcel)
    if payloads:
        raise RuntimeError(f"Spark delivered {len(payloads)} value(s) with pieces missing.")
