"""Small steps from Arrow's columns to NumPy's."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.kernels.jit import Array


def mask(flags: pa.Array) -> Array:
    """With false for null."""
    return flags.fill_null(False).to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def matching(texts: pa.Array, pattern: str) -> Array:
    return mask(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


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
