"""Counting triples by the types of their three pairs, without enumerating them.

A table here is indexed by the types of x-y, x-z and y-z, over ordered triples (x, y, z). Type 0 is
"no link", and `reverse` gives each type as the pair's other end sees it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tpp_spark.kernels.jit import Array


@dataclass(frozen=True)
class Surroundings:
    """What lies around x. A last axis runs over several x, or else all is summed over `nodes`."""

    nodes: int
    #: Its links by type, and the products of those.
    degrees: Array
    products: Array
    #: By the type of the link to a neighbour, that neighbour's `degrees`.
    beyond: Array
    triangles: Array

    def triples(self, n: int, arcs: Array, reverse: Array) -> Array:
        """In a network of n nodes, whose degrees sum to `arcs`."""
        degrees, table, types = self.degrees, self.triangles.copy(), np.arange(len(reverse))
        centred, onward = self.products.copy(), self.beyond.copy()
        centred[types, types] -= degrees
        onward[types, reverse] -= degrees
        # First let index 0 stand for any type. Then take the other types away, an axis at a time.
        table[:, :, 0], table[:, 0, :], table[0] = centred, onward, onward[:, reverse]
        table[:, 0, 0] = table[0, :, 0] = degrees * (n - 2)
        table[0, 0] = self.nodes * arcs - degrees - degrees[reverse]
        table[0, 0, 0] = self.nodes * (n - 1) * (n - 2)
        for axis in range(3):
            along = np.moveaxis(table, axis, 0)
            along[0] -= along[1:].sum(axis=0)
        return table


def all_triples(n: int, arcs: Array, products: Array, triangles: Array, reverse: Array) -> Array:
    """Of the whole network, in Python's integers."""
    arcs, products, triangles = (one.astype(object) for one in (arcs, products, triangles))
    return Surroundings(n, arcs, products, products[reverse], triangles).triples(n, arcs, reverse)


def in_every_order(triangles: Array, reverse: Array) -> Array:
    """From a table that has each triangle once, to one that has it in all six orders."""

    def swap_y_z(table: Array) -> Array:
        return table.transpose(1, 0, 2)[:, :, reverse]

    from_x = triangles + swap_y_z(triangles)
    from_y = from_x[reverse].transpose(0, 2, 1)
    return from_x + from_y + swap_y_z(from_y)  # type: ignore[no-any-return]


def tally(triples: Array, kinds: Array, count: int) -> list[int]:
    """The unordered triples of each of `count` kinds, given the kind of each cell."""
    totals = np.zeros(count, object)
    np.add.at(totals, kinds, triples)
    return (totals // 6).tolist()  # type: ignore[no-any-return]
