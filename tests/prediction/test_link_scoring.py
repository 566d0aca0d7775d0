from collections import defaultdict

import numpy as np
import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.graph.blocks import concat
from tpp_spark.prediction.links import ranking


def top_by_common_neighbours(graph, k, max_hub_degree=10**9):
    partners = defaultdict(list)
    for (s, t), common in oracle.candidates(graph, max_hub_degree).items():
        partners[s].append((-len(common), t))
        partners[t].append((-len(common), s))
    return sorted(
        (src, dst, -score, rank)
        for src, offers in partners.items()
        for rank, (score, dst) in enumerate(sorted(offers)[:k], 1)
    )


def rows(frame):
    return sorted(map(tuple, collect(frame)))


@pytest.mark.parametrize(("blocks", "name", "hubs"), [(1, int, None), (2, str, 9), (5, int, None)])
def test_top_partners_equal_brute_force_with_ties_by_id(session, blocks, name, hubs):
    events = oracle.random_events(blocks, nodes=40, name=name)
    table = oracle.frame(session, events)
    trained = tpp.train("links", table, method="cn", horizon=2, max_hub_degree=hubs)
    found = tpp.score(tpp.Model.from_json(trained.to_json()), table, top_k=4, blocks=blocks)
    assert rows(found) == top_by_common_neighbours(oracle.graph(events, 99), 4, hubs or 10**9)


def test_top_k_may_be_a_numpy_integer(session):
    events = oracle.random_events(1)
    table = oracle.frame(session, events)
    found = tpp.score(tpp.train("links", table, method="cn", horizon=2), table, top_k=np.int64(2))
    assert rows(found) == top_by_common_neighbours(oracle.graph(events, 99), 2)


def test_merging_in_rounds_keeps_the_best():
    def table(*rows):
        node, partner, score = np.array(rows).T
        return {"node": node.astype("u4"), "partner": partner.astype("u4"), "score": score * 1.0}

    first = ranking.best_of(table((4, 9, 1), (1, 5, 2), (4, 8, 1), (4, 2, 0)), 2, stride=3)
    best = ranking.best_of(concat([first, table((4, 7, 1), (1, 6, 3))]), 2, stride=3)
    assert np.array(list(best.values())).T.tolist() == [[1, 6, 3], [1, 5, 2], [4, 7, 1], [4, 8, 1]]


@pytest.mark.parametrize("method", ["tem+", "temporal"])
def test_listed_nodes_get_the_same_rows_with_reasons(session, caplog, method):
    events = oracle.random_events(3, nodes=60, count=500, name=str)
    graph, table = oracle.graph(events, 99), oracle.frame(session, events)
    wanted = sorted(graph)[::7]
    nodes = [*wanted, "nobody"]
    with tpp.cache_scope():
        log = tpp.read_events(table)
        model = tpp.train("links", log, method=method, horizon=3)
        everyone = rows(tpp.score(model, log, top_k=3))
        few = collect(tpp.score(model, log, top_k=3, nodes=nodes, explain=True, blocks=3))
    assert sorted(row[:4] for row in few) == [row for row in everyone if row[0] in wanted]
    assert "1 of the" in caplog.text
    columns = {column for recipe in model.features for column in recipe.columns}
    for row in few:
        common = sorted(set(graph[row.src]) & set(graph[row.dst]), key=lambda w: (len(graph[w]), w))
        assert (row.common_neighbours, row.via) == (len(common), common[:5])
        assert {reason.feature for reason in row.reasons} < columns
        assert row.reasons == sorted(row.reasons, key=lambda reason: -reason.contribution)
        assert 0 < row.score < 1


def test_a_huge_hub_is_refused_until_it_is_left_out():
    small = oracle.random_events(0, name=lambda node: node - 1000)
    events = oracle.frame(None, small + [(0, leaf + 1, 1) for leaf in range(10**6)])
    model = tpp.train("links", oracle.frame(None, small), method="cn", horizon=2)
    with pytest.raises(tpp.InputError, match=r"1,000,000 neighbours. `max_hub_degree=\d+"):
        tpp.score(model, events)
    found = tpp.score(model, events, max_hub_degree=1000)
    assert rows(found) == top_by_common_neighbours(oracle.graph(small, 99), 10)
