"""From a column of times, however written, to instants."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.cells import by_size, mask, matching
from tpp_spark.events.ids import TEXT, type_name
from tpp_spark.events.infer.units import NUMBER, UNIX_UNITS, axis_of_unit, is_number
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet
from tpp_spark.events.time import (
    CALENDAR_RANGE,
    DAY,
    NO_TIME,
    SECOND,
    STEP,
    STEPS_RANGE,
    UNIT_LENGTHS,
    TimeAxis,
)
from tpp_spark.kernels.jit import Array

_ISO = (
    r"(?P<year>\d{4})-(?P<month>\d\d?)-(?P<day>\d\d?)"
    r"(?:[T ](?P<hour>\d\d?)(?::(?P<minute>\d\d?)"
    r"(?::(?P<second>\d\d?)(?:[.,](?P<micro>\d{0,6})\d*)?)?)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?)?"
)


@dataclass(frozen=True)
class TimeReading:
    """How to read a column of times. What cannot be read becomes NO_TIME.

    While the unit of numbers is open, `axis` is None, and each row is read in the Unix unit that
    its size suggests; `convert` also gives that unit's place in UNIX_UNITS. So one pass can both
    convert the numbers and find out what they are. Steps and years convert as seconds do.
    """

    convert: Callable[[pa.Array], tuple[Array, Array | int]]
    axis: TimeAxis | None
    time_format: str | None = None


def column_reading(
    sheet: Sheet, at: int, options: ReadOptions, column: Parcels[pa.Array]
) -> TimeReading:
    """For the sheet's column at this position."""
    if sheet.types is None or sheet.holds_text(at):
        return time_reading(TEXT, sheet.values(at), options, column)
    return time_reading(sheet.types[at], [], options, column)


def time_reading(
    kind: pa.DataType, sample: list[str], options: ReadOptions, column: Parcels[pa.Array]
) -> TimeReading:
    """For a column of this type. If it is text, `sample` holds some of its values."""
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _on_calendar(_typed)
    is_numeric = (
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )
    if not (is_numeric or kind in (TEXT, pa.null())):
        raise InputError(
            f"The time column holds {type_name(kind)}, not dates or numbers. Name another with "
            "`columns`."
        )
    others = [value for value in sample if not is_number(value)]
    if not options.time_format and 2 * len(others) <= len(sample):
        unit = options.time_unit
        return TimeReading(partial(_counted, unit=unit), axis_of_unit(unit) if unit else None)
    iso = sum(bool(re.fullmatch(_ISO, value)) for value in others)
    if not options.time_format and 2 * iso >= len(others):
        return _on_calendar(_iso)

    from tpp_spark.events import spellings  # It imports pandas.

    def texts(times: pa.Array) -> pa.Array:
        return _texts(times) if options.time_format else spellings.tidied(_texts(times))

    sample = texts(pa.array(sample, TEXT)).to_pylist()
    formats = spellings.formats_of(options.time_format, sample, column.map(texts))
    shown = spellings.fitting_format(formats, sample[0]) if sample else formats[0]
    formats = (shown, *formats)  # Each format that fails costs a pass.
    return _on_calendar(lambda times: spellings.instants(texts(times), formats), shown)


def _years(steps: Array) -> Array:
    return (steps // STEP - 1970).astype("M8[Y]").astype("M8[us]").view(np.int64)  # type: ignore[no-any-return]


def _serial_days(steps: Array) -> Array:
    """Day 25569 is 1970-01-01. A millionth of a day is too coarse for parts of a second."""
    return np.rint((steps / STEP - 25569) * (DAY // SECOND)).astype(np.int64) * SECOND


#: Units that are read as steps, and then put on the calendar.
FROM_STEPS = {"years": _years, "serial": _serial_days}


def shown_times(axis: TimeAxis, instants: Array) -> pa.Array:
    """As a result holds times: timestamps, or numbers of steps."""
    if axis.kind == "steps":
        return pa.array(instants / STEP, pa.float64())
    return pa.array(instants, pa.timestamp("us", "UTC"))


def _on_calendar(instants: Callable[[pa.Array], Array], shown: str | None = None) -> TimeReading:
    def convert(times: pa.Array) -> tuple[Array, int]:
        return _within(instants(times), *CALENDAR_RANGE), 0

    return TimeReading(convert, TimeAxis("calendar"), shown)


def _within(instants: Array, low: int, high: int) -> Array:
    if low <= instants.min(initial=low) and instants.max(initial=high) <= high:
        return instants
    return np.where((low <= instants) & (instants <= high), instants, NO_TIME)


def _texts(times: pa.Array) -> pa.Array:
    return pc.ascii_trim(times.cast(TEXT), " ")


def _typed(times: pa.Array) -> Array:
    """A timestamp without a zone is at UTC."""
    moments = times.cast(pa.timestamp("us", getattr(times.type, "tz", None)), safe=False)
    return moments.cast(pa.int64()).fill_null(NO_TIME).to_numpy()  # type: ignore[no-any-return]


def _iso(texts: pa.Array) -> Array:
    """Arrow reads a column that is strictly ISO, and has a zone throughout or nowhere."""
    has_zone = bool(re.search(r"Z$|:.*[-+]", texts[0].as_py() or "")) if len(texts) else False
    with suppress(pa.ArrowInvalid):
        return _typed(texts.cast(pa.timestamp("us", "UTC" if has_zone else None)))
    found = pc.extract_regex(_texts(texts), f"^{_ISO}$")

    def part(name: str, pad: Callable[..., pa.Array] = pc.ascii_lpad) -> Array:
        return pad(found.field(name).fill_null(""), 6, "0").cast(pa.int64()).to_numpy()  # type: ignore[no-any-return]

    month, day, hour, minute, second = map(part, ("month", "day", "hour", "minute", "second"))
    months = ((part("year") - 1970) * 12 + month - 1).astype("M8[M]")
    dates = months.astype("M8[D]") + (day - 1)
    ahead = part("hours") * 60 + part("minutes")
    ahead = np.where(mask(pc.equal(found.field("sign"), "-")), -ahead, ahead)
    seconds = (hour * 60 + minute - ahead) * 60 + second
    instants = dates.view(np.int64) * DAY + seconds * SECOND + part("micro", pc.ascii_rpad)
    is_date = (
        mask(found.is_valid()) & (month >= 1) & (month <= 12) & (dates.astype("M8[M]") == months)
    )
    is_time = (hour < 24) & (minute < 60) & (second < 60) & (np.abs(ahead) <= 18 * 60)
    return np.where(is_date & is_time, instants, NO_TIME)


def _counted(times: pa.Array, unit: str | None) -> tuple[Array, Array]:
    """Numbers in this unit, or each in the Unix unit that its size suggests."""
    counted = "steps" if unit in FROM_STEPS else unit
    limits = {counted: STEPS_RANGE[1] / UNIT_LENGTHS[counted]} if counted else UNIX_UNITS
    instants, units = np.full(len(times), NO_TIME), np.zeros(len(times), np.int8)
    for rows, numbers in _numbers(times):
        scaled, places = instants[rows], units[rows]
        for place, own in by_size(numbers, list(map(float, limits.values()))):
            length, places[own] = UNIT_LENGTHS[list(limits)[place]], place
            if numbers.dtype.kind == "f":
                scaled[own] = np.rint(numbers[own] * float(length))
            else:
                scaled[own] = numbers[own] * length.numerator // length.denominator
        instants[rows], units[rows] = scaled, places
    if unit == "years":
        instants = _within(np.where(instants % STEP, NO_TIME, instants), STEP, 9998 * STEP)
    if unit == "serial":
        instants = _within(instants, STEP, 2_958_000 * STEP)
    return instants if counted in (None, "steps") else _within(instants, *CALENDAR_RANGE), units


def _numbers(times: pa.Array) -> Iterator[tuple[slice | Array, Array]]:
    """Rows and their values. Whole numbers stay exact, as nanoseconds need."""
    is_text = times.type in (pa.string(), TEXT)
    if not (times.null_count or pa.types.is_floating(times.type)):
        with suppress(pa.ArrowInvalid):
            yield slice(None), times.cast(pa.int64()).to_numpy()
            return
    if is_text:
        times = pc.if_else(matching(_texts(times), NUMBER), _texts(times), None)
    real = times.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    large = np.abs(real) >= 2**53
    if large.any() and not pa.types.is_floating(times.type):
        large &= matching(times.cast(TEXT), r"-?\d+") & (np.abs(real) < 9e18)
        yield large, times.filter(large).cast(pa.int64()).to_numpy()
        real = np.where(large, np.nan, real)
    yield (rows := np.isfinite(real)), real[rows]
