"""PageRank, from GraphFrames."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tpp_spark.engine.caching import once
from tpp_spark.engine.parcels import Parcels, Rows
from tpp_spark.feature_sets.measuring import Cutoff, Features
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.progress import step

RESTART = 0.15
# The error shrinks by 0.85 a step at worst, so this leaves about a millionth.
ITERATIONS = 80
# GraphX adds in no fixed order. Rounding lets nodes that tie in theory tie in fact.
SIGNIFICANT_BITS = 20


def with_pagerank(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """Node column `pagerank`, which averages 1."""
    return snapshot.with_credits(once(("pagerank", cutoff), lambda: _ranks(cutoff)))


def _ranks(cutoff: Cutoff) -> Parcels[Columns]:
    from tpp_spark.engine.spark.graphframes import page_rank

    def arcs(block: Block) -> Columns:
        return {"src": block.per_arc(block.codes), "dst": block.neighbours}

    def credits(tables: Iterator[pa.Table]) -> Iterator[Columns]:
        yield {"node": np.empty(0, np.uint32), "pagerank": np.empty(0)}
        for table in tables:
            fraction, exponent = np.frexp(table["pagerank"].to_numpy())
            rounded = np.ldexp(np.rint(fraction * 2**SIGNIFICANT_BITS), exponent - SIGNIFICANT_BITS)
            yield {"node": table["id"].to_numpy().astype(np.uint32), "pagerank": rounded}

    blocks = cutoff.snapshot().parcels
    nodes = Rows.of(blocks.map(lambda b: {"id": b.codes[b.present]}), pa.schema({"id": "int64"}))
    edges = Rows.of(blocks.map(arcs), pa.schema({"src": "int64", "dst": "int64"}))
    with step("PageRank"):
        return page_rank(nodes, edges, RESTART, ITERATIONS).pipe(credits)


PAGERANK = Features(
    "pagerank",
    {"pagerank": "Its PageRank"},
    lambda block: [block.nodes["pagerank"]],
    measures=(with_pagerank,),
)
