"""Time axes and durations.

A time is an int64 *instant*: microseconds since the epoch on a calendar, millionths of a step
on a plain axis. Nothing here depends on the time zone of the machine or of a Spark session.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from dateutil.parser import isoparse
from dateutil.relativedelta import relativedelta

from tpp_spark.errors import InputError

Kind = Literal["calendar", "steps"]
#: A time and a duration as users give them.
Time = str | int | float | date | datetime
Length = str | int | float | timedelta
#: [since, until) in instants; None leaves an end open.
Interval = tuple[int | None, int | None]

STEP = SECOND = 1_000_000
DAY = 86_400 * SECOND
MONTH = 2_629_746 * SECOND  # the Gregorian mean
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

#: Instants that a calendar can show: years 1 to 9999, less a margin for the end of a tick.
CALENDAR_RANGE = (-719_162 * DAY, 2_932_896 * DAY - 1)
#: Instants on a plain axis; the difference of any two still fits in 64 bits.
STEPS_RANGE = (-4 * 10**18, 4 * 10**18)

#: In place of a time that is missing or cannot be read.
NO_TIME = -(2**63)

#: Instants per unit, for the units in which a file may count time.
UNIT_LENGTHS = {
    "steps": Fraction(STEP),
    "s": Fraction(SECOND),
    "ms": Fraction(1000),
    "us": Fraction(1),
    "ns": Fraction(1, 1000),
}

_MONTHS = {"y": 12, "mo": 1}
_LENGTHS = {"d": DAY, "h": 3600 * SECOND, "min": 60 * SECOND, "s": SECOND, "ms": 1000, "us": 1}
_SPELLINGS = {
    **dict.fromkeys(("y", "yr", "yrs", "year", "years"), "y"),
    **dict.fromkeys(("mo", "month", "months"), "mo"),
    **dict.fromkeys(("w", "wk", "week", "weeks"), "w"),
    **dict.fromkeys(("d", "day", "days"), "d"),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), "h"),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), "min"),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "s"),
    "ms": "ms",
    "us": "us",
}
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?"


@dataclass(frozen=True)
class Duration:
    """A positive stretch of time: whole calendar months, or a fixed number of instants."""

    kind: Kind
    months: int = 0
    instants: int = 0

    @property
    def length(self) -> int:
        """The nominal length in instants, counting a month at its mean."""
        return self.months * MONTH + self.instants

    def shift(self, instant: int, times: int) -> int:
        """The instant `times` durations after `instant`, or before it if `times` is negative.

        Months count from the anchor, so 31 January plus 2 x 1mo is 31 March.
        """
        low, high = CALENDAR_RANGE if self.kind == "calendar" else STEPS_RANGE
        shifted = instant + times * self.length
        if not low <= shifted <= high + DAY:
            raise InputError(f"{abs(times)} x {self} leaves the time axis; use a shorter duration.")
        if not self.months:
            return shifted
        return _instant_of(_moment_of(instant) + relativedelta(months=times * self.months))

    def __str__(self) -> str:
        if self.kind == "steps":
            return f"{(Decimal(self.instants) / STEP).normalize():f}"
        amount, units = (self.months, _MONTHS) if self.months else (self.instants, _LENGTHS)
        return next(f"{amount // size}{unit}" for unit, size in units.items() if amount % size == 0)


@dataclass(frozen=True)
class TimeAxis:
    """How a log counts time.

    `unit` is what a plain number means on a calendar: "s", "ms", "us" or "ns" since the epoch,
    "years", a spreadsheet's "serial" days, or None where the log holds dates and not numbers.
    """

    kind: Kind
    unit: str | None = None

    def instant(self, value: Time) -> int:
        """The instant of an ISO date or timestamp (UTC unless it says otherwise), or a number."""
        number = _number(value)
        if number is not None and (length := self._unit_length()):
            instant = math.floor(number * length)
        elif self.kind == "steps":
            raise InputError(
                f"This log counts time in plain steps, so '{value}' is not a time in it. Give a "
                "number, or say with `time_unit` what the log's numbers mean."
            )
        else:
            instant = _instant_of(_calendar_moment(value))
        low, high = CALENDAR_RANGE if self.kind == "calendar" else STEPS_RANGE
        if not low <= instant <= high + DAY:
            raise InputError(f"The time '{value}' is out of range for a log in {self}.")
        return instant

    def duration(self, value: Length) -> Duration:
        """The duration written as `1y`, `6mo`, `2w`, `14d`, `12h`, or as a plain number."""
        number = _number(value)
        if number is not None and (length := self._unit_length()):
            months, instants = Fraction(0), number * length
        elif self.kind == "steps":
            raise InputError(
                f"This log counts time in plain steps, so '{value}' is not a duration in it. Give "
                "a number, or say with `time_unit` what the log's numbers mean."
            )
        elif number is not None and self.unit == "years":
            months, instants = 12 * number, Fraction(0)
        else:
            months, instants = _calendar_amount(value)
        if months.denominator != 1:
            raise InputError(f"'{value}' is not a whole number of months; give it in days, as 45d.")
        if months < 1 and instants < 1:
            raise InputError(f"A duration must be positive, and '{value}' is not.")
        if months * MONTH + instants > STEPS_RANGE[1]:
            raise InputError(f"The duration '{value}' is longer than the time axis.")
        return Duration(self.kind, int(months), math.floor(instants))

    def label(self, instant: int) -> str | int | float:
        """The JSON value that shows `instant`, and that `instant()` reads back."""
        if self.kind == "steps":
            return instant // STEP if instant % STEP == 0 else instant / STEP
        moment = _moment_of(instant)
        if instant % DAY == 0:
            return moment.date().isoformat()
        return moment.isoformat().replace("+00:00", "Z")

    def tick(self, grain: int) -> int:
        """The resolution of a log whose times are all multiples of `grain` instants."""
        if self.unit == "years":
            return 12 * MONTH
        tenths = [10**power for power in range(6, -1, -1)]
        ticks = tenths if self.kind == "steps" else [DAY, *tenths[::3]]
        return next(tick for tick in ticks if grain % tick == 0)

    def after(self, instant: int, tick: int) -> int:
        """The end of the tick that starts at `instant`."""
        return self.duration("1y").shift(instant, 1) if self.unit == "years" else instant + tick

    def span_text(self, length: int) -> str:
        """A round duration no longer than `length` instants, for suggestions."""
        if self.kind == "steps":
            sizes = [digit * 10**power for power in range(18) for digit in (1, 2, 5)]
            choices = [Duration("steps", instants=size) for size in sizes]
        else:
            texts = "1us 1ms 1s 10s 1min 10min 1h 6h 1d 3d 7d 14d 1mo 3mo 6mo 1y 2y 5y 10y"
            choices = [self.duration(text) for text in texts.split()]
        return str(next((d for d in reversed(choices) if d.length <= length), choices[0]))

    def __str__(self) -> str:
        if self.kind == "steps":
            return "plain steps"
        prefixes = {"s": "", "ms": "milli", "us": "micro", "ns": "nano"}
        if self.unit in prefixes:
            return f"Unix {prefixes[self.unit]}seconds"
        return "serial dates" if self.unit == "serial" else self.unit or "dates"

    def _unit_length(self) -> Fraction | None:
        return UNIT_LENGTHS.get("steps" if self.kind == "steps" else self.unit or "")


def _number(value: object) -> Fraction | None:
    """The exact value of a number as it is written: 0.1 is a tenth, not the nearest float."""
    text = str(value).strip()
    return Fraction(text) if re.fullmatch(_NUMBER, text) else None


def _moment_of(instant: int) -> datetime:
    return EPOCH + timedelta(microseconds=instant)


def _instant_of(moment: datetime) -> int:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return (aware - EPOCH) // timedelta(microseconds=1)


def _calendar_moment(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    try:
        return isoparse(str(value).strip())
    except (ValueError, OverflowError):
        raise InputError(
            f"'{value}' is not a time. Write an ISO date or timestamp, such as 2024-01-31 or "
            "2024-01-31T09:30:00Z."
        ) from None


def _calendar_amount(value: object) -> tuple[Fraction, Fraction]:
    """The months and the instants in a calendar duration; one of them is zero."""
    if isinstance(value, timedelta):
        return Fraction(0), Fraction(value // timedelta(microseconds=1))
    match = re.fullmatch(rf"({_NUMBER})\s*([a-z]+)", str(value).strip().lower())
    if not match or match[2] not in _SPELLINGS:
        raise InputError(
            f"'{value}' is not a duration on a calendar. Write a number and a unit, such as 1y, "
            "6mo, 2w, 14d, 12h, 30min or 45s."
        )
    amount, unit = Fraction(match[1]), _SPELLINGS[match[2]]
    if unit in _MONTHS:
        return amount * _MONTHS[unit], Fraction(0)
    return Fraction(0), amount * (7 * DAY if unit == "w" else _LENGTHS[unit])
