from math import comb

import networkx as nx
import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.triads import verify as motifs


def by_id(profiles):
    return {row[0]: list(row[2:]) for row in collect(profiles)}


def test_the_five_node_example_needs_no_times(session):
    edges = pd.DataFrame([(0, 1), (0, 2), (1, 2), (2, 3), (3, 4)], columns=["src", "dst"])
    profiles = collect(tpp.census(tpp.read_events(edges, spark=session)).profiles)
    assert list(profiles[0].asDict()) == ["id", "degree", "p1", "p2", "p3", "p4", "p5"]
    assert sorted(profiles) == [
        (0, 2, 3, 1, 1, 0, 1),
        (1, 2, 3, 1, 1, 0, 1),
        (2, 3, 2, 0, 1, 2, 1),
        (3, 2, 2, 1, 2, 1, 0),
        (4, 1, 2, 3, 1, 0, 0),
    ]


@pytest.mark.parametrize(("blocks", "name", "window"), [(1, int, None), (2, str, 3), (5, int, 6)])
def test_census_equals_brute_force(session, blocks, name, window):
    events = oracle.random_events(blocks, name=name)
    graph = oracle.graph(events, 8, 8 - (window or 99))
    with tpp.cache_scope():
        found = tpp.census(oracle.frame(session, events), as_of=8, window=window, blocks=blocks)
        assert by_id(found.profiles) == oracle.profiles(graph)
        assert found.summary == {
            "nodes": len(graph),
            "edges": graph.number_of_edges(),
            "triads": [row[i] for i, row in enumerate(oracle.transitions(graph, graph))],
            "balance_rate": pytest.approx(nx.transitivity(graph)),
        }


def test_an_empty_window_has_no_nodes(session):
    found = tpp.census(oracle.frame(session, [(1, 2, 0), (2, 3, 9)]), as_of=5, window=2)
    assert collect(found.profiles) == []
    assert found.summary == {"nodes": 0, "edges": 0, "triads": [0] * 4, "balance_rate": 0.0}


def test_a_star_with_a_million_leaves_is_exact():
    leaves = 10**6
    found = tpp.census(pd.DataFrame({"src": 0, "dst": range(1, leaves + 1)}))
    assert found.summary["triads"] == [comb(leaves, 3), 0, comb(leaves, 2), 0]
    assert by_id(found.profiles.head(2)) == {
        0: [0, 0, 0, comb(leaves, 2), 0],
        1: [0, 0, leaves - 1, 0, 0],
    }


def test_counts_past_64_bits_are_exact():
    n = 4_000_000
    # Pairs at step 0; at step 1, each two of them are joined into a path.
    src = np.r_[0:n:2, 1:n:4]
    events = pd.DataFrame({"src": src, "dst": src + 1, "time": src % 2})
    lone = n // 2 * (n - 2)
    assert tpp.census(events, as_of=1).summary["triads"] == [comb(n, 3) - lone, lone, 0, 0]
    counts = tpp.evolution(events, period=1).windows[-1]["counts"]
    joined = n // 4 * (n - 4)
    assert counts[0] == [comb(n, 3) - lone - joined, joined, 0, 0]
    assert counts[0][0] > 2**63
    assert counts[1] == [0, lone - n // 2, n // 2, 0]


def test_verify_agrees_and_would_notice(spark, monkeypatch):
    events = oracle.frame(spark, oracle.random_events(3, name=str))
    tpp.census(events, as_of=7, window=5, verify=True)
    recount = motifs.recount_profiles
    monkeypatch.setattr(motifs, "recount_profiles", lambda *a: recount(*a).replace(1, 2, "p5"))
    with pytest.raises(RuntimeError, match="GraphFrames counts other profiles"):
        tpp.census(events, as_of=7, window=5, verify=True)
