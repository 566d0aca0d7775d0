"""The files behind a path, folder or glob, and the columns that their names and folders add."""

import calendar
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import takewhile
from urllib.parse import unquote

import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.ids import is_plain_integer
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.storage import files
from tpp_spark.storage.files import Listing

_PARTITION_FOLDERS = re.compile(r"(.*?)((?:/[^/=]+=[^/]*)*)/[^/]*", re.DOTALL)
_DATE_IN_NAME = re.compile(
    r"(?<!\d)(?P<year>(19|20)\d\d)[-_.]?(?P<month>0[1-9]|1[0-2])"
    r"([-_.]?(?P<day>[0-3]\d)([-_T]?(?P<hour>[01]\d|2[0-3]))?)?(?!\d)"
)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def find_files(engine: Engine, source: str) -> Listing:
    """Look `source` up, refusing what would be read as something it is not."""
    uri = engine.resolve(source)
    found, shown = files.list_files(uri), files.display(uri)
    is_file, is_folder = files.is_file(uri), files.is_folder(uri)
    if not found:
        cause = "holds no data files" if is_folder else "does not exist"
        raise InputError(f"{shown} {cause}. Check the path; a catalog table is table:NAME.")
    if is_file and not files.is_local(uri) and files.is_hidden(uri.rpartition("/")[2]):
        raise InputError(f"Spark skips files whose names start with _ or a dot. Rename {shown}.")
    if is_folder and any(files.is_folder(f"{uri}/{log}") for log in ("_delta_log", ".hoodie")):
        raise InputError(
            f"{shown} is a Delta or Hudi table, whose files include deleted rows. Register it in "
            "the catalog and give table:NAME."
        )
    (base, *keys), *others = {(root, *keys) for root, keys in (_partition(f.uri) for f in found)}
    pattern = files.literal(uri) if is_file or is_folder else uri
    return Listing(pattern, found, base if keys and not (is_file or others) else None)


def example(listing: Listing) -> files.File:
    """The file that stands for all: the largest, since a part may be empty or a header alone."""
    return max(listing.files, key=lambda file: file.size)


def with_partitions(sheet: Sheet, listing: Listing) -> Sheet:
    """The sheet with a further column for each key of the key=value folders."""
    keys = _partition(example(listing).uri)[1] if listing.base and sheet.names else {}
    for key in (key for key in keys if key not in (sheet.names or [])):
        sheet = _with_column(sheet, listing, key, lambda uri, key=key: _partition(uri)[1][key])  # type: ignore[misc]
    return sheet


def with_time_from_name(sheet: Sheet, listing: Listing) -> Sheet:
    """The sheet with a last column that holds the time in each file's name."""
    if sheet.types and not files.is_local(listing.pattern):
        raise InputError("`time_from_name` is not for remote Parquet. Use folders like day=DATE.")
    return _with_column(sheet, listing, "the file's name", _time_in_name)


def _time_in_name(uri: str) -> str:
    """The date at a path's end, as in 2024-01.csv or 2024/01/31/a.csv; or else one number."""
    *folders, name = uri.split("/")
    for number, month in enumerate(calendar.month_name[1:], 1):
        called = rf"(?i:{month}|{month[:3]})[-_ ]?"
        name = re.sub(
            rf"(?<![A-Za-z]){called}(\d{{4}})|(\d{{4}})[-_ ]?{called}(?![A-Za-z])",
            rf"\g<1>\g<2>-{number:02}-",
            name,
        )
    dated = list(takewhile(re.compile(r"[-\d_]+").fullmatch, reversed(folders)))[::-1]
    if date := _DATE_IN_NAME.search(name) or _DATE_IN_NAME.search("-".join([*dated, name])):
        return f"{date['year']}-{date['month']}-{date['day'] or '01'} {date['hour'] or '00'}:00"
    numbers = re.findall(r"\d+", name.partition(".")[0]) * (not name.startswith("part-"))
    if len(numbers := [*dated[-1:], *numbers]) != 1 or not numbers[0].isdigit():
        raise InputError(f"The name of {files.display(uri)} holds no date, month or one number.")
    return str(int(numbers[0]))


def _with_column(sheet: Sheet, listing: Listing, name: str, of_file: Callable[[str], str]) -> Sheet:
    is_whole = all(map(is_plain_integer, {of_file(file.uri) for file in listing.files}))
    kind = (pa.int64() if is_whole else pa.large_string()) if sheet.types else pa.string()
    shown, width, own_pick = of_file(example(listing).uri), sheet.width, sheet.pick

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        def completed(batch: Batch) -> Batch:
            text, size = of_file(batch.file), len(next(iter(batch.columns.values())))
            column = pa.repeat(None if text == _NO_VALUE else text, size).cast(kind)
            added = {role: column for role, at in positions.items() if at == width}
            return replace(batch, columns=batch.columns | added)

        own = {role: at for role, at in positions.items() if at < width}
        return own_pick(own or {"_": 0}).map(completed)

    def extents(at: int) -> pa.Array | None:
        if at < width:
            return sheet.extents(at)
        texts = [of_file(file.uri) for file in listing.files for _ in range(2)]
        return None if _NO_VALUE in texts else pa.array(texts).cast(kind)

    return replace(
        sheet,
        extents=extents,
        names=sheet.names and [*sheet.names, name],
        width=width + 1,
        pick=pick,
        sample=lambda: [[*row, shown] for row in sheet.sample()],
        types=sheet.types and [*sheet.types, kind],
    )


def _partition(uri: str) -> tuple[str, dict[str, str]]:
    match = _PARTITION_FOLDERS.fullmatch(uri)
    assert match is not None
    folders = (folder.partition("=") for folder in match[2].split("/")[1:])
    return match[1], {unquote(key): unquote(value) for key, _, value in folders}
