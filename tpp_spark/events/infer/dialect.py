"""How delimited text is split into fields."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from tpp_spark.errors import InputError
from tpp_spark.events.options import ReadOptions

#: As a delimiter, any run of spaces and tabs.
BLANKS = " "
COMMENT_MARKS = ("#", "%")
#: A line that is surely a comment. One like "#spark,#python,2024" may be an event.
SURE_COMMENT = r"[#%]([ \t#%]|$)"

_DELIMITERS = ",\t;|"
_SPELT = {"tab": "\t", "\\t": "\t", "space": BLANKS}
_SNIFFED_LINES = 200
_SEPARATOR = "\x1f"

# The body of a mail is a field too.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    #: What precedes a quote inside quotes: another quote, or a backslash.
    escape: str = '"'
    multiline: bool = False

    @property
    def separator(self) -> str:
        """The one byte that parts the fields of `standard` text."""
        return self.delimiter if len(self.delimiter.encode()) == 1 else _SEPARATOR

    def standard(self, text: bytes) -> bytes:
        """Lines with one `separator` between fields, and with doubled quotes for escaped ones."""
        if self.escape == "\\":
            text = re.sub(rb'\\([\\"])', lambda found: found[1].replace(b'"', b'""'), text)
        if self.delimiter != BLANKS:
            return (
                text.replace(self.delimiter.encode(), self.separator.encode())
                if self.separator != self.delimiter
                else text
            )
        text = text.replace(b"\t", b" ")
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")

    def cells(self, line: str) -> list[str]:
        """The fields of one line."""
        return self._trimmed(next(self._reader([line], strict=False), []))

    def spanning(self, lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
        """Each record's text and fields, of which it has none if its quotes don't close."""
        taken: list[str] = []
        reader = self._reader((taken.append(line) or line for line in lines), strict=True)  # type: ignore[func-returns-value]
        while True:
            try:
                cells = next(reader)
            except csv.Error:
                cells = []
            except StopIteration:
                return
            yield "\n".join(taken), self._trimmed(cells)
            taken.clear()

    def records(self, lines: list[str]) -> list[list[str]]:
        """The records in `lines`, up to the first whose quotes do not close properly."""
        return list(takewhile(bool, (cells for _, cells in self.spanning(lines))))

    def _reader(self, lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        standard = (self.standard(line.encode()).decode() + "\n" for line in lines)
        return csv.reader(standard, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _trimmed(self, cells: list[str]) -> list[str]:
        return [cell.strip(" ").replace(_SEPARATOR, self.delimiter) for cell in cells]


def sniff_dialect(lines: list[str], options: ReadOptions) -> Dialect:
    """The dialect of `lines`, which are neither blank nor comments."""
    text = "\n".join(lines[:_SNIFFED_LINES])
    delimiter = _stated(options.delimiter) if options.delimiter else _sniff_delimiter(text)
    # Spark and MySQL write \" where most write "". A path may also end in \", but ends its field.
    escape = "\\" if re.search(rf'\\"[^"\n{re.escape(delimiter)}]', text) else '"'
    records = Dialect(delimiter, escape).records(lines) if '"' in "".join(lines) else []
    broken = any("\n" in cell for record in records for cell in record)
    return Dialect(delimiter, escape, options.multiline or broken)


def _stated(delimiter: str) -> str:
    delimiter = _SPELT.get(delimiter.lower(), delimiter)
    if re.search(r'["\\\r\n]', delimiter):
        raise InputError(f"`delimiter` can't hold quotes, backslashes or line ends: {delimiter!r}.")
    return delimiter


def _sniff_delimiter(text: str) -> str:
    lines = re.sub(r'"[^"]*"', "0", text).split("\n")
    # A title's commas are not delimiters, and titles are at the top.
    lines = lines[len(lines) // 2 :]
    candidates = [c for c in _DELIMITERS if 2 * sum(c in line for line in lines) >= len(lines)]
    # Numbers hold no spaces, so between numbers spaces and tabs are the same thing.
    spaced_numbers = all(re.fullmatch(r"[-+.\de\s]*\d +\d[-+.\de\s]*", line) for line in lines)
    if not candidates or spaced_numbers:
        return BLANKS
    if len(candidates) == 1:
        return candidates[0]

    from clevercsv import Detector  # slow to import, and most files leave no doubt

    found = Detector().detect(text.replace("\0", " "), delimiters=candidates)
    if found is None or found.delimiter not in candidates:
        choices = " or ".join(repr(candidate) for candidate in candidates)
        raise InputError(f"Fields could be separated by {choices}. Say which with `delimiter`.")
    return str(found.delimiter)
