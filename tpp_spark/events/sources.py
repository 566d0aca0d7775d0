"""From what the user gives to a sheet."""

import os
from dataclasses import replace
from typing import Any

from tpp_spark.engine.parcels import Engine
from tpp_spark.errors import InputError
from tpp_spark.events.delimited import delimited_sheet
from tpp_spark.events.infer.head import Head, read_head
from tpp_spark.events.json_lines import is_json, json_sheet
from tpp_spark.events.location import example, find_files, with_partitions, with_time_from_name
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet, frame_sheet
from tpp_spark.storage.files import TABLE, Listing


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and not os.fspath(source).startswith(TABLE)


def open_sheet(engine: Engine, source: Any, options: ReadOptions) -> Sheet:
    """A file, folder, glob, `table:NAME` or DataFrame. A file's content decides its format."""
    if is_path(source):
        return files_sheet(engine, find_files(engine, os.fspath(source)), options)
    if options.time_from_name:
        raise InputError("`time_from_name` is for files.")
    if hasattr(type(source), "sparkSession"):
        return frame_sheet(engine.external().frame(source))
    if isinstance(source, str):
        return frame_sheet(engine.external().table(source.removeprefix(TABLE)), format="table")
    if hasattr(source, "columns") and hasattr(source, "__arrow_c_stream__"):
        from tpp_spark.events.typed import memory_sheet

        return memory_sheet(engine, source)
    raise InputError(f"Give a path, a DataFrame or an Arrow table, not a {type(source).__name__}.")


def files_sheet(engine: Engine, listing: Listing, options: ReadOptions) -> Sheet:
    if head := read_head(example(listing), options.encoding):
        sheet = _text_sheet(engine, listing, head, options)
    else:
        from tpp_spark.events.typed import parquet_sheet  # It imports Arrow's Parquet library.

        sheet = parquet_sheet(engine, listing)
    sheet = replace(sheet, listing=listing)
    return with_time_from_name(sheet, listing) if options.time_from_name else sheet


def _text_sheet(engine: Engine, listing: Listing, head: Head, options: ReadOptions) -> Sheet:
    if is_json(head):
        sheet = json_sheet(engine, listing, head)
    else:
        sheet = delimited_sheet(engine, listing, head, options)
    size = head.lines_per_byte * sum(file.size for file in listing.files)
    return with_partitions(replace(sheet, size=size), listing)


def name_of(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the DataFrame"


def short_name(source: Any) -> str:
    """For a report: without the folders, which may hold secrets."""
    is_path = isinstance(source, str | os.PathLike)
    return os.fspath(source).rstrip("/").rpartition("/")[2] if is_path else "The events"
