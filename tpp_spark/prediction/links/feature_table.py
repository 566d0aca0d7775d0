"""The features and labels of all candidate pairs, for users' own models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Rows
from tpp_spark.feature_sets.measuring import Cutoff, Features, columns_of, matrix
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import NO_CANDIDATES, Candidates
from tpp_spark.prediction.problem import Problem


def feature_table(
    problem: Problem, cutoff: Cutoff, sets: Sequence[Features], labelled: bool, max_cells: int
) -> Rows:
    """`src` < `dst`, `label` and a column for each feature."""
    names = columns_of(sets)
    limits.check_table(problem, cutoff, len(names) + 3, max_cells)

    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        for pairs in tile.candidates():
            swap = np.greater(*pairs.ends("code"))
            src, dst = np.where(swap, pairs.t, pairs.s), np.where(swap, pairs.s, pairs.t)
            label = tile.rows("future", src, dst) >= 0 if labelled else [None] * len(pairs)
            ends = {"src": tile.nodes["id"][src], "dst": tile.nodes["id"][dst], "label": label}
            yield ends | dict(zip(names, matrix(sets, pairs), strict=True))

    snapshot = Candidates.at(cutoff, sets).cached().snapshot.map(Block.with_ids)
    candidates = Candidates(snapshot, cutoff.max_hub_degree).with_future(cutoff)
    schema = snapshot.schema(["src", "dst"], label="bool", **dict.fromkeys(names, "float64"))
    table = candidates.tiles(sets, Reads(ends=("id",))).flat_map(rows)
    return Rows.of(table, schema, ["src", "dst"]).if_empty(NO_CANDIDATES)
