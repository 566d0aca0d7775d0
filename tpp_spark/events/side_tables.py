"""What the tables that come beside a log share: their ids must be written as the log's are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.errors import InputError
from tpp_spark.events import ids
from tpp_spark.events.cells import mask
from tpp_spark.events.sheet import Batch
from tpp_spark.events.status import Status

#: For each thing that may be wrong with a row, in words, the rows that have it.
Faults = dict[str, Any]


def checked_ids(
    batch: Batch, sides: Mapping[str, str | None], kind: pa.DataType, prefixes: Mapping[str, str]
) -> tuple[dict[str, Any], Faults]:
    """The id columns in `sides`. On a two-sided log, a plain id is of its column's side."""
    columns = {}
    faults: Faults = {} if batch.ragged is None else {"has another number of fields": batch.ragged}
    for role, side in sides.items():
        columns[role], found = ids.converted(batch.columns[role], kind, is_decoded=False)
        for fault, rows in found.items():
            misfit = f"has an id that is not of the events' type, {ids.type_name(kind)}"
            cause = "lacks an id" if fault == Status.NO_ID else misfit
            faults[cause] = faults.get(cause, False) | rows
        if prefixes:
            has_one = np.any([mask(pc.starts_with(columns[role], p)) for p in prefixes.values()], 0)
            if side:
                columns[role] = pc.if_else(
                    has_one, columns[role], ids.prefixed(columns[role], prefixes[side])
                )
            else:
                faults[
                    f"has an id that starts with neither {' nor '.join(prefixes.values())}"
                ] = ~has_one
    return columns, faults


def refuse_faults(batch: Batch, faults: Faults, name: str) -> None:
    for cause, rows in faults.items():
        if np.any(rows):
            raise InputError(f"A row of {name} {cause}: {batch.line(int(rows.argmax()))[:120]!r}")
