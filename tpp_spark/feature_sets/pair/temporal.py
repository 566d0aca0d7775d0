"""The pair features of `temporal`: how active the two are, and the short walks between them.

Each kind of walk is taken under several weightings of the links, since networks differ in how soon
a link goes stale. All are logarithms, so a linear model multiplies them.
"""

from __future__ import annotations

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff, Features
from tpp_spark.feature_sets.pair.activity import activity, liveliness
from tpp_spark.feature_sets.pair.order import ENDS, Order, logarithms
from tpp_spark.feature_sets.pair.reach import FOCUS, TIE, with_reach
from tpp_spark.feature_sets.recency import fade
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.lists import LEVELS
from tpp_spark.graph.overlaps import Overlap, Weight
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import gather_rows

_OF_ENDS = {
    "links": "The links of {}",
    "new": "The recent new links of {}",
    "live": "The links that {} still uses",
    "busy": "The recent events of {}",
    "age": "The time since {} arrived",
    "since_new": "The time since {} made a new link",
    "idle": "The time since {} had an event",
    "closure": "How often the contacts of {} know each other",
    "reach": "How many people {} reaches in two steps",
    "best_two_steps": "The most that {} has in common with any stranger",
    "best_three_steps": "The most that any stranger resembles the contacts of {}",
    "neighbour_links": "How many links the contacts of {} have",
    "neighbour_new": "The recent new links of the contacts of {}",
    "neighbour_age": "How long ago the contacts of {} arrived",
}

#: Each weighting of a link: the level that it comes from, its weight by level, and its words.
_WEIGHTINGS = {
    "links": ("traffic", np.ones(256), ""),
    "new": ("met", fade(LEVELS), ", met lately"),
    "live": ("seen", liveliness(LEVELS), ", in touch lately"),
    "busy": ("traffic", LEVELS, ", often in touch"),
}
NO_HUB: Weight = {"its_links": np.ones(256)}
_INVERSE = np.r_[0, 1 / LEVELS[1:]]


def _weight(weighting: str, power: float = 1, per_strength: float = 0) -> Weight:
    """A link's weight to a power, over that of the far node's total under the same weighting."""
    channel, weight, _ = _WEIGHTINGS[weighting]
    shared = {f"its_{weighting}": (1e4 * _INVERSE) ** per_strength} if per_strength else {}
    return {**NO_HUB, channel: weight**power, **shared}


_FADING = [name for name in _WEIGHTINGS if name != "links"]
_COMMON = Overlap(
    "contacts",
    "contacts",
    two_steps=({"traffic": TIE, "its_links": FOCUS**0.5},) * 2,
    **{f"common_{name}": (_weight(name, 0.5),) * 2 for name in _WEIGHTINGS},
    **{f"allocation_{name}": (_weight(name, 1, 0.5),) * 2 for name in _WEIGHTINGS},
    **{f"{name}_of_s": (_weight(name), NO_HUB) for name in _FADING},
    **{f"{name}_of_t": (NO_HUB, _weight(name)) for name in _FADING},
)
LIKENESS: Weight = {"likeness": LEVELS}
_ALIKE = Overlap(
    "look_alikes",
    "contacts",
    look_alikes=({"likeness": np.ones(256)}, NO_HUB),
    three_steps=(LIKENESS, {"traffic": TIE, "its_links": FOCUS}),
    **{f"look_alikes_{name}": (LIKENESS, _weight(name, 1, 1)) for name in _WEIGHTINGS},
)
_ALIKE_BACK = _ALIKE.mirrored()

_OF_PAIR = {
    "two_steps": "Their common contacts, with more weight on close and exclusive ones",
    **{f"common_{name}": f"Their common contacts{w[2]}" for name, w in _WEIGHTINGS.items()},
    **{
        f"allocation_{name}": f"Their common contacts who have few others{weighting[2]}"
        for name, weighting in _WEIGHTINGS.items()
    },
    "any_common": "Whether they have a common contact",
    "both_active": "Their common contacts, times the recent new links of both",
    "age_gap": "The time between their arrivals",
    "idle_gap": "The time between their last events",
}
_ONE_WAY = {
    **{
        f"share_{name}": f"The share of the contacts of {{}} that is common{_WEIGHTINGS[name][2]}"
        for name in _FADING
    },
    "relative_two_steps": "Their common contacts, against the best that {} has",
    "look_alikes": "How many nodes like {} are linked to the other",
    "any_look_alike": "Whether a node like {} is linked to the other",
    "three_steps": "How much {} resembles the other's contacts",
    "relative_three_steps": "How much the other resembles the contacts of {}, against the best",
    **{
        f"look_alikes_{name}": f"Nodes like {{}} among the other's contacts{weighting[2]}"
        for name, weighting in _WEIGHTINGS.items()
    },
}


def with_profiles(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """A node's columns side by side, and `precedence`, which is higher at a pair's first end."""
    two_sided = cutoff.two_sided

    def profile(block: Block) -> Block:
        columns = np.stack([block.nodes[name] for name in _OF_ENDS], axis=1)
        # Novelty decides, or else the side. A hash of the other columns settles ties.
        mixed = columns.view(np.uint32) * np.arange(1, 2 * len(_OF_ENDS), 2, dtype=np.uint32)
        precedence = block.nodes["new"].view(np.uint32).astype(np.uint64) << 32
        precedence |= mixed.sum(axis=1, dtype=np.uint32)
        precedence |= (block.nodes["is_source"] & two_sided).astype(np.uint64) << 63
        return block.with_nodes(profile=columns, precedence=precedence)

    return snapshot.map(profile)


def _compute(pairs: Ends) -> Array:
    order = Order(pairs)
    features = np.empty((len(_COLUMNS), len(pairs)), np.float32)
    parts = np.split(features, np.cumsum([len(_OF_ENDS)] * 2 + [len(_ONE_WAY)] * 2))
    for nodes, rows in zip(order.nodes, parts, strict=False):
        gather_rows(pairs.tile.nodes["profile"], nodes, rows)
    first, second = (dict(zip(_OF_ENDS, rows, strict=True)) for rows in parts[:2])

    common, there, back = (overlap.sums(pairs) for overlap in (_COMMON, _ALIKE, _ALIKE_BACK))
    ways = {name: order.of(there[name], back[name]) for name in there}
    ways |= {name: order.of(common[f"{name}_of_s"], common[f"{name}_of_t"]) for name in _FADING}
    for way, (own, rows) in enumerate(zip((first, second), parts[2:4], strict=True)):
        sums = {name: both[way] for name, both in ways.items()}
        found = sums | {f"share_{name}": sums[name] / own[name] for name in _FADING}
        found["relative_two_steps"] = common["two_steps"] / (own["best_two_steps"] + 1e-3)
        found["any_look_alike"] = sums["look_alikes"] > 0
        found["relative_three_steps"] = ways["three_steps"][1 - way] / (
            own["best_three_steps"] + 1e-5
        )
        found["three_steps"] = 100 * sums["three_steps"]
        _fill(rows, found, _ONE_WAY)
    together = {
        "any_common": common["common_links"] > 0,
        "both_active": common["two_steps"] * (first["new"] * second["new"]),
        "age_gap": np.abs(first["age"] - second["age"]),
        "idle_gap": np.abs(first["idle"] - second["idle"]),
    }
    _fill(parts[4], common | together, _OF_PAIR)
    return logarithms(features)


def _fill(rows: Array, columns: Columns, names: dict[str, str]) -> None:
    for row, name in zip(rows, names, strict=True):
        row[:] = columns[name]


_COLUMNS = {
    f"log_{name}_{end}": text.format(who)
    for group in (_OF_ENDS, _ONE_WAY)
    for end, who in ENDS.items()
    for name, text in group.items()
} | {f"log_{name}": text for name, text in _OF_PAIR.items()}

TEMPORAL_LINKS = Features(
    "temporal_links",
    _COLUMNS,
    _compute,
    readings=(activity,),
    measures=(with_reach, with_profiles),
    reads=Reads(
        ends=("profile", "precedence"),
        lists=("look_alikes",),
        contacts=("met", "seen", "traffic", *(f"its_{name}" for name in _WEIGHTINGS)),
    ),
    version=2,
    needs_paths=False,
)
