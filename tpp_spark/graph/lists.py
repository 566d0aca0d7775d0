"""A list of other nodes for each node, such as its contacts or its candidates.

Numbers on a list's entries are *levels*: one byte on a logarithmic scale. Lists are most of what
a shuffle moves, and a byte also indexes a table of any function of the number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.lists import above_cut
from tpp_spark.kernels.segments import gather, offsets_of, places_in, run_starts, within

_RUN = 1 << 14
#: The number that each level stands for: 0, and then 2^-16 to 2^16 in steps of 9%.
LEVELS = np.r_[0, np.exp2((np.arange(1, 256) - 128) / 8)]


def node_runs(nodes: int) -> Iterator[slice]:
    """Few enough at a time that temporary arrays for their entries stay small."""
    return (slice(first, first + _RUN) for first in range(0, max(nodes, 1), _RUN))


def to_levels(values: Array) -> Array:
    """The nearest level. Only 0 becomes 0."""
    with np.errstate(divide="ignore"):
        levels = np.log2(values, dtype=np.float32)
    return np.clip(levels * 8 + 128.5, 1, 255).astype(np.uint8) * (values > 0)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Lists:
    """Node i has the codes `members[offsets[i]:offsets[i + 1]]`, each with a row of `levels`."""

    offsets: Array
    members: Array
    channels: tuple[str, ...] = ()
    levels: Array = field(default_factory=lambda: np.empty((0, 0), np.uint8))

    @classmethod
    def of(cls, sizes: Array, members: Array, **levels: Array) -> Lists:
        return cls(offsets_of(sizes), members).with_levels(**levels)

    @classmethod
    def of_keys(cls, keys: Array, size: int) -> Lists:
        """Sorted and without repeats, from keys in any order."""
        keys = np.sort(keys)
        keys = keys[run_starts(keys)]
        offsets = np.searchsorted(keys, np.arange(size + 1) << 32)
        return cls(offsets.astype(np.uint32), keys.astype(np.uint32))

    @classmethod
    def joined(cls, parts: Sequence[Lists]) -> Lists:
        """The nodes of one part after those of another."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets_of(np.concatenate([part.sizes for part in parts])),
            np.concatenate([part.members for part in parts]),
            parts[0].channels,
            np.concatenate([part.levels for part in parts]),
        )

    @classmethod
    def union(cls, parts: Sequence[Lists]) -> Lists:
        """For each node, the members of any of its lists, sorted."""
        runs = ([part.of_run(nodes) for part in parts] for nodes in node_runs(len(parts[0].sizes)))
        return cls.joined(
            [
                cls.of_keys(np.concatenate([one.keys for one in run]), len(run[0].sizes))
                for run in runs
            ]
        )

    @property
    def sizes(self) -> Array:
        return np.diff(self.offsets)

    @property
    def keys(self) -> Array:
        """One integer for each entry, which sorts by node and then by member."""
        return self.per_entry(np.arange(len(self.offsets) - 1) << 32) | self.members  # type: ignore[no-any-return]

    def per_entry(self, node_values: Array) -> Array:
        return np.repeat(node_values, self.sizes)

    def level(self, channel: str) -> Array:
        return self.levels[:, self.channels.index(channel)]

    def value(self, channel: str, table: Array = LEVELS) -> Array:
        """Each entry's number, or a function of it: `value("age", np.sqrt(LEVELS))`."""
        return gather(table.astype(np.float32), self.level(channel))

    def with_levels(self, **levels: Array) -> Lists:
        if not levels:
            return self
        columns = [*self.levels.T, *levels.values()]
        return replace(
            self,
            channels=(*self.channels, *levels),
            levels=np.stack(columns, axis=1, dtype=np.uint8, casting="no"),
        )

    def among(self, others: Lists) -> Array:
        """Whether each entry is also in the node's other list, which is sorted."""
        return places_in(others.keys, self.keys) >= 0

    def where(self, kept: Array) -> Lists:
        """The entries in a mask."""
        places = np.flatnonzero(kept)
        return self._entries(places, np.searchsorted(places, self.offsets).astype(np.uint32))

    def of_run(self, nodes: slice) -> Lists:
        """The lists of consecutive nodes, without copying their entries."""
        offsets = self.offsets[nodes.start : nodes.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return Lists(
            offsets - offsets[0], self.members[entries], self.channels, self.levels[entries]
        )

    def of_nodes(self, nodes: Array) -> Lists:
        """The lists of these nodes alone, which are given in order."""
        return self._entries(within(self.offsets, nodes), offsets_of(self.sizes[nodes]))

    def best(self, scores: Array, room: int | Array) -> Lists:
        """Up to so many entries of each list. Those that tie at the cut are all left out."""
        places, sizes = above_cut(scores, self.offsets, np.full(len(self.sizes), room, np.uint32))
        return self._entries(places, offsets_of(sizes))

    def _entries(self, places: Array, offsets: Array) -> Lists:
        levels = self.levels.take(places, axis=0) if self.channels else self.levels
        return Lists(offsets, gather(self.members, places), self.channels, levels)
