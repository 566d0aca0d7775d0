"""Where a method's candidate pairs come from. A model names its sources."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from tpp_spark.errors import InputError
from tpp_spark.feature_sets.attributes.peers import PEERS
from tpp_spark.feature_sets.pair.reach import THREE_STEPS, TWO_STEPS
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.overlaps import shared
from tpp_spark.graph.pairs import Pairs
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.links.active_nodes import most_active
from tpp_spark.prediction.links.goal import Goal, among, unordered


@dataclass(frozen=True)
class Source:
    """`quota` is what a node of average novelty gets; its `appetite` scales that."""

    quota: Annotated[int, Field(ge=0, le=10_000)] = 0

    name: ClassVar[str]
    #: How an explanation names it.
    phrase: ClassVar[str]
    #: The node column of each node's quota, and the list that measuring then fills.
    column: ClassVar[str]

    def ask(self, block: Block) -> Block:
        """Add each node's quota as a column, before the snapshot is measured."""
        quotas = (self.quota * block.nodes["appetite"]).astype(np.uint32)
        return block.with_nodes(**{self.column: quotas})

    def lists(self, block: Block, goal: Goal) -> Lists:
        """Each node's candidates, from the measured block."""
        return block.lists[self.column]

    def explains(self, pairs: Pairs) -> Array:
        """Which pairs it could have given."""
        return np.ones(len(pairs), np.bool_)

    def stored(self) -> dict[str, Any]:
        return {"name": self.name} | asdict(self)


class CommonNeighbours(Source):
    name, phrase, column = "common_neighbours", "They have contacts in common", TWO_STEPS

    def explains(self, pairs: Pairs) -> Array:
        return pairs.common > 0


class LookAlikes(Source):
    name, phrase, column = "look_alikes", "One is like the other's contacts", THREE_STEPS

    def explains(self, pairs: Pairs) -> Array:
        lists = [pairs.tile.lists[name] for name in ("look_alikes", "contacts")]
        counts = (np.diff(shared(pairs, *both)[0]) for both in (lists, lists[::-1]))
        return np.add(*counts) > 0  # type: ignore[no-any-return]


class ActiveNodes(Source):
    name, phrase, column = "active_nodes", "The partner is making many new links", "active"

    def lists(self, block: Block, goal: Goal) -> Lists:
        return most_active(block, goal.linked(block), block.nodes[self.column])


class EarlierPartners(Source):
    """All who have had an event with the node, for repeats and replies. It needs no quota."""

    name, phrase, column = "earlier_partners", "They have been in touch before", "earlier"

    def lists(self, block: Block, goal: Goal) -> Lists:
        is_open = goal.admits(goal.arcs_linked(block))
        return block.contacts().where(is_open & block.per_arc(block.nodes["appetite"] > 0))

    def explains(self, pairs: Pairs) -> Array:
        return among(unordered(pairs.s, pairs.t), pairs.tile.edges)


class Peers(Source):
    name, phrase, column = "peers", "Nodes with their attributes tend to link", PEERS

    def explains(self, pairs: Pairs) -> Array:
        node, partner = pairs.as_asked
        sought = pairs.tile.nodes["seeks"][node]
        return ((sought == pairs.tile.nodes["keys"][partner]) & (sought > 0)).any(axis=1)  # type: ignore[no-any-return]


class FirstStage(CommonNeighbours):
    """The shortlists of stored models of version 1, which visit every two-path."""

    name = "first_stage"


_KINDS = {
    kind.name: kind
    for kind in (EarlierPartners, CommonNeighbours, LookAlikes, Peers, ActiveNodes, FirstStage)
}


def stored_source(stored: Mapping[str, Any]) -> Source:
    try:
        return _KINDS[stored["name"]](TypeAdapter(Source).validate_python(stored).quota)
    except (KeyError, ValidationError):
        raise InputError(
            f"This model takes candidates from {stored}, which this tpp-spark doesn't know; a "
            "newer one made it. Upgrade tpp-spark, or train again."
        ) from None
