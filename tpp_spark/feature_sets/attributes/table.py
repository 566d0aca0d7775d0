"""The attributes of a network's nodes, and their values at a cutoff."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.attributes import AttributeTable
from tpp_spark.graph.blocks import Block, Columns, concat, take
from tpp_spark.graph.ids import coded
from tpp_spark.graph.network import Network
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.progress import note, step


@dataclass(frozen=True, eq=False)
class Attributes:
    #: As in `AttributeTable`, with the code `node` for the id.
    rows: Parcels[Columns]
    kinds: dict[str, bool]

    @classmethod
    def of(cls, table: AttributeTable, network: Network) -> Attributes:
        name, per = table.name, " at the same time" * table.is_timed

        def counts(rows: pa.Table) -> Array:
            uses = rows.group_by(["id", "time"], use_threads=False).aggregate([([], "count_all")])
            for row in uses.filter(uses["count_all"].to_numpy() > 1)[:1].to_pylist():
                raise InputError(
                    f"{name} has {row['count_all']} rows for the id {row['id']!r}{per}. Keep one."
                )
            return np.array([len(rows), len(rows) - rows["node"].null_count])

        def known(rows: pa.Table) -> Columns:
            rows = rows.filter(rows["node"].is_valid()).drop_columns("id")
            return {column: rows[column].to_numpy() for column in rows.column_names}

        with step("Reading attributes"):
            rows = coded(table.rows, network.snapshot(), "id", "node").cached()
            given, found = sum(rows.map(counts).collect(), np.zeros(2, int))
        if not found:
            raise InputError(f"{name} has no id in common with the events. Write them alike.")
        if found < given:
            note(
                f"{given - found:,} of the {given:,} rows of attributes are of no node in the log."
            )
        return cls(rows.map(known), table.kinds)

    def at(self, snapshot: Snapshot, as_of: int, names: tuple[str, ...]) -> Snapshot:
        """Node columns `value NAME` and perhaps `number NAME`, from each node's latest row."""
        places = {name: list(self.kinds).index(name) for name in names}

        def receive(block: Block, mail: list[Columns]) -> Block:
            rows = concat(mail)
            rows = take(rows, np.lexsort((rows["time"], rows["node"])))
            rows = take(rows, rows["time"] < as_of)
            rows = take(rows, np.flatnonzero(np.diff(rows["node"], append=-1)))
            columns = {}
            for name, at in places.items():
                for kind, missing in (("value", 0), ("number", np.nan)):
                    if (values := rows.get(f"{kind} {at}")) is not None:
                        column = columns[f"{kind} {name}"] = np.full(
                            len(block.ids), missing, values.dtype
                        )
                        column[rows["node"] // block.blocks] = values
            return block.with_nodes(**columns)

        return snapshot.with_rows(self.rows, receive)
