"""Dates that are not ISO, as spreadsheets and logs spell them. pandas parses them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.cells import bytes_of
from tpp_spark.events.time import NO_TIME
from tpp_spark.kernels.jit import Array

Formats = tuple[str, ...]

_LOCAL_CLOCKS = ("%H:%M:%S", "%H:%M", "%H:%M:%S.%f", "%I:%M:%S %p", "%I:%M %p", "%I:%M:%S.%f %p")
_CLOCKS = (*_LOCAL_CLOCKS, *(f"{clock} %z" for clock in _LOCAL_CLOCKS))
_NAMED_MONTHS = [
    date.replace("%b", month)
    for date in (
        "%d %b %Y",
        "%b %d, %Y",
        "%b %d %Y",
        "%d-%b-%Y",
        "%d-%b-%y",
        "%Y-%b-%d",
        "%d %b %y",
    )
    for month in ("%b", "%B")
]
#: The zones that mail may name, and a few more that have one meaning.
_ZONES = {
    "+0000": "UTC?|GMT|Z",
    "+0100": "CET",
    "+0200": "CEST",
    "-0400": "EDT",
    "-0500": "EST|CDT",
    "-0600": "CST|MDT",
    "-0700": "MST|PDT",
    "-0800": "PST",
}
#: Substitutions that bring the habits of mail, git, JavaScript and databases to the formats below.
_TIDYING = {
    r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +| *\(.*\)$": "",
    r" +": " ",
    r"[ -](\d\d)\.(\d\d)\.(\d\d)(\.\d+|\b)( |$)": r" \1:\2:\3\4\5",
    r"(:\d\d:\d\d):(\d{3})": r"\1.\2",
    r"(\d)([AP]M)": r"\1 \2",
    r" (?:GMT|UTC)([-+]\d)": r" \1",
    **{rf" (?:{names})\b": f" {offset}" for offset, names in _ZONES.items()},
}
_NUMERIC = [
    separator.join(order)
    for separator in "/.-"
    for year in ("%Y", "%y")
    for order in (("%d", "%m", year), ("%m", "%d", year), (year, "%m", "%d"))
    if (separator, order[0]) != (".", "%y")
]


def _with_clocks(*dates: str) -> tuple[str, ...]:
    """A spreadsheet drops a midnight or zero seconds, so one column mixes these formats."""
    timed = (f"{date}{gap}{clock}" for gap in (" ", ", ") for date in dates for clock in _CLOCKS)
    return (*dates, *timed)


#: The ways to read a column. The formats of one reading never disagree about a value.
_READINGS = [
    *map(_with_clocks, _NUMERIC),
    _with_clocks(*_NAMED_MONTHS),
    ("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y"),
    ("%Y%m%dT%H%M%S%z", "%Y%m%dT%H%M%S"),
    ("%b %d %H:%M:%S %z %Y", "%b %d %H:%M:%S %Y %z", "%b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S %z"),
]

_JAVA_LETTERS = {
    "y{3,}|u{4}|Y{4}": "%Y",
    "yy|YY": "%y",
    "M{4}": "%B",
    "MMM": "%b",
    "MM?": "%m",
    "dd?|DD": "%d",
    "HH?": "%H",
    "hh?": "%I",
    "mm?": "%M",
    "ss?": "%S",
    "S+": "%f",
    "a": "%p",
    "E{4}": "%A",
    "E+": "%a",
    "[XxZ]+": "%z",
}


def _stated_format(pattern: str) -> str:
    """`time_format` as a strptime format; Spark's letters, as in dd/MM/yyyy, are translated."""

    def translate(token: re.Match[str]) -> str:
        forms = (form for letters, form in _JAVA_LETTERS.items() if re.fullmatch(letters, token[0]))
        return next(forms, token[0].strip("'"))

    form = pattern if "%" in pattern else re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)
    try:
        instants(pa.array(["0"]), (form,))
        # Without these checks 'dd/mm/yyyy' would put every event in January.
        usable = re.search("%[Yy]", form) and ("%d" not in form or re.search("%[mbB]", form))
    except (ValueError, re.error):
        usable = None
    if not usable:
        raise InputError(
            f"`time_format={pattern!r}` does not describe a date. Write it as '%d/%m/%Y %H:%M' or "
            "'dd/MM/yyyy HH:mm', where MM is the month and mm the minute."
        )
    return form


def tidied(texts: pa.Array) -> pa.Array:
    """Plain numbers with slashes, as spreadsheets write dates, need none of it."""
    if not np.isin(
        bytes_of(texts)[0], np.frombuffer(b"0123456789/: ", np.uint8), kind="table"
    ).all():
        for pattern, replacement in _TIDYING.items():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def instants(texts: pa.Array, formats: Formats) -> Array:
    """By the first of the formats that fits each text, or else NO_TIME."""
    distinct = texts.fill_null("").dictionary_encode()
    left = distinct.dictionary.to_pandas()
    found, left = np.full(len(left), NO_TIME), left[left.str.contains(r"\d")]  # Not "now".
    for form in formats:
        if left.empty:
            break
        moments = pd.to_datetime(left, format=form, utc=True, errors="coerce").dropna()
        found[moments.index] = moments.dt.as_unit("us").astype("int64")
        left = left.drop(moments.index)
    return found[distinct.indices.to_numpy()]  # type: ignore[no-any-return]


def formats_of(stated: str | None, sample: list[str], column: Parcels[pa.Array]) -> Formats:
    """The formats of a column. If its sample fits several readings, all its rows decide."""
    if stated:
        form = _stated_format(stated)
        # Then the same date with the other ways of writing a time of day.
        return (form, *next((r for r in _READINGS if form in r and r[0] in _NUMERIC), ()))
    texts = list(dict.fromkeys(sample))[:200]
    dates = [re.split("[ ,]", text)[0] for text in texts]
    # For speed, a numeric reading is tried in full only if its date begins one of the values.
    readings = [r for r in _READINGS if r[0] not in _NUMERIC or _fits(dates, r[:1])]
    fits = {reading: _fits(texts, reading) for reading in readings}
    if not (most := max(fits.values())):
        raise InputError(
            f"Cannot read {sample[0][:60]!r} as a time. Describe it with `time_format`, as in "
            "'%d/%m/%Y %H:%M', or name another column with `columns`."
        )
    rivals = [reading for reading in readings if fits[reading] == most]
    return rivals[0] if len(rivals) == 1 else _decided_by_all_rows(rivals, column)


def fitting_format(formats: Formats, text: str) -> str:
    """The first of `formats` that reads `text`, for messages."""
    return next((form for form in formats if _fits([text], (form,))), formats[0])


def _fits(texts: list[str], formats: Formats) -> int:
    return int(np.count_nonzero(instants(pa.array(texts), formats) != NO_TIME))


def _decided_by_all_rows(rivals: list[Formats], column: Parcels[pa.Array]) -> Formats:
    def compare(texts: pa.Array) -> tuple[Array, list[str]]:
        read = np.array([instants(texts, reading) for reading in rivals])
        differ = ((read != NO_TIME) & (read != read.max(axis=0))).any(axis=0)
        return (read != NO_TIME).sum(axis=1), sorted(texts.filter(differ).unique().to_pylist())[:1]

    fits, doubtful = column.map(compare).reduce(
        lambda one, other: (one[0] + other[0], sorted(one[1] + other[1])[:1])
    )
    best = [reading for reading, fit in zip(rivals, fits, strict=True) if fit == max(fits)]
    if len(best) == 1 or not doubtful:
        return best[0]
    choices = " or ".join(f"`time_format='{fitting_format(r, doubtful[0])}'`" for r in best)
    raise InputError(
        f"Dates such as {doubtful[0]!r} can be read with day and month in more than one order, and "
        f"no row settles it. Choose {choices}."
    )
