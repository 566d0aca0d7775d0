"""Marking the nodes that a job is confined to, such as those of `score --nodes`."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.ids import coded
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.progress import note


def codes_of(nodes: Parcels[pa.Table], snapshot: Snapshot) -> Parcels[Array]:
    """Of the `id`s in `nodes` that the snapshot has."""
    found = coded(nodes, snapshot, "id", "code").cached()

    def distinct(table: pa.Table) -> Array:
        return np.array(
            [
                pc.count_distinct(table["id"], "all").as_py(),
                pc.count_distinct(table["code"]).as_py(),
            ]
        )

    listed, present = found.map(distinct).reduce(np.add).tolist()
    if not present:
        raise InputError(
            f"None of the {listed:,} listed nodes has a link before the cutoff. Write the ids as "
            "results have them, such as user:7 for two kinds of node."
        )
    if present < listed:
        note(f"{listed - present:,} of the {listed:,} listed nodes have no link before the cutoff.")
    return found.map(lambda table: table["code"].drop_null().to_numpy())


def with_wanted(snapshot: Snapshot, codes: Parcels[Array]) -> Snapshot:
    """Node column `wanted`, true for these codes."""
    credits = codes.map(lambda some: {"node": some, "wanted": np.ones(len(some), np.bool_)})

    def none_wanted(block: Block) -> Block:
        return block.with_nodes(wanted=np.zeros(len(block.ids), np.bool_))

    return snapshot.map(none_wanted).with_credits(credits)
