from math import log, prod

import networkx as nx
import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.feature_sets.pair import walks
from tpp_spark.triads.evolution import Transitions


def expected_features(events, as_of, horizon):
    graph, future = oracle.graph(events, as_of), oracle.graph(events, as_of + horizon, as_of)
    counts = oracle.transitions(oracle.graph(events, as_of - horizon), graph)
    likelihood, (_, lip) = Transitions(0, counts).likelihood, oracle.lip(graph)
    rooted = {s: nx.pagerank(graph, personalization={s: 1}, tol=1e-12, max_iter=999) for s in graph}
    flow = {s: oracle.propflow(graph, s) for s in graph}
    rank = nx.pagerank(graph, tol=1e-12, max_iter=999)

    def drawn(u, v, w):
        return 1 - (1 - lip[u, v]) ** sum(t >= as_of - horizon for t in graph[u][w]["times"])

    for (s, t), common in oracle.candidates(graph).items():
        few, many = sorted((set(graph[s]), set(graph[t])), key=len)
        tce = [
            len(set(graph) - few - many - {s, t}) - len(graph),
            len(few - many),
            len(many - few),
            len(common),
        ]
        row = dict(zip(("tce0_less_n", "tce1", "tce2", "tce3"), tce, strict=True))
        row |= {f"tem_prob{i}": tce[i] * likelihood[i] for i in range(4)}
        row |= {
            "label": future.has_edge(s, t),
            "cn": len(common),
            "aa": sum(1 / log(len(graph[w])) for w in common),
            "ra": sum(1 / len(graph[w]) for w in common),
            "jaccard": len(common) / len(few | many),
            "pa": len(few) * len(many),
            "link_influence": 1 - prod(1 - max(drawn(u, s, t), drawn(u, t, s)) for u in common),
        }
        both = {
            "degree": [len(few), len(many)],
            "volume": [sum(len(edge["times"]) for edge in graph[end].values()) for end in (s, t)],
            "pagerank": [rank[s] * len(graph), rank[t] * len(graph)],
            "propflow": [flow[s][t], flow[t][s]],
            "rooted_pagerank": [rooted[s][t], rooted[t][s]],
        }
        for name, values in both.items():
            row |= {f"{name}_smaller": min(values), f"{name}_larger": max(values)}
        yield (s, t), pytest.approx(row, rel=2e-4, abs=1e-12)


@pytest.mark.parametrize(("blocks", "name", "count"), [(1, int, 300), (2, str, 260), (5, int, 330)])
def test_pair_features_equal_brute_force(session, blocks, name, count):
    events = oracle.random_events(blocks, nodes=36, count=count, steps=20, name=name)
    methods = "tem+,hplp,ra"
    table = collect(
        tpp.features(
            "links",
            oracle.frame(session, events),
            methods=methods,
            as_of=16,
            horizon=4,
            blocks=blocks,
        )
    )
    assert any(row.link_influence > 0 for row in table)
    assert len(table) == len({(row.src, row.dst) for row in table})
    assert {(row.src, row.dst): dict(list(row.asDict().items())[2:]) for row in table} == dict(
        expected_features(events, 16, 4)
    )


def test_hplp_refuses_a_large_graph_and_names_the_methods_without_a_limit(session, monkeypatch):
    monkeypatch.setattr(walks, "MAX_TWO_PATHS", 10)
    events = oracle.frame(session, oracle.random_events(0))
    with pytest.raises(tpp.InputError, match=r"hplp.*temporal, tem\+"):
        tpp.train("links", events, method="hplp", horizon=2)
