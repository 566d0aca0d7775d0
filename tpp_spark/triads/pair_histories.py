"""What can happen to a pair in a window, with and without direction.

An arc's `types` holds its history in each of several windows as the bits of one integer.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from tpp_spark.graph.history import IN, OUT, History
from tpp_spark.graph.pairs import Pairs
from tpp_spark.kernels import transitions
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.directed_types import REVERSE, TYPE_OF


class Undirected:
    """A link is 1 lost, 2 gained or 3 kept. A triad's type is its number of links."""

    windows_per_pass = 30
    #: By history: the same from the other end, and the pair's state before and after.
    reverse = np.arange(4)
    after, before = np.divmod(reverse, 2)
    #: By the states of its three pairs, a triad's type.
    triad_types = np.indices((2, 2, 2)).sum(axis=0)

    def ways(self, history: History) -> list[Array | bool]:
        """Masks of the events that count apart."""
        return [True]

    def types(self, before: Sequence[Array], after: Sequence[Array], windows: int) -> Array:
        """From a bit for each window, for each of the `ways`."""
        return after[0].astype(np.int64) << 32 | before[0]  # type: ignore[no-any-return]

    def degrees(self, types: Array, offsets: Array, windows: int) -> tuple[Array, Array]:
        return transitions.typed_degrees(types, offsets, windows)

    def triangles(self, pairs: Pairs, of_edges: Array, counts: Array) -> None:
        """Add the triangles on these edges to `counts[window, history, history, history]`."""
        found = np.zeros((len(counts), 4, 4), np.int64)
        transitions.typed_triangles(pairs.per_path(of_edges), *pairs.arcs("types"), found)
        for three in combinations_with_replacement((1, 2, 3), 3):
            counts[:, *three] += found[:, three.count(1), three.count(2)]


class Directed(Undirected):
    """A history is the dyad before, plus four times the dyad after."""

    windows_per_pass = 15
    after, before = np.divmod(np.arange(16), 4)
    reverse = REVERSE[before] + 4 * REVERSE[after]
    triad_types = TYPE_OF

    def ways(self, history: History) -> list[Array | bool]:
        return [history.sent, ~history.sent]

    def types(self, before: Sequence[Array], after: Sequence[Array], windows: int) -> Array:
        types = np.zeros(len(before[0]), np.int64)
        for way, was, now in zip((OUT, IN), before, after, strict=True):
            for window in range(windows):
                history = way * ((was >> window & 1) + 4 * (now >> window & 1))
                types |= history.astype(np.int64) << 4 * window
        return types

    def degrees(self, types: Array, offsets: Array, windows: int) -> tuple[Array, Array]:
        return transitions.directed_degrees(types, offsets, windows)

    def triangles(self, pairs: Pairs, of_edges: Array, counts: Array) -> None:
        outward = int("01" * 2 * self.windows_per_pass, 2)
        backwards = (of_edges & outward) << 1 | of_edges >> 1 & outward
        across = pairs.per_path(np.where(pairs.forward, of_edges, backwards))
        transitions.directed_triangles(*pairs.arcs("types"), across, counts)
