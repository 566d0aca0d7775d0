"""A whole snapshot in one process, for the few baselines that cannot do without."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tpp_spark.graph.blocks import Block, Columns, concat, select, take
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import offsets_of


@dataclass(frozen=True)
class WholeGraph:
    """Adjacency lists. Nodes are numbered by their hash, so the order of ids has no effect."""

    codes: Array
    offsets: Array
    neighbours: Array
    arcs: Columns

    @classmethod
    def of(cls, blocks: Iterable[Block], arcs: Iterable[str] = ()) -> WholeGraph:
        blocks = list(blocks)
        nodes = concat(
            [take({"code": b.codes, "hash": b.nodes["hash"]}, b.present) for b in blocks]
        )
        codes = nodes["code"][np.lexsort((nodes["code"], nodes["hash"]))]
        number = np.zeros(sum(len(block.ids) for block in blocks), np.uint32)
        number[codes] = np.arange(len(codes))

        def numbered(block: Block) -> Columns:
            ends = {"src": number[block.per_arc(block.codes)], "dst": number[block.neighbours]}
            return ends | select(block.arcs, arcs)

        table = concat([numbered(block) for block in blocks])
        table = take(table, np.lexsort((table["dst"], table["src"])))
        offsets = offsets_of(np.bincount(table.pop("src"), minlength=len(codes)))
        return cls(codes, offsets, table.pop("dst"), table)

    @property
    def degree(self) -> Array:
        return np.diff(self.offsets).astype(np.int64)
