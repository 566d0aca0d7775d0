"""When things happened: the columns behind both `temporal` methods.

Ages are in horizons before the cutoff, so a model means the same on any time scale. Direction
is ignored: many logs list the smaller id first, and ids often give away the order of arrival.
"""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Clock
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.kernels.ages import arc_ages
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import sort_ties


def fade(age: Array) -> Array:
    """A weight that halves at an eighth of a horizon, with a long tail."""
    return 1 / (1 + 8 * age)


def contact_ages(history: History, block: Block, clock: Clock) -> Block:
    """Arc columns `first_age`, `last_age` and `busy`, the faded count of the pair's events."""
    first, last, busy = arc_ages(history.times, history.arc_offsets, clock.as_of, clock.horizon)
    return block.with_arcs(first_age=first, last_age=last, busy=busy)


def occasions(history: History, clock: Clock) -> tuple[Array, Array]:
    """The node and the age of each distinct time at which a node has events.

    A paper with ten authors, or a mail to ten people, is one occasion.
    """
    places, times = history.places, history.times.copy()
    sort_ties(places, times)
    distinct = np.ones(len(times), np.bool_)
    distinct[1:] = (times[1:] != times[:-1]) | (places[1:] != places[:-1])
    return places[distinct], (clock.as_of - times[distinct]) / clock.horizon
