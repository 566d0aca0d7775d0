"""What a column of numbers counts: Unix time, years, dates written as digits, or plain steps."""

import re
from contextlib import suppress
from datetime import datetime

from tpp_spark.errors import InputError
from tpp_spark.events.infer.names import says_date, says_steps
from tpp_spark.events.time import UNIT_LENGTHS, TimeAxis

#: Each Unix unit with the size below which a number is taken to be in it. A thousandfold step
#: between units and a fourteenfold range of plausible dates leave no number two readings.
UNIX_UNITS = {"s": 10**11, "ms": 10**14, "us": 10**17, "ns": 9 * 10**18}
YEARS = range(1800, 2101)
NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"

_PLAUSIBLE_SECONDS = (3e8, 4.2e9)  # 1979 to 2103
#: As a spreadsheet numbers its days: 1950 to 2064, and 1990 to 2035.
_SERIAL_DAYS, _RECENT_DAYS = (18_264, 60_000), (32_874, 49_310)
_DIGIT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_NUMBER = re.compile(NUMBER, re.ASCII)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def looks_like_unix(number: float) -> bool:
    low, high = _PLAUSIBLE_SECONDS
    return any(low <= number / 1000**power <= high for power in range(len(UNIX_UNITS)))


def unix_unit(number: float) -> str:
    return next(unit for unit, limit in UNIX_UNITS.items() if number < limit)


def axis_of_unit(unit: str) -> TimeAxis:
    return TimeAxis("steps") if unit == "steps" else TimeAxis("calendar", unit)


def digit_format(numbers: list[int]) -> str | None:
    """The format of dates like 20240131, if nearly all of `numbers` are such dates."""
    form = _DIGIT_FORMATS.get(len(str(numbers[len(numbers) // 2])))
    if form is None:
        return None
    dates = 0
    for text in map(str, numbers):
        with suppress(ValueError):
            moment = datetime.strptime(text, form)
            dates += moment.year in YEARS and moment.strftime(form) == text
    return form if dates > 0.7 * len(numbers) else None


def settle_unit(scale: str, first: int, median: int, last: int, whole: bool, name: str) -> str:
    """The unit of the column `name`, which gave these instants in the Unix unit `scale`."""
    low, middle, high = (float(at / UNIT_LENGTHS[scale]) for at in (first, median, last))
    if looks_like_unix(middle):
        return scale
    if abs(middle) >= _PLAUSIBLE_SECONDS[0]:
        raise InputError(
            f"Times such as {middle:.0f} are too large for steps, and as Unix times they are not "
            "between 1979 and 2103. Say what they count with `time_unit` s, ms, us, ns or steps."
        )
    if says_date(name) and _SERIAL_DAYS[0] <= middle <= _SERIAL_DAYS[1]:
        return "serial"
    if not says_steps(name) and _RECENT_DAYS[0] <= low <= high <= _RECENT_DAYS[1]:
        raise InputError(
            f"Times such as {middle:g} may be a spreadsheet's dates. Say what they count: "
            "`time_unit='serial'` or `time_unit='steps'`."
        )
    return "years" if whole and low in YEARS and high in YEARS else "steps"
