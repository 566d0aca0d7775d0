"""Scoring: each node's best partners, or the pairs that the user gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels, Rows, shuffle
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Columns, in_parts, pair_keys
from tpp_spark.graph.ids import named
from tpp_spark.graph.pair_tiles import PairTile
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.chosen_nodes import codes_of
from tpp_spark.prediction.links import given
from tpp_spark.prediction.links.candidates import LISTED, NO_CANDIDATES, Candidates
from tpp_spark.prediction.links.explaining import explained, explanation_schema
from tpp_spark.prediction.links.goal import Goal, among, unordered
from tpp_spark.prediction.links.listing import Scope, candidates_of, list_length
from tpp_spark.prediction.links.naming import named_lists, ranked_lists
from tpp_spark.prediction.links.ranking import best_candidates, best_of, from_tiles, merged
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.requests import Request
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import step

#: At a time. Tiles that hold the most active nodes have several times the usual number.
SCORED_ROWS = 6_000_000
_NO_STRANGERS = "The result is empty: every pair that could be suggested is linked or excluded."


def score(problem: Problem, cutoff: Cutoff, scorer: Scorer, request: Request) -> Rows:
    """`src`, `dst`, `score` and `rank`; for given pairs, without the rank."""
    if request.pairs is not None:
        return _score_pairs(cutoff, scorer, request.pairs, request.explain)
    k, network = list_length(request.top_k), cutoff.network
    wanted = excluded = None
    if request.nodes is not None:
        wanted = codes_of(request.nodes, cutoff.snapshot())
    if request.exclude is not None:
        pairs = given.with_codes(request.exclude, cutoff.snapshot(), "`exclude`")
        excluded = pairs.map(given.known_rows)
        excluded = excluded if cutoff.directed else excluded.map(given.both_ways)
    candidates = candidates_of(problem, cutoff, scorer.method, Scope(k, wanted, excluded))
    if request.explain:
        candidates = candidates.cached()

    best = _in_waves(candidates, scorer, k)
    schema = candidates.snapshot.schema(["src", "dst"], score="float64", rank="int32")
    if request.explain:
        rows = explained(candidates, scorer, ranked_lists(best, k, network.blocks, scorer.shown))
        schema = explanation_schema(schema)
    else:
        rows = named_lists(best, k, network, problem.survey(cutoff), scorer.shown)
    why_empty = NO_CANDIDATES if scorer.method.needs_paths else _NO_STRANGERS
    return Rows.of(rows, schema, ["src", "rank"]).if_empty(why_empty)


def _in_waves(candidates: Candidates, scorer: Scorer, k: int) -> list[Parcels[Columns]]:
    """`scored`. On a large network, each wave of tiles is finished before the next begins."""
    snapshot = candidates.snapshot
    if (
        scorer.method.needs_paths
        or len(snapshot.waves) == 1
        or not snapshot.parcels.engine.can_settle
    ):
        return [scored(candidates, scorer, k)]
    candidates = candidates.of(snapshot.settled())
    found: list[Parcels[Columns]] = []
    for number, wave in enumerate(snapshot.waves, 1):
        with step(f"Scoring pairs, wave {number} of {len(snapshot.waves)}"):
            rows = [*found, scored(candidates, scorer, k, wave)]
            found = [merged(rows, k, snapshot.blocks).settled()]
    return found


def scored(
    candidates: Candidates, scorer: Scorer, k: int | None, wave: range | None = None
) -> Parcels[Columns]:
    """Rows among which lie each node's best k; without a k, all that its sources list."""

    def rank(tile: Any) -> Iterator[Columns]:
        if not scorer.method.sources:
            yield from best_candidates(tile, scorer.of_candidates, k or 0)
            return
        for rows in in_parts(tile.table(LISTED), SCORED_ROWS):
            rows["score"] = _listed_scores(tile, scorer, rows["node"], rows["partner"])
            yield rows if k is None else best_of(rows, k, ordered=False)

    return from_tiles(candidates.lean_tiles(scorer.method.features, wave), rank)


def _listed_scores(tile: PairTile, scorer: Scorer, nodes: Array, partners: Array) -> Array:
    if not scorer.method.needs_paths:
        return scorer.of_rows(tile, nodes, partners)
    # With hundreds of trees, it pays to score a pair that both ends list only once.
    keys = pair_keys(*unordered(nodes, partners).values())
    _, firsts, pair_of_row = np.unique(keys, return_index=True, return_inverse=True)
    return scorer.of_rows(tile, nodes[firsts], partners[firsts])[pair_of_row]


def _score_pairs(cutoff: Cutoff, scorer: Scorer, pairs: Parcels[pa.Table], explain: bool) -> Rows:
    """The score is null for a pair that is no candidate of any list, whatever its length."""
    method, network, two_sided = scorer.method, cutoff.network, cutoff.two_sided
    goal = Goal.at(cutoff)
    pairs = given.with_codes(pairs, cutoff.snapshot(), "`pairs`")
    measured = Candidates.at(cutoff, method.features)
    if explain:
        measured = measured.cached()

    def rank(tile: Tile) -> Iterator[Columns]:
        rows = tile.table("given")
        s, t = rows["node"], rows["partner"]
        is_open = goal.is_open(tile, goal.case_of(s, t))
        if method.needs_paths:  # These are for strangers.
            is_open &= ~among(unordered(s, t), tile.edges)
        if two_sided:
            is_open &= tile.nodes["is_source"][s] != tile.nodes["is_source"][t]
        if method.needs_paths and scorer.predictor:  # It has learnt of no other pairs.
            for some, batch in tile.pairs(s, t):
                is_open[some] &= batch.common > 0
        scores = np.full(len(s), np.nan)
        scores[is_open] = scorer.shown(scorer.of_rows(tile, s[is_open], t[is_open]))
        yield rows | {"score": scores}

    asked = measured.of(measured.snapshot.with_pairs("given", pairs.map(given.known_rows)))
    found = from_tiles(
        asked.tiles(method.features, Reads(ends=("is_source",) * two_sided) | goal.reads), rank
    )
    schema = measured.snapshot.schema(["src", "dst"], score="float64")
    if explain:
        rows, schema = explained(measured, scorer, found), explanation_schema(schema)
    else:
        rows = named(named(found, network, "partner", "dst"), network, "node", "src")

    def with_nulls(columns: dict[str, Any]) -> dict[str, Any]:
        return columns | {"score": pa.array(np.asarray(columns["score"]), from_pandas=True)}

    def unknown(table: pa.Table) -> dict[str, Any]:
        rest = table.filter(~given.is_known(table))
        nothing = {field.name: pa.nulls(len(rest), field.type) for field in schema}
        return nothing | {"src": rest["src"], "dst": rest["dst"]}

    blocks = network.blocks
    parts = [Rows.of(part, schema).parts for part in (rows.map(with_nulls), pairs.map(unknown))]
    senders = [
        part.by_task(lambda task, some: ((task % blocks, t) for t in some)) for part in parts
    ]
    return Rows(shuffle(senders, blocks, iter), schema, ["src", "dst"]).if_empty(
        "No pair was given."
    )
