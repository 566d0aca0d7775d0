"""Amounts, counts and ratings. An amount is the fourth root of a sum, so that any unit will do."""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.pair.activity import with_singles
from tpp_spark.feature_sets.pair.history import ArcTable
from tpp_spark.feature_sets.pair.order import Order, logarithms, logged, of_both_ends, of_one_node
from tpp_spark.feature_sets.pair.reach import FOCUS
from tpp_spark.feature_sets.recency import fade
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History
from tpp_spark.graph.lists import LEVELS, Lists, to_levels
from tpp_spark.graph.overlaps import Overlap
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import sums

_OF_NODE = {
    "amount": "The weight of the recent events of {}",
    "typical": "The usual weight of an event of {}",
    "negatives": "The recent negative events of {}",
}
_BY_WAY = {
    f"{name}_{way}": f"{text}, as the {role}"
    for way, role in (("out", "sender"), ("in", "receiver"))
    for name, text in _OF_NODE.items()
}
_OF_PAIR = {
    "common_amount": "Their common contacts, by the weight of the recent events with them",
    "common_typical": "Their common contacts, by the usual weight of an event with them",
    "own_amount": "The weight of the recent events between them",
    "own_typical": "The usual weight of an event between them",
    "own_negatives": "The recent negative events between them",
}


def _faded(history: History, clock: Clock) -> Array:
    return fade((clock.as_of - history.times) / clock.horizon)


def _amounts(history: History, clock: Clock, offsets: Array) -> tuple[Array, Array]:
    """By segment of the events, their faded amount and their mean one."""
    weights = history.events["weight"]
    total = sums(weights * _faded(history, clock), offsets) ** 0.25
    return total, sums(weights**0.25, offsets) / np.maximum(np.diff(offsets), 1)


def _of_nodes(history: History, negatives: History, clock: Clock) -> list[Array]:
    size = len(history.ids)
    offsets = np.searchsorted(history.places, np.arange(size + 1)).astype(np.uint32)
    return [
        *_amounts(history, clock, offsets),
        np.bincount(negatives.places, _faded(negatives, clock), size),
    ]


def weighing(history: History, block: Block, clock: Clock) -> Block:
    assert history.negatives is not None
    columns = dict(zip(_OF_NODE, _of_nodes(history, history.negatives, clock), strict=True))
    amounts, against = _amounts(history, clock, history.arc_offsets), history.negatives.block()
    faded = sums(_faded(history.negatives, clock), history.negatives.arc_offsets)
    return (
        with_singles(block, **columns)
        .with_arcs(amount=to_levels(amounts[0]), typical=to_levels(amounts[1]))
        .with_arcs(own_amounts=np.stack(amounts, axis=1).astype(np.float32))
        .with_lists(negatives=Lists.of(against.degree, against.neighbours, faded=to_levels(faded)))
    )


def weighing_by_way(history: History, block: Block, clock: Clock) -> Block:
    assert history.negatives is not None
    columns = []
    for sent in (True, False):
        own = (one.where(one.sent == sent) for one in (history, history.negatives))
        columns += _of_nodes(*own, clock)  # type: ignore[call-arg, arg-type]
    return with_singles(block, **dict(zip(_BY_WAY, columns, strict=True)))


def _with_negatives(snapshot: Snapshot, _: Cutoff) -> Snapshot:
    def rows(block: Block) -> Columns:
        lists = block.lists["negatives"]
        return block.rows_of(lists) | {"values": lists.value("faded")[:, None]}

    return snapshot.with_own_pairs(_NEGATIVES.name, rows)


_OWN, _NEGATIVES = ArcTable("own_amounts"), ArcTable("negatives")
_COMMON = Overlap(
    "contacts",
    "contacts",
    **{name: ({name: LEVELS**0.5, "its_links": FOCUS**0.5},) * 2 for name in ("amount", "typical")},
)


def _of_pairs(pairs: Ends) -> Array:
    own = [*_OWN.values(pairs, 2), *_NEGATIVES.values(pairs, 1)]
    return logarithms([*Order(pairs).ends(list(_OF_NODE)), *_COMMON.sums(pairs).values(), *own])


WEIGHTS = Features(
    "weights",
    logged(of_both_ends(_OF_NODE) | _OF_PAIR),
    _of_pairs,
    readings=(weighing,),
    measures=(_OWN, _with_negatives),
    reads=Reads(ends=tuple(_OF_NODE), contacts=("amount", "typical")),
    needs_paths=False,
)
WEIGHTS_BY_WAY = Features(
    "weights_by_way",
    logged(of_both_ends(_BY_WAY)),
    lambda pairs: logarithms(Order(pairs).ends(list(_BY_WAY))),
    readings=(weighing_by_way,),
    reads=Reads(ends=tuple(_BY_WAY)),
    needs_paths=False,
)
NODE_WEIGHTS = of_one_node("weights", _OF_NODE, "the node", weighing)
NODE_WEIGHTS_BY_WAY = of_one_node("weights_by_way", _BY_WAY, "the node", weighing_by_way)
