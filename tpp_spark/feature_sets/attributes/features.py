"""Features from attributes. A column is named for its kind and then its attribute: same_team."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

import numpy as np

from tpp_spark.feature_sets.attributes.groups import MISSING, RARE, WithGroups
from tpp_spark.feature_sets.measuring import Features
from tpp_spark.feature_sets.pair.activity import activity
from tpp_spark.feature_sets.pair.order import ENDS, Order
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.pairs import Ends
from tpp_spark.graph.slices import Reads
from tpp_spark.kernels.jit import Array

NAME = "attributes"
_FIRST, _SECOND = ENDS.values()
#: For each task, the kinds of column that any attribute has, and those of a number besides.
_KINDS = {
    "links": (
        {
            "same": "Whether they have the same {}",
            "rare": "Whether they have the same, rare {}",
            "affinity": "How often nodes link whose {} is like theirs",
            "missing": "How many of the two have no {}",
            "novelty1": f"How active nodes are whose {{}} is like that of {_FIRST}",
            "novelty2": f"How active nodes are whose {{}} is like that of {_SECOND}",
        },
        {
            "rank1": f"How high the {{}} of {_FIRST} is",
            "rank2": f"How high the {{}} of {_SECOND} is",
            "gap": "How far apart they are in {}",
        },
    ),
    "prominence": (
        {
            "missing": "Whether it has no {}",
            "novelty": "How active nodes are whose {} is like its own",
            "degree": "How many links nodes have whose {} is like its own",
        },
        {"rank": "How high its {} is"},
    ),
}


def attribute_features(task: str, kinds: Mapping[str, bool]) -> Features:
    """`kinds` says of each attribute whether it is a number."""
    (of_any, of_numbers), kinds = _KINDS[task], dict(kinds)
    columns = {
        f"{kind}_{name}": text.replace("{}", name)
        for name, is_number in kinds.items()
        for kind, text in (of_any | of_numbers if is_number else of_any).items()
    }
    ends = [
        f"{column} {name}" for name in kinds for column in ("value", "group", "novelty", "rank")
    ]
    return Features(
        NAME,
        columns,
        partial(_of_pairs if task == "links" else _of_nodes, kinds),
        readings=(activity,),
        measures=(WithGroups(tuple(kinds)),),
        reads=Reads(ends=(*ends, "keys", "seeks")),
        needs_paths=False,
    )


def kinds_in(columns: Iterable[str]) -> dict[str, bool]:
    """The attributes behind these columns."""
    parts = [column.partition("_") for column in columns]
    numbers = {name for kind, _, name in parts if kind.startswith("rank")}
    return {name: name in numbers for *_, name in parts}


def _of_pairs(kinds: dict[str, bool], pairs: Ends) -> Array:
    order, rows = Order(pairs), []
    for name, is_number in kinds.items():
        (one, other), groups = pairs.ends(f"value {name}"), pairs.ends(f"group {name}")
        same, missing = (one == other) & (one > 0), np.sum(np.equal(groups, MISSING), axis=0)
        affinity = pairs.tile.constants[f"affinity {name}"][groups]
        rows += [
            same,
            same & (groups[0] == RARE),
            affinity,
            missing,
            *order.ends([f"novelty {name}"]),
        ]
        if is_number:
            gap = np.abs(np.subtract(*pairs.ends(f"rank {name}")))
            rows += [*order.ends([f"rank {name}"]), np.log(np.where(missing, 1 / 3, gap) + 0.01)]
    return np.array(rows, np.float32)


def _of_nodes(kinds: dict[str, bool], block: Block) -> list[Array]:
    rows = []
    for name, is_number in kinds.items():
        rows.append(block.nodes[f"group {name}"] == MISSING)
        rows += [
            block.nodes[f"{kind} {name}"] for kind in ("novelty", "degree", "rank")[: 2 + is_number]
        ]
    return rows
