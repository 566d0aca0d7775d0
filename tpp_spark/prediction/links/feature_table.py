"""The features and labels of all candidate pairs, for users' own models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Rows
from tpp_spark.feature_sets.measuring import Cutoff, columns_of, matrix
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import LISTED, NO_CANDIDATES, Candidates
from tpp_spark.prediction.links.goal import Goal, is_papers_task
from tpp_spark.prediction.links.listing import Scope, listed_candidates
from tpp_spark.prediction.methods import DEFAULT, Method, features_of
from tpp_spark.prediction.problem import Problem


def feature_table(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], labelled: bool, max_cells: int
) -> Rows:
    """`src` < `dst`, `label` and the features, of the pairs at distance two.

    For two sides, repeats or directed links, it is of the pairs that `temporal` lists.
    """
    # A baseline's score for a partner is no feature of the pair.
    sets = features_of([m for m in methods if m.learner or not m.sources] or methods)
    names, goal = columns_of(sets), Goal.at(cutoff)
    is_listed = not is_papers_task(cutoff)
    if is_listed:
        (default,) = problem.methods(DEFAULT, cutoff).values()
        sources = default.sources
        limits.check_lists(problem, cutoff, sources, len(names) + 3, max_cells)
        both = Method(tuple(features_of([default, Method(tuple(sets))])), sources=sources)
        candidates = listed_candidates(cutoff, both, Scope())
    else:
        limits.check_table(problem, cutoff, len(names) + 3, max_cells)
        candidates = Candidates.at(cutoff, sets).cached()

    def batches(tile: Tile) -> Iterator[Pairs]:
        if not is_listed:
            return tile.candidates()
        listed = goal.cases(tile.table(LISTED))
        return (pairs for _, pairs in tile.pairs(listed["s"], listed["t"]))

    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        for pairs in batches(tile):
            if not goal.directed:
                pairs = replace(pairs, forward=np.less(*pairs.ends("code")))
            src, dst = pairs.as_asked
            label = tile.rows("future", src, dst) >= 0 if labelled else [None] * len(pairs)
            ends = {"src": tile.nodes["id"][src], "dst": tile.nodes["id"][dst], "label": label}
            yield ends | dict(zip(names, matrix(sets, pairs).astype(float), strict=True))

    candidates = candidates.of(candidates.snapshot.map(Block.with_ids)).with_future(cutoff)
    kinds = dict.fromkeys(names, "float64")
    schema = candidates.snapshot.schema(["src", "dst"], label="bool", **kinds)
    table = candidates.tiles(sets, Reads(ends=("id",))).flat_map(rows)
    return Rows.of(table, schema, ["src", "dst"]).if_empty(NO_CANDIDATES)
