"""Scoring: each node's best partners, by id, and on request why."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DoubleType, IntegerType, LongType

from tpp_spark.graph.blocks import Block, Table
from tpp_spark.graph.naming import named
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.parcels import Parcels
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.segments import offsets_of, run_starts
from tpp_spark.measures.features import Cutoff, matrix
from tpp_spark.tasks import limits
from tpp_spark.tasks.links.candidates import Candidates
from tpp_spark.tasks.links.ranking import best_candidates, best_of, merged
from tpp_spark.tasks.links.shortlist import best_listed, with_shortlist
from tpp_spark.tasks.problem import Problem
from tpp_spark.tasks.scorer import REASONS_TYPE, Scorer
from tpp_spark.tasks.wanted import with_wanted

TOP_K, VIA = 10, 5
_RANKED = {"score": DoubleType(), "rank": IntegerType()}


def score(
    problem: Problem,
    cutoff: Cutoff,
    scorer: Scorer,
    top_k: int | None,
    nodes: DataFrame | None,
    explain: bool,
) -> DataFrame:
    """`src`, `dst`, `score` and `rank`."""
    top_k = top_k or TOP_K
    candidates = Candidates.at(cutoff, scorer.method.features).cached()
    if nodes is not None:
        candidates = candidates.around(with_wanted(candidates.snapshot, nodes)).cached()
        limits.check_wanted(problem, candidates.snapshot)
    snapshot = candidates.snapshot
    blocks = snapshot.blocks

    def ranked(best: Table) -> Table:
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
    if explain:
        return _explained(candidates, scorer, best)
    rows = named(named(best, snapshot, "partner", "dst"), snapshot, "node", "src", then_by="rank")
    return rows.rows(snapshot.schema(["src", "dst"], **_RANKED))


def _best_partners(candidates: Candidates, scorer: Scorer, k: int) -> Parcels[Table]:
    shortlisted = scorer.method.shortlisted
    if shortlisted:
        candidates = with_shortlist(candidates, k)

    def rank(tile: Tile) -> Iterator[Table]:
        if shortlisted:
            return best_listed(tile, scorer, k)
        return best_candidates(tile, scorer.of_pairs, k)

    return merged(candidates.tiles(scorer.method.features), rank, k, candidates.snapshot.blocks)


def _explained(candidates: Candidates, scorer: Scorer, best: Parcels[Table]) -> DataFrame:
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
    why = {"common_neighbours": LongType(), "via": ArrayType(snapshot.id_type)}
    schema = snapshot.schema(["src", "dst"], **_RANKED, **why, reasons=REASONS_TYPE)
    return tiles.flat_map(rows).rows(schema)


def _closest_common_neighbours(pairs: Pairs) -> pa.Array:
    """Those with the fewest other neighbours, whom every index here counts most."""
    pair = pairs.per_path(np.arange(len(pairs)))
    order = np.lexsort((pairs.centres("degree"), pair))
    first_few = order[np.arange(len(order)) - pairs.paths.offsets[pair] < VIA]
    ids = pairs.tile.centres["id"][pairs.path_centres[first_few]]
    return pa.ListArray.from_arrays(offsets_of(np.minimum(pairs.common, VIA)).astype(np.int32), ids)
