"""What the snapshot says of each attribute: which groups link to which, and how active each is.

It is all counted anew at each cutoff. So a model holds no category, and can meet new ones.
"""

from __future__ import annotations

from dataclasses import dataclass
from operator import add

import numpy as np

from tpp_spark.feature_sets.attributes.peers import with_peers
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.feature_sets.pair.activity import with_singles
from tpp_spark.graph.blocks import Block, Columns, select, take
from tpp_spark.graph.draws import Counted, gather
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in

SAMPLE_NODES = 50_000
#: The commonest values are groups of their own. Numbers with more values fall into bins.
MOST_GROUPS, BINS = 126, 24
MISSING, RARE = 0, 1
#: So many attributes give candidates, if they steer at least this share of the links.
MOST_GUIDES, LEAST_SHARE = 3, 0.03
#: A group's mean is taken as if it had so many more nodes of the overall mean.
_PRIOR_NODES = 10
_FIXED_POINT = 2**16


@dataclass(frozen=True)
class _Grouping:
    """One attribute's groups, from a sample of the nodes."""

    name: str
    #: The sorted hashes of the values that are groups; or None for bins.
    common: Array | None
    #: Distinct numbers, ascending, with the share of nodes below each.
    knots: Array
    ranks: Array
    #: The chance that two nodes have the same value.
    chance: float

    @classmethod
    def of(cls, name: str, sample: Columns) -> _Grouping:
        hashes, numbers = sample[f"value {name}"], sample.get(f"number {name}", np.empty(0))
        values, counts = np.unique(hashes[hashes > 0], return_counts=True)
        chance = (counts * (counts - 1)).sum() / max(len(hashes) * (len(hashes) - 1), 1)
        commonest = np.argsort(-counts, kind="stable")[:MOST_GROUPS]
        common = np.sort(values[commonest[counts[commonest] > 1]])
        numbers = np.sort(numbers[~np.isnan(numbers)])
        knots = np.unique(np.r_[numbers[:: len(numbers) // 256 + 1], numbers[-1:]])
        ranks = (np.searchsorted(numbers, knots) + np.searchsorted(numbers, knots, "right")) / 2
        is_binned = len(numbers) and len(values) > MOST_GROUPS
        return cls(name, None if is_binned else common, knots, ranks / max(len(numbers), 1), chance)

    @property
    def size(self) -> int:
        return 2 + (BINS if self.common is None else len(self.common))

    def applied(self, block: Block) -> Block:
        hashes, numbers = block.nodes[f"value {self.name}"], block.nodes.get(f"number {self.name}")
        ranks = np.full(len(hashes), 0.5)
        if numbers is not None and len(self.knots):
            ranks = np.where(hashes > 0, np.interp(numbers, self.knots, self.ranks), 0.5)
        place = ranks * BINS if self.common is None else places_in(self.common, hashes)
        groups = np.where(hashes > 0, place + 2, MISSING).astype(np.uint8)
        columns: Columns = {
            f"group {self.name}": groups,
            f"rank {self.name}": ranks.astype(np.float32),
        }
        return block.with_nodes(**columns)


@dataclass(frozen=True)
class _Tally:
    """In whole numbers, which add up alike for any blocks."""

    #: Arcs from group to group, and between nodes of the same value.
    arcs: Array
    same: Array
    #: By group: its nodes, and the sums of their `_measures`.
    members: Array

    def __add__(self, other: _Tally) -> _Tally:
        return _Tally(*map(add, vars(self).values(), vars(other).values()))

    @property
    def expected(self) -> Array:
        degrees = self.arcs.sum(axis=1).astype(float)
        return np.outer(degrees, degrees) / max(degrees.sum(), 1)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class WithGroups:
    """The measure of these attributes.

    Node columns `group`, `rank`, `novelty` and `degree`, each followed by the attribute's name, the
    last two being the means of the group's other nodes. The constants `affinity NAME`.
    """

    names: tuple[str, ...]

    def __call__(self, snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
        assert cutoff.attributes is not None
        snapshot = cutoff.attributes.at(snapshot, cutoff.as_of, self.names).cached()
        sample = self._sample(snapshot, cutoff.seed)
        groupings = [_Grouping.of(name, sample) for name in self.names]
        for grouping in groupings:
            snapshot = snapshot.map(grouping.applied)
        tallies = _tallies(snapshot, groupings)
        members = {one.name: tally.members for one, tally in zip(groupings, tallies, strict=True)}
        affinities = {
            f"affinity {one.name}": np.log((tally.arcs + 5) / (tally.expected + 5)).astype("f4")
            for one, tally in zip(groupings, tallies, strict=True)
        }
        snapshot = snapshot.map(lambda block: _with_means(block, members))
        return with_peers(
            snapshot.with_constants(**affinities), _guides(groupings, tallies), cutoff
        )

    def _sample(self, snapshot: Snapshot, seed: int) -> Columns:
        def rows(block: Block) -> Counted:
            own = [name for name in block.nodes if name.startswith(("value ", "number "))]
            columns = select(block.nodes, own) | {"draw": draws(block.nodes["hash"], seed)}
            return take(columns, block.present), np.zeros(0)

        return gather(snapshot.parcels.map(rows), SAMPLE_NODES)[0]


def _measures(block: Block) -> Array:
    """Of each node of the snapshot: 1, and the logarithms of its novelty and degree."""
    columns = [np.ones(len(block.ids)), np.log(block.nodes["new"] + 0.1), np.log1p(block.degree)]
    return np.rint(np.array(columns) * (block.degree > 0) * _FIXED_POINT)  # type: ignore[no-any-return]


def _tallies(snapshot: Snapshot, groupings: list[_Grouping]) -> list[_Tally]:
    def count(block: Block, far: Columns) -> Block:
        measures, tallies = _measures(block), np.empty(len(groupings), object)
        for at, one in enumerate(groupings):
            groups, values = (block.nodes[f"{kind} {one.name}"] for kind in ("group", "value"))
            cells = block.per_arc(groups.astype(np.intp) * one.size) + far[f"group {one.name}"]
            own = block.per_arc(values)
            tallies[at] = _Tally(
                np.bincount(cells, minlength=one.size**2).reshape(one.size, one.size),
                np.array(np.count_nonzero((own == far[f"value {one.name}"]) & (own > 0))),
                np.array([np.bincount(groups, row, one.size) for row in measures], np.int64),
            )
        return block.with_nodes(tallies=tallies)

    columns = [f"{kind} {one.name}" for one in groupings for kind in ("group", "value")]
    counted = snapshot.with_neighbours(columns, count).parcels
    return list(counted.map(lambda block: block.nodes["tallies"]).reduce(np.add))


def _with_means(block: Block, members: dict[str, Array]) -> Block:
    measures = _measures(block)
    columns: Columns = {}
    for name, totals in members.items():
        prior = totals.sum(axis=1, keepdims=True) / max(totals[0].sum(), 1) * _PRIOR_NODES
        others = totals[:, block.nodes[f"group {name}"]] - measures + prior * _FIXED_POINT
        means = others[1:] / np.maximum(others[0], 1)
        columns |= {f"novelty {name}": means[0], f"degree {name}": means[1]}
    return with_singles(block, **columns)


def _guides(groupings: list[_Grouping], tallies: list[_Tally]) -> dict[str, Array | None]:
    """The attributes that say most about who links: by the same value, or by a partner group."""
    found = []
    for one, tally in zip(groupings, tallies, strict=True):
        arcs = max(tally.arcs.sum(), 1)
        # Less three standard deviations, so that chance picks no partner group.
        excess = (tally.arcs - tally.expected - 3 * np.sqrt(2 * tally.expected + 1))[2:, 2:]
        by_group = np.maximum(excess.max(axis=1), 0).sum() / arcs if excess.size else 0
        if (by_value := tally.same / arcs - one.chance) >= by_group:
            found.append((by_value, one.name, None))
        else:
            found.append((by_group, one.name, np.r_[-1, -1, excess.argmax(axis=1) + 2]))
    best = sorted(found, key=lambda guide: -guide[0])[:MOST_GUIDES]
    return {name: partners for share, name, partners in best if share >= LEAST_SHARE}
