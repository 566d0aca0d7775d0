"""Parcels on Spark. A stage is one `mapInArrow`, which Spark 3.5, Spark 4 and Connect all have."""

from __future__ import annotations

import gc
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, reduce
from typing import Any, TypeVar
from zipimport import zipimporter

import pyarrow as pa
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark import StorageLevel, TaskContext
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_type
from pyspark.sql.types import DataType, StructType

from tpp_spark.engine import caching, machine
from tpp_spark.engine.parcels import Engine, External, Order, Parcels, Rows
from tpp_spark.engine.spark import hadoop, pieces
from tpp_spark.engine.spark.failures import explained_failures
from tpp_spark.engine.spark.pieces import Batches
from tpp_spark.progress import current_step, record, step
from tpp_spark.storage import files

T = TypeVar("T")

#: Smaller values go to their tasks inside the code, and larger ones as rows.
_INLINE_BYTES = 8 << 20
#: A worker sorts the values from up to so many tasks itself, which is quicker but holds them all.
#: Those from more are sorted by Spark, which can spill, and reach the worker one at a time.
STREAMED_ABOVE = 64
#: A worker that is larger than this between tasks gives back what its last task freed.
_IDLE_BYTES = 600 << 20
_RESULT_BATCH_BYTES = 16 << 20
_JOB_DESCRIPTION = "spark.job.description"


class Spark(Engine):
    """A source is a DataFrame. The session starts as late as it can."""

    name, is_lazy, events_per_task = "spark", True, 2_000_000

    def __init__(
        self,
        session: SparkSession | None = None,
        start: Callable[[], SparkSession] = SparkSession.active,
        has_site_settings: bool = True,
    ) -> None:
        self._start, self._has_site_settings = start, has_site_settings
        self._given = session or SparkSession.getActiveSession()

    @cached_property
    def session(self) -> SparkSession:
        if (session := self._given) is None:
            with step("Starting Spark"):
                session = self._start()
        hadoop.use_for_remote_files(session)
        # No other settings: they may hold credentials.
        application = session.conf.get("spark.app.id", None)
        record("spark", {"version": session.version, "application": application})
        return session

    @cached_property
    def cores(self) -> int:  # type: ignore[override]
        if hadoop.has_jvm(self.session):
            return self.session.sparkContext.defaultParallelism
        # Connect doesn't tell, but it splits a range into as many partitions.
        return self.session.range(1 << 16).select(F.spark_partition_id()).distinct().count()

    def tasks(self, values: Sequence[T]) -> Parcels[T]:
        count = max(len(values), 1)
        if sum(getattr(value, "nbytes", 0) for value in values) <= _INLINE_BYTES:

            def own(_: int, batches: Batches) -> Iterator[T]:
                return (values[number] for batch in batches for number in batch[0].to_pylist())

            return Parcels(self, self.session.range(len(values), numPartitions=count), own, count)
        packed = pa.Table.from_batches(pieces.pack(enumerate(values), 0)).to_pandas()
        return self._routed(self.session.createDataFrame(packed, pieces.SCHEMA), count)

    def exchange(self, senders: Sequence[Parcels[tuple[int, Any]]], count: int) -> Parcels[Any]:
        frames = (_pieces(sender, number) for number, sender in enumerate(senders))
        streamed = sum(sender.tasks or 0 for sender in senders) > STREAMED_ABOVE
        return self._routed(reduce(DataFrame.union, frames), count, streamed)

    def cache(self, parcels: Parcels[T]) -> Parcels[T]:
        if not caching.in_scope() or parcels.produce is _unpacked:
            return parcels
        kept = persisted(_pieces(parcels.map(lambda value: (0, value))))
        return Parcels(self, kept, _unpacked, parcels.tasks)

    def cache_for_now(self, parcels: Parcels[T]) -> tuple[Parcels[T], Callable[[], object]]:
        kept = self.cache(parcels)
        return (
            kept,
            lambda: kept is not parcels and kept.source.is_cached and kept.source.unpersist(),
        )

    def settle(self, parcels: Parcels[T]) -> Parcels[T]:
        kept = self.cache(parcels)
        if hadoop.has_jvm(self.session) and kept.source.is_cached:
            with self.running():
                kept.source.select("route").write.save(format="noop", mode="append")
            # Spark would keep these files for as long as the cache. The lineage stays.
            with suppress(Py4JError):  # Other builds of Spark may lack these internals.
                cache = kept.source._jdf.queryExecution().withCachedData().cacheBuilder()
                cache.cachedColumnBuffers().cleanShuffleDependencies(True)
        return kept

    @property
    def can_settle(self) -> bool:
        return caching.outlasts_call() and hadoop.has_jvm(self.session)

    def collect(self, parcels: Parcels[T]) -> list[T]:
        with self.running():
            return list(pieces.in_order(_pieces(parcels.map(lambda value: (0, value))).collect()))

    def dataframe(self, rows: Rows) -> DataFrame:
        schema = from_arrow_schema(rows.schema)
        fields = pa.schema((column.name, arrow_type(column.dataType)) for column in schema)
        return _stage(rows.parts.flat_map(lambda part: _batches(part, fields)), schema)

    def write_parquet(self, rows: Rows, folder: str) -> None:
        with self.running():
            self.dataframe(rows).write.parquet(folder)

    def write_lines(self, lines: Parcels[pa.Array], folder: str, compressed: bool) -> None:
        rows = Rows.of(lines.map(lambda part: {"line": part}), pa.schema({"line": "large_string"}))
        with self.running():
            self.dataframe(rows).write.text(folder, compression="gzip" if compressed else "none")

    def sorted(
        self, folder: str, schema: pa.Schema, order: Order, limit: int | None = None
    ) -> Parcels[pa.Table]:
        stored = self.session.read.schema(from_arrow_schema(schema)).parquet(files.literal(folder))
        keys = (F.desc(name[1:]) if name[0] == "-" else F.asc(name) for name in order)
        ordered = stored.orderBy(*keys)
        parts = self.batches_of(ordered if limit is None else ordered.limit(limit))
        return parts.map(lambda batch: pa.Table.from_batches([batch]).cast(schema))

    def batches_of(self, frame: DataFrame) -> Parcels[pa.RecordBatch]:
        return Parcels(self, frame, lambda _, batches: batches, None)

    def progress(self) -> tuple[int, int]:
        with suppress(Exception):  # Spark may be starting, stopping or remote.
            tracker = vars(self)["session"].sparkContext.statusTracker()
            stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
            return sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)
        return 0, 0

    def reserve(self, size: float) -> None:
        """Blocks are sized to a worker's memory, and Spark spills the rest."""

    def resolve(self, path: files.AnyPath) -> str:
        if files.is_local(path) and not self._has_site_settings:
            return files.resolve(path)
        return hadoop.resolve(self.session, path)

    def external(self) -> External:
        from tpp_spark.engine.spark.external import SparkReader

        return SparkReader(self)

    def stop(self) -> None:
        if self._given is None and "session" in vars(self):
            # PySpark would wait a second for a thread that ends by itself.
            with suppress(AttributeError, PySparkException):
                server: Any = self.session.sparkContext._accumulatorServer
                server._BaseServer__is_shut_down.set()
            with suppress(Exception):  # A dead JVM must not hide why it died.
                self.session.stop()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around Spark jobs: name them after the current step, and explain their failures."""
        with explained_failures():
            if not hadoop.has_jvm(self.session):
                yield
                return
            context = self.session.sparkContext
            callers = context.getLocalProperty(_JOB_DESCRIPTION)
            context.setLocalProperty(_JOB_DESCRIPTION, f"tpp: {current_step()}")
            try:
                yield
            finally:
                context.setLocalProperty(_JOB_DESCRIPTION, callers)  # type: ignore[arg-type]

    def _routed(self, frame: DataFrame, count: int, streamed: bool = False) -> Parcels[Any]:
        routed = frame.repartition(count, "route")
        if streamed:
            routed = routed.sortWithinPartitions("parcel", "start")
            return Parcels(self, routed, lambda _, batches: pieces.unpack(batches), count)
        return Parcels(self, routed, lambda _, batches: pieces.unpack_inbox(batches), count)


def persisted(frame: DataFrame) -> DataFrame:
    """Cached for the current scope, with its lineage, so that a lost executor only costs time."""
    try:
        frame = frame.persist(StorageLevel.MEMORY_AND_DISK_DESER)
    except (PySparkException, Py4JJavaError) as refusal:
        # Serverless Spark has no cache, and computes again instead.
        if not re.search("not.supported|unsupported", str(refusal), re.IGNORECASE):
            raise
    else:
        caching.release_later(frame.unpersist)
    return frame


def arrow_type(kind: DataType) -> pa.DataType:
    """How a column's values reach a task; null for those that we could not use."""
    if kind.typeName() in ("string", "char", "varchar"):
        return pa.string()
    if kind.typeName() == "timestamp":  # Spark's versions differ in how they are told the zone.
        return pa.timestamp("us", "UTC")
    with suppress(PySparkException, TypeError, AssertionError):
        return to_arrow_type(kind)
    return pa.null()


def _unpacked(_: int, batches: Batches) -> Iterator[Any]:
    return pieces.unpack(batches)


def _pieces(mail: Parcels[tuple[int, Any]], sender: int = 0) -> DataFrame:
    packed = mail.by_task(lambda task, values: pieces.pack(values, task, sender))
    return _stage(packed, pieces.SCHEMA)


def _stage(parcels: Parcels[pa.RecordBatch], schema: StructType) -> DataFrame:
    produce = parcels.produce

    def task(batches: Batches) -> Batches:
        if machine.resident_memory() > _IDLE_BYTES:
            machine.return_free_memory()
        yield from produce(TaskContext.get().partitionId(), batches)  # type: ignore[union-attr]
        _settle_imports(len(sys.modules))

    return parcels.source.mapInArrow(task, schema)  # type: ignore[no-any-return]


def _batches(table: pa.Table, fields: pa.Schema) -> Iterable[pa.RecordBatch]:
    """Small enough for the 32-bit offsets of Spark's strings, even where ids are long."""
    rows = max(1, min(1 << 16, len(table) * _RESULT_BATCH_BYTES // max(table.nbytes, 1)))
    for batch in table.to_batches(rows):
        # A slice's offsets count from the start of the whole column, and a copy's from its own.
        yield pa.record_batch([pa.concat_arrays([one]) for one in batch], fields.names).cast(fields)


@cache
def _settle_imports(modules: int) -> None:
    """Spare every later task the work that PySpark does on all that has been imported.

    It collects garbage after a task, and older versions read the index of a zip file again for
    each package in it. Either takes longer than a small task does. `modules` is only the cache's
    key, so that this runs again after new imports.
    """
    for folder, finder in list(sys.path_importer_cache.items()):
        if isinstance(finder, zipimporter):
            del sys.path_importer_cache[folder]
    gc.collect()
    gc.freeze()
