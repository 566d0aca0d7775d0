"""One shape for every kind of input: named columns, a sample, and a way to pick columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyarrow as pa

from tpp_spark.engine.parcels import Frame, Parcels
from tpp_spark.kernels.jit import Array
from tpp_spark.storage.files import Listing

SAMPLE_ROWS = 1000

Sample = list[list[str]]


@dataclass(frozen=True)
class Batch:
    """Some rows of the picked columns, under the names of their roles."""

    columns: dict[str, pa.Array]
    #: The row at a place, as a message quotes it.
    line: Callable[[int], str]
    file: str = ""
    #: The rows with the wrong number of fields, and those that start like a comment.
    ragged: Array | None = None
    marked: Array | None = None

    @classmethod
    def typed(cls, columns: dict[str, pa.Array], file: str = "") -> "Batch":
        def line(row: int) -> str:
            cells = (as_text(column.slice(row, 1))[0] or "null" for column in columns.values())
            return ", ".join(cells)

        return cls(columns, line, file)

    def take(self, rows: Array) -> "Batch":
        columns = {role: column.take(rows) for role, column in self.columns.items()}
        masks = (None if mask is None else mask[rows] for mask in (self.ragged, self.marked))
        return Batch(columns, lambda row: self.line(int(rows[row])), self.file, *masks)


@dataclass(frozen=True)
class Sheet:
    """Rows whose columns have no roles yet. `pick({"src": 0, ...})` gives them some."""

    #: None where the columns have only positions.
    names: list[str] | None
    width: int
    pick: Callable[[Mapping[str, int]], Parcels[Batch]]
    #: The first rows as text. On Spark this may run a job, so ask only when in doubt.
    sample: Callable[[], Sample]
    #: None for text, where every value is a string until it is parsed.
    types: list[pa.DataType] | None = None
    #: Columns that the source itself declares to be text, as JSON does with quotes.
    text_columns: frozenset[int] = frozenset()
    #: About how many rows there are, where that is known before they are read.
    size: float = 0
    listing: Listing | None = None
    #: A column's least and greatest value in each file in turn, if that is cheap to find.
    extents: Callable[[int], pa.Array | None] = field(default=lambda _: None)
    #: Whether the format itself says that its ids are of two kinds.
    two_sided: bool = False
    details: dict[str, Any] = field(default_factory=dict)

    def label(self, position: int) -> str:
        return (self.names and self.names[position]) or f"column {position + 1}"

    def values(self, position: int) -> list[str]:
        """The sample's values in one column, without the empty ones."""
        return [row[position] for row in self.sample() if row[position]]

    def holds_text(self, position: int) -> bool:
        return self.types is None or self.types[position] == pa.large_string()


def frame_sheet(frame: Frame, size: float = 0, **details: Any) -> Sheet:
    kinds = list(map(plain_type, frame.schema.types))

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        def batch(table: pa.Table) -> Batch:
            columns = zip(positions.items(), table.columns, strict=True)
            return Batch.typed({role: whole(column, kinds[at]) for (role, at), column in columns})

        return frame.read(list(positions.values())).map(batch)

    sample = cache(lambda: sample_of(frame.head(SAMPLE_ROWS)))
    return Sheet(frame.schema.names, len(kinds), pick, sample, kinds, size=size, details=details)


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type in which a column is handled. Spark has no unsigned or dictionary types."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if pa.types.is_unsigned_integer(kind):
        return {8: pa.int16(), 16: pa.int32(), 32: pa.int64()}.get(
            kind.bit_width, pa.decimal128(20)
        )
    if kind in (pa.string(), pa.string_view()):
        return pa.large_string()
    is_bytes = kind in (pa.binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind)
    return pa.large_binary() if is_bytes else kind


def whole(column: pa.ChunkedArray, kind: pa.DataType) -> pa.Array:
    column = column.cast(kind)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def sample_of(table: pa.Table) -> Sample:
    return [list(row) for row in zip(*map(as_text, table.columns), strict=True)]


def as_text(column: pa.Array | pa.ChunkedArray) -> list[str]:
    """A few values of any type, with "" for a missing one."""
    try:
        values = column.cast(pa.large_string()).to_pylist()
    except pa.ArrowException:
        values = column.to_pylist()
    return ["" if value is None else str(value)[:200].strip() for value in values]
