"""The type of a log's ids, and converting a column to it without ever merging two ids."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.errors import InputError
from tpp_spark.events.cells import bytes_of, first_bytes, mask, matching
from tpp_spark.events.id_lists import item_type
from tpp_spark.events.sheet import Sheet
from tpp_spark.events.status import Status
from tpp_spark.kernels.hashing import hash_texts
from tpp_spark.kernels.jit import Array

TEXT, BYTES = pa.large_string(), pa.large_binary()

#: The size from which a float no longer holds every integer.
_EXACT_BELOW = {pa.float32(): 2**24, pa.float64(): 2**53}
_INTEGER = r"0|-?[1-9][0-9]{0,18}"
_FLOAT = re.compile(r"-?\d+(\.0+|\.\d+[eE]\+?\d+)")

#: For each fault, the rows that have it.
Faults = dict[Status, Array]


def is_plain_integer(text: str) -> bool:
    return bool(re.fullmatch(_INTEGER, text)) and -(2**63) <= int(text) < 2**63


def type_name(kind: pa.DataType) -> str:
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return "integer" if pa.types.is_integer(kind) else str(kind).removeprefix("large_")


def common_type(
    sheet: Sheet,
    positions: Mapping[str, int],
    stated: str | None,
    ids_in: Callable[[int], list[str]] | None = None,
) -> pa.DataType:
    """The one type to which the columns at `positions` are brought.

    Where cells may be lists, `ids_in` gives the ids in a column of the sample.
    """
    kinds = [sheet.types[at] for at in positions.values()] if sheet.types else []
    kinds = list(map(item_type, kinds)) if ids_in else kinds
    for kind, at in zip(kinds, positions.values(), strict=False):
        if not (_is_number(kind) or kind in (TEXT, BYTES, pa.null())):
            raise InputError(
                f"The column '{sheet.label(at)}' holds {type_name(kind)}, and ids must be "
                "numbers, text or bytes. Name another with `columns`."
            )
    if stated:
        return pa.int64() if stated == "integer" else TEXT
    if not kinds:
        return _type_in_text(sheet, list(positions.values()), ids_in or sheet.values)
    distinct = {pa.int64() if kind in (*_EXACT_BELOW, pa.null()) else kind for kind in kinds}
    if len(distinct) == 1:
        return distinct.pop()
    if all(map(pa.types.is_integer, distinct)):
        return pa.int64()
    is_whole = all(_is_number(kind) and not getattr(kind, "scale", 0) for kind in distinct)
    return pa.decimal128(38) if is_whole else TEXT


def converted(
    column: pa.Array, kind: pa.DataType, is_decoded: bool, missing: Sequence[str] = ()
) -> tuple[pa.Array, Faults]:
    """The column as ids of this type. `is_decoded` says that it comes from a text file."""
    faults = {Status.NO_ID: mask(column.is_null())} if column.null_count else {}
    if column.type in _EXACT_BELOW:
        values = column.to_numpy(zero_copy_only=False)
        is_exact = (np.abs(values) < _EXACT_BELOW[column.type]) & (values == np.rint(values))
        faults = {Status.NO_ID: np.isnan(values), Status.INEXACT_ID: ~is_exact}
        column = pa.array(np.where(is_exact, values, 0).astype(np.int64))
    elif column.type == BYTES and kind != BYTES:
        column = pa.array([one and one.hex().upper() for one in column.to_pylist()], TEXT)
    if column.type in (pa.string(), TEXT):
        faults[Status.NO_ID] = faults.get(Status.NO_ID, False) | _among(column, missing)
        if faults[Status.NO_ID].any() and _is_number(kind):  # Or the quick cast would fail.
            column = pc.if_else(faults[Status.NO_ID], pa.scalar("1", column.type), column)
        if is_decoded and kind == TEXT and (bytes_of(column)[0] == 0xEF).any():
            faults[Status.UNDECODABLE] = mask(pc.match_substring(column, "\ufffd"))
    if column.type == kind or not _is_number(kind):
        return column.cast(kind), faults
    ids, misfits = _numbers(column, kind)
    return ids, faults if misfits is None else faults | {Status.NOT_INTEGER: misfits}


def prefixed(ids: pa.Array, prefix: str) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(prefix, TEXT), ids.cast(TEXT), pa.scalar("", TEXT))


def hashes_of(ids: pa.Array) -> Array:
    """Of each id as text, so that 7 and "7" are sampled alike."""
    data, bounds = bytes_of(ids.cast(BYTES if ids.type == BYTES else TEXT))
    return hash_texts(data[bounds[0] : bounds[-1]].copy(), bounds - bounds[0])


def _among(texts: pa.Array, words: Sequence[str]) -> Array:
    """Whether each is empty or one of the words. Length and first byte rule out nearly all."""
    (data, bounds), spelt = bytes_of(texts), [word.encode() for word in words if word]
    rows = np.flatnonzero(np.diff(bounds) <= max(map(len, spelt), default=0))
    found = np.zeros(len(texts), np.bool_)
    found[rows] = bounds[rows] == bounds[rows + 1]
    rows = rows[np.isin(data.take(bounds[rows], mode="clip"), [word[0] for word in spelt])]
    if len(rows):
        found[rows] = mask(pc.is_in(texts.take(rows), pa.array([*words, ""], texts.type)))
    return found  # type: ignore[no-any-return]


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_decimal(kind) or kind in _EXACT_BELOW


def if_plain_numbers(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """The column as numbers of this type if all its values plainly are, and else as it is."""
    is_exact = _is_number(column.type) and column.type not in _EXACT_BELOW
    if _is_number(kind) and (is_exact or column.type in (pa.string(), TEXT)):
        with suppress(pa.ArrowInvalid):
            numbers = column.cast(kind)
            if is_exact:
                return numbers
            # The cast also takes 007, 0x7 and -0, which their first characters give away.
            doubtful = first_bytes(column) <= ord("0")
            if not doubtful.any() or matching(column.filter(doubtful), _INTEGER).all():
                return numbers
    return column


def _numbers(column: pa.Array, kind: pa.DataType) -> tuple[pa.Array, Array | None]:
    """The values as numbers of this type, and the rows that are none, if any."""
    if (column := if_plain_numbers(column, kind)).type in (kind, pa.null()):
        return column.cast(kind), None
    texts = column.cast(TEXT)
    if _is_number(column.type):
        texts = pc.replace_substring_regex(texts, r"\.0*$", "")
    fits = matching(texts, r"0|-?[1-9][0-9]{0,37}")
    wide = pc.if_else(fits, texts, pa.scalar("0", TEXT)).cast(pa.decimal128(38))
    numbers = wide.cast(kind, safe=False)
    fits = fits & mask(pc.equal(numbers.cast(wide.type, safe=False), wide))
    return numbers, ~fits


def _type_in_text(
    sheet: Sheet, positions: list[int], ids_in: Callable[[int], list[str]]
) -> pa.DataType:
    """Integers if nearly all of the sample is; the full read counts exceptions, and says so."""
    columns = list(map(ids_in, positions))
    integers = [sum(map(is_plain_integer, values)) >= 0.95 * len(values) for values in columns]
    for at, values in zip(positions, columns, strict=True):
        if any(integers) and values and all(_FLOAT.fullmatch(v) for v in values):
            raise InputError(
                f"The ids in {sheet.label(at)} were written as floats ({values[0]}), so they would "
                "never match the other column's. Export them as integers, or keep them apart with "
                "`id_type='string'`."
            )
    return pa.int64() if all(integers) and not sheet.text_columns & set(positions) else TEXT
