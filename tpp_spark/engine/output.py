"""Writing results as Parquet or CSV. Tasks write parts; the driver only joins them up."""

from __future__ import annotations

import gzip
import json
import shutil
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tpp_spark.engine.parcels import Order, Parcels, Rows
from tpp_spark.errors import InputError
from tpp_spark.storage import files

_FORMULA = r"^[=+\-@\t\r]"
GUARDED_FORMULA = rf"^'({_FORMULA[1:]})"
_NEGATIVE_NUMBER = r"^-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\z"
_TEXT = pa.large_string()


@dataclass(frozen=True)
class Stored:
    """Rows that were written as a Parquet folder, and are cheap to read back."""

    rows: Rows
    folder: str
    count: int

    def first(self, limit: int, order: Order, columns: list[str]) -> pa.Table:
        schema = pa.schema(map(self.rows.schema.field, columns))
        parts = self.rows.parts.engine.sorted(self.folder, schema, order, limit).collect()
        return pa.concat_tables([schema.empty_table(), *parts])

    def write_csv(self, path: str, scratch: str) -> None:
        rows = self.rows
        ordered = rows.parts.engine.sorted(self.folder, rows.schema, rows.order)
        write_csv_file(Rows(ordered, rows.schema), path, scratch)


def write_parquet(rows: Rows, folder: str) -> Stored:
    rows.parts.engine.write_parquet(rows, folder)
    count = 0
    for part in _parts(folder):
        with files.open_file(part) as stream:
            count += pq.read_metadata(stream).num_rows
    return Stored(rows, folder, rows.counted(count))


def write_parquet_file(rows: Rows, path: str, scratch: str) -> None:
    """Write one Parquet file in the order of the tasks, by way of the new folder `scratch`."""
    rows.parts.engine.write_parquet(rows, scratch)
    with files.create(path) as file, pq.ParquetWriter(file, rows.schema) as writer:
        for part in _parts(scratch):
            with files.open_file(part) as stream:
                stored = pq.ParquetFile(stream, coerce_int96_timestamp_unit="us")
                for batch in stored.iter_batches(1 << 20):
                    writer.write_batch(batch.cast(rows.schema))


def write_csv_file(rows: Rows, path: str, scratch: str) -> None:
    """The same for one CSV file, as gzip if its name ends in .gz."""
    compressed, names = path.endswith(".gz"), _cells(pa.array(rows.schema.names, _TEXT))
    header = (",".join(names.to_pylist()) + "\n").encode()
    lines: Parcels[pa.Array] = rows.parts.map(csv_lines)
    lines.engine.write_lines(lines, scratch, compressed)
    with files.create(path) as file:
        file.write(gzip.compress(header, mtime=0) if compressed else header)
        for part in _parts(scratch):  # Gzip members join end to end, as text does.
            with files.open_file(part) as stream:
                shutil.copyfileobj(stream, file, 1 << 22)


def csv_lines(table: pa.Table) -> pa.Array:
    cells = (_cells(column.combine_chunks()).fill_null("") for column in table.columns)
    return _joined(*cells, between=",")


def _cells(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_nested(kind):
        values = [json.dumps(one, ensure_ascii=False, default=_plain) for one in column.to_pylist()]
        return _quoted(pa.array(values, _TEXT))
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return pa.array(map(_plain, column.to_pylist()), _TEXT)
    texts = column.cast(_TEXT)
    if pa.types.is_timestamp(kind):
        return pc.replace_substring(texts, " ", "T")
    if pa.types.is_floating(kind):  # 3.0 and not 3, so that the column is read back as floats.
        return pc.if_else(pc.match_substring_regex(texts, r"^-?\d+$"), _joined(texts, ".0"), texts)
    if not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        return texts
    runs_in_spreadsheets = pc.and_not(
        pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, _NEGATIVE_NUMBER)
    )
    return _quoted(pc.if_else(runs_in_spreadsheets, _joined("'", texts), texts))


def _quoted(texts: pa.Array) -> pa.Array:
    quoted = _joined('"', pc.replace_substring(texts, '"', '""'), '"')
    return pc.if_else(pc.match_substring_regex(texts, r'[",\r\n]|^$'), quoted, texts)


def _joined(*parts: pa.Array | str, between: str = "") -> pa.Array:
    texts = (pa.scalar(one, _TEXT) if isinstance(one, str) else one for one in (*parts, between))
    return pc.binary_join_element_wise(*texts)


def _plain(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


def _parts(folder: str) -> list[str]:
    """The files in the order of their tasks: part-100000 comes after part-99999."""
    parts = [file.uri for file in files.list_files(folder)]
    if not parts:
        raise InputError(
            "Spark wrote its files where the driver cannot see them. On a cluster, `out` must be "
            "on storage that all machines share, such as s3a:// or hdfs://."
        )
    return sorted(parts, key=lambda uri: (len(uri), uri))
