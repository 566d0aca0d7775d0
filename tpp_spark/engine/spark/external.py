"""DataFrames, catalog tables and remote files, delivered to tasks as Arrow batches or bytes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from tpp_spark.engine.parcels import External, Frame, Parcels
from tpp_spark.engine.spark.backend import Spark, arrow_type
from tpp_spark.errors import InputError
from tpp_spark.storage import files

_BATCH_BYTES = 8 << 20
_JAVA_ENCODINGS = {"utf-8": "UTF-8", "utf-16": "UTF-16", "latin-1": "ISO-8859-1"}


@dataclass(frozen=True)
class SparkReader(External):
    engine: Spark

    def frame(self, dataframe: DataFrame, as_nanoseconds: Sequence[pa.Field] = ()) -> Frame:
        kinds = [(column.name, arrow_type(column.dataType)) for column in dataframe.schema]
        nanoseconds = {field.name: field.type for field in as_nanoseconds}
        schema = pa.schema((name, nanoseconds.get(name, kind)) for name, kind in kinds)
        # By position, since names may hold dots or be repeated.
        numbered = dataframe.toDF(*(f"c{at}" for at in range(len(schema))))

        def read(positions: Sequence[int], rows: DataFrame = numbered) -> Parcels[pa.Table]:
            wanted = pa.schema((f"c{at}", schema.types[at]) for at in positions)
            batches = self.engine.batches_of(rows.select(*wanted.names))
            return batches.pipe(_joined_up).map(lambda table: table.cast(wanted))

        def head(rows: int) -> pa.Table:
            plain = [at for at, kind in enumerate(schema.types) if kind != pa.null()]
            parts = read(plain, numbered.limit(rows)).collect()
            found = dict(zip(plain, pa.concat_tables(parts).columns, strict=True)) if parts else {}
            nothing = pa.nulls(sum(map(len, parts)))
            return pa.table([found.get(at, nothing) for at in range(len(schema))], schema.names)

        return Frame(schema, read, head)

    def table(self, name: str) -> Frame:
        try:
            return self.frame(self.engine.session.table(name))
        except AnalysisException as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"Cannot read the table {name}: {cause}") from None

    def files_of(self, table: str) -> list[str]:
        session = self.engine.session
        # A view can change while its files don't. The reader explains a missing table.
        if not session.catalog.tableExists(table):
            return []
        if session.catalog.getTable(table).tableType not in ("MANAGED", "EXTERNAL"):
            return []
        return sorted(map(unquote, session.table(table).inputFiles()))

    def parquet(self, listing: files.Listing, schema: pa.Schema) -> Frame:
        """Spark refuses pandas' nanosecond timestamps, so they are read as integers."""
        nanoseconds = [field for field in schema if getattr(field.type, "unit", "") == "ns"]
        as_integers = (f.with_type(pa.int64()) if f in nanoseconds else f for f in schema)
        stated = from_arrow_schema(pa.schema(as_integers)) if nanoseconds else None
        with self.engine.running():
            return self.frame(self._load(listing, "parquet", stated), nanoseconds)

    def lines(self, listing: files.Listing, encoding: str | None) -> Parcels[tuple[str, bytes]]:
        if encoding is None:
            rows = self._load(listing, "text")
        else:
            # The line reader splits bytes; only the reader of multi-line CSV decodes whole files.
            whole = {"sep": "\x01", "quote": "", "multiLine": "true"}
            rows = self._load(
                listing, "csv", "value string", encoding=_JAVA_ENCODINGS[encoding], **whole
            )
        only = listing.files[0].uri if len(listing.files) == 1 else None
        named = [] if only else [F.input_file_name().alias("file")]

        def runs(table: pa.Table) -> Iterator[tuple[str, bytes]]:
            lines = table["line"].combine_chunks().fill_null(b"").cast(pa.large_binary())
            names = pc.run_end_encode(table["file"].combine_chunks()) if only is None else None
            ends = names.run_ends.to_pylist() if names else [len(lines)]
            for run, bounds in enumerate(pairwise([0, *ends])):
                whole = pa.LargeListArray.from_arrays(list(bounds), lines)
                text = pc.binary_join(whole, pa.scalar(b"\n", lines.type))[0].as_py() + b"\n"
                yield unquote(names.values[run].as_py()) if names else only or "", text

        selected = rows.select(F.col("value").cast("binary").alias("line"), *named)
        return self.engine.batches_of(selected).pipe(_joined_up).flat_map(runs)

    def contents(self, listing: files.Listing) -> Parcels[tuple[str, bytes]]:
        rows = self._load(listing, "binaryFile").select("path", "content")
        return self.engine.batches_of(rows).flat_map(
            lambda batch: ((unquote(row["path"]), row["content"]) for row in batch.to_pylist())
        )

    def _load(
        self, listing: files.Listing, form: str, schema: StructType | str | None = None, **how: Any
    ) -> DataFrame:
        how |= {"basePath": listing.base} if listing.base else {"recursiveFileLookup": "true"}
        # Whatever the session says, a damaged file must not pass as a short one.
        how |= {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false", "timeZone": "UTC"}
        each = [files.literal(file.uri) for file in listing.files if listing.is_partial]
        with self.engine.running():
            return self.engine.session.read.load(each or listing.pattern, form, schema, **how)


def _joined_up(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's batches are too small to hide Python's overhead."""
    waiting, size = [], 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.get_total_buffer_size()) >= _BATCH_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)
