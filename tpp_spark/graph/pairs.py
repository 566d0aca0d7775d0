"""A batch of node pairs in a tile: what pair features are written in terms of."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather, maxima, sums

if TYPE_CHECKING:
    from tpp_spark.graph.pair_tiles import PairTile
    from tpp_spark.graph.tiles import Tile


@dataclass(frozen=True)
class Paths:
    """Two-paths in segments by pair: the tile's arcs from the centre to either end."""

    offsets: Array
    to_s: Array
    to_t: Array


@dataclass(frozen=True)
class Ends:
    """Which end is `s` depends on the blocks, so features must treat the two alike."""

    tile: PairTile
    s: Array
    t: Array
    #: Whether `s` is the node that asked, and `t` its partner.
    forward: Array | np.bool_

    def __len__(self) -> int:
        return len(self.s)

    @property
    def as_asked(self) -> tuple[Array, Array]:
        """The node that asked, and its partner."""
        return np.where(self.forward, self.s, self.t), np.where(self.forward, self.t, self.s)

    def ends(self, column: str) -> tuple[Array, Array]:
        """A node column at `s` and at `t`, by pair."""
        values = self.tile.nodes[column]
        return gather(values, self.s), gather(values, self.t)

    def smaller_larger(self, column: str) -> tuple[Array, Array]:
        at_s, at_t = self.ends(column)
        return np.minimum(at_s, at_t), np.maximum(at_s, at_t)


@dataclass(frozen=True)
class Pairs(Ends):
    """With their two-paths. Adamic-Adar is `pairs.sum(1 / np.log(pairs.centres("degree")))`."""

    tile: Tile
    common: Array
    find_paths: Callable[[], Paths]
    # The weighted count of two-paths, if `Tile.candidates` was asked for one.
    weighted: Array | None = None

    @cached_property
    def paths(self) -> Paths:
        return self.find_paths()

    @cached_property
    def path_centres(self) -> Array:
        return gather(self.tile.centre_of, self.paths.to_s)

    def arcs(self, column: str) -> tuple[Array, Array]:
        """An arc column from the common neighbour to `s` and to `t`, by two-path."""
        values = self.tile.arcs[column]
        return gather(values, self.paths.to_s), gather(values, self.paths.to_t)

    def centres(self, column: str) -> Array:
        """A node column at the common neighbour, by two-path."""
        return gather(self.tile.centres[column], self.path_centres)

    def per_path(self, pair_values: Array) -> Array:
        return np.repeat(pair_values, self.common)

    def sum(self, path_values: Array) -> Array:
        return sums(path_values, self.paths.offsets)

    def max(self, path_values: Array) -> Array:
        return maxima(path_values, self.paths.offsets)
