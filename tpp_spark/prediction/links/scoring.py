"""Scoring: each node's best partners, by id, and on request why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Parcels, Rows
from tpp_spark.feature_sets.measuring import Cutoff, matrix
from tpp_spark.graph.blocks import Block, Columns, pair_keys
from tpp_spark.graph.ids import named
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.segments import offsets_of, run_starts
from tpp_spark.prediction.chosen_nodes import with_wanted
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import LISTED, NO_CANDIDATES, Candidates
from tpp_spark.prediction.links.ranking import COLUMNS, best_candidates, best_of, merged
from tpp_spark.prediction.links.sources import with_sources
from tpp_spark.prediction.problem import Problem, Request
from tpp_spark.prediction.scorer import REASONS_TYPE, Scorer

TOP_K, VIA = 10, 5
_RANKED = {"score": "float64", "rank": "int32"}
_ORDER = ("src", "rank")


def score(problem: Problem, cutoff: Cutoff, scorer: Scorer, request: Request) -> Rows:
    """`src`, `dst`, `score` and `rank`."""
    top_k = min(request.top_k or TOP_K, 2**31 - 1)
    if request.nodes is None:
        limits.check_two_paths(problem, cutoff)
    candidates = Candidates.at(cutoff, scorer.method.features).cached()
    if request.nodes is not None:
        candidates = candidates.around(with_wanted(candidates.snapshot, request.nodes)).cached()
        limits.check_wanted(problem, candidates.snapshot)
    snapshot = candidates.snapshot
    blocks = snapshot.blocks

    def ranked(best: Columns) -> Columns:
        scores = scorer.shown(best["score"])
        rounded = (scores[1:] == scores[:-1]) & (best["score"][1:] != best["score"][:-1])
        best = best | {"score": scores}
        if rounded.any():
            # Distinct log-odds can round to one probability, and equal scores go by partner.
            best = best_of(best, top_k, blocks)
        starts, rows = run_starts(best["node"]), np.arange(len(best["node"]), dtype=np.int32)
        return best | {
            "rank": rows + 1 - np.repeat(rows[starts], np.diff(starts, append=len(rows)))
        }

    best = _best_partners(candidates, scorer, top_k).map(ranked)
    if request.explain:
        return _explained(candidates, scorer, best).if_empty(NO_CANDIDATES)
    rows = named(named(best, snapshot, "partner", "dst"), snapshot, "node", "src", then_by="rank")
    return Rows.of(rows, snapshot.schema(["src", "dst"], **_RANKED), _ORDER).if_empty(NO_CANDIDATES)


def _best_partners(candidates: Candidates, scorer: Scorer, k: int) -> Parcels[Columns]:
    candidates = with_sources(candidates, scorer.method.sources, k)

    def rank(tile: Tile) -> Iterator[Columns]:
        if scorer.method.sources:
            return best_listed(tile, scorer, k)
        return best_candidates(tile, scorer.of_pairs, k)

    return merged(candidates.tiles(scorer.method.features), rank, k, candidates.snapshot.blocks)


def best_listed(tile: Tile, scorer: Scorer, k: int) -> Iterator[Columns]:
    """Each node's best k of the partners that it lists here. A pair is scored once."""
    listed = tile.table(LISTED)
    ends = listed["node"], listed["partner"]
    keys, pair_of_row = np.unique(
        pair_keys(np.minimum(*ends), np.maximum(*ends)), return_inverse=True
    )
    scores = np.empty(len(keys))
    for rows, pairs in tile.pairs((keys >> 32).astype(np.uint32), keys.astype(np.uint32)):
        scores[rows] = scorer.of_pairs(pairs)
    yield best_of(dict(zip(COLUMNS, (*ends, scores[pair_of_row]), strict=True)), k, ordered=False)


def _explained(candidates: Candidates, scorer: Scorer, best: Parcels[Columns]) -> Rows:
    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        table, ids = tile.table("best"), tile.nodes["id"]
        for rows, pairs in tile.pairs(table["node"], table["partner"]):
            yield {
                "src": ids[table["node"][rows]],
                "dst": ids[table["partner"][rows]],
                "score": table["score"][rows],
                "rank": table["rank"][rows],
                "common_neighbours": pairs.common.astype(np.int64),
                "via": _closest_common_neighbours(pairs),
                "reasons": scorer.reasons(matrix(scorer.method.features, pairs)),
            }

    snapshot = candidates.snapshot.map(Block.with_ids).with_pairs("best", best)
    reads = Reads(ends=("id",), centres=("id", "degree"))
    tiles = candidates.of(snapshot).tiles(scorer.method.features, reads)
    why = {"common_neighbours": "int64", "via": pa.list_(snapshot.id_type)}
    schema = snapshot.schema(["src", "dst"], **_RANKED, **why, reasons=REASONS_TYPE)
    return Rows.of(tiles.flat_map(rows), schema, _ORDER)


def _closest_common_neighbours(pairs: Pairs) -> pa.Array:
    """Those with the fewest other neighbours, whom every index here counts most."""
    pair = pairs.per_path(np.arange(len(pairs)))
    order = np.lexsort((pairs.centres("degree"), pair))
    first_few = order[np.arange(len(order)) - pairs.paths.offsets[pair] < VIA]
    ids = pairs.tile.centres["id"][pairs.path_centres[first_few]]
    return pa.ListArray.from_arrays(offsets_of(np.minimum(pairs.common, VIA)).astype(np.int32), ids)
