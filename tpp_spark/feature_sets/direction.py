"""Who sends and who receives. These are the only features that see the order of an event's ends."""

from __future__ import annotations

from itertools import product

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features
from tpp_spark.feature_sets.pair.activity import with_singles
from tpp_spark.feature_sets.pair.order import (
    ENDS,
    Order,
    logarithms,
    logged,
    of_both_ends,
    of_one_node,
)
from tpp_spark.feature_sets.pair.reach import FOCUS, TIE
from tpp_spark.feature_sets.pair.temporal import LIKENESS
from tpp_spark.feature_sets.recency import fade
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.graph.lists import to_levels
from tpp_spark.graph.overlaps import Overlap
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.ages import arc_rhythms
from tpp_spark.kernels.jit import Array

_WAYS = {"out": "sent to", "in": "received from"}
#: The age in horizons of what has never happened.
_NEVER = 64

_OF_NODE = {
    f"{name}_{way}": text.replace("~", verb)
    for way, verb in _WAYS.items()
    for name, text in {
        "links": "How many nodes {} has ~",
        "new": "How many nodes {} has lately ~ for the first time",
        "busy": "The events that {} has lately ~ others",
        "idle": "The time since {} last ~ anyone",
        "mutual": "Of those whom {} has ~, the share with events both ways",
    }.items()
} | {
    "approaches": "The recent links that {} began",
    "approached": "The recent links that others began with {}",
}


def sending(history: History, block: Block, clock: Clock) -> Block:
    """The node columns, and on each arc the levels `out` and `in` of its faded events."""
    sent, columns, levels, oldest = history.sent, {}, {}, {}
    for way, counted in (("out", sent), ("in", ~sent)):
        rows = arc_rhythms(history.times, counted, history.arc_offsets, clock.as_of, clock.horizon)
        there, faded, oldest[way] = rows[:, 0] > 0, rows[:, 1], rows[:, 6]
        levels[way] = to_levels(faded)
        columns[f"links_{way}"] = block.sum(there)
        columns[f"new_{way}"] = block.sum(there * fade(oldest[way]))
        columns[f"busy_{way}"] = block.sum(faded)
        columns[f"idle_{way}"] = -block.max(
            -np.where(there, np.minimum(rows[:, 5], _NEVER), _NEVER)
        )
    mutual = block.sum((levels["out"] > 0) & (levels["in"] > 0))
    columns |= {f"mutual_{way}": (mutual + 0.5) / (columns[f"links_{way}"] + 1) for way in _WAYS}
    columns["approaches"] = block.sum(fade(oldest["out"]) * (oldest["out"] > oldest["in"]))
    columns["approached"] = block.sum(fade(oldest["in"]) * (oldest["in"] > oldest["out"]))
    return with_singles(block, **columns).with_arcs(**levels)


def _as_directed(snapshot: Snapshot, _: Cutoff) -> Snapshot:
    return snapshot.with_constants(directed=True)


_FIRST, _SECOND = ENDS.values()
_SHAPES = list(product(_WAYS, repeat=2))
_COMMON = Overlap(
    "contacts",
    "contacts",
    **{
        f"{a}_{b}": tuple({way: TIE, "its_links": FOCUS**0.5} for way in (a, b)) for a, b in _SHAPES
    },  # type: ignore[arg-type]
)
_ALIKE = Overlap(
    "look_alikes", "contacts", **{way: (LIKENESS, {way: TIE, "its_links": FOCUS}) for way in _WAYS}
)
_ALIKE_BACK = _ALIKE.mirrored()


def _of_pairs(pairs: Ends) -> Array:
    order = Order(pairs)
    common, there, back = (overlap.sums(pairs) for overlap in (_COMMON, _ALIKE, _ALIKE_BACK))
    shapes = [order.of(common[f"{a}_{b}"], common[f"{b}_{a}"])[0] for a, b in _SHAPES]
    alike = [100 * values for way in _WAYS for values in order.of(there[way], back[way])]
    return logarithms([*order.ends(list(_OF_NODE)), *shapes, *alike])


DIRECTION = Features(
    "direction",
    logged(
        of_both_ends(_OF_NODE)
        | {
            f"common_{a}_{b}": f"Nodes whom {_FIRST} has {_WAYS[a]}, and {_SECOND} has {_WAYS[b]}"
            for a, b in _SHAPES
        }
        | of_both_ends(
            {
                f"look_alikes_{way}": f"Nodes like {{}} whom the other has {verb}"
                for way, verb in _WAYS.items()
            }
        )
    ),
    _of_pairs,
    readings=(sending,),
    measures=(_as_directed,),
    reads=Reads(ends=tuple(_OF_NODE), contacts=tuple(_WAYS)),
    needs_paths=False,
)
NODE_DIRECTION = of_one_node("direction", _OF_NODE, "it", sending)
