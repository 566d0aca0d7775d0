"""The user's own tables of pairs, as codes: pairs to exclude, to score, or scored elsewhere."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.feature_sets.measuring import Cutoff, measure
from tpp_spark.graph.blocks import Block, Columns, concat, pair_keys, take
from tpp_spark.graph.ids import coded
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in
from tpp_spark.prediction.links.goal import Goal
from tpp_spark.progress import note


def with_codes(pairs: Parcels[pa.Table], snapshot: Snapshot, name: str) -> Parcels[pa.Table]:
    """Each distinct `src`, `dst` with `node` and `partner`, which are null for an unknown id."""

    def distinct(table: pa.Table) -> pa.Table:
        best = [("score", "max")] * ("score" in table.column_names)
        found = table.group_by(["src", "dst", "node"], use_threads=False).aggregate(best)
        return found.rename_columns([name.removesuffix("_max") for name in found.column_names])

    by_source = coded(pairs, snapshot, "src", "node").map(distinct)
    both = coded(by_source, snapshot, "dst", "partner").cached()

    def counts(table: pa.Table) -> Array:
        return np.array([len(table), np.count_nonzero(is_known(table))])

    given, known = sum(both.map(counts).collect(), np.zeros(2, int))
    if given and not known:
        raise InputError(
            f"None of the {given:,} pairs of {name} joins two nodes that have a link before the "
            "cutoff. Write the ids as in the events."
        )
    if known < given:
        note(f"{given - known:,} of the {given:,} pairs of {name} are not of two known nodes.")
    return both


def is_known(table: pa.Table) -> Array:
    return pc.not_equal(table["node"], table["partner"]).fill_null(False).to_numpy()  # type: ignore[no-any-return]


def known_rows(table: pa.Table) -> Columns:
    known = table.drop_columns(["src", "dst"]).filter(is_known(table))
    return {name: known[name].to_numpy() for name in known.column_names}


def both_ways(rows: Columns) -> Columns:
    return concat([rows, {"node": rows["partner"], "partner": rows["node"]}])


def open_rows(rows: Parcels[Columns], cutoff: Cutoff) -> Parcels[Columns]:
    """The rows that a list could hold."""
    goal = Goal.at(cutoff)

    def receive(block: Block, mail: list[Columns]) -> Block:
        rows = concat(mail)
        keys = pair_keys(rows["node"] // block.blocks, rows["partner"])
        is_open = goal.admits(places_in(goal.linked(block).keys, keys) >= 0)
        return block.without_arcs().with_arcs(**take(rows, is_open))

    return measure(cutoff, []).with_rows(rows, receive).parcels.map(lambda block: block.arcs)
