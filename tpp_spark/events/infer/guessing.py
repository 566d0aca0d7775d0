"""The roles of columns that have no names, from a sample of their values.

The convention is `src dst [weight] time`. It is accepted only when the values bear it out.
"""

import re
from enum import IntEnum
from itertools import pairwise

from tpp_spark.errors import InputError
from tpp_spark.events.infer.units import YEARS, is_number, looks_like_unix
from tpp_spark.events.sheet import Sheet
from tpp_spark.events.tally import Bin
from tpp_spark.events.time import STEP

_DATE = re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(\D.*)?|(?=.*\d{4})(?=.*[A-Za-z]{3}).*\d\d? .*")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm]|Z|[-+]\d\d:?\d\d)?")


class Timelike(IntEnum):
    """How much a column's values look like times."""

    NO = 0
    CONSTANT = 1
    IN_ORDER = 2
    CALENDAR_NUMBERS = 3
    DATES = 4


def is_time_of_day(value: str) -> bool:
    return bool(_TIME_OF_DAY.fullmatch(value))


def holds_dates(values: list[str]) -> bool:
    return timelike(values) == Timelike.DATES


def calendar_columns(sheet: Sheet, among: list[int]) -> list[int]:
    """Those of the named columns `among` that hold dates, or else Unix times or years."""
    looks = {at: timelike(sheet.values(at)) for at in among}
    best = max([*looks.values(), Timelike.CALENDAR_NUMBERS])
    return [at for at in among if looks[at] == best]


def guess_positions(sheet: Sheet) -> dict[str, int]:
    """The positions of `src`, `dst` and `time`, or an InputError that suggests `columns`."""
    columns = [sheet.values(at) for at in range(sheet.width)]
    later = [at for at in range(2, sheet.width) if columns[at]]
    looks = [timelike(values) for values in columns]
    if looks[0] == Timelike.DATES and len(later) == 1 and not is_time_of_day(columns[1][0]):
        return {"src": 1, "dst": 2, "time": 0}
    if Timelike.DATES in looks[:2]:
        raise _ask(sheet, "dates stand where ids usually do", "time,src,dst")
    if not later:
        return {"src": 0, "dst": 1}

    if 3 in later and looks[2] in (Timelike.IN_ORDER, Timelike.CONSTANT):
        looks[3] = max(looks[3], _beside_sorted(columns[2], columns[3], looks[2]))
    best = max(looks[at] for at in later)
    times = [at for at in later if looks[at] == best]
    usual, shifted = _overlap(columns[0], columns[1]), _overlap(columns[1], columns[2])
    if len(later) > 1 and counts_rows(columns[0]) and (shifted > usual or len(columns[0]) > 20):
        raise _ask(sheet, "the first column may be a row number", "_,src,dst,time")
    if _time_may_be_first(looks, times[0], usual, shifted):
        raise _ask(sheet, "the time may be in the first column", "time,src,dst")
    if best == Timelike.NO or len(times) > 1:
        suggestion = ",".join(["src", "dst", *"_" * (times[-1] - 2), "time"])
        cause = "no one column is clearly the time (`columns='src,dst'` reads it without times)"
        raise _ask(sheet, cause, suggestion)
    return {"src": 0, "dst": 1, "time": times[0]}


def _beside_sorted(third: list[str], fourth: list[str], look: Timelike) -> Timelike:
    """The claim of an unsorted fourth column to be the time, which makes the third a weight."""
    if not (all(map(is_number, fourth)) and third) or third[0] == "0":
        return Timelike.NO
    # KONECT gives an unweighted network the weight 1.
    if set(third) == {"1"} and 2 * len(set(fourth)) > len(fourth) and "." not in "".join(fourth):
        return Timelike.IN_ORDER
    return look if len(set(fourth)) >= len(set(third)) else Timelike.NO


def may_be_weights(sheet: Sheet, positions: dict[str, int], bins: list[Bin], grain: int) -> bool:
    """Whether plain numbers, taken for times because they are in order, may be sorted weights.

    An edge list has each pair once. Its weights start near 1 and grow rarer, or are spaced
    unevenly; steps start at 0 or far from it, or are all there.
    """
    rows = [tuple(row[at] for at in positions.values()) for row in sheet.sample()]
    if len({row[:2] for row in rows}) < len(set(rows)):
        return False
    first, last = bins[0].first, bins[-1].last
    numbers = [float(value) for value in sheet.values(positions["time"]) if is_number(value)]
    if first < 0 or last <= STEP or numbers[:1] > numbers[-1:]:
        return last > 0
    if first == 0 or first >= last - first:
        return False
    are_all_there = grain % STEP == 0 and len({b.first - a.last for a, b in pairwise(bins)}) == 1
    return not are_all_there or bins[0].count >= 2 * bins[-1].count


def _time_may_be_first(looks: list[Timelike], time: int, usual: float, shifted: float) -> bool:
    """Two id columns share values, and a time shares few with either."""
    if looks[0] < Timelike.CONSTANT or looks[time] == Timelike.DATES:
        return False
    if looks[0] > max(looks[time], Timelike.IN_ORDER):
        return shifted >= usual
    # Small ids and small steps overlap by chance, so there the third column's order decides.
    return looks[2] not in (Timelike.IN_ORDER, Timelike.CONSTANT) and shifted > max(usual, 0.05)


def timelike(values: list[str]) -> Timelike:
    def mostly(count: int) -> bool:
        return count > 0.7 * len(values)  # the rest are reported as bad rows, or as strays

    if mostly(sum(bool(_DATE.fullmatch(value)) for value in values if len(value) < 50)):
        return Timelike.DATES
    numbers = [float(value) for value in values if is_number(value)]
    if not mostly(len(numbers)):
        return Timelike.NO
    if mostly(sum(map(looks_like_unix, numbers))) or mostly(sum(map(_looks_like_date, numbers))):
        return Timelike.CALENDAR_NUMBERS
    if len(set(numbers)) == 1:
        return Timelike.CONSTANT
    in_order = sorted(numbers) in (numbers, numbers[::-1])
    return Timelike.IN_ORDER if in_order else Timelike.NO


def _looks_like_date(number: float) -> bool:
    """A year, or a date written as 20240131."""
    month, day = number // 100 % 100, number % 100
    return number in YEARS or (number // 10_000 in YEARS and 1 <= month <= 12 and 1 <= day <= 31)


def _overlap(first: list[str], second: list[str]) -> float:
    return len({*first} & {*second}) / max(len({*first, *second}), 1)


def counts_rows(values: list[str]) -> bool:
    counts = ([str(start + row) for row in range(len(values))] for start in (0, 1))
    return len(values) > 2 and values in counts


def _ask(sheet: Sheet, cause: str, suggestion: str) -> InputError:
    first = " | ".join(sheet.sample()[0])[:120]
    return InputError(
        f"The columns have no names, and {cause}. The first row is {first!r}. Give the roles in "
        f"order, for example `columns={suggestion!r}` (_ skips a column)."
    )
