"""Tables of pairs that come beside a log: to exclude, to score, or scored elsewhere."""

import os
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.cells import numbers_in
from tpp_spark.events.infer.names import are_placeholders, end_columns, words
from tpp_spark.events.log import EventLog
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Batch, Sheet
from tpp_spark.events.side_tables import checked_ids, refuse_faults
from tpp_spark.events.sources import name_of, open_sheet

_SCORES = {"score", "probability", "prob", "prediction", "rating", "similarity", "weight"}


def read_pairs(log: EventLog, source: Any, scored: bool = False) -> Parcels[pa.Table]:
    """`src` and `dst` as the log has its ids, and perhaps `score`, from a file, table or list."""
    if isinstance(source, list | tuple | set):
        import pandas as pd

        rows = [row if isinstance(row, list | tuple) else [row] for row in source]
        source = pd.DataFrame(rows or None, columns=None if rows else ["src", "dst", "score"])
    sheet, name = open_sheet(log.engine, source, ReadOptions(comments="no")), name_of(source)
    positions, kind = _positions(sheet, name, scored), log.id_type
    ids.common_type(sheet, {end: positions[end] for end in ("src", "dst")}, "string")
    prefixes = log.prefixes

    def checked(batch: Batch) -> pa.Table:
        columns, faults = checked_ids(batch, {"src": "src", "dst": "dst"}, kind, prefixes)
        if scored:
            columns["score"], faults["has a score that is no plain number like 1234.5"] = (
                numbers_in(batch.columns["score"])
            )
        refuse_faults(batch, faults, name)
        table = pa.table(columns)
        return table.filter(~np.isnan(columns["score"])) if scored else table

    return sheet.pick(positions).map(checked)


def _positions(sheet: Sheet, name: str, scored: bool) -> dict[str, int]:
    roles = ["src", "dst", "score"][: 2 + scored]
    if sheet.names is None or are_placeholders(sheet.names):
        if sheet.width == len(roles):
            return {role: at for at, role in enumerate(roles)}
    else:
        ends = end_columns(sheet.names) or ((0, 1) if sheet.width == 2 else ())
        named = [at for at, column in enumerate(sheet.names) if set(words(column)) & _SCORES]
        exact = [at for at in named if sheet.names[at].lower() == "score"]
        found = [*ends, *(exact or named) * scored]
        if len(set(found)) == len(found) == len(roles):
            return dict(zip(roles, found, strict=True))
    shown = os.path.basename(name)
    raise InputError(
        f"Cannot tell which of the {sheet.width} column(s) of {shown} to use. Name them "
        f"{', '.join(roles)}."
    )
