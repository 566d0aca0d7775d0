"""The in-process engine: a thread pool and lists. It never spills, retries or spans machines."""

from __future__ import annotations

import gzip
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine import machine
from tpp_spark.engine.parcels import Engine, Order, Parcels, Rows
from tpp_spark.engine.threads import in_parallel, stop_if_asked, thread_pool
from tpp_spark.errors import TooLarge
from tpp_spark.storage import files

T = TypeVar("T")

#: Our share of the memory that is free at the start. The rest absorbs one more large array.
_USABLE_MEMORY = 0.75
_ROW_GROUP_BYTES = 32 << 20
_LARGE_RESULT_BYTES = 128 << 20


class InProcess(Engine):
    """A source is a function that runs the earlier stages and returns each task's inputs."""

    name, is_lazy, events_per_task = "in-process", False, 20_000

    def __init__(self, threads: int | None = None) -> None:
        self._threads = threads or machine.cores()
        self._memory = machine.resident_memory() + _USABLE_MEMORY * machine.free_memory()
        self._done = self._tasks = 0

    @property
    def cores(self) -> int:
        return self._threads

    def tasks(self, values: Sequence[T]) -> Parcels[T]:
        return self._parcels(lambda: [[value] for value in values], len(values))

    def exchange(self, senders: Sequence[Parcels[tuple[int, Any]]], count: int) -> Parcels[Any]:
        def inboxes() -> list[list[Any]]:
            boxes: list[list[Any]] = [[] for _ in range(count)]
            for sender in senders:
                for address, value in self.collect(sender):
                    boxes[address].append(value)
            return boxes

        return self._parcels(inboxes, count)

    def cache(self, parcels: Parcels[T]) -> Parcels[T]:
        # Once computed, the values let go of their lineage, so that memory is freed with them.
        pending, kept = [parcels], []

        def values() -> list[list[T]]:
            if pending:
                kept.extend(self._run(pending[0]))
                pending.clear()
            return kept

        return self._parcels(values, parcels.tasks)

    def cache_for_now(self, parcels: Parcels[T]) -> tuple[Parcels[T], Callable[[], object]]:
        values = cache(lambda: self._run(parcels))
        return self._parcels(values, parcels.tasks), values.cache_clear

    def settle(self, parcels: Parcels[T]) -> Parcels[T]:
        (kept := self.cache(parcels)).source()
        machine.return_free_memory()
        return kept

    def collect(self, parcels: Parcels[T]) -> list[T]:
        return [value for values in self._run(parcels) for value in values]

    def dataframe(self, rows: Rows) -> Any:
        table = pa.concat_tables([rows.schema.empty_table(), *self.collect(rows.parts)])
        rows.counted(len(table))
        if table.nbytes > _LARGE_RESULT_BYTES:  # Its copies can then use what the work took.
            machine.return_free_memory()
        self.reserve(2 * table.nbytes)
        table = _in_order(table, rows.order)
        return pa.table(list(map(_for_pandas, table.columns)), table.column_names).to_pandas()

    def write_parquet(self, rows: Rows, folder: str) -> None:
        import pyarrow.parquet as pq

        def write(task: int, parts: Iterable[pa.Table]) -> list[None]:
            with ExitStack() as stack:
                writer = None
                for group in _row_groups(parts, rows.schema.empty_table() if task == 0 else None):
                    if writer is None:
                        file = stack.enter_context(files.create(_part(folder, task, "parquet")))
                        writer = pq.ParquetWriter(file, rows.schema, store_schema=False)
                        stack.enter_context(writer)
                    writer.write_table(group)
            return []

        self.collect(rows.parts.by_task(write))
        files.write_text(f"{folder}/_SUCCESS", "")  # As Spark does; schedulers wait for it.

    def write_lines(self, lines: Parcels[pa.Array], folder: str, compressed: bool) -> None:
        def write(task: int, parts: Iterable[pa.Array]) -> list[None]:
            with files.create(_part(folder, task, "txt")) as file:
                for part in parts:
                    ended = pa.concat_arrays([part, pa.array([""], part.type)])
                    whole = pa.LargeListArray.from_arrays([0, len(ended)], ended)
                    text = pc.binary_join(whole, pa.scalar("\n", part.type))[0].as_buffer()
                    file.write(gzip.compress(text, 6, mtime=0) if compressed else text)
            return []

        self.collect(lines.by_task(write))

    def sorted(
        self, folder: str, schema: pa.Schema, order: Order, limit: int | None = None
    ) -> Parcels[pa.Table]:
        import pyarrow.parquet as pq

        def read(file: files.File) -> Iterator[pa.Table]:
            with files.open_file(file.uri) as stream:
                stored = pq.ParquetFile(stream)
                for number in range(stored.num_row_groups):
                    part = stored.read_row_group(number, schema.names).cast(schema)
                    yield part if limit is None else _first(part, order, limit)

        parts = self.collect(self.tasks(files.list_files(folder)).flat_map(read))
        table = pa.concat_tables([schema.empty_table(), *parts])
        self.reserve(2 * table.nbytes)
        table = _in_order(table, order)[:limit]
        starts = range(0, max(len(table), 1), 1 << 18)
        return self.tasks([table.slice(start, starts.step) for start in starts])

    def progress(self) -> tuple[int, int]:
        return self._done, self._tasks

    def reserve(self, size: float) -> None:
        if (needed := machine.resident_memory() + size) > self._memory:
            raise TooLarge(
                f"This needs about {needed / 1e9:,.1f} GB of memory or more, and this process can "
                f"have {self._memory / 1e9:,.1f} GB."
            )

    def _parcels(self, source: Callable[[], list[list[T]]], tasks: int | None) -> Parcels[T]:
        return Parcels(self, source, lambda _, inputs: inputs, tasks)

    def _run(self, parcels: Parcels[T]) -> list[list[T]]:
        inboxes = list(map(deque, parcels.source()))

        def task(number: int) -> list[T]:
            inbox, values = inboxes[number], []
            # Inputs leave the inbox as they are used, so that their memory is freed.
            for value in parcels.produce(number, (inbox.popleft() for _ in range(len(inbox)))):
                stop_if_asked()
                values.append(value)
            self._done += 1
            return values

        self._done, self._tasks = 0, len(inboxes)
        try:
            with thread_pool(self._threads, lambda: self.reserve(0)):
                return list(in_parallel(task, range(len(inboxes))))
        finally:
            self._tasks = 0


def _part(folder: str, task: int, ending: str) -> str:
    return f"{folder}/part-{task:05}.{ending}"


def _row_groups(parts: Iterable[pa.Table], at_least: pa.Table | None) -> Iterator[pa.Table]:
    """Small parts joined up. `at_least` comes if nothing else does, to hold the schema."""
    waiting, size = [] if at_least is None else [at_least], 0
    for part in filter(len, parts):
        waiting.append(part)
        if (size := size + part.nbytes) >= _ROW_GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting)


def _keys(order: Order) -> list[tuple[str, str]]:
    return [(name.lstrip("-"), "descending" if name[0] == "-" else "ascending") for name in order]


def _first(table: pa.Table, order: Order, limit: int) -> pa.Table:
    return table.take(pc.select_k_unstable(table, limit, _keys(order))) if len(table) else table


def _in_order(table: pa.Table, order: Order) -> pa.Table:
    """Results often come sorted, which is much quicker to see than to bring about."""
    later, earlier, tied = table[1:], table[:-1], pa.scalar(True)
    for name, direction in _keys(order):
        wrong = pc.less if direction == "ascending" else pc.greater
        if pc.any(pc.and_(tied, wrong(later[name], earlier[name]))).as_py():
            return _sorted(table, order)
        tied = pc.and_(tied, pc.equal(later[name], earlier[name]))
    return table


def _sorted(table: pa.Table, order: Order) -> pa.Table:
    (name, direction), *others = _keys(order)
    if others or direction == "descending" or not pa.types.is_integer(table[name].type):
        return table.sort_by(_keys(order))
    # Each block's rows are a sorted run, and NumPy merges those.
    return table.take(np.argsort(table[name].to_numpy(), kind="stable"))


def _for_pandas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Whole decimals, as which unsigned ids and huge counts travel, are integers where they fit."""
    if pa.types.is_decimal(column.type) and column.type.scale == 0:
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.uint64() if column.type.precision == 20 else pa.int64())
    return column
