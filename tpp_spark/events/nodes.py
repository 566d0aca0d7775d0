"""Lists of nodes, such as those to score."""

import os
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Engine, Parcels
from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.infer.dialect import Dialect
from tpp_spark.events.infer.head import read_head
from tpp_spark.events.infer.names import end_columns, is_node_column
from tpp_spark.events.lines import Run, runs_of
from tpp_spark.events.location import example, find_files
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import as_text
from tpp_spark.events.sources import is_path, name_of, open_sheet
from tpp_spark.events.status import Status


def read_nodes(engine: Engine, source: Any, id_type: pa.DataType) -> Parcels[pa.Table]:
    """The `id`s that a file, DataFrame or list holds, in the events' type."""
    is_file = isinstance(source, str | os.PathLike)

    def checked(column: pa.Array) -> tuple[pa.Table, list[str]]:
        found, faults = ids.converted(column, id_type, is_decoded=False)
        missing = faults.pop(Status.NO_ID, np.zeros(len(column), np.bool_))
        misfit = reduce(or_, faults.values(), missing) & ~missing
        # An id that can't be one of the events' is unknown, like any that has no link.
        found = pc.if_else(misfit, None, found).filter(~missing)
        return pa.table({"id": found}), as_text(column.filter(misfit)[:1])

    listed = _listed(engine, source, id_type).map(checked).cached()
    parts = listed.map(lambda part: (len(part[0]), part[1])).collect()
    if is_file and (misfits := [text for _, texts in parts for text in texts]):
        raise InputError(
            f"{name_of(source)} lists {misfits[0]!r}, but the events' ids are of type "
            f"{ids.type_name(id_type)}. List one id per line, written as in the events."
        )
    if not any(count for count, _ in parts):
        raise InputError(
            f"{source if is_file else '`nodes`'} lists no nodes. List one id per line."
        )
    return listed.map(lambda part: part[0])


def _listed(engine: Engine, source: Any, id_type: pa.DataType) -> Parcels[pa.Array]:
    options = ReadOptions(header="yes", comments="no")
    if is_path(source):
        listing = find_files(engine, os.fspath(source))
        if head := read_head(example(listing), None):
            first = next(line for line in head.lines if line.strip())
            rows = {mark: Dialect(mark).cells(first) for mark in ",;\t"}
            named = [mark for mark, cells in rows.items() if _names_columns(cells)]
            if not named:
                # Above integers, anything that starts with a letter is a header.
                is_title = pa.types.is_integer(id_type) and first.lstrip('" ')[:1].isalpha()
                header = first if is_title or is_node_column(first) else ""
                return runs_of(engine, listing, head.encoding).map(lambda r: _by_line(r, header))
            options = options.model_copy(update={"delimiter": named[0]})
    elif (
        isinstance(source, Iterable)
        and not isinstance(source, str)
        and not hasattr(source, "columns")
    ):
        import pandas as pd

        source = pd.DataFrame(
            {"id": list(source.to_pylist() if hasattr(source, "to_pylist") else source)}
        )
    sheet = open_sheet(engine, source, options)
    names = sheet.names or []
    if ends := end_columns(names):
        raise InputError(
            f"{name_of(source)} lists pairs ({names[ends[0]]}, {names[ends[1]]}), not nodes. "
            "List one id per line."
        )
    found = [at for at, name in enumerate(names) if name.lower() == "id"]
    found = found or [at for at, name in enumerate(names) if is_node_column(name)]
    if sheet.width > 1 and len(found) != 1:
        raise InputError(
            f"{name_of(source)} has several columns. Name the one that lists the nodes 'id'."
        )
    position = {"id": found[0] if found else 0}
    ids.common_type(sheet, position, "string")  # Refuses a column that can't hold ids.
    return sheet.pick(position).map(lambda batch: batch.columns["id"])


def _names_columns(cells: list[str]) -> bool:
    return len(cells) > 1 and (any(map(is_node_column, cells)) or bool(end_columns(cells)))


def _by_line(run: Run, header: str) -> pa.Array:
    lines = (line.strip() for line in run[1].decode().split("\n") if line != header)
    cells = Dialect(",").cells
    return pa.array([cells(line)[0] if line[:1] == '"' else line for line in lines], ids.TEXT)
