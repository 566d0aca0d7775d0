"""Small steps from Arrow's columns to NumPy's."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.events.infer.missing import MISSING
from tpp_spark.events.infer.units import NUMBER
from tpp_spark.kernels.jit import Array


def mask(flags: pa.Array) -> Array:
    """With false for null."""
    return flags.fill_null(False).to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def matching(texts: pa.Array, pattern: str) -> Array:
    return mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def numbers_in(column: pa.Array) -> tuple[Array, Array]:
    """As floats, with NaN for a missing value; and the rows that hold something else."""
    if column.type in (pa.string(), pa.large_string()):
        texts = pc.ascii_trim(column, " ")
        is_number = matching(texts, f"{NUMBER}|[-+]?(?i:inf)")
        others = ~is_number & ~matching(texts.fill_null(""), MISSING)
        column = pc.if_else(is_number, pc.ascii_ltrim(texts, "+"), None)
    elif pa.types.is_nested(column.type) or pa.types.is_temporal(column.type):
        return np.full(len(column), np.nan), np.ones(len(column), np.bool_)
    else:
        others = np.zeros(len(column), np.bool_)
    return column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), others


def bytes_of(texts: pa.Array) -> tuple[Array, Array]:
    """The bytes of a column of strings, and where each string starts and the last one ends."""
    _, offsets, data = texts.buffers()
    width = np.int32 if texts.type in (pa.string(), pa.binary()) else np.int64
    bounds = np.frombuffer(offsets or bytes(8), width)[texts.offset : texts.offset + len(texts) + 1]
    return np.frombuffer(data or b"\0", np.uint8), bounds


def first_bytes(texts: pa.Array) -> Array:
    """0 for an empty string. Far quicker to test than a regular expression."""
    data, bounds = bytes_of(texts)
    return data.take(bounds[:-1], mode="clip") * (bounds[1:] > bounds[:-1])  # type: ignore[no-any-return]


def by_size(values: Array, limits: Sequence[float]) -> Iterator[tuple[int, slice | Array]]:
    """For each limit, its place and the rows whose magnitude is below it but no earlier one."""
    if not len(values):
        return
    low, high = values.min().item(), values.max().item()
    least, most = np.searchsorted(limits, [max(low, -high, 0), max(high, -low)], "right")
    if least == most < len(limits):
        yield int(least), slice(None)
        return
    places = np.searchsorted(limits, np.abs(values.astype(float)), "right")
    for place in range(len(limits)):
        if len(rows := np.flatnonzero(places == place)):
            yield place, rows
