"""How nodes move among the five positions from one cutoff to the next.

A node holds several positions at once, so it is placed at the most central of them. From the
outside in, they are p2 (no link at all), p1, p3, p4 and p5.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.graph.blocks import Block, Columns, select
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array

LADDER = ("p2", "p1", "p3", "p4", "p5")
#: The report names so many nodes that gained most in each of these positions.
RISERS, RISING = 10, ("p4", "p5")


def in_series(profiles: Sequence[Snapshot]) -> Parcels[tuple[int, Block]]:
    """Each snapshot's number with its blocks, which gain some columns of the snapshot before."""
    blocks, last = profiles[0].blocks, len(profiles) - 1

    def posted(number: int) -> Parcels[tuple[int, Any]]:
        def post(block: Block) -> Iterator[tuple[int, Any]]:
            address = number * blocks + block.number
            yield address, (number, block)
            if number < last:
                yield address + blocks, _standing(block)

        return profiles[number].parcels.flat_map(post)

    def receive(inbox: Iterator[Any]) -> list[tuple[int, Block]]:
        *earlier, (number, block) = inbox
        before = earlier[0] if earlier else {k: 0 * v for k, v in _standing(block).items()}
        return [(number, block.with_nodes(**{f"earlier {k}": v for k, v in before.items()}))]

    return shuffle(list(map(posted, range(len(profiles)))), len(profiles) * blocks, receive)


def _standing(block: Block) -> Columns:
    rungs = (block.degree > 0).astype(np.uint8)
    for rung, position in list(enumerate(LADDER))[2:]:
        rungs[block.nodes[position] > 0] = rung
    return {"rung": rungs} | select(block.nodes, RISING)


@dataclass(frozen=True)
class _Risers:
    #: The loss, so that the best sort first; the code; the id; the counts before and after.
    rows: list[tuple[Any, ...]]

    def __add__(self, other: _Risers) -> _Risers:
        return _Risers(sorted(self.rows + other.rows)[:RISERS])


def totals(block: Block) -> dict[str, Any]:
    """A block's share of what `summary` needs."""
    before, after = block.nodes["earlier rung"], _standing(block)["rung"]
    moves = np.bincount(before * len(LADDER) + after, minlength=len(LADDER) ** 2)
    moves[0] = 0  # Those who are in neither snapshot include all who arrive later.
    return {"moves": moves.reshape(len(LADDER), -1)} | {
        f"risers {name}": _risers(block, block.nodes[f"earlier {name}"], block.nodes[name])
        for name in RISING
    }


def _risers(block: Block, before: Array, after: Array) -> _Risers:
    places = np.flatnonzero(after > before)
    places = places[np.argsort((before - after)[places], kind="stable")[:RISERS]]
    loss, codes, was, now = (
        c[places].tolist() for c in (before - after, block.codes, before, after)
    )
    return _Risers(
        list(zip(loss, codes, block.ids.take(places).to_pylist(), was, now, strict=True))
    )


def summary(
    labels: Sequence[Any], counts: Sequence[dict[str, Any]], totals: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """`cutoffs`, each with the moves that led to it, and the `risers` of the last period."""
    cutoffs = [
        {"as_of": label} | count | {"moves": total["moves"].tolist()}
        for label, count, total in zip(labels, counts, totals, strict=True)
    ]
    risers = {
        name: [
            dict(zip(("id", "before", "after"), row[2:], strict=True))
            for row in totals[-1][f"risers {name}"].rows
        ]
        for name in RISING
    }
    return {"positions": list(LADDER), "cutoffs": cutoffs, "risers": risers}
