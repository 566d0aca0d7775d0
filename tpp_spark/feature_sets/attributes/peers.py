"""Candidates by attribute: the most active nodes of the group that a node tends to link to."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block, Columns, concat, dealt, take
from tpp_spark.graph.lists import Lists, node_runs
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import offsets_of, places_in, places_in_runs

#: The list of these candidates, made for the nodes that have a column of this name: their quota.
PEERS = "peers"
MOST_PEERS = 64


def with_peers(snapshot: Snapshot, guides: dict[str, Array | None], cutoff: Cutoff) -> Snapshot:
    """Node columns `keys` and `seeks`: for each guide, a node's group and the one that it looks in.

    A guide is an attribute, with each group's partner group, or None where nodes seek their own
    value. Each block sends only its best nodes of a group, so a large group costs no more.
    """
    two_sided, blocks = cutoff.two_sided, snapshot.blocks

    def keyed(block: Block) -> Block:
        keys, seeks = np.zeros((2, len(block.ids), len(guides)), np.uint64)
        side = block.nodes["is_source"] & two_sided
        for at, (name, partners) in enumerate(guides.items()):
            own = sought = block.nodes[f"value {name}"]
            if partners is not None:
                groups = block.nodes[f"group {name}"]
                own, sought = (
                    np.maximum(g, 0).astype(np.uint64) for g in (groups, partners[groups])
                )
            for column, values, of_side in ((keys, own, side), (seeks, sought, side ^ two_sided)):
                column[:, at] = (
                    (values << 3 | at << 1 | of_side) * (values > 0) * (block.degree > 0)
                )
        return block.with_nodes(keys=keys, seeks=seeks)

    def post(block: Block) -> Iterator[tuple[int, Columns]]:
        if PEERS not in block.nodes:
            return
        places, _ = np.nonzero(keys := block.nodes["keys"])
        members = {
            "key": keys[keys > 0],
            "partner": block.codes[places],
            "novelty": block.nodes["new"][places],
        }
        sought = np.setdiff1d(block.nodes["seeks"], np.zeros(1, np.uint64))
        asked: Columns = {"key": sought, "node": np.full(len(sought), block.number, np.uint32)}
        for rows in (_best(members), asked):
            homes = (rows["key"] >> 4) % np.uint64(blocks)
            yield from dealt(rows, homes, blocks)

    def answer(inbox: Iterator[Columns]) -> Iterator[Columns]:
        mail = list(inbox)
        best = _best(concat([rows for rows in mail if "partner" in rows]))
        for asked in (rows for rows in mail if "node" in rows):
            rows = take(best, places_in(asked["key"], best["key"]) >= 0)
            yield rows | {"node": asked["node"][:1].repeat(len(rows["key"]))}

    def receive(block: Block, mail: list[Columns]) -> Block:
        if PEERS not in block.nodes:
            return block
        best = _best(concat(mail))
        lists = [_offered(block, nodes, best) for nodes in node_runs(len(block.ids))]
        return block.with_lists(**{PEERS: Lists.joined(lists)})

    snapshot = snapshot.map(keyed)
    answers: Parcels[Columns] = shuffle([snapshot.parcels.flat_map(post)], blocks, answer)
    return snapshot.with_rows(answers, receive)


def _offered(block: Block, nodes: slice, best: Columns) -> Lists:
    """For these nodes, the best members of the groups that they seek, but for their contacts."""
    codes, contacts = block.codes_of(nodes), block.contacts().of_run(nodes)
    room = np.minimum(block.nodes[PEERS][nodes], MOST_PEERS - 1)
    lists = [Lists.of(np.zeros(len(codes), int), codes[:0])]
    for sought in block.nodes["seeks"][nodes].T:
        first, last = best["key"].searchsorted(sought), best["key"].searchsorted(sought, "right")
        offsets = offsets_of(sizes := last - first)
        rows = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], sizes)
        offered = Lists(offsets, best["partner"][rows])
        is_new = ~offered.among(contacts) & (offered.members != offered.per_entry(codes))
        lists.append(offered.best(best["novelty"][rows] * is_new, room))
    return Lists.union(lists)


def _best(rows: Columns) -> Columns:
    """By key, the nodes of greatest novelty."""
    rows = take(rows, np.lexsort((rows["partner"], -rows["novelty"], rows["key"])))
    return take(rows, places_in_runs(rows["key"]) < MOST_PEERS)
