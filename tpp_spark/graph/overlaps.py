"""Weighted counts of the nodes that two lists share, for a batch of pairs.

Resource allocation, for one, counts each common contact as one over its degree:

    Overlap("contacts", "contacts", ra=({"degree": 1 / LEVELS}, {}))
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from tpp_spark.graph.blocks import Columns
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.pairs import Ends
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.lists import LANES, entry_weights, overlap, sums_of_products

#: The weight of a list's entry is a product. For each channel in it, the factor at each level.
Weight = Mapping[str, Array]


class Overlap:
    """Each term is a sum over the shared nodes, of their weight in one list times the other's."""

    def __init__(self, of_s: str, of_t: str, **terms: tuple[Weight, Weight]) -> None:
        self.lists, self.terms = (of_s, of_t), terms
        self._factors = [_factors([term[end] for term in terms.values()]) for end in (0, 1)]

    def mirrored(self) -> Overlap:
        """The same with the ends exchanged."""
        terms = {name: (of_t, of_s) for name, (of_s, of_t) in self.terms.items()}
        return Overlap(self.lists[1], self.lists[0], **terms)

    def sums(self, pairs: Ends) -> Columns:
        lists = [pairs.tile.lists[name] for name in self.lists]
        offsets, *places = shared(pairs, *lists)
        of_s, of_t = (
            entry_weights(at, one.levels, np.array(list(map(one.channels.index, names))), factors)
            for one, at, (names, factors) in zip(lists, places, self._factors, strict=True)
        )
        return dict(zip(self.terms, sums_of_products(of_s, of_t, offsets), strict=False))


def shared(pairs: Ends, of_s: Lists, of_t: Lists) -> tuple[Array, Array, Array]:
    """In segments by pair, the entries of the two lists that name the same node."""
    most = int((of_t.offsets[1:][pairs.t] - of_t.offsets[pairs.t]).sum())
    lists = ((one.offsets, one.members) for one in (of_s, of_t))
    return overlap(pairs.s, pairs.t, *lists, most)  # type: ignore[call-arg, arg-type]


def _factors(weights: Sequence[Weight]) -> tuple[list[str], Array]:
    """By channel, level and term. Level 0 means "none", so it makes a weight 0."""
    channels = list(dict.fromkeys(channel for weight in weights for channel in weight))
    lanes = -(-len(weights) * 2 // LANES) * LANES // 2
    factors = np.ones((len(channels), 256, lanes), np.float32)
    for lane, weight in enumerate(weights):
        for channel, factor in weight.items():
            factors[channels.index(channel), :, lane] = np.r_[0, factor[1:]]
    return channels, factors
