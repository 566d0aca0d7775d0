"""From ids of any type to codes, through a dictionary that no single process holds.

Each chunk of events asks the shards, one for each range of ids, for the codes of its distinct
ids. Codes are ranks, so they keep the ids' order and two ids can never share one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels, by_type, shuffle
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.tally import checksum
from tpp_spark.graph.blocks import Columns, deal
from tpp_spark.kernels.bits import dense_ranks
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather

CHUNK_EVENTS, CHUNK_BYTES = 1 << 21, 1 << 27
# The most events whose ids one shard sorts; fewer shards spare small logs the sampling job.
EVENTS_PER_SHARD = 1 << 22
SAMPLE_PER_SHARD = 200
#: A history keeps a code and a direction in 32 bits.
MOST_NODES = 2**31

#: The task that made a chunk, and its place there.
Label = tuple[int, int]


@dataclass(frozen=True)
class Ids:
    """The ids with the consecutive codes from `first` on."""

    first: int
    ids: pa.Array


@dataclass(frozen=True)
class _Chunk:
    """Events whose ends point into the chunk's distinct ids, and which of those each shard has."""

    label: Label
    events: Columns
    asked: list[Array]


@dataclass(frozen=True)
class _Question:
    label: Label
    shard: int
    ids: pa.Array


@dataclass(frozen=True)
class _Answer:
    label: Label
    shard: int
    ranks: Array


@dataclass(frozen=True)
class _Shard:
    """How many ids a shard has. The copy sent to the task of the same number carries them."""

    number: int
    size: int
    ids: pa.Array | None


def number_nodes(
    log: EventLog, wanted: Callable[[pa.Table], pa.Table], count: int, tasks: int
) -> Parcels[Columns | Ids]:
    """The `wanted` events, about `count`, with codes for `src` and `dst`; and the codes' ids."""
    count, expected = max(count, 1), log.checksum
    bounds = _shard_bounds(log.events.map(wanted), count, min(tasks, -(-count // EVENTS_PER_SHARD)))
    chunk_events = min(CHUNK_EVENTS, -(-count // tasks))

    def ask(task: int, tables: Iterator[pa.Table]) -> Iterator[tuple[int, Any]]:
        seen = []

        def sealed(events: pa.Table) -> pa.Table:
            seen.append(0 if expected is None else checksum(events))
            return wanted(events)

        yield from _ask(task, _chunks(map(sealed, tables), chunk_events), bounds, tasks)
        yield 0, sum(seen)

    answered = shuffle(
        [log.events.by_task(ask)], tasks, lambda inbox: _answer(inbox, tasks, expected)
    )
    return shuffle([answered], tasks, _encode)


def _shard_bounds(events: Parcels[pa.Table], count: int, shards: int) -> list[Any]:
    if shards == 1:
        return []
    stride = max(count // (SAMPLE_PER_SHARD * shards), 1)

    def sample(some: pa.Table) -> list[Any]:
        rows = some.take(np.arange(0, len(some), stride))
        return rows["src"].to_pylist() + rows["dst"].to_pylist()  # type: ignore[no-any-return]

    ids = sorted(end for ends in events.map(sample).collect() for end in ends)
    return [ids[len(ids) * shard // shards] for shard in range(1, shards)] if ids else []


def _chunks(tables: Iterator[pa.Table], size: int) -> Iterator[pa.Table]:
    held, rows, held_bytes = [], 0, 0
    for table in tables:
        held.append(table)
        rows, held_bytes = rows + len(table), held_bytes + table.nbytes
        if rows >= size or held_bytes >= CHUNK_BYTES:
            yield pa.concat_tables(held)
            held, rows, held_bytes = [], 0, 0
    if rows:
        yield pa.concat_tables(held)


def _distinct(ids: list[pa.Array], ascending: bool = False) -> tuple[pa.Array, Array]:
    """The distinct ids, and where each of the given ones is among them."""
    joined = pa.chunked_array(ids)
    if pa.types.is_signed_integer(joined.type) and len(joined):
        low, high = pc.min_max(joined).as_py().values()
        if high - low < 4 * len(joined):
            # For ids that are close together, this is ten times faster than hashing.
            parts = [part.to_numpy().astype(np.int64, copy=False) for part in ids]
            distinct, places = dense_ranks(parts, low, high)
            return pa.array(distinct, joined.type), places
    encoded = pa.concat_arrays(ids).dictionary_encode()
    if not ascending:
        return encoded.dictionary, encoded.indices.to_numpy()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return encoded.dictionary.take(order), ranks[encoded.indices.to_numpy()]


def _shards_of(ids: pa.Array, bounds: list[Any]) -> Array:
    """A binary search, for all ids at once, in Arrow's order for their type."""
    shards = np.zeros(len(ids), np.int64)
    limits = pa.array(bounds, ids.type)
    for bit in reversed(range(len(bounds).bit_length())):
        trial = np.minimum(shards + (1 << bit), len(bounds))
        beyond = pc.greater_equal(ids, limits.take(trial - 1)).to_numpy(zero_copy_only=False)
        shards = np.where(beyond, trial, shards)
    return shards


def _home(label: Label, tasks: int) -> int:
    return (label[0] + label[1]) % tasks


def _ask(
    task: int, chunks: Iterator[pa.Table], bounds: list[Any], tasks: int
) -> Iterator[tuple[int, Any]]:
    for number, chunk in enumerate(chunks):
        ids, ends = _distinct(chunk["src"].chunks + chunk["dst"].chunks)
        label = task, number
        asked = deal(_shards_of(ids, bounds), len(bounds) + 1)
        for shard, rows in enumerate(asked):
            yield shard, _Question(label, shard, ids.take(rows))
        events = {"src": ends[: len(chunk)], "dst": ends[len(chunk) :]}
        events |= {name: chunk[name].to_numpy() for name in chunk.column_names[2:]}
        yield _home(label, tasks), _Chunk(label, events, asked)


def _answer(inbox: Iterator[Any], tasks: int, expected: int | None) -> Iterator[tuple[int, Any]]:
    questions: list[_Question] = []
    checksums: list[int] = []
    for message in inbox:
        if isinstance(message, _Chunk):
            yield _home(message.label, tasks), message
        elif isinstance(message, _Question):
            questions.append(message)
        else:
            checksums.append(message)
    if checksums and expected is not None and sum(checksums) % 2**64 != expected:
        raise InputError(
            "The events have changed since they were read. Read them again, or use the result "
            "before they change."
        )
    if not questions:
        return
    ids, ranks = _distinct([question.ids for question in questions], ascending=True)
    parts = np.split(ranks, np.cumsum([len(question.ids) for question in questions])[:-1])
    for question, part in zip(questions, parts, strict=True):
        yield _home(question.label, tasks), _Answer(question.label, question.shard, part)
    shard = questions[0].shard
    for task in range(tasks):
        yield task, _Shard(shard, len(ids), ids if task == shard else None)


def _encode(inbox: Iterator[Any]) -> Iterator[Columns | Ids]:
    mail = by_type(inbox)
    shards = sorted(mail[_Shard], key=lambda shard: shard.number)
    firsts = np.cumsum([0] + [shard.size for shard in shards]).tolist()
    if firsts[-1] > MOST_NODES:
        raise InputError(f"This log has {firsts[-1]:,} nodes, and the limit is {MOST_NODES:,}.")
    yield from (Ids(firsts[shard.number], shard.ids) for shard in shards if shard.ids is not None)
    ranks = {(answer.label, answer.shard): answer.ranks for answer in mail[_Answer]}
    for chunk in mail[_Chunk]:
        codes = np.empty(sum(map(len, chunk.asked)), np.uint32)
        for shard, rows in enumerate(chunk.asked):
            codes[rows] = ranks.pop((chunk.label, shard)) + firsts[shard]
        yield chunk.events | {end: gather(codes, chunk.events[end]) for end in ("src", "dst")}
