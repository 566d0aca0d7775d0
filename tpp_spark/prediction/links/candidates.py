"""The candidate pairs at a cutoff, and their labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff, Features, measure, reads_of
from tpp_spark.graph.blocks import Block, Columns, take
from tpp_spark.graph.history import History
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather
from tpp_spark.prediction.links.goal import Goal

LISTED, EXCLUDED = "listed", "excluded"
NO_CANDIDATES = "The result is empty: no two unlinked nodes have a common neighbour."


@dataclass(frozen=True)
class Candidates:
    """A measured snapshot whose pairs at distance two are the candidates.

    With `restricted`, only pairs with an end in the node column `wanted` are.
    """

    snapshot: Snapshot
    max_hub_degree: int | None
    restricted: bool = False

    @classmethod
    def at(cls, cutoff: Cutoff, sets: Iterable[Features]) -> Candidates:
        return cls(measure(cutoff, sets), cutoff.max_hub_degree)

    def of(self, snapshot: Snapshot) -> Candidates:
        """The same candidates, in a snapshot that has more columns or attached pairs."""
        return replace(self, snapshot=snapshot)

    def around(self, snapshot: Snapshot) -> Candidates:
        """Only the candidates of the nodes that are `wanted` in this snapshot."""

        def near(block: Block, far: Columns) -> Block:
            counts = block.sum(far["wanted"]).astype(np.int64)
            return block.with_arcs(to_wanted=far["wanted"]).with_nodes(wanted_neighbours=counts)

        return replace(self, snapshot=snapshot.with_neighbours(["wanted"], near), restricted=True)

    def cached(self) -> Candidates:
        return self.of(self.snapshot.cached())

    def with_future(self, cutoff: Cutoff) -> Candidates:
        """Attach the pairs with an event in the horizon, as the table `future`."""
        goal, interval = Goal.at(cutoff), cutoff.future()

        def pairs(history: History) -> Columns:
            block = goal.partners_in(history.between(*interval), sent=True)
            rows = block.rows_of(block.contacts())
            return rows if goal.directed else take(rows, rows["node"] < rows["partner"])

        return self.of(self.snapshot.with_pairs("future", cutoff.network.histories.map(pairs)))

    def tiles(self, sets: Iterable[Features], reads: Reads = Reads()) -> Parcels[Tile]:  # noqa: B008
        limit, restricted = self.max_hub_degree, self.restricted
        reads |= reads_of(sets) | Reads(ends=("wanted",) * restricted)
        if limit is None and not restricted:
            return self.snapshot.tiles(reads)

        def mark(block: Block) -> Block:
            return block.with_arcs(through=block.per_arc(centres(block, limit)))

        return self.snapshot.map(mark).tiles(reads, "through", "to_wanted" if restricted else None)

    def lean_tiles(self, sets: Sequence[Features], wave: range | None) -> Parcels[Any]:
        """Without the two-paths, if these features need none."""
        if any(features.needs_paths for features in sets):
            return self.tiles(sets)
        return self.snapshot.pair_tiles(reads_of(sets), wave)


def centres(block: Block, max_hub_degree: int | None) -> Array:
    """The nodes that serve as common neighbours."""
    serving: Array = block.nodes.get("wanted_neighbours", block.degree) > 0
    return serving if max_hub_degree is None else serving & (block.degree <= max_hub_degree)


def pair_draws(tile: Tile, s: Array, t: Array, seed: int, ordered: bool = False) -> Array:
    hashes = tile.nodes["hash"]
    return draws(gather(hashes, s) * np.uint64(3 if ordered else 1) + gather(hashes, t), seed)
