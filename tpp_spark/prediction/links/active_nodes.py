"""The nodes of greatest novelty, as far down their ranking as each block needs.

A node must skip its own neighbours, so a block with a hub needs a long ranking. The driver sees
only a histogram of novelty, from which it tells the blocks how much to send.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block, Columns, concat, take
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.lists import first_others
from tpp_spark.prediction.links.candidates import EXCLUDED

#: A node's quotas grow with the root of its novelty, between these multiples.
APPETITES = 0.25, 4
_FIXED_POINT = 2**20


@dataclass(frozen=True)
class _Summary:
    #: Nodes by side and bin of novelty, and their total novelty in whole numbers.
    bins: Counter[tuple[int, int]]
    novelty: int
    #: By block, the most nodes that one of its own must skip.
    skips: dict[int, int]

    def __add__(self, other: _Summary) -> _Summary:
        return _Summary(
            self.bins + other.bins, self.novelty + other.novelty, self.skips | other.skips
        )

    def floors(self, side: int, lengths: Array) -> Array:
        """The bins from which on there are so many nodes."""
        bins = sorted(((at, n) for (of, at), n in self.bins.items() if of == side), reverse=True)
        places = np.searchsorted(np.cumsum([n for _, n in bins]), lengths)
        return np.array([at for at, _ in bins] + [0])[places]


def with_ranking(snapshot: Snapshot, depth: int, cutoff: Cutoff) -> Snapshot:
    """Node columns `side` and `appetite`, and what `most_active` needs for lists of this depth."""

    two_sided, only_sources = cutoff.two_sided, cutoff.two_sided and cutoff.directed

    def summarise(block: Block) -> _Summary:
        nodes = _ranked_by(block, two_sided)
        keys, counts = np.unique(nodes["bin"] << 1 | nodes["side"], return_counts=True)
        bins = Counter(
            {(key & 1, key >> 1): n for key, n in zip(keys.tolist(), counts.tolist(), strict=True)}
        )
        skips = block.degree + (block.lists[EXCLUDED].sizes if EXCLUDED in block.lists else 0)
        total = (nodes["novelty"] * _FIXED_POINT).astype(np.int64).sum()
        return _Summary(bins, int(total), {block.number: int(skips.max(initial=0))})

    summary = snapshot.parcels.map(summarise).reduce(_Summary.__add__)
    mean = max(summary.novelty, 1) / _FIXED_POINT / max(summary.bins.total(), 1)
    lengths = np.array([summary.skips[block] for block in range(snapshot.blocks)]) + depth + 1
    floors = np.array([summary.floors(side, lengths) for side in (0, 1)])

    def post(block: Block) -> Iterator[tuple[int, Columns]]:
        nodes = _ranked_by(block, two_sided)
        nodes = take(nodes, nodes["bin"] >= floors.min(axis=1)[nodes["side"]])
        for other in range(block.blocks):
            yield (
                other,
                _first(take(nodes, nodes["bin"] >= floors[nodes["side"], other]), lengths[other]),
            )

    def receive(block: Block, mail: list[Columns]) -> Block:
        nodes = _first(concat(mail), lengths[block.number])
        appetite = np.clip(np.sqrt(block.nodes["new"] / np.float32(mean)), *APPETITES)
        asking = block.nodes.get("wanted", True) & (block.degree > 0)
        asking &= block.nodes["is_source"] | (not only_sources)
        # On two sides, a node's partners come from the other.
        looks_at = ~block.nodes["is_source"] & two_sided
        ranking = Lists.of(np.bincount(nodes["side"], minlength=2), nodes["code"])
        return block.with_nodes(appetite=appetite * asking, looks_at=looks_at).with_lists(
            ranking=ranking
        )

    return snapshot.exchange(post, receive)


def most_active(block: Block, barred: Lists, room: Array) -> Lists:
    """For each node, the first so many of the ranking that are not on its sorted list `barred`."""
    ranking, found = block.lists["ranking"], []
    for side in np.flatnonzero(ranking.sizes) if ranking.sizes.any() else [0]:
        nodes = ranking.members[ranking.offsets[side] : ranking.offsets[side + 1]]
        rooms = np.minimum(room * (block.nodes["looks_at"] == side), len(nodes)).astype(np.uint32)
        members, sizes = first_others(nodes, block.codes, (barred.offsets, barred.members), rooms)
        found.append(Lists.of(sizes, members))
    return found[0] if len(found) == 1 else Lists.union(found)


def _ranked_by(block: Block, two_sided: bool) -> Columns:
    novelty = block.nodes["new"]
    side = (block.nodes["is_source"] & two_sided).astype(np.uint8)
    # The upper bits of a float make 64 bins between each power of two and the next.
    bins = novelty.view(np.uint32) >> 17
    return take({"code": block.codes, "novelty": novelty, "bin": bins, "side": side}, block.present)


def _first(nodes: Columns, most: int) -> Columns:
    """So many of each side, by side and then by novelty. Ties go by id."""
    order = np.lexsort((nodes["code"], -nodes["novelty"], nodes["side"]))
    sides = np.split(order, [np.count_nonzero(nodes["side"] == 0)])
    return take(nodes, np.concatenate([rows[:most] for rows in sides]))
