"""Which named columns hold the time."""

from itertools import takewhile

import pyarrow as pa

from tpp_spark.errors import InputError, spelt
from tpp_spark.events.infer import names
from tpp_spark.events.infer.guessing import Timelike, calendar_columns, is_time_of_day, timelike
from tpp_spark.events.infer.units import is_number, looks_like_unix
from tpp_spark.events.sheet import Sheet

#: What other columns may add to `time`: the mark in front of each, and its value if it is absent.
TIME_PARTS = {
    "month": ("-", ""),
    "day": ("-", "1"),
    "clock": (" ", ""),
    "hour": (" ", ""),
    "minute": (":", ""),
    "second": (":", ""),
}


def time_beside(sheet: Sheet, taken: list[int]) -> dict[str, int]:
    """The time column among those not taken, by name or else by content; perhaps none."""
    free = [at for at in range(sheet.width) if at not in taken]
    found = [free[at] for at in names.time_columns([sheet.label(at) for at in free])]
    called = {sheet.label(at).lower(): at for at in free}
    if {"year", "month"} <= called.keys() and (
        called["year"] in found or (len(found) == 1 and _holds_clock(sheet, found[0]))
    ):
        return {"time": called["year"]}
    if not found and sheet.types:
        kinds = sheet.types
        found = [
            at for at in free if pa.types.is_timestamp(kinds[at]) or pa.types.is_date(kinds[at])
        ]
    if not found and free:
        found = calendar_columns(sheet, free)
    if len(found) == 1:
        found += _finer_dates(sheet, found[0], [at for at in free if at != found[0]])
    if len(found) > 1:
        src, dst, time = (sheet.label(at) for at in (*(taken * 2)[:2], found[-1]))
        raise InputError(
            f"The time could be in {' or '.join(sheet.label(at) for at in found)}. Say which, "
            f"for example with {spelt(columns=f'src={src},dst={dst},time={time}')}"
        )
    return {"time": found[0]} if found else {}


def _finer_dates(sheet: Sheet, time: int, others: list[int]) -> list[int]:
    """Columns of dates beside a `time` that only counts, as a month or a round does."""
    dated = [at for at in others if names.says_date(sheet.label(at))]
    if not dated or (sheet.types and pa.types.is_temporal(sheet.types[time])):
        return []
    values = sheet.values(time)
    if not all(is_number(v) and not looks_like_unix(float(v)) and len(v) != 8 for v in values):
        return []
    return [at for at in dated if timelike(sheet.values(at)) >= Timelike.CALENDAR_NUMBERS]


def with_time_parts(sheet: Sheet, positions: dict[str, int]) -> dict[str, int]:
    """Add to a year its month and day, or to a date its time of day."""
    if "time" not in positions:
        return positions
    time = positions["time"]
    free = [at for at in range(sheet.width) if at not in positions.values()]

    called = {sheet.label(at).lower(): at for at in free}
    if sheet.label(time).lower() == "year" and "month" in called:
        parts = list(takewhile(called.__contains__, (p for p in TIME_PARTS if p != "clock")))
        found = {part: called[part] for part in parts}
        if parts[-1] == "day" and "time" in called and _holds_clock(sheet, called["time"]):
            found["clock"] = called["time"]
        return positions | found
    dates = [free[at] for at in names.time_columns([sheet.label(at) for at in free])]
    if len(dates) == 1 and _holds_clock(sheet, time):
        return positions | {"time": dates[0], "clock": time}
    # A named column of 00:03:20 may be a call's length, so only an unnamed one is joined.
    unnamed = time + 1 in free and not (sheet.names and sheet.names[time + 1])
    if unnamed and _holds_clock(sheet, time + 1):
        values = sheet.values(time)
        if not any(":" in value or value.replace(".", "", 1).isdigit() for value in values):
            return positions | {"clock": time + 1}
    return positions


def _holds_clock(sheet: Sheet, at: int) -> bool:
    values = sheet.values(at) if sheet.holds_text(at) else []
    return bool(values) and all(map(is_time_of_day, values))
