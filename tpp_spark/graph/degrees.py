"""Degrees, and the work that they imply, known before any join runs."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np

from tpp_spark.events.time import Interval
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.graph.network import Network
from tpp_spark.graph.snapshot import Snapshot

# Fewer links can fall on two sides by chance.
_TWO_SIDED_LINKS = 20


@dataclass(frozen=True)
class Survey:
    """How many nodes of a snapshot have each degree, and whether it has two sides."""

    degrees: Counter[float]
    is_two_sided: bool
    #: Of all nodes of the network, in the snapshot or not.
    ids: int
    id_bytes: int

    @classmethod
    def of(cls, network: Network, interval: Interval, is_two_sided: bool) -> Survey:
        def share(history: History) -> tuple[Counter[float], list[int]]:
            history = history.between(*interval)
            counts = [nodes_in_both_roles(history), len(history.ids), history.ids.nbytes]
            return degrees_of(history.block()), counts

        shares = network.histories.map(share).collect()
        degrees: Counter[float] = sum((share[0] for share in shares), Counter())
        both_roles, *sizes = map(sum, zip([0] * 3, *(share[1] for share in shares), strict=True))
        return cls(degrees, is_two_sided or has_two_sides(degrees, both_roles), *sizes)


def degrees_of(block: Block, column: str = "degree") -> Counter[float]:
    """How many of a block's nodes have each degree, or each value of another measure."""
    values, counts = np.unique(block.nodes[column][block.present], return_counts=True)
    return Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))


def histogram(snapshot: Snapshot, column: str = "degree") -> Counter[float]:
    """`degrees_of` the whole snapshot. Degrees take at most 2 sqrt(m) values."""
    return sum(snapshot.parcels.map(lambda block: degrees_of(block, column)).collect(), Counter())


def links_of(degrees: Counter[float]) -> int:
    return sum(int(degree) * nodes for degree, nodes in degrees.items()) // 2


def paths_through(degrees: Counter[float], max_hub_degree: float | None = None) -> int:
    """The two-paths through nodes of at most this degree."""
    return sum(
        int(degree) * (int(degree) - 1) // 2 * nodes
        for degree, nodes in degrees.items()
        if max_hub_degree is None or degree <= max_hub_degree
    )


def two_paths(snapshot: Snapshot) -> int:
    return paths_through(histogram(snapshot))


def hub_limit(degrees: Counter[float], most: int) -> int:
    """A round `max_hub_degree` that leaves at most so many two-paths."""
    steps = (digit * 10**power for power in range(9, -1, -1) for digit in (5, 2, 1))
    fitting = (d for d in steps if d < max(degrees) and paths_through(degrees, d) <= most)
    return max(next(fitting, 2), 2)


def nodes_in_both_roles(history: History) -> int:
    roles = np.zeros((2, len(history.ids)), np.bool_)
    roles[history.sent.view(np.int8), history.places] = True
    return int(np.count_nonzero(roles.all(axis=0)))


def has_two_sides(degrees: Counter[float], both_roles: int) -> bool:
    """Whether no node is both a source and a target. A single star says nothing, though."""
    return not both_roles and _TWO_SIDED_LINKS <= links_of(degrees) > max(degrees)
