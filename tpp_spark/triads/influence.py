"""Link influence (Definitions 5 and 6, equation 2).

An action is a pair's first contact. u influences v when, after they met, u meets some w and v
follows sooner than it does on average after u. A tile holds all common neighbours of its edges,
so that average never leaves it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Rows
from tpp_spark.events.instants import shown_times
from tpp_spark.events.log import EventLog
from tpp_spark.events.time import STEP, Interval, TimeAxis
from tpp_spark.graph.blocks import Block, Columns, concat
from tpp_spark.graph.history import History
from tpp_spark.graph.network import Network
from tpp_spark.graph.pairs import Pairs
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.influence import influences
from tpp_spark.kernels.jit import Array
from tpp_spark.triads.positions import EMPTY_WINDOW

FIRSTS = Reads(arcs=("first",), edges=("first",))


def first_contacts(history: History, block: Block, clock: object = None) -> Block:
    """Arc column `first`."""
    return block.with_arcs(first=np.minimum.reduceat(history.times, history.arc_offsets[:-1]))


@dataclass(frozen=True)
class Influences:
    """A batch of edges u-v taken in one direction. `paths` masks the influences of u on v."""

    pairs: Pairs
    u: Array
    v: Array
    to_u: Array
    to_v: Array
    paths: Array
    sigma: Array


def influences_in(tile: Tile) -> Iterator[Influences]:
    for rows, pairs in tile.pairs(tile.edges["s"], tile.edges["t"]):
        met, paths, (at_s, at_t) = tile.edges["first"][rows], pairs.paths, pairs.arcs("first")
        found = influences(met, paths.offsets, at_s, at_t)
        yield Influences(pairs, pairs.s, pairs.t, paths.to_s, paths.to_t, *found)
        found = influences(met, paths.offsets, at_t, at_s)
        yield Influences(pairs, pairs.t, pairs.s, paths.to_t, paths.to_s, *found)


def _influence_credits(tile: Tile) -> Iterator[Columns]:
    codes, none = tile.nodes["code"], np.empty(0, np.uint32)
    influential = np.zeros(len(tile.members), np.bool_)
    counted = [{"node": none, "neighbour": none, "influences": none}]
    for found in influences_in(tile):
        influential[found.to_u[found.paths]] = True
        counts = found.pairs.sum(found.paths).astype(np.uint32)
        rows = np.flatnonzero(counts)
        u, v = codes[found.u[rows]], codes[found.v[rows]]
        counted.append({"node": u, "neighbour": v, "influences": counts[rows]})
    yield concat(counted)
    arcs = np.flatnonzero(influential)
    u, w = codes[tile.members[arcs]], tile.centres["code"][tile.centre_of[arcs]]
    yield {"node": u, "neighbour": w, "influential": influential[arcs]}


def with_lip(snapshot: Snapshot, _: object = None) -> Snapshot:
    """Node column `lip`, LIP(u), and arc column `influences`, which over d(u) is LIP(u, v)."""

    def shares(block: Block) -> Block:
        actions = block.sum(block.arcs["influential"])
        return block.without("influential").with_nodes(lip=actions / np.maximum(block.degree, 1))

    return snapshot.with_tile_credits(FIRSTS, None, _influence_credits).map(shares)


def with_neighbours_lip(snapshot: Snapshot, _: object = None) -> Snapshot:
    """Node columns `prominence_prob` and `prominence_index`."""

    def combine(block: Block, far: Columns) -> Block:
        chance = -np.expm1(block.sum(np.log1p(-far["lip"]))) + 0.0
        return block.with_nodes(prominence_prob=chance, prominence_index=block.sum(far["lip"]))

    return snapshot.with_neighbours(["lip"], combine)


def influence(log: EventLog, interval: Interval, blocks: int | None) -> dict[str, Rows]:
    """The tables `nodes`, `pairs` and `events`."""
    axis, (since, until) = log.time_axis, interval
    network = Network.of(log, blocks, since=since, until=until)
    graph = network.snapshot(readings=[first_contacts]).cached()
    shares = dict.fromkeys(("lip", "prominence_prob", "prominence_index"), "float64")
    nodes = with_neighbours_lip(with_lip(graph)).node_rows(degree="int64", **shares)
    return {
        "nodes": nodes.if_empty(EMPTY_WINDOW),
        "pairs": _pairs(graph).if_empty(
            "There are no pairs: no triangle has three links that began at three different times."
        ),
        "events": _events(graph, axis).if_empty(
            "There are no influence events: nobody followed a neighbour sooner than usual."
        ),
    }


def _pairs(snapshot: Snapshot) -> Rows:
    """Ordered pairs with a delay: `u`, `v`, `sigma` in seconds or steps, `influences`, `lip`."""

    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        for found in influences_in(tile):
            kept = np.flatnonzero(~np.isnan(found.sigma))
            u, v, counts = found.u[kept], found.v[kept], found.pairs.sum(found.paths)[kept]
            yield {
                "u": tile.nodes["id"][u],
                "v": tile.nodes["id"][v],
                "sigma": found.sigma[kept] / STEP,
                "influences": counts.astype(np.int64),
                "lip": counts / tile.nodes["degree"][u],
            }

    tiles = snapshot.map(Block.with_ids).tiles(FIRSTS | Reads(ends=("id", "degree")))
    schema = snapshot.schema("uv", sigma="float64", influences="int64", lip="float64")
    return Rows.of(tiles.flat_map(rows), schema, ["u", "v"])


def _events(snapshot: Snapshot, axis: TimeAxis) -> Rows:
    """Each influence of `u` on `v` through `w`, with the times at which u and v met w."""
    kind = shown_times(axis, np.zeros(0, np.int64)).type

    def rows(tile: Tile) -> Iterator[dict[str, Any]]:
        for found in influences_in(tile):
            to_u, to_v = found.to_u[found.paths], found.to_v[found.paths]
            yield {
                "u": tile.nodes["id"][tile.members[to_u]],
                "v": tile.nodes["id"][tile.members[to_v]],
                "w": tile.centres["id"][tile.centre_of[to_u]],
                "led": shown_times(axis, tile.arcs["first"][to_u]),
                "followed": shown_times(axis, tile.arcs["first"][to_v]),
            }

    tiles = snapshot.map(Block.with_ids).tiles(FIRSTS | Reads(ends=("id",), centres=("id",)))
    return Rows.of(tiles.flat_map(rows), snapshot.schema("uvw", led=kind, followed=kind), "uvw")
