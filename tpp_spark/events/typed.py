"""Inputs whose columns have types: Parquet files, and tables in memory."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tpp_spark.engine.parcels import Engine, Frame, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.location import example, with_partitions
from tpp_spark.events.sheet import (
    SAMPLE_ROWS,
    Batch,
    Sample,
    Sheet,
    frame_sheet,
    plain_type,
    sample_of,
)
from tpp_spark.events.splits import Split, splits_of
from tpp_spark.storage import files

_BATCH_ROWS = 1 << 19


def parquet_sheet(engine: Engine, listing: files.Listing) -> Sheet:
    largest = example(listing)
    with _opened(largest.uri) as stored:
        schema, rows = stored.schema_arrow, stored.metadata.num_rows
    names, kinds = schema.names, list(map(plain_type, schema.types))

    def extents(at: int) -> pa.Array | None:
        return _extents(engine, listing, pa.field(names[at], kinds[at]))

    if not files.is_local(largest.uri):
        plain = pa.schema(zip(names, kinds, strict=True))
        sheet = frame_sheet(engine.external().parquet(listing, plain), format="parquet")
        # Spark adds the folders' columns itself. We only ask them for their extents.
        own = replace(sheet, names=names, width=len(names), types=kinds, extents=extents)
        own = with_partitions(own, listing)
        places = {name: at for at, name in enumerate(own.names or [])}
        return replace(sheet, extents=lambda at: own.extents(places[sheet.label(at)]))

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        wanted = {role: pa.field(names[at], kinds[at]) for role, at in positions.items()}
        return splits_of(engine, listing, lambda _: True).flat_map(lambda s: _batches(s, wanted))

    @cache
    def sample() -> Sample:
        with _opened(largest.uri) as stored:
            return sample_of(next(stored.iter_batches(SAMPLE_ROWS), schema.empty_table()))

    size = rows * sum(file.size for file in listing.files) / largest.size
    sheet = Sheet(names, len(names), pick, sample, kinds, size=size, details={"format": "parquet"})
    return with_partitions(replace(sheet, extents=extents), listing)


def _extents(engine: Engine, listing: files.Listing, column: pa.Field) -> pa.Array | None:
    """From the files' statistics. Spark's default timestamps have none, so those are read."""
    if len(listing.files) == 1 or not (
        pa.types.is_temporal(column.type) or pa.types.is_integer(column.type)
    ):
        return None

    def extent(file: files.File, may_read: bool = False) -> list[Any] | None:
        with _opened(file.uri) as stored:
            if column.name not in (leaves := [leaf.path for leaf in stored.schema]):
                return None
            at, found = leaves.index(column.name), []
            for number in range(stored.num_row_groups):
                told = stored.metadata.row_group(number).column(at).statistics
                if told and told.has_min_max:
                    found += [told.min, told.max]
                elif may_read:
                    values = stored.read_row_group(number, [column.name], use_threads=False)[0]
                    found += filter(None, pc.min_max(values).as_py().values())
                elif stored.metadata.row_group(number).num_rows:
                    return None
        return [min(found), max(found)] if found else []

    if extent(example(listing)) is not None:
        with ThreadPoolExecutor(1 if files.is_local(listing.pattern) else 16) as pool:
            extents = list(pool.map(extent, listing.files))
    elif files.is_local(listing.pattern):
        shares = engine.tasks(np.array_split(np.array(listing.files), engine.cores))
        extents = shares.flat_map(lambda some: [extent(file, True) for file in some]).collect()
    else:
        return None
    if None in extents or not (earliest := min(filter(None, extents), default=None)):
        return None
    return pa.array([end for both in extents for end in both or earliest], column.type)


@contextmanager
def _opened(uri: str) -> Iterator[pq.ParquetFile]:
    try:
        with files.open_file(uri) as stream:
            yield pq.ParquetFile(stream, coerce_int96_timestamp_unit="us", pre_buffer=False)
    except (OSError, pa.ArrowException):
        raise InputError(
            f"{files.display(uri)} is damaged or cut short, or is not Parquet. Fetch or export it "
            "again, or leave other files out with a glob."
        ) from None


def _batches(split: Split, wanted: Mapping[str, pa.Field]) -> Iterator[Batch]:
    with _opened(split.uri) as stored:
        found = {field.name: plain_type(field.type) for field in stored.schema_arrow}
        if not all(_fits(found.get(field.name), field.type) for field in wanted.values()):
            raise InputError(
                f"{files.display(split.uri)} has other column types than the rest of the input. "
                "Write all files with one schema."
            )
        groups = map(stored.metadata.row_group, range(stored.num_row_groups))
        own = [
            number
            for number, group in enumerate(groups)
            if group.num_rows and split.start <= group.column(0).data_page_offset < split.end
        ]
        names = [field.name for field in wanted.values()]
        for batch in stored.iter_batches(_BATCH_ROWS, own, names, use_threads=False):
            columns = {role: batch[field.name].cast(field.type) for role, field in wanted.items()}
            yield Batch.typed(columns, split.uri)


def _fits(found: pa.DataType | None, wanted: pa.DataType) -> bool:
    if found is not None and pa.types.is_integer(found) and pa.types.is_integer(wanted):
        return bool(found.bit_width <= wanted.bit_width)
    return found in (wanted, pa.null())


def memory_sheet(engine: Engine, data: Any) -> Sheet:
    """A pandas DataFrame, or anything that Arrow can take as a table."""
    table = _from_pandas(data) if hasattr(data, "iloc") else pa.table(data)

    def read(positions: Sequence[int]) -> Parcels[pa.Table]:
        starts = range(0, len(table), _BATCH_ROWS)
        return engine.tasks([table.select(positions).slice(at, _BATCH_ROWS) for at in starts])

    return frame_sheet(Frame(table.schema, read, lambda rows: table[:rows]), len(table))


def _from_pandas(frame: Any) -> pa.Table:
    """Column by column, so that an odd one that is never used does no harm."""
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def column(values: Any) -> pa.Array:
        try:
            return pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return pa.array(values.astype(str), pa.large_string(), mask=values.isna().to_numpy())

    columns = [column(values) for _, values in frame.items()]
    return pa.table(columns, list(map(str, frame.columns)))
