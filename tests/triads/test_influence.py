from math import prod

import oracle
import pytest
from oracle import collect

import tpp_spark as tpp


@pytest.mark.parametrize(("blocks", "name"), [(1, int), (3, str)])
def test_influence_equals_brute_force(session, blocks, name):
    events = oracle.random_events(blocks, nodes=24, count=300, steps=25, name=name)
    graph = oracle.graph(events, 23)
    (expected, sigma), (of_node, of_pair) = oracle.influences(graph), oracle.lip(graph)
    with tpp.cache_scope():
        found = tpp.influence(oracle.frame(session, events), as_of=23, blocks=blocks)
        nodes, pairs, rows = collect(found.nodes), collect(found.pairs), collect(found.events)

    assert len(expected) > 20
    assert sorted(map(tuple, rows)) == sorted(
        (u, v, w, graph[u][w]["times"][0], graph[v][w]["times"][0]) for u, v, w in expected
    )
    assert {(row.u, row.v): (row.sigma, row.lip) for row in pairs} == {
        pair: pytest.approx((float(mean), of_pair[pair])) for pair, mean in sigma.items()
    }
    assert {row.id: (row.lip, row.prominence_prob, row.prominence_index) for row in nodes} == {
        v: pytest.approx(
            (
                of_node[v],
                1 - prod(1 - of_node[u] for u in graph[v]),
                sum(of_node[u] for u in graph[v]),
            )
        )
        for v in graph
    }
