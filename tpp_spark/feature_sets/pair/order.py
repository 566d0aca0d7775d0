"""Which end of a pair comes first in the features of `temporal`, and features from node columns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tpp_spark.feature_sets.measuring import Features, Reading
from tpp_spark.graph.pairs import Ends
from tpp_spark.kernels.jit import Array

#: In a description, these stand for the words that suit the model.
ENDS = {"first": "<first>", "second": "<second>"}
FLOOR = np.float32(0.01)


class Order:
    """The sender comes first if links are directed. Otherwise the node of higher `precedence`."""

    def __init__(self, pairs: Ends) -> None:
        self.pairs = pairs
        if pairs.tile.constants.get("directed"):
            self.leads, self.ties = np.broadcast_to(pairs.forward, len(pairs)), np.empty(0, int)
        else:
            of_s, of_t = pairs.ends("precedence")
            self.leads, self.ties = of_s >= of_t, np.flatnonzero(of_s == of_t)

    @property
    def nodes(self) -> tuple[Array, Array]:
        s, t = self.pairs.s, self.pairs.t
        return np.where(self.leads, s, t), np.where(self.leads, t, s)

    def of(self, at_s: Array, at_t: Array) -> tuple[Array, Array]:
        """At the first end and at the second. Where neither is first, both get the mean."""
        one, other = np.where(self.leads, at_s, at_t), np.where(self.leads, at_t, at_s)
        one[self.ties] = other[self.ties] = (at_s[self.ties] + at_t[self.ties]) / 2
        return one, other

    def ends(self, columns: Sequence[str]) -> list[Array]:
        """The values of the columns that `of_both_ends` describes."""
        return [values for name in columns for values in self.of(*self.pairs.ends(name))]


def of_both_ends(descriptions: dict[str, str]) -> dict[str, str]:
    """From node columns whose description has {} for the node, to columns of a pair."""
    return {
        f"{name}_{end}": text.replace("{}", who)
        for name, text in descriptions.items()
        for end, who in ENDS.items()
    }


def of_one_node(name: str, descriptions: dict[str, str], who: str, reading: Reading) -> Features:
    """The same node columns as features of the node itself."""
    return Features(
        name,
        logged({column: text.format(who) for column, text in descriptions.items()}),
        lambda block: logarithms([block.nodes[column] for column in descriptions]),
        readings=(reading,),
    )


def logged(descriptions: dict[str, str]) -> dict[str, str]:
    return {f"log_{name}": text for name, text in descriptions.items()}


def logarithms(rows: Sequence[Array] | Array) -> Array:
    """Of values that may be 0. An array is overwritten."""
    features = np.asarray(rows, np.float32)
    features += FLOOR
    return np.log(features, out=features)
