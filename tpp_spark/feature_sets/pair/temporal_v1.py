"""Version 1 of the pair features of `temporal`, with its first stage: for stored models only.

Each classic idea (degree, common neighbours, resource allocation, overlap) is taken four times,
with an arc weighing 1, its novelty, its liveliness, or its faded number of events.
"""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.pair.activity import with_singles
from tpp_spark.feature_sets.recency import contact_ages, fade, occasions
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.positions import with_triangles

WEIGHTS = {
    "links": "links",
    "new": "new links",
    "live": "links still in use",
    "busy": "recent events",
}
_OF_NEIGHBOURS = ("links", "new", "age", "clustering")
_OF_ENDS = {name: text.capitalize() for name, text in WEIGHTS.items()} | {
    "occasions": "Recent activity",
    "age": "The time since arriving",
    "since_new": "The time since the last new link",
    "clustering": "Clustering",
    "neighbour_links": "Neighbours' links",
    "neighbour_new": "Neighbours' new links",
    "neighbour_age": "Neighbours' time since arriving",
    "neighbour_clustering": "Neighbours' clustering",
}
_IDEAS = {
    "common": "Common neighbours",
    "allocation": "Common neighbours who have few others",
    "smaller_share": "The smaller of their shares in common",
    "larger_share": "The larger of their shares in common",
}
_AGES = ("first_age", "last_age", "busy")

# Shortest, at average novelty, and longest. Between, a list grows with the root of novelty.
LIST_LENGTHS = (10, 64, 256)


def _weights(first_age: Array, last_age: Array, busy: Array) -> Columns:
    live = np.exp2(-last_age) + 1e-4
    return dict(zip(WEIGHTS, (np.ones_like(busy), fade(first_age), live, busy), strict=True))


def activity(history: History, block: Block, clock: Clock) -> Block:
    """A node's strength under each weight, its recent occasions, and its first and last link."""
    weights, first_age = _weights(*map(block.arcs.__getitem__, _AGES)), block.arcs["first_age"]
    places, ages = occasions(history, clock)
    return with_singles(
        block,
        **{name: block.sum(weight) for name, weight in weights.items()},
        occasions=np.bincount(places, (1 + 16 * ages) ** -2.0, len(block.ids)),
        age=block.max(first_age),
        since_new=-block.max(-first_age),
    )


def with_surroundings(snapshot: Snapshot, _: Cutoff) -> Snapshot:
    """Smoothed clustering, and means over the neighbours with whom a node is still in touch."""

    def clustering(block: Block) -> Block:
        pairs = block.degree * (block.degree - 1)
        return with_singles(block, clustering=(2 * block.nodes["triangles"] + 0.1) / (pairs + 1))

    def means(block: Block, far: Columns) -> Block:
        live = _weights(*map(block.arcs.__getitem__, _AGES))["live"]
        total = np.maximum(block.nodes["live"], 1e-9)
        columns = {f"neighbour_{name}": block.sum(live * far[name]) / total for name in far}
        return with_singles(block, **columns)

    return snapshot.map(clustering).with_neighbours(_OF_NEIGHBOURS, means)


def _tie(busy: Array) -> Array:
    return np.sqrt(np.sqrt(busy))


def _focus(links: Array) -> Array:
    return 1 / np.sqrt(np.maximum(links, 1))


def with_first_stage(snapshot: Snapshot) -> Snapshot:
    """Columns for the score pull(s) pull(t) sum over w of focus(w) tie(w, s) tie(w, t).

    `list_length` says how many partners a node keeps. A hair of noise in `pull` settles ties by
    the hash of the id, not by its order.
    """

    def share(block: Block) -> list[int]:
        # In whole numbers, so that the sum is the same for any blocks.
        return [(block.nodes["new"] * 2**20).astype(np.int64).sum(), len(block.present)]

    total, nodes = np.sum(snapshot.parcels.map(share).collect(), axis=0)
    mean_novelty, (shortest, usual, longest) = max(total, 1) / 2**20 / nodes, LIST_LENGTHS

    def columns(block: Block) -> Block:
        novelty = block.nodes["new"].astype(np.float64)
        length = np.clip(usual * np.sqrt(novelty / mean_novelty), shortest, longest)
        return block.with_arcs(tie=_tie(block.arcs["busy"])).with_nodes(
            pull=novelty * (1 + 1e-9 * draws(block.nodes["hash"], 0)),
            focus=_focus(block.nodes["links"]),
            list_length=length.astype(np.uint32),
        )

    return snapshot.map(columns)


def _raw(pairs: Pairs) -> list[Array]:
    first, last, busy = map(pairs.arcs, _AGES)
    to_s, to_t = (_weights(first[end], last[end], busy[end]) for end in (0, 1))
    paths = pairs.sum(_focus(pairs.centres("links")) * _tie(busy[0] * busy[1]))
    columns = [np.multiply(*pairs.ends("new")) * paths]
    for name in _OF_ENDS:
        columns += pairs.smaller_larger(name)
    for name in WEIGHTS:
        both, (of_s, of_t) = to_s[name] * to_t[name], pairs.ends(name)
        shares = pairs.sum(to_s[name]) / of_s, pairs.sum(to_t[name]) / of_t
        # Allocations are often tiny, and would vanish under the logarithm's floor.
        allocation = 1e4 * pairs.sum(both / pairs.centres(name))
        columns += [pairs.sum(np.sqrt(both)), allocation, np.minimum(*shares), np.maximum(*shares)]
    formed = np.minimum(*first)
    return [
        *columns,
        -pairs.max(-formed),
        pairs.max(formed),
        -pairs.max(-np.maximum(*last)),
        -pairs.max(-np.abs(last[0] - last[1])),
        pairs.sum(pairs.centres("clustering") * (to_s["live"] * to_t["live"])),
    ]


def _logarithms(pairs: Pairs) -> list[Array]:
    columns = np.array(_raw(pairs), np.float32)
    columns += 0.01
    return list(np.log(columns, out=columns))


TEMPORAL_LINKS_V1 = Features(
    "temporal_links",
    {"log_first_stage": "Busy common neighbours, times the new links of both"}
    | {
        f"log_{name}_{end}": f"{text}: the {end} of the two"
        for name, text in _OF_ENDS.items()
        for end in ("smaller", "larger")
    }
    | {
        f"log_{idea}_{weight}": f"{text}, by {weighed}"
        for weight, weighed in WEIGHTS.items()
        for idea, text in _IDEAS.items()
    }
    | {
        "log_newest_path": "The age of their newest link to a common neighbour",
        "log_oldest_path": "How long they have had a common neighbour",
        "log_path_idle": "The time since both were in touch with a common neighbour",
        "log_contact_gap": "The time between their last contacts with a common neighbour",
        "log_common_clustering": "Common neighbours whose own neighbours tend to link",
    },
    _logarithms,
    readings=(contact_ages, activity),
    measures=(with_triangles, with_surroundings),
    reads=Reads(ends=tuple(_OF_ENDS), centres=(*WEIGHTS, "clustering"), arcs=_AGES),
)
