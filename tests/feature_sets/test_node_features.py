from math import log, prod

import networkx as nx
import numpy as np
import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.feature_sets.node import shortest_paths


def hierarchy(graph, node):
    degree, constraint = len(graph[node]), nx.constraint(graph, [node])[node]
    shares = [nx.local_constraint(graph, node, j) * degree / constraint for j in graph[node]]
    return sum(r * log(r) for r in shares) / (degree * log(degree)) if degree > 1 else 1


def test_node_features_equal_networkx(spark):
    apart = [(900, 901, 12), (901, 902, 13)]
    events = oracle.random_events(2, nodes=60, count=330, steps=20) + apart
    graph, later = oracle.graph(events, 16), oracle.graph(events, 20)
    n, m = len(graph), graph.number_of_edges()
    table = tpp.features(
        "prominence",
        oracle.frame(spark, events),
        methods="baseline,tpp+",
        as_of=16,
        horizon=4,
        period=8,
        keep_prominent=True,
        blocks=3,
    )
    profiles, (lip, _) = oracle.profiles(graph), oracle.lip(graph)
    between, rank = nx.betweenness_centrality(graph), nx.pagerank(graph, tol=1e-12, max_iter=999)
    expected = {
        v: {
            "id": v,
            "label": v in oracle.prominent(dict(later.degree)),
            "degree": len(graph[v]),
            "betweenness": between[v],
            "closeness": nx.closeness_centrality(graph, v),
            "pagerank": rank[v] * n,
            "clustering": nx.clustering(graph, v),
            "efficiency": nx.effective_size(graph, [v])[v] / len(graph[v]),
            "constraint": nx.constraint(graph, [v])[v],
            "hierarchy": hierarchy(graph, v),
            "p1_per_n": profiles[v][0] / n,
            "p2_less_m": profiles[v][1] - m,
            **dict(zip(("p3", "p4", "p5"), profiles[v][2:], strict=True)),
            "prominence_prob": 1 - prod(1 - lip[u] for u in graph[v]),
            "prominence_index": sum(lip[u] for u in graph[v]),
        }
        for v in set(graph) - set(oracle.graph(events, 8))
    }
    assert len(expected) > 15
    assert {row.id: row.asDict() for row in collect(table)} == {
        v: pytest.approx(row, rel=1e-5, abs=1e-10) for v, row in expected.items()
    }


def test_sampled_sources_estimate_the_exact_values_and_follow_the_seed(monkeypatch):
    monkeypatch.setattr(shortest_paths, "EXACT_NODES", 100)
    monkeypatch.setattr(shortest_paths, "SOURCES", 200)
    graph = nx.disjoint_union(nx.powerlaw_cluster_graph(300, 2, 0.3, 1), nx.path_graph(3))
    adjacency = nx.to_scipy_sparse_array(graph, dtype=float)
    adjacency.indices, adjacency.indptr = (
        a.astype(np.int32) for a in (adjacency.indices, adjacency.indptr)
    )
    exact = np.array(list(nx.betweenness_centrality(graph).values()))
    estimate = shortest_paths.betweenness(adjacency, seed=3)
    assert np.abs(estimate - exact).sum() < 0.25 * exact.sum()
    assert (estimate == shortest_paths.betweenness(adjacency, seed=3)).all()
    exact = list(nx.closeness_centrality(graph).values())
    assert shortest_paths.closeness(adjacency, seed=3) == pytest.approx(exact, rel=0.06)


def test_baseline_refuses_a_large_graph_and_names_the_methods_without_a_limit(spark, monkeypatch):
    monkeypatch.setattr(shortest_paths, "MAX_EDGES", 10)
    events = oracle.frame(spark, oracle.random_events(0))
    with pytest.raises(tpp.InputError, match=r"baseline.*temporal, tpp\+"):
        tpp.train("prominence", events, method="baseline", horizon=2)
