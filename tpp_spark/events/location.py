"""The files behind a path, folder or glob, and the columns that their key=value folders add."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.ids import is_plain_integer
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.storage import files
from tpp_spark.storage.files import Listing

_PARTITION_FOLDERS = re.compile(r"(.*?)((?:/[^/=]+=[^/]*)*)/[^/]*", re.DOTALL)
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
    if not (listing.base and sheet.names):
        return sheet
    shown = {k: v for k, v in _partition(example(listing).uri)[1].items() if k not in sheet.names}
    keys, width = list(shown), sheet.width
    numeric = [all(is_plain_integer(_partition(f.uri)[1][k]) for f in listing.files) for k in keys]
    kinds = [pa.string()] * len(keys)
    if sheet.types:
        kinds = [pa.int64() if whole else pa.large_string() for whole in numeric]

    def pick(positions: Mapping[str, int]) -> Parcels[Batch]:
        def completed(batch: Batch) -> Batch:
            values, size = _partition(batch.file)[1], len(next(iter(batch.columns.values())))
            added = {
                role: pa.repeat(None if text == _NO_VALUE else text, size).cast(kinds[at - width])
                for role, at in positions.items()
                if at >= width and (text := values[keys[at - width]]) is not None
            }
            return replace(batch, columns=batch.columns | added)

        own = {role: at for role, at in positions.items() if at < width}
        return sheet.pick(own or {"_": 0}).map(completed)

    return replace(
        sheet,
        names=sheet.names + keys,
        width=width + len(keys),
        pick=pick,
        sample=lambda: [row + list(shown.values()) for row in sheet.sample()],
        types=sheet.types and sheet.types + kinds,
    )


def _partition(uri: str) -> tuple[str, dict[str, str]]:
    match = _PARTITION_FOLDERS.fullmatch(uri)
    assert match is not None
    folders = (folder.partition("=") for folder in match[2].split("/")[1:])
    return match[1], {unquote(key): unquote(value) for key, _, value in folders}
