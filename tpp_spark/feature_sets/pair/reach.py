"""Where short walks lead from each node, in work that is linear in the links.

Two rounds of messages. In the first, each node offers its neighbours its best few contacts. Summed,
the offers give a node the strangers with whom it has most in common, and its *look-alikes*: the
nodes whose contacts are most like its own. In the second, each node offers its look-alikes, which
gives the nodes that are like one's contacts: three steps away.

Every cap leaves out a whole group of ties or none of it, so no result depends on the ids.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tpp_spark.engine.threads import in_parallel
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.feature_sets.pair.activity import liveliness, with_singles
from tpp_spark.graph.blocks import Block, Columns, drained
from tpp_spark.graph.lists import LEVELS, Lists, to_levels
from tpp_spark.graph.pair_tiles import batches
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.lists import above_cut, two_steps
from tpp_spark.kernels.segments import gather, maxima, offsets_of, sums

#: A node offers so many contacts, and listens to so many neighbours.
OFFERS, HEARD = 32, 64
#: It keeps so many look-alikes, and offers so many of them.
LOOK_ALIKES, LOOK_ALIKE_OFFERS = 48, 24

#: By level: a link's weight from its recent events, and a centre's from its degree.
TIE, FOCUS = LEVELS**0.25, np.r_[0, LEVELS[1:] ** -0.5]
#: A candidate's weight is its novelty to this power.
_PULL = np.float32(0.6)

#: The lists of candidates, made for the nodes that have a column of this name: how many they want.
TWO_STEPS, THREE_STEPS = "two_steps_away", "three_steps_away"


def with_reach(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """The list `look_alikes`, levels of the neighbours' strength on the arcs, and node columns."""
    hub_degree = cutoff.max_hub_degree or np.inf

    def offer(block: Block, far: Columns) -> Block:
        # At level 0 a hub is no common neighbour, and nobody listens to it.
        far_levels = {f"its_{name}": to_levels(far[name]) for name in ("new", "live", "busy")}
        block = block.with_arcs(
            its_links=to_levels(far["links"] * (far["links"] <= hub_degree)), **far_levels
        )
        live = gather(liveliness(LEVELS).astype(np.float32), block.arcs["seen"])
        total = np.maximum(block.sum(live), 1e-9)
        means = {
            f"neighbour_{name}": block.sum(live * far[name]) / total
            for name in ("links", "new", "age")
        }
        contacts = block.contacts("traffic", "its_new")
        offers = contacts.best(contacts.value("traffic", TIE) * far["new"] ** _PULL, OFFERS)
        return with_singles(block, **means).with_lists(offers=offers)

    return (
        snapshot.with_neighbours(["links", "new", "live", "busy", "age"], offer)
        .with_neighbours_lists("offers", _sum_contacts)
        .with_neighbours_lists("offers", _sum_look_alikes)
    )


@dataclass(frozen=True)
class _Reached:
    """For a batch of nodes, everyone who was offered to them, with the summed weight."""

    nodes: slice
    everyone: Lists
    total: Array
    is_neighbour: Array
    #: The level of each one's novelty.
    novelty: Array

    @cached_property
    def of_strangers(self) -> Array:
        return self.total * ~self.is_neighbour

    def best(self, scores: Array, room: Array) -> tuple[Array, Array]:
        return above_cut(scores, self.everyone.offsets, room)

    def candidates(self, block: Block, name: str) -> Columns:
        if name not in block.nodes:
            return {}
        scores = self.of_strangers * gather((LEVELS**_PULL).astype(np.float32), self.novelty)
        places, sizes = self.best(scores, block.nodes[name][self.nodes])
        return {"candidates": gather(self.everyone.members, places), "candidate_counts": sizes}


def _sum_contacts(block: Block, offers: Lists, rows: Array) -> Block:
    def digest(reached: _Reached) -> Columns:
        offsets = reached.everyone.offsets
        room = np.full(len(offsets) - 1, LOOK_ALIKES, np.uint32)
        places, sizes = reached.best(reached.total, room)
        return reached.candidates(block, TWO_STEPS) | {
            "best": maxima(reached.of_strangers, offsets),
            "reach": sums(reached.total, offsets),
            "open": sums(reached.of_strangers, offsets),
            "alike": gather(reached.everyone.members, places),
            "alike_counts": sizes,
            "total": gather(reached.total, places),
            "novelty": gather(reached.novelty, places),
        }

    found = _summed(block, offers, rows, TIE, digest)
    alike = Lists.of(found["alike_counts"], found["alike"])
    likeness = found["total"] / alike.per_entry(np.sqrt(block.nodes["links"]))
    both = alike.with_levels(likeness=to_levels(likeness), novelty=found["novelty"])
    block = with_singles(
        _with_candidates(block, TWO_STEPS, found),
        best_two_steps=found["best"],
        reach=found["reach"],
        closure=(np.maximum(found["reach"] - found["open"], 0) + 1e-3) / (found["reach"] + 1e-2),
    )
    return block.with_lists(
        look_alikes=alike.with_levels(likeness=both.level("likeness")),
        offers=both.best(likeness, LOOK_ALIKE_OFFERS),
    )


def _sum_look_alikes(block: Block, offers: Lists, rows: Array) -> Block:
    def digest(reached: _Reached) -> Columns:
        best = maxima(reached.of_strangers, reached.everyone.offsets)
        return reached.candidates(block, THREE_STEPS) | {"best": best}

    found = _summed(block, offers, rows, LEVELS, digest)
    return with_singles(_with_candidates(block, THREE_STEPS, found), best_three_steps=found["best"])


def _with_candidates(block: Block, name: str, found: Columns) -> Block:
    if "candidates" not in found:
        return block
    return block.with_lists(**{name: Lists.of(found["candidate_counts"], found["candidates"])})


def _summed(
    block: Block,
    offers: Lists,
    rows: Array,
    of_offer: Array,
    digest: Callable[[_Reached], Columns],
) -> Columns:
    """Add up the neighbours' offers, a batch of nodes at a time, and join the batches' digests.

    An offer weighs the tie to its centre, times the centre's focus, times `of_offer` at its own
    first level.
    """
    contacts = block.contacts("traffic", "its_links")
    weights = contacts.value("traffic", TIE) * contacts.value("its_links", FOCUS)
    arcs, sizes = above_cut(weights, block.offsets, np.full(len(block.ids), HEARD, np.uint32))
    weights = gather(weights, arcs)
    rows, offsets = gather(rows, arcs), offsets_of(sizes)
    begins, ends = gather(offers.offsets, rows), gather(offers.offsets[1:], rows)
    levels, novelty = map(np.ascontiguousarray, offers.levels.T)
    steps, codes = sums(ends - begins, offsets), block.codes

    def walk(nodes: slice) -> Columns:
        bounds, most = slice(nodes.start, nodes.stop + 1), int(steps[nodes].sum()) + 2
        kinds = np.uint32, np.float64, np.uint32, np.bool_
        found = tuple(np.empty(most, kind) for kind in kinds)
        reached = two_steps(
            codes[nodes],
            (offsets[bounds], weights, begins, ends),
            (offers.members, levels, of_offer),
            (block.offsets[bounds], block.neighbours),
            np.empty(1 << 14, np.uint32),
            found,  # type: ignore[arg-type]
        )
        members, totals, places, is_neighbour = (one[1 : reached[-1] + 1] for one in found)
        everyone, singles = Lists(reached, members), totals.astype(np.float32)
        return digest(_Reached(nodes, everyone, singles, is_neighbour, gather(novelty, places)))

    del contacts, arcs, rows
    digests = list(in_parallel(walk, list(batches(steps + 16)) or [slice(0, 0)]))
    return drained(digests, np.concatenate)
