"""Directed triads and positions over time, against NetworkX and against enumeration."""

import json
import random
from collections import Counter
from itertools import combinations
from pathlib import Path

import networkx as nx
import oracle
import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.triads.directed_types import POSITION_CELLS, TYPES


def events_of(seed, **size):
    """Half of them turned round, so that all 16 types occur."""
    draw = random.Random(seed)
    return [(*draw.sample([u, v], 2), t) for u, v, t in oracle.random_events(seed, **size)]


def digraph(events, as_of, since=-1):
    return nx.DiGraph((u, v) for u, v, time in events if u != v and since <= time < as_of)


def type_of(graph, triple):
    triad = nx.DiGraph((u, v) for u in triple for v in triple if graph.has_edge(u, v))
    triad.add_nodes_from(triple)
    return nx.triad_type(triad)


def positions(graph):
    counts = {node: Counter() for node in graph}
    for triple in combinations(graph, 3):
        name = type_of(graph, triple)
        for x in triple:
            ways = sorted(graph.has_edge(x, y) + 2 * graph.has_edge(y, x) for y in triple)
            own = [("", "out", "in", "mutual")[way] for way in ways if way] or ["apart"]
            counts[x]["_".join([f"t{name}", *own])] += 1
    return counts


@pytest.mark.parametrize(("blocks", "window"), [(1, None), (3, 6)])
def test_the_census_equals_networkx_and_enumeration(session, blocks, window):
    events = events_of(blocks, nodes=22, count=300)
    graph = digraph(events, 9, 9 - (window or 99))
    found = tpp.census(
        oracle.frame(session, events), as_of=9, window=window, directed=True, blocks=blocks
    )
    rows, expected = collect(found.profiles), positions(graph)
    assert found.summary["triads"] == nx.triadic_census(graph)
    assert all(found.summary["triads"].values())
    assert found.summary["reciprocity"] == pytest.approx(nx.reciprocity(graph))
    assert found.summary["directed_edges"] == graph.number_of_edges()
    assert {row.id: +Counter({p: row[p] for p in POSITION_CELLS}) for row in rows} == expected
    assert {row.id: list(row[2:7]) for row in rows} == oracle.profiles(graph.to_undirected())
    for row in rows:
        assert (row.out_degree, row.in_degree) == (
            graph.out_degree(row.id),
            graph.in_degree(row.id),
        )


def test_there_are_36_positions():
    assert len(POSITION_CELLS) == 36


def test_directed_counts_past_64_bits_are_exact():
    n = 4_000_000
    pairs = pd.DataFrame({"src": range(0, n, 2), "dst": range(1, n, 2), "time": 0})
    pairs.loc[len(pairs)] = 1, 0, 1
    (window,) = tpp.evolution(pairs, period=1, directed=True).windows
    assert window["counts"][1][:3] == [0, (n // 2 - 1) * (n - 2), n - 2]
    assert window["counts"][0][0] == n * (n - 1) * (n - 2) // 6 - n // 2 * (n - 2) > 2**63


@pytest.mark.parametrize(("blocks", "steps", "period", "window"), [(1, 9, 3, None), (3, 18, 1, 7)])
def test_transitions_equal_enumeration(session, blocks, steps, period, window):
    events = events_of(blocks, nodes=11, count=130, steps=steps)
    found = tpp.evolution(
        oracle.frame(session, events), period=period, window=window, directed=True, blocks=blocks
    )
    expected = Counter()
    for one in found.windows:
        graphs = [digraph(events, t, t - (window or 99)) for t in (one["start"], one["end"])]
        for triple in combinations(graphs[0], 3):
            expected[str(one["end"]), *(type_of(graph, triple) for graph in graphs)] += 1
    cells = {(row.end, row.before, row.after): row["count"] for row in collect(found.table)}
    assert +Counter(cells) == expected
    assert found.windows[0]["types"] == list(TYPES)


def rung(profile):
    return max([1, *(at for at in (2, 3, 4) if profile[at])]) if profile else 0


@pytest.mark.parametrize(("blocks", "window"), [(1, None), (3, 2)])
def test_a_census_by_period_is_one_at_each_cutoff(session, blocks, window):
    events = oracle.random_events(blocks, count=90, name=str)
    found = tpp.census(oracle.frame(session, events), period=3, window=window, blocks=blocks)
    at = {t: oracle.profiles(oracle.graph(events, t, t - (window or 99))) for t in (1, 4, 7, 10)}
    assert {row[:2]: list(row[3:]) for row in collect(found.profiles)} == {
        (node, t): profile for t, profiles in at.items() for node, profile in profiles.items()
    }
    moves = Counter((rung(at[7].get(v)), rung(at[10].get(v))) for v in at[7] | at[10])
    latest = found.summary["cutoffs"][-1]
    assert latest["moves"] == [[moves[i, j] for j in range(5)] for i in range(5)]
    assert latest["triads"] == found.summary["triads"]
    gains = sorted((at[7].get(v, [0] * 5)[3] - now[3], v) for v, now in at[10].items())
    assert [one["id"] for one in found.summary["risers"]["p4"]] == [
        node for loss, node in gains[:10] if loss < 0
    ]


def test_the_commands_write_and_report_them(cli):
    events = oracle.frame(None, events_of(0, name=lambda node: f"<b>{node}"))
    events.assign(time=pd.to_datetime(events.time, unit="D")).to_csv("e.csv", index=False)
    printed = cli("census", "e.csv", "--period", "3d", "--directed", "--out", "c").out
    assert "030T" in printed
    assert "rose most" in printed
    profiles = pd.read_parquet("c/profiles")
    last = profiles[profiles.as_of == "1970-01-11"].drop(columns="as_of")
    single = tpp.census("e.csv", directed=True).profiles
    assert last.sort_values("id").to_numpy().tolist() == single.to_numpy().tolist()
    assert "&lt;b&gt;" in (page := Path("c/report.html").read_text())
    assert "<b>" not in page
    assert tpp.census("e.csv", period="3d")._repr_html_().count("rose most") == 2
    assert "021" in cli("evolution", "e.csv", "--period", "3d", "--directed", "--out", "e").out
    assert len(json.loads(Path("e/tem.json").read_text())["windows"][0]["matrix"]) == 16
    assert "120D" in Path("e/report.html").read_text()


def test_an_empty_window_has_no_directed_triads():
    events = oracle.frame(None, [(1, 2, 0), (2, 3, 9)])
    found = tpp.census(events, as_of=5, window=2, directed=True)
    assert (len(found.profiles), found.summary["triads"]) == (0, dict.fromkeys(TYPES, 0))
