"""Bounded samples. A row's `draw` comes from its ids and the seed, and the smallest are kept."""

from __future__ import annotations

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.graph.blocks import Columns, concat, take
from tpp_spark.kernels.jit import Array

# Some rows, and counts that add up across tasks.
Counted = tuple[Columns, Array]


def smallest_draws(table: Columns, most: int) -> Columns:
    return take(table, np.argsort(table["draw"], kind="stable")[:most])


def gather(tables: Parcels[Counted], most: int) -> Counted:
    """The rows with the smallest draws, in that order, and the summed counts."""

    def merge(one: Counted, other: Counted) -> Counted:
        return smallest_draws(concat([one[0], other[0]]), most), one[1] + other[1]

    return tables.map(lambda part: (smallest_draws(part[0], most), part[1])).reduce(merge)
