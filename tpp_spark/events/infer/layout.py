"""Where the table lies in delimited text: titles, the header, and the width of the rows."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tpp_spark.errors import InputError
from tpp_spark.events.infer.dialect import (
    BLANKS,
    COMMENT_MARKS,
    SURE_COMMENT,
    Dialect,
    sniff_dialect,
)
from tpp_spark.events.infer.guessing import Timelike, counts_rows, is_time_of_day, timelike
from tpp_spark.events.infer.names import end_columns, time_columns
from tpp_spark.events.infer.roles import stated_names
from tpp_spark.events.infer.units import is_number
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import SAMPLE_ROWS, Sample

#: Values that no column name looks like, most telling first.
_SHAPES = {"number": r"[-+.]?\d.*", "address": r".+@.+", "code": r".*\d.*"}


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    #: How many fields the rows have.
    width: int
    #: The header's names, at least `width` of them; None without a header that fits the rows.
    names: list[str] | None
    #: The titles and the header. They are dropped wherever they occur, since files repeat them.
    preamble: list[str]
    sample: Sample
    two_sided: bool = False


def find_layout(head: list[str], options: ReadOptions) -> Layout:
    """Work out the layout from the first lines of a file."""
    lines = [line for line in head if line.strip(' \t,;|"') or '"' in line][: 2 * SAMPLE_ROWS]
    body = _without_comments(lines, options)
    if not body:
        raise InputError("The input holds no events, only comments or empty rows.")
    if re.match("%+MatrixMarket", lines[0], re.IGNORECASE):
        return _matrix_market(lines)
    dialect = sniff_dialect(body, options)
    parsed = dialect.records(body) if dialect.multiline else [dialect.cells(line) for line in body]
    rows = [row for row in parsed if any(row)] or [[""]]
    width = Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]
    sample = [row for row in rows if len(row) == width]

    is_data = _data_test(sample, width)
    in_body = set(body)
    top = []  # The lines above the first one that is plainly data.
    for line in lines:
        if line in in_body and is_data(dialect.cells(line)):
            break
        top.append(line)
    at, names = _find_header(top, body, dialect, sample, options)
    if names is None:
        titles = [line for line in top if sum(map(bool, dialect.cells(line))) == 1]
        # Only what comes before every row can be a title; further down it is a broken row.
        preamble = [line for line in titles if line in body[: len(titles)] and " " in line]
    else:
        preamble = lines[: at + 1]
    dropped = [dialect.cells(line) for line in preamble]
    sample = [row for row in sample if row not in dropped][:SAMPLE_ROWS]
    if names and len(names) < width:
        is_quoted = all(line.startswith('"') for line in lines[at : at + 2])
        names = _widened(names, sample, is_quoted, options)
    return Layout(dialect, width, names, preamble, sample, lines[0].startswith("% bip"))


def _matrix_market(lines: list[str]) -> Layout:
    """Below the comments comes the matrix's size, and then a row for each entry."""
    dialect, body = Dialect(BLANKS), [line for line in lines if not line.startswith("%")]
    if "coordinate" not in lines[0].lower() or len(body) < 2:
        raise InputError("This Matrix Market file lists no coordinates. Write a sparse matrix.")
    size, *rows = map(dialect.cells, body[:SAMPLE_ROWS])
    names = ["src", "dst", "value", *[""] * len(rows[0])][: len(rows[0])]
    sample = [row for row in rows if len(row) == len(names)]
    return Layout(dialect, len(names), names, body[:1], sample, len(set(size[:2])) > 1)


def _without_comments(lines: list[str], options: ReadOptions) -> list[str]:
    if options.comments == "no":
        return lines
    unmarked = [line for line in lines if not line.lstrip().startswith(COMMENT_MARKS)]
    if len(unmarked) > 1 or options.comments == "yes":
        return unmarked
    return [line for line in lines if not re.match(SURE_COMMENT, line.lstrip())]


def _shape(cell: str) -> str | None:
    return next((shape for shape, form in _SHAPES.items() if re.fullmatch(form, cell)), None)


def _column_shapes(sample: Sample) -> dict[int, str]:
    """The shape that most values have, for the columns that have one."""
    late = sample[len(sample) // 2 :][:100]
    usual = (
        Counter(map(_shape, column)).most_common(1)[0][0] for column in zip(*late, strict=True)
    )
    return {at: shape for at, shape in enumerate(usual) if shape}


def _data_test(sample: Sample, width: int) -> Callable[[list[str]], bool]:
    """A test for rows that look like the rest. Where all values are words, none passes it."""
    shapes = _column_shapes(sample)
    return lambda row: (
        len(row) == width
        and bool(shapes)
        and all(_shape(row[at]) == shape for at, shape in shapes.items())
    )


def _find_header(
    top: list[str], body: list[str], dialect: Dialect, sample: Sample, options: ReadOptions
) -> tuple[int, list[str] | None]:
    """The header's place in `top` and its names, if there is a header."""
    if options.header == "no":
        return 0, None
    shapes, width = _column_shapes(sample), len(sample[0])
    times = [row[-1] for row in sample[1:]]
    # pandas numbers the columns that have no name.
    is_numbered = sample[0] == list(map(str, range(max(width, 3))))
    is_stated = options.header == "yes" or (is_numbered and timelike(times) > Timelike.IN_ORDER)
    wanted = {name.casefold() for name in stated_names(options.columns)}
    unknown = None
    for at, line in enumerate(top):
        commented = line not in body
        cells = dialect.cells(line.lstrip().lstrip("#%") if commented else line)
        fits = len(cells) == width
        if commented and not fits:
            continue
        if _has_values(cells, shapes):
            continue
        # A name that comes back as a value is a node, as in "a,b" above "b,c".
        repeated = any(set(cells) & set(row) - {""} for row in sample if row != cells)
        named = end_columns(cells) or (wanted and wanted <= {cell.casefold() for cell in cells})
        if named and (shapes or not repeated or all(len(c) > 1 and not _shape(c) for c in cells)):
            return at, cells
        if fits and not commented and all(cells[1:]):
            if not shapes:
                break  # Among plain words, nothing further down can be told from an event.
            unlike = all(_shape(cells[column]) != shape for column, shape in shapes.items())
            if unknown is None and unlike and not repeated:
                unknown = at, cells
    if unknown is None and is_stated:
        return len(top) if body[0] not in top else top.index(body[0]), dialect.cells(body[0])
    return unknown or (0, None)


def _has_values(cells: list[str], shapes: dict[int, str]) -> bool:
    """Whether some cell is a number or an address like those below it."""
    return any(
        shapes.get(at) == _shape(cell) and shapes.get(at) in ("number", "address")
        for at, cell in enumerate(cells)
    )


def _widened(
    names: list[str], sample: Sample, is_quoted: bool, options: ReadOptions
) -> list[str] | None:
    """A short header names the first columns, or else all but R's row names. None if neither."""
    if not sample:
        return names
    columns, padding = (
        [list(c) for c in zip(*sample, strict=True)],
        [""] * (len(sample[0]) - len(names)),
    )
    if not (surplus := [cell for column in columns[len(names) :] for cell in column if cell]):
        return names + padding
    for at in (at for at in range(1, len(columns)) if all(map(is_time_of_day, columns[at]))):
        # A space between date and time has made two columns of one.
        rest = [row[:at] + row[at + 1 :] for row in sample]
        fitted = _widened(names, rest, is_quoted, options)
        return fitted and [*fitted[:at], "", *fitted[at:]]
    time = time_columns(names)[:1]
    in_place, shifted = (timelike(columns[time[0] + by]) if time else Timelike.NO for by in (0, 1))
    if len(padding) == 1 and len(set(columns[0])) == len(sample):
        is_numbered = counts_rows(columns[0]) and columns[0][0] == "1"
        if shifted >= max(in_place + 1, Timelike.CALENDAR_NUMBERS) or (
            shifted >= in_place and (is_quoted or (is_numbered and len(sample) > 20))
        ):
            return padding + names
        if in_place <= shifted and (not options.columns or stated_names(options.columns)):
            raise InputError(
                "The header has one name too few, so the first column may hold row names. Give "
                "the roles in order: `columns='_,src,dst,time'` or `columns='src,dst,time'`."
            )
    is_in_place = in_place >= Timelike.CALENDAR_NUMBERS or all(map(is_number, surplus))
    return names + padding if is_in_place else None
