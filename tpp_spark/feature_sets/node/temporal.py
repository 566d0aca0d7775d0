"""The newcomer features of `temporal`: own activity, positions, and how the neighbours fare."""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.recency import contact_ages, occasions
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.positions import positions, with_triangles


def own_activity(history: History, block: Block, clock: Clock) -> Block:
    (places, ages), size = occasions(history, clock), len(block.ids)
    age, first_age = block.max(block.arcs["first_age"]), block.arcs["first_age"]
    log_occasions = np.log(np.maximum(np.bincount(places, minlength=size), 1))
    youth = np.exp2(-2 * age)
    return block.with_nodes(
        log_age=np.log(age + 0.02),
        log_idle=np.log(0.02 - block.max(-block.arcs["last_age"])),
        log_occasions=log_occasions,
        log_recent_occasions=np.log(np.bincount(places, np.exp2(-4 * ages), size) + 0.1),
        log_new_links=np.log(block.sum(np.exp2(-4 * first_age)) + 0.1),
        strength=block.sum(block.arcs["busy"]),
        youth=youth,
        young_occasions=youth * log_occasions,
    )


def with_neighbours_activity(snapshot: Snapshot, _: Cutoff) -> Snapshot:
    """Two rounds: the neighbours, then the neighbours' other contacts."""

    def first(block: Block, far: Columns) -> Block:
        return block.with_nodes(
            log_attention=np.log(block.sum(block.arcs["busy"] / far["strength"]) + 0.02),
            neighbour_degree=_mean(block, np.log(far["degree"])),
            neighbour_new_links=_mean(block, far["log_new_links"]),
            neighbour_occasions=_mean(block, far["log_recent_occasions"]),
            busiest_neighbour=block.max(far["log_recent_occasions"]),
            neighbour_youth=block.sum(far["youth"]),
            peers_occasions=block.sum(far["young_occasions"]),
        )

    def second(block: Block, far: Columns) -> Block:
        # How active each neighbour's young contacts are, apart from this node itself.
        total = far["peers_occasions"] - block.per_arc(block.nodes["young_occasions"])
        others = far["neighbour_youth"] - block.per_arc(block.nodes["youth"])
        return block.with_nodes(
            second_neighbour_new_links=_mean(block, far["neighbour_new_links"]),
            peer_occasions=_mean(block, total / (others + 1)),
        )

    near = [
        "degree",
        "strength",
        "youth",
        "young_occasions",
        "log_new_links",
        "log_recent_occasions",
    ]
    beyond = ["neighbour_new_links", "neighbour_youth", "peers_occasions"]
    return snapshot.with_neighbours(near, first).with_neighbours(beyond, second)


def _mean(block: Block, arc_values: Array) -> Array:
    return block.sum(arc_values) / np.maximum(block.degree, 1)


def _columns(block: Block) -> list[Array]:
    _, _, p3, p4, p5 = positions(block).values()
    standing = np.log(block.nodes["standing"], np.zeros(len(p3)), where=block.degree > 0)
    shapes = [np.log1p(p3), np.log1p(p4), np.sqrt(p4), np.log1p(p5)]
    return [standing, *shapes, *(block.nodes[name] for name in _MEASURED)]


_MEASURED = {
    "log_age": "The time since it arrived",
    "log_idle": "The time since its last event",
    "log_occasions": "The distinct times at which it was active",
    "log_recent_occasions": "How often it was active lately",
    "log_new_links": "Its recent new links",
    "log_attention": "Its share of its neighbours' recent events",
    "neighbour_degree": "How many links its neighbours have",
    "neighbour_new_links": "Its neighbours' recent new links",
    "neighbour_occasions": "How often its neighbours were active lately",
    "busiest_neighbour": "How often its busiest neighbour was active lately",
    "second_neighbour_new_links": "The recent new links of its neighbours' neighbours",
    "peer_occasions": "How active its neighbours' other young contacts are",
}
# `standing`, a node's measure over the prominence line, comes with the cohort.
TEMPORAL_NODES = Features(
    "temporal_nodes",
    {
        "log_standing": "How near it is to prominence already",
        "log_p3": "Open paths that it ends",
        "log_p4": "Open paths that it is the centre of",
        "root_p4": "Open paths that it is the centre of, with more weight on many",
        "log_p5": "Its triangles",
    }
    | _MEASURED,
    _columns,
    readings=(contact_ages, own_activity),
    measures=(with_triangles, with_neighbours_activity),
)
