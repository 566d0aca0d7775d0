"""Reading a table of node attributes: an id, perhaps a time, and numbers or categories."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.cells import matching, numbers_in
from tpp_spark.events.infer.missing import MISSING
from tpp_spark.events.infer.names import is_node_column, words
from tpp_spark.events.infer.units import is_number
from tpp_spark.events.instants import FROM_STEPS, TimeReading, column_reading
from tpp_spark.events.log import EventLog
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.events.side_tables import checked_ids, refuse_faults
from tpp_spark.events.sources import name_of, open_sheet
from tpp_spark.events.time import NO_TIME
from tpp_spark.kernels.jit import Array

MAX_COLUMNS = 200
#: Only these name the time from which a row counts. A `year` or `created` is an attribute.
_TIMES = {"time", "timestamp", "ts", "datetime", "date", "step", "asof", "since", "validfrom"}


@dataclass(frozen=True)
class AttributeTable:
    #: `id`, `time`, and for the i-th attribute `value i`, a hash or 0, and perhaps `number i`.
    rows: Parcels[pa.Table]
    #: Whether each attribute is a number.
    kinds: dict[str, bool]
    is_timed: bool
    name: str


def read_attributes(
    log: EventLog, source: Any, categories: Collection[str], wanted: Mapping[str, bool] | None
) -> AttributeTable:
    """All its columns, or those that a model has `wanted`, as numbers or not."""
    sheet = open_sheet(log.engine, source, ReadOptions(header="yes", comments="no"))
    name, positions = name_of(source), _roles(sheet, name_of(source), log.columns)
    # A column without a name is pandas' index, or follows a trailing separator.
    columns = {
        c: at for at, c in enumerate(sheet.names or []) if c and at not in positions.values()
    }
    for column in (column for column in (wanted or categories) if column not in columns):
        raise InputError(f"{name} has no attribute '{column}'. It has: {', '.join(columns)}.")
    kinds = dict(
        wanted
        or {c: c not in categories and _holds_numbers(sheet, at) for c, at in columns.items()}
    )
    if not 0 < len(kinds) <= MAX_COLUMNS:
        raise InputError(f"{name} has {len(kinds):,} attributes, and may have 1 to {MAX_COLUMNS}.")
    ids.common_type(sheet, {"id": positions["id"]}, "string")
    batches = sheet.pick(positions | {str(at): columns[column] for at, column in enumerate(kinds)})
    times = _times(log, sheet, positions["time"], batches) if "time" in positions else None
    id_type, prefixes = log.id_type, log.prefixes
    side = next(
        (end for end, label in log.columns.items() if label == sheet.label(positions["id"])), None
    )

    def converted(batch: Batch) -> pa.Table:
        found, faults = checked_ids(
            batch, {"id": side if side in prefixes else None}, id_type, prefixes
        )
        found["time"] = np.full(len(found["id"]), NO_TIME)
        if times:
            instants = times.convert(batch.columns["time"])[0]
            is_given = ~_is_missing(batch.columns["time"])
            faults["has a time that can't be read as the events' are"] = is_given & (
                instants == NO_TIME
            )
            if times.axis and (dated := FROM_STEPS.get(times.axis.unit or "")):
                instants[instants != NO_TIME] = dated(instants[instants != NO_TIME])
            found["time"] = instants
        for at, (column, holds_numbers) in enumerate(kinds.items()):
            values = batch.columns[str(at)]
            if holds_numbers:
                numbers, is_text = numbers_in(values)
                advice = f"write 1234.5, or say `categories={column!r}`"
                faults[f"has no number in the number column '{column}' ({advice})"] = (
                    is_text | np.isinf(numbers)
                )
                values = pa.array(numbers + 0.0, from_pandas=True)
                found[f"number {at}"] = numbers
            found[f"value {at}"] = _hashes(values)
        refuse_faults(batch, faults, name)
        return pa.table(found)

    return AttributeTable(batches.map(converted), kinds, times is not None, name)


def _roles(sheet: Sheet, name: str, of_events: Mapping[str, str]) -> dict[str, int]:
    names = [sheet.label(at) for at in range(sheet.width)]
    for column in (column for column, uses in Counter(names).items() if uses > 1):
        raise InputError(f"{name} has two columns named '{column}'. Rename one.")
    keys = [at for at, column in enumerate(names) if column.lower() == "id"]
    keys = keys or [
        at for at, c in enumerate(names) if c in map(of_events.get, ("src", "dst", "member"))
    ]
    first = next((at for at, column in enumerate(sheet.names or []) if column), 0)
    keys = keys or [first] * (is_node_column(names[first]) or words(names[first])[:1] == ["item"])
    if not keys:
        raise InputError(
            f"{name} needs a header, with a column named id. It has: {', '.join(names)[:200]}."
        )
    times = [at for at, column in enumerate(names) if "".join(words(column)) in _TIMES]
    if len(times) > 1:
        choices = " or ".join(names[at] for at in times)
        raise InputError(f"The rows of {name} could count from {choices}. Rename all but one.")
    return {"id": keys[0]} | ({"time": times[0]} if times else {})


def _holds_numbers(sheet: Sheet, at: int) -> bool:
    if sheet.types and not sheet.holds_text(at):
        kind = sheet.types[at]
        if pa.types.is_nested(kind):
            raise InputError(f"The attribute '{sheet.label(at)}' holds lists. Give each a column.")
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)  # type: ignore[no-any-return]
    values = [value for value in sheet.values(at) if not re.fullmatch(MISSING, value)]
    # A leading zero marks a code, as in a postcode. 1,5 is a number, which reading then refuses.
    is_code = any(re.match(r"0\d", value) for value in values)
    return not is_code and 2 * sum(is_number(v.replace(",", ".", 1)) for v in values) > len(values)


def _times(log: EventLog, sheet: Sheet, at: int, batches: Parcels[Batch]) -> TimeReading:
    axis = log.time_axis
    reading = column_reading(
        sheet,
        at,
        ReadOptions(time_unit="steps" if axis.kind == "steps" else axis.unit),  # type: ignore[arg-type]
        batches.map(lambda batch: batch.columns["time"]),
    )
    if reading.axis is None or reading.axis.kind != axis.kind:
        raise InputError(
            f"The attributes' '{sheet.label(at)}' must count time as the events do: in {axis}."
        )
    return reading


def _is_missing(values: pa.Array) -> Array:
    return matching(values.cast(ids.TEXT).fill_null(""), "")


def _hashes(values: pa.Array) -> Array:
    texts = pc.ascii_trim(values.cast(ids.TEXT), " ").fill_null("")
    return np.where(matching(texts, r"|\\N|nan"), np.uint64(0), ids.hashes_of(texts) | np.uint64(1))
