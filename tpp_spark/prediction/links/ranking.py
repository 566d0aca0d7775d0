"""Each node's best partners: tiles keep their own best, and a shuffle merges them.

Tables here have `node`, `partner` and `score`, and `room` where nodes keep lists of different
lengths.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.graph.blocks import Columns, concat, to_blocks
from tpp_spark.graph.pair_tiles import PairTile
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.ranking import above_floors, best_in_runs
from tpp_spark.kernels.segments import gather, group
from tpp_spark.prediction.links.candidates import EXCLUDED

COLUMNS = ("node", "partner", "score")
# Rows wait until there are this many, and are then sent on or merged.
WAITING_ROWS = 1 << 20
# A tile holds all its nodes' lists at once only up to this many rows.
HELD_ROWS = 1 << 22
# Keeping a row in a held list costs about as much as this many steps of the join, with their
# scoring. Steps that are only counted are ten times cheaper.
STEPS_PER_ROW = 100


def best_of(rows: Columns, room: int | Array, stride: int = 1, ordered: bool = True) -> Columns:
    """By node, its best `room` rows. Nodes' numbers are `stride` apart, as in one block."""
    places = rows["node"] // stride
    size = int(places.max(initial=0)) + 1
    room = np.full(size, room, np.uint32) if isinstance(room, int) else room
    if "room" in rows:
        room[places] = rows["room"]
    order, _ = group(places, size)
    places, partners, scores = (gather(c, order) for c in (places, rows["partner"], rows["score"]))
    places, partners, scores = best_in_runs(places, partners, scores, room, ordered)
    nodes = places * stride + rows["node"][:1] % stride
    best = dict(zip(COLUMNS, (nodes, partners, scores), strict=True))
    return best | {"room": gather(room, places)} if "room" in rows else best


def best_candidates(
    tile: Tile,
    score: Callable[[Pairs], Array] | None,
    room: int | Array,
    weights: tuple[str, str] | None = None,
) -> Iterator[Columns]:
    """The best candidates in this tile of each node, or of each `wanted` one.

    Without a `score` they go by common neighbours, so the join itself drops most pairs.
    Where lists are short beside the work, each pair is found once and offered to both its ends.
    Otherwise it is found from either end, so that a node's list is done when its walk is.
    """
    room, wanted = np.minimum(tile.fan, room).astype(np.uint32), tile.nodes.get("wanted")
    excluded = {"s": tile.table(EXCLUDED)["node"], "t": tile.table(EXCLUDED)["partner"]}
    ends_are_alike = wanted is None and not len(excluded["s"])
    work = tile.fan.sum() / (1 if score else 10)
    if ends_are_alike and room.sum() <= min(HELD_ROWS, work / STEPS_PER_ROW):
        yield from _offered_to_both_ends(tile, score, room, weights)
        return
    for pairs in tile.candidates(excluded, room > 0 if wanted is None else wanted, weights):
        yield _best_of_sources(pairs, _scores(pairs, score), room)


def _scores(pairs: Pairs, score: Callable[[Pairs], Array] | None) -> Array:
    return score(pairs) if score else pairs.common.astype(np.float64)


def _best_of_sources(pairs: Pairs, scores: Array, room: Array) -> Columns:
    return dict(zip(COLUMNS, best_in_runs(pairs.s, pairs.t, scores, room, False), strict=True))


def _offered_to_both_ends(
    tile: Tile, score: Callable[[Pairs], Array] | None, room: Array, weights: tuple[str, str] | None
) -> Iterator[Columns]:
    floors = np.full((2, len(room)), -np.inf)
    needs = np.ones(len(room), np.int32), np.full(len(room), len(room), np.uint32), room

    def offers() -> Iterator[Columns]:
        for pairs in tile.candidates(weights=weights, needs=None if score else needs):
            scores = _scores(pairs, score)
            yield _best_of_sources(pairs, scores, room)
            rows = above_floors(pairs.t, pairs.s, scores, floors)
            turned = (gather(column, rows) for column in (pairs.t, pairs.s, scores))
            yield dict(zip(COLUMNS, turned, strict=True))

    held: list[Columns] = []
    for rows in _gathered(offers(), partial(int, room.sum())):
        held = [best := best_of(concat([*held, rows]), room)]
        counts = np.bincount(best["node"], minlength=len(room))
        full = np.flatnonzero((counts == room) & (room > 0))
        worst = np.cumsum(counts)[full] - 1
        floors[0, full], floors[1, full] = best["score"][worst], best["partner"][worst]
        if not score:
            needs[0][full], needs[1][full] = floors[:, full]
    yield from held


def from_tiles(tiles: Parcels[Any], rank: Callable[[Any], Iterable[Columns]]) -> Parcels[Columns]:
    return tiles.flat_map(lambda tile: with_codes(tile, rank(tile)))


def with_codes(tile: PairTile, tables: Iterable[Columns]) -> Iterator[Columns]:
    """From the tile's numbers to codes, in tables of a good size."""
    for rows in _gathered(tables, lambda: WAITING_ROWS):
        yield rows | {end: gather(tile.nodes["code"], rows[end]) for end in COLUMNS[:2]}


def merged(tables: Sequence[Parcels[Columns]], k: int, blocks: int) -> Parcels[Columns]:
    """The best k, or `room`, of these rows: by node, best first, ties by partner."""
    tasks = merge_tasks(k, blocks)

    def post(rows: Columns) -> Iterator[tuple[int, Columns]]:
        return (mail for mail in to_blocks(rows, "node", tasks) if len(mail[1]["node"]))

    return shuffle(
        [some.flat_map(post) for some in tables], tasks, lambda inbox: best_of_all(inbox, k, tasks)
    )


def merge_tasks(k: int, blocks: int) -> int:
    """Long lists get more tasks, so that each holds no more than a block's worth of rows."""
    return blocks * min(-(-k // 16), -(-blocks // 2))


def best_of_all(tables: Iterable[Columns], k: int, stride: int) -> list[Columns]:
    """One table, or none if there are no rows."""
    held: list[Columns] = []

    def least() -> int:
        """Merging again costs as much as is held, so more rows than that wait for it."""
        return 4 * WAITING_ROWS + sum(len(rows["node"]) for rows in held)

    for rows in _gathered(tables, least):
        held[:] = [best_of(concat([*held, rows]), k, stride)]
    return held


def _gathered(tables: Iterable[Columns], least: Callable[[], int]) -> Iterator[Columns]:
    """The same rows in tables that, but for the last, have at least so many."""
    waiting, rows = [], 0
    for table in tables:
        waiting.append(table)
        rows += len(table["node"])
        if rows >= least():
            joined, waiting, rows = concat(waiting), [], 0
            yield joined
    if rows:
        yield concat(waiting)
