"""How active each node and each link is: what `temporal` and `popular` start from."""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Features
from tpp_spark.feature_sets.recency import contact_ages, fade
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.graph.lists import to_levels
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.kernels.jit import Array


def liveliness(last_age: Array) -> Array:
    """A weight that halves with each horizon since the last contact."""
    return np.exp2(-last_age) + np.float32(1e-4)


def with_singles(block: Block, **columns: Array) -> Block:
    """Add node columns as float32, which halves the traffic and hides the order of sums."""
    return block.with_nodes(**{name: column.astype(np.float32) for name, column in columns.items()})


def activity(history: History, block: Block, clock: Clock) -> Block:
    """Node columns, among them `new`, the novelty, and three levels on each arc.

    `met` and `seen` are the ages of the first and last contact, and `traffic` the faded events.
    """
    first, last, busy = contact_ages(history, block.without_arcs(), clock).arcs.values()
    is_source = np.zeros(len(block.ids), np.bool_)
    is_source[block.present] = history.sent_at(history.arc_offsets[block.offsets[block.present]])
    return with_singles(
        block.with_nodes(is_source=is_source),
        links=block.degree,
        new=block.sum(fade(first)),
        live=block.sum(liveliness(last)),
        busy=block.sum(busy),
        age=block.max(first),
        since_new=-block.max(-first),
        idle=-block.max(-last),
    ).with_arcs(met=to_levels(first), seen=to_levels(last), traffic=to_levels(busy))


def _novelty_of_partner(pairs: Ends) -> list[Array]:
    of_s, of_t = pairs.ends("new")
    return [np.where(pairs.forward, of_t, of_s)]


POPULAR = Features(
    "popular",
    {"novelty": "The partner's recent new links"},
    _novelty_of_partner,
    readings=(activity,),
    reads=Reads(ends=("new",)),
    needs_paths=False,
)
