"""Delimited text as a sheet. Arrow parses regular lines, and the csv module the few others."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.events.cells import first_bytes, mask
from tpp_spark.events.infer.dialect import BLANKS, COMMENT_MARKS, SURE_COMMENT
from tpp_spark.events.infer.head import Head
from tpp_spark.events.infer.layout import Layout, find_layout
from tpp_spark.events.lines import Run, runs_of
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Batch, Sheet, whole
from tpp_spark.kernels.jit import Array
from tpp_spark.storage.files import Listing

_RECORDS_PER_BATCH = 1 << 15

#: A line's number in its run, its text, and its fields; none if its quotes don't close.
_Record = tuple[int, str, list[str]]


def delimited_sheet(engine: Engine, listing: Listing, head: Head, options: ReadOptions) -> Sheet:
    layout = find_layout(head.lines, options)
    dialect, width = layout.dialect, len(layout.names) if layout.names else layout.width

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        parser = _Parser(layout, width, dict(positions), options.comments)
        runs = runs_of(engine, listing, head.encoding, in_order=dialect.multiline)
        return runs.pipe(parser.records) if dialect.multiline else runs.map(parser.lines)

    sample = [row + [""] * (width - layout.width) for row in layout.sample]
    details = {
        "format": "text",
        "delimiter": dialect.delimiter,
        "encoding": head.encoding,
        "header": layout.names is not None,
    }
    return Sheet(
        layout.names, width, pick, lambda: sample, two_sided=layout.two_sided, details=details
    )


@dataclass(frozen=True)
class _Parser:
    layout: Layout
    width: int
    positions: dict[str, int]
    comments: str | None

    def lines(self, run: Run) -> Batch:
        """A run in which every record is one line."""
        file, text = run
        columns, numbers, others = self._regular(text)
        ragged = marked = None
        if len(others):
            lines = text.decode().split("\n")
            cells = self.layout.dialect.cells
            content = [(at, lines[at]) for at in others.tolist() if self._is_content(lines[at])]
            if content:
                odd = self._batch([(at, line, cells(line)) for at, line in content], file)
                none = np.zeros(len(numbers), np.bool_)
                order = np.argsort(numbers := np.r_[numbers, [at for at, _ in content]])
                columns = {
                    role: pa.concat_arrays([column, odd.columns[role]]).take(order)
                    for role, column in columns.items()
                }
                ragged, marked = np.r_[none, odd.ragged][order], np.r_[none, odd.marked][order]
                numbers = numbers[order]

        def line(row: int) -> str:
            return next(islice(io.BytesIO(text), int(numbers[row]), None)).decode()[:-1]

        return Batch(columns, line, file, ragged, marked)

    def records(self, runs: Iterable[Run]) -> Iterator[Batch]:
        """Whole files, whose quoted fields may hold line breaks."""
        for file, own in groupby(runs, key=lambda run: run[0]):
            lines = (line for _, text in own for line in text.decode().split("\n")[:-1])
            records = (
                (0, line, cells)
                for line, cells in self.layout.dialect.spanning(lines)
                if self._is_content(line)
            )
            while some := list(islice(records, _RECORDS_PER_BATCH)):
                yield self._batch(some, file)

    def _regular(self, text: bytes) -> tuple[dict[str, pa.Array], Array, Array]:
        """The columns of the lines that are plainly rows, their numbers, and the other lines'."""
        dialect, width = self.layout.dialect, self.layout.width
        text, others = dialect.standard(text), []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            others.append(row.number - 1)
            return "skip"

        names = [str(at) for at in range(width)]
        wanted = sorted({"0", *map(str, self.positions.values())})
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(text),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(text) + 1, column_names=names
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.separator, ignore_empty_lines=False, invalid_row_handler=skip
                ),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(wanted, pa.string()),
                    include_columns=wanted,
                    include_missing_columns=True,
                ),
            )
        except pa.ArrowInvalid:
            table = None
        # Arrow lets an open quote swallow lines, and takes one after a space for text.
        if table is None or (
            b'"' in text
            and (
                len(table) + len(others) != text.count(b"\n")
                or (dialect.delimiter != BLANKS and f'{dialect.separator} "'.encode() in text)
            )
        ):
            nothing = dict.fromkeys(self.positions, pa.array([], pa.string()))
            return nothing, np.empty(0, int), np.arange(text.count(b"\n"))

        cells = {name: whole(table[name], pa.string()) for name in wanted}
        cells |= {name: one.fill_null("") for name, one in cells.items() if one.null_count}
        if dialect.delimiter != BLANKS and b" " in text:
            cells = {name: pc.ascii_trim(column, " ") for name, column in cells.items()}
        columns = {role: cells[str(at)] for role, at in self.positions.items()}
        numbers = np.arange(len(table) + len(others))
        numbers = np.delete(numbers, others) if others else numbers
        doubtful = self._may_be_no_row(cells["0"], columns.values())
        if doubtful.any():
            columns = {role: column.filter(~doubtful) for role, column in columns.items()}
            return columns, numbers[~doubtful], np.r_[others, numbers[doubtful]].astype(int)
        return columns, numbers, np.array(others, int)

    def _may_be_no_row(self, first: pa.Array, columns: Iterable[pa.Array]) -> Array:
        """By their first field, the lines that may be comments, titles, headers or blank."""
        starts, doubtful = first_bytes(first), np.zeros(len(first), np.bool_)
        if (starts < ord("&")).any():
            doubtful = np.all([first_bytes(column) <= ord(" ") for column in columns], axis=0)
            if self.comments != "no":
                doubtful |= (starts == ord("#")) | (starts == ord("%")) | (starts == ord("\t"))
        for cells in filter(None, map(self.layout.dialect.cells, self.layout.preamble)):
            if (starts == (cells[0].encode() or b"\0")[0]).any():
                doubtful |= mask(pc.equal(first, cells[0]))
        return doubtful

    def _is_content(self, line: str) -> bool:
        """False for titles, headers, comments and rows of nothing but separators."""
        if line in self.layout.preamble or not line.strip(f' \t"{self.layout.dialect.delimiter}'):
            return False
        comment = {None: SURE_COMMENT, "yes": "[#%]", "no": "$"}[self.comments]
        return not re.match(comment, line.lstrip(" \t"))

    def _batch(self, records: list[_Record], file: str) -> Batch:
        """Rows may stop short of a longer header as the sampled ones do, or end in empty fields."""
        lines, rows = [line[:200] for _, line, _ in records], [cells for *_, cells in records]
        columns = {
            role: pa.array([row[at] if at < len(row) else "" for row in rows], pa.string())
            for role, at in self.positions.items()
        }
        ragged = [
            len(row) != self.layout.width and (len(row) < self.width or any(row[self.width :]))
            for row in rows
        ]
        marked = [self.comments is None and line.startswith(COMMENT_MARKS) for line in lines]
        return Batch(columns, lines.__getitem__, file, np.array(ragged), np.array(marked))
