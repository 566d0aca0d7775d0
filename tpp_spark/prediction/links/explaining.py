"""Why a pair was suggested: its common neighbours, its source, and its strongest features."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import matrix
from tpp_spark.graph.blocks import Block, Columns, take
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.segments import offsets_of
from tpp_spark.prediction.links.candidates import LISTED, Candidates
from tpp_spark.prediction.links.sources import CommonNeighbours
from tpp_spark.prediction.scorer import REASONS_TYPE, Scorer

VIA = 5


def explanation_schema(scores: pa.Schema) -> pa.Schema:
    why = {"common_neighbours": "int64", "via": pa.list_(scores.field("src").type)}
    return pa.schema([*scores, *pa.schema(why | {"reasons": REASONS_TYPE, "source": "string"})])


def explained(candidates: Candidates, scorer: Scorer, scored: Parcels[Columns]) -> Parcels[Columns]:
    """The rows by id, with why. One whose score is NaN gets no reasons and no source."""
    sets, sources = scorer.method.features, scorer.method.sources or (CommonNeighbours(),)

    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        table, ids = {"score": np.empty(0)} | tile.table("best"), tile.nodes["id"]
        for has_score in (True, False):
            some = take(table, np.isnan(table["score"]) != has_score)
            for rows, pairs in tile.pairs(some["node"], some["partner"]):
                batch: dict[str, Any] = take(some, rows)
                batch |= {"src": ids[batch["node"]], "dst": ids[batch["partner"]]}
                batch |= {"common_neighbours": pairs.common.astype(np.int64), "via": _via(pairs)}
                yield batch | (
                    why(pairs)
                    if has_score
                    else dict.fromkeys(("reasons", "source"), [None] * len(pairs))
                )

    def why(pairs: Pairs) -> dict[str, Any]:
        fits = np.array([source.explains(pairs) for source in sources])
        phrases = pa.array([source.phrase for source in sources]).take(fits.argmax(axis=0))
        source = pc.if_else(fits.any(axis=0), phrases, None)
        return {"reasons": scorer.reasons(matrix(sets, pairs)), "source": source}

    own = {name: rows for name, rows in candidates.snapshot.own_pairs.items() if name != LISTED}
    snapshot = replace(candidates.snapshot, own_pairs=own).map(Block.with_ids)
    reads = Reads(ends=("id",), centres=("id", "degree"))
    return candidates.of(snapshot.with_pairs("best", scored)).tiles(sets, reads).flat_map(rows)


def _via(pairs: Pairs) -> pa.Array:
    """The common neighbours with the fewest other neighbours, whom every index here counts most."""
    pair = pairs.per_path(np.arange(len(pairs)))
    order = np.lexsort((pairs.centres("degree"), pair))
    first_few = order[np.arange(len(order)) - pairs.paths.offsets[pair] < VIA]
    ids = pairs.tile.centres["id"][pairs.path_centres[first_few]]
    return pa.ListArray.from_arrays(offsets_of(np.minimum(pairs.common, VIA)).astype(np.int32), ids)
