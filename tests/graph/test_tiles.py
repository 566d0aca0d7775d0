"""The self-join against brute force, with tiles built in this process."""

from collections import defaultdict
from itertools import chain, combinations

import networkx as nx
import numpy as np
import pyarrow as pa
import pytest

from tpp_spark.engine.parcels import made
from tpp_spark.graph import pair_tiles, tiles
from tpp_spark.graph.history import post_events, receive_events
from tpp_spark.graph.numbering import Ids
from tpp_spark.graph.slices import Reads, Slices, post_slices
from tpp_spark.kernels import twopaths
from tpp_spark.kernels.intersections import count_triangles
from tpp_spark.prediction.links import ranking

cases = pytest.mark.parametrize(("seed", "blocks"), [(s, b) for s in range(6) for b in (1, 2, 5)])


def deliver(mail):
    inboxes = defaultdict(list)
    for address, message in mail:
        inboxes[int(address)].append(made(message))
    return list(inboxes.values())


def joined(seed, blocks, restricted=False):
    graph = nx.gnp_random_graph(3 + 5 * seed, 0.6 / (1 + seed / 2), seed)
    return graph, inboxes_of(graph, blocks, restricted)


def inboxes_of(graph, blocks, restricted=False):
    src, dst = np.array(graph.edges, np.uint32).reshape(-1, 2).T
    numbered = [Ids(0, pa.array(list(graph))), {"src": src, "dst": dst}]
    posted = deliver(mail for part in numbered for mail in post_events(part, blocks))
    parts = [history.block() for inbox in posted for history in receive_events(inbox, blocks)]
    parts = [block.with_arcs(to_source=block.neighbours % 3 == 0) for block in parts]
    posts = (
        post_slices(block, Reads(), touching="to_source" if restricted else None) for block in parts
    )
    return deliver(chain(*posts))


def common_neighbours(pairs):
    centres, members = pairs.centres("code"), pairs.tile.members
    assert (members[pairs.paths.to_s] == pairs.per_path(pairs.s)).all()
    assert (members[pairs.paths.to_t] == pairs.per_path(pairs.t)).all()
    lists = np.split(centres, pairs.paths.offsets[1:])[:-1]
    return [(s, t, via.tolist()) for s, t, via in zip(*pairs.ends("code"), lists, strict=True)]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(pair_tiles, "BATCH_STEPS", 40)


@cases
@pytest.mark.parametrize("restricted", [False, True])
def test_candidates_come_once_with_their_common_neighbours_in_order(seed, blocks, restricted):
    graph, inboxes = joined(seed, blocks, restricted)
    found = []
    for tile in (tiles.Tile(inbox, blocks, {}) for inbox in inboxes):
        for pairs in tile.candidates(sources=tile.nodes["code"] % 3 == 0 if restricted else None):
            found += common_neighbours(pairs)
    if not restricted:
        found = [(min(s, t), max(s, t), via) for s, t, via in found]
    assert sorted(found) == [
        (s, t, via)
        for s in graph
        for t in graph
        if (s % 3 == 0 and s != t if restricted else s < t) and not graph.has_edge(s, t)
        if (via := sorted(nx.common_neighbors(graph, s, t)))
    ]


@cases
@pytest.mark.parametrize("steps_per_row", [1e-9, 1e9], ids=["both ends at once", "from each end"])
def test_tiles_find_each_nodes_best_partners(monkeypatch, seed, blocks, steps_per_row):
    monkeypatch.setattr(ranking, "STEPS_PER_ROW", steps_per_row)
    graph, inboxes = joined(seed, blocks)
    offers = defaultdict(list)
    for tile in (tiles.Tile(inbox, blocks, {}) for inbox in inboxes):
        codes = tile.nodes["code"]
        for rows in ranking.best_candidates(tile, lambda pairs: pairs.common * 1.0, 2):
            for node, partner, score in zip(*rows.values(), strict=True):
                offers[codes[node], codes[partner] % blocks].append((-score, codes[partner]))
    expected = defaultdict(list)
    for s, t in nx.non_edges(graph):
        if common := len(nx.common_neighbors(graph, s, t)):
            expected[s, t % blocks].append((-common, t))
            expected[t, s % blocks].append((-common, s))
    assert {key: sorted(rows) for key, rows in offers.items()} == {
        key: sorted(rows)[:2] for key, rows in expected.items()
    }


@pytest.mark.parametrize("blocks", [1, 2])
@pytest.mark.parametrize("room", [1, 2, 4])
@pytest.mark.parametrize("seed", range(3))
def test_the_join_drops_only_pairs_that_neither_end_needs(monkeypatch, seed, room, blocks):
    monkeypatch.setattr(ranking, "STEPS_PER_ROW", 1e-9)
    # Hubs give wide ties to sweep, and the nodes far from them a few pairs to note.
    grown, names = nx.barabasi_albert_graph(700, 2 << seed, seed), np.random.default_rng(seed)
    graph = nx.empty_graph(700)
    graph.add_edges_from(names.permutation(700)[np.array(grown.edges)])
    linked = nx.to_numpy_array(graph) + np.eye(700)
    common = (linked @ linked) * (linked == 0)
    offers, seen = defaultdict(list), []
    reach = twopaths.reach
    monkeypatch.setattr(twopaths, "reach", lambda *given: seen.append(reach(*given)) or seen[-1])
    for tile in (tiles.Tile(inbox, blocks, {}) for inbox in inboxes_of(graph, blocks)):
        codes = tile.nodes["code"]
        for rows in ranking.best_candidates(tile, None, room):
            for node, partner, score in zip(*rows.values(), strict=True):
                offers[codes[node]].append((-score, codes[partner]))
    for node, counts in enumerate(common):
        expected = sorted((-counts[other], other) for other in np.flatnonzero(counts))
        assert sorted(offers[node])[:room] == expected[:room]
    assert sum(seen) < np.count_nonzero(common) / 2


@cases
def test_any_given_pair_meets_its_common_neighbours(seed, blocks):
    graph, inboxes = joined(seed, blocks)
    found = []
    for tile in (tiles.Tile(inbox, blocks, {}) for inbox in inboxes):
        home = tile.nodes["code"] % blocks
        own = [
            p
            for p in combinations(range(tile.size), 2)
            if tile.diagonal or home[p[0]] != home[p[1]]
        ]
        for _, pairs in tile.pairs(*np.array(own, np.uint32).reshape(-1, 2).T.copy()):
            found += [(min(s, t), max(s, t), via) for s, t, via in common_neighbours(pairs)]
    pairs = combinations(graph, 2)
    assert sorted(found) == [(s, t, sorted(nx.common_neighbors(graph, s, t))) for s, t in pairs]


@cases
def test_each_triangle_is_counted_at_the_ends_and_the_centre_of_each_edge(seed, blocks):
    graph, inboxes = joined(seed, blocks)
    at_ends, at_centres = np.zeros((2, len(graph)), int)
    for tile in (tiles.Tile(inbox, blocks, {}) for inbox in inboxes):
        _, longer, shorter = tile.by_longer_list(tile.edges["s"], tile.edges["t"])
        ends, centres = (np.zeros(len(n["code"]), "u4") for n in (tile.nodes, tile.centres))
        count_triangles(longer, shorter, *tile.centres_of[:2], ends, centres)
        at_ends[tile.nodes["code"]] += ends
        at_centres[tile.centres["code"]] += centres
    assert (at_ends / 2).tolist() == at_centres.tolist() == list(nx.triangles(graph).values())


@cases
def test_slices_stay_within_edges_times_blocks_and_within_two_paths(seed, blocks):
    graph, inboxes = joined(seed, blocks)
    slices = [message for inbox in inboxes for message in inbox if isinstance(message, Slices)]
    sent = sum(len(side["member"]) for message in slices for side in message.arcs)
    paths = sum(degree * (degree - 1) // 2 for _, degree in graph.degree)
    assert sent <= 2 * min(graph.number_of_edges() * blocks, paths)
