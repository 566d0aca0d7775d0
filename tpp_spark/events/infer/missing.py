"""Which words stand for a missing value, and which of them in a column of ids."""

import re
from collections import Counter

#: As R, databases, spreadsheets and pandas write them. The first kind could be a name.
_WORDS, _MARKS = ["null", "None", "nan"], ["NA", "NULL", "NaN", "N/A", "n/a", "#N/A", "<NA>"]
_MYSQL = "\\N"
#: A pattern for any of them, or an empty cell.
MISSING = "|".join(map(re.escape, ["", *_WORDS, *_MARKS, _MYSQL]))
#: By what most of the other ids look like, what can't be one of them.
_MISSING_AMONG = {
    r"-?\d+": _WORDS + _MARKS,
    r".+@.+": _WORDS + _MARKS,
    r".*\d.*": _WORDS + _MARKS,
    r"[A-Z]+": _WORDS + _MARKS[2:],  # NA is Namibia.
    r".+": _MARKS,
}


def missing_words(ids: list[str], stated: str | None) -> list[str]:
    if stated is not None:
        return [] if stated == "none" else [word.strip() for word in stated.split(",")]
    others = set(ids) - {*_WORDS, *_MARKS, _MYSQL}
    looks = Counter(next(f for f in _MISSING_AMONG if re.fullmatch(f, v, re.S)) for v in others)
    usual = [form for form, count in looks.items() if count >= 0.7 * len(others)]
    return [_MYSQL, *(_MISSING_AMONG[usual[0]] if usual else [])]
