"""Cells that list several ids, such as a mail's recipients. Each id gets a row of its own."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.errors import InputError, spelt
from tpp_spark.events.cells import bytes_of, mask, matching
from tpp_spark.events.sheet import Batch, Sheet, plain_type

#: The value of `separator` that keeps every cell whole.
WHOLE = "none"
#: Each source of a row is linked to each of its targets.
MOST_SOURCES = 100
_TEXTS = pa.string(), pa.large_string()
_MARKS, _CUT = ",;|", "\x1e"
_ADDRESS = r"""[^\s,;|<>{}"'()\[\]][^\s,;|<>{}"()\[\]]*@[^\s,;|<>{}"'()\[\]]+"""
_ITEM = rf"""(?:"[^"]*"|'[^']*'|-?\d+|{_ADDRESS})"""
#: Cells that can only be lists, and the substitutions that put _CUT between their ids.
_SURE_LISTS = {
    # As JSON, Python, NumPy and PostgreSQL write arrays.
    rf"(?:\w+\()?[\[{{]\s*(?:{_ITEM}(?:[\s,]+{_ITEM})*)?\s*[\]}}]\)?": [
        (r"^\w+\(|\)$", ""),
        (rf""""([^"]*)"|'([^']*)'|({_ADDRESS}|-?\d+)|[][{{}},\s]""", rf"\1\2\3{_CUT}"),
    ],
    rf"{_ADDRESS}(?:\s+{_ADDRESS})+": [(r"\s+", _CUT)],
    r"(?i:undisclosed.recipients):? *;?": [(".+", "")],
    rf".*{_ADDRESS}>?(?: *\([^()]*\))? *[,;|](?:.*@.*)?": [
        (rf"({_ADDRESS}>?)(?: *\([^()]*\))? *[,;|]", rf"\1{_CUT}")
    ],
}
#: An address with its owner's name, which varies from mail to mail.
_NAMED = rf"(?s)^.*<({_ADDRESS})>\s*$|^\s*({_ADDRESS}) +\(.*\)\s*$"
#: For a role and a mark, a cell that has the mark and was not split.
Unsplit = dict[tuple[str, str], str]


def is_list(kind: pa.DataType) -> bool:
    return pa.types.is_list(kind) or pa.types.is_large_list(kind)  # type: ignore[no-any-return]


def item_type(kind: pa.DataType) -> pa.DataType:
    return plain_type(kind.value_type) if is_list(kind) else kind


def one_id_each(batch: Batch, role: str, separator: str | None) -> tuple[Batch, Unsplit]:
    """An empty list stays as one row, with a missing id."""
    column, unsplit = batch.columns[role], {}
    if column.type in _TEXTS and separator != WHOLE:
        text = bytes_of(column)[0].tobytes()
        has_names = b"@" in text and (b" " in text or b"<" in text)
        if has_names or any(mark.encode() in text for mark in [*_MARKS, *"[{", separator or ","]):
            column = _split(column, separator)
            unsplit = {} if separator else _unsplit(column.flatten(), role)
    if not is_list(column.type):
        return batch, unsplit
    ids, rows = column.flatten().cast(item_type(column.type)), pc.list_parent_indices(column)
    if ids.type in _TEXTS:
        ids = pc.ascii_trim(ids, " \t\n")
        ids, rows = (values.filter(mask(pc.not_equal(ids, ""))) for values in (ids, rows))
    sizes = np.bincount(rows, minlength=len(column))
    if role == "src" and sizes.max(initial=0) > MOST_SOURCES:
        raise InputError(f"A cell lists {sizes.max():,} sources, and may list {MOST_SOURCES}.")
    rows = np.repeat(np.arange(len(column)), np.maximum(sizes, 1))
    ids = ids.take(pa.array(np.cumsum(sizes[rows] > 0) - 1, mask=sizes[rows] == 0))
    spread = batch.take(rows)
    return replace(spread, columns=spread.columns | {role: ids}), unsplit


def listed_values(sheet: Sheet, at: int, separator: str | None) -> list[str]:
    """The ids in a column of the sample."""
    batch = Batch({"id": pa.array(sheet.values(at), pa.string())}, str)
    return one_id_each(batch, "id", separator)[0].columns["id"].drop_null().to_pylist()  # type: ignore[no-any-return]


def refuse_doubtful(
    sheet: Sheet, ends: Mapping[str, int], two_sided: bool, unsplit: Unsplit
) -> None:
    """Stop where a cell may be a list or one name, such as "Doe, Jane".

    It is a name if sources have the mark as often as targets do, and no part of it is an id too.
    """
    values = {role: set(sheet.values(at)) for role, at in ends.items()} if unsplit else {}
    everyone = set().union(*values.values())
    for (role, mark), example in unsplit.items():
        marked = sorted(value for value in values[role] if mark in value)
        doubtful = [v for v in marked if everyone & set(re.split(f" *[{mark}] *", v))]
        if role == "dst" and not two_sided and ("src", mark) in unsplit:
            most = max([1, *(value.count(mark) for value in values["src"])])
            doubtful += [value for value in marked if value.count(mark) > most]
        elif (role == "dst" and not two_sided) or (role != "src" and mark == ";"):
            doubtful.append(example)
        if doubtful:
            raise InputError(
                f"{doubtful[0][:120]!r} in {sheet.label(ends[role])} may be one name or a list of "
                f"several. Split such cells with {spelt(separator=mark)}, or keep them whole with "
                f"{spelt(separator=WHOLE)}."
            )


def _split(texts: pa.Array, separator: str | None) -> pa.Array:
    has_special = mask(pc.match_substring_regex(texts, r"[@\[{]|(?i:^undisclosed)")).any()
    for form, steps in _SURE_LISTS.items() if has_special else ():
        if (is_sure := matching(texts, f"(?s){form}")).any():
            cut = texts.filter(is_sure)
            for pattern, replacement in steps:
                cut = pc.replace_substring_regex(cut, pattern, replacement)
            texts = pc.replace_with_mask(texts, is_sure, cut)
    lists = pc.split_pattern(texts.fill_null(""), _CUT)
    ids = pc.replace_substring_regex(lists.values, _NAMED, r"\1\2") if has_special else lists.values
    lists = pa.ListArray.from_arrays(lists.offsets, ids)
    if not separator:
        return lists
    texts = pc.binary_join(lists, pa.scalar(separator, ids.type))
    return pc.split_pattern(pc.replace_substring_regex(texts, r"^\{(.*)\}$", r"\1"), separator)


def _unsplit(ids: pa.Array, role: str) -> Unsplit:
    marked = {mark: ids.filter(mask(pc.match_substring(ids, mark))) for mark in _MARKS}
    return {(role, mark): cells[0].as_py() for mark, cells in marked.items() if len(cells)}
