"""The newcomer features of `temporal`, and what stored link models of version 1 compute."""

from dataclasses import replace
from math import log, log1p, sqrt
from pathlib import Path
from statistics import mean

import networkx as nx
import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.feature_sets.pair import temporal_v1 as temporal_links
from tpp_spark.prediction.methods import METHODS, Method

AS_OF, HORIZON = 16, 4
EVENTS = oracle.random_events(9, nodes=45, count=380, steps=20)
GRAPH = oracle.graph(EVENTS, AS_OF)


def ages(u, v):
    return [(AS_OF - time) / HORIZON for time in GRAPH[u][v]["times"]]


def occasions(u):
    return {age for v in GRAPH[u] for age in ages(u, v)}


WEIGHTS = {
    "links": lambda u, v: 1,
    "new": lambda u, v: 1 / (1 + 8 * ages(u, v)[0]),
    "live": lambda u, v: 2 ** -ages(u, v)[-1] + 1e-4,
    "busy": lambda u, v: sum(1 / (1 + 8 * age) for age in ages(u, v)),
}
NODES = {
    u: {name: sum(weight(u, v) for v in GRAPH[u]) for name, weight in WEIGHTS.items()}
    | {
        "occasions": sum((1 + 16 * age) ** -2 for age in occasions(u)),
        "age": max(occasions(u)),
        "since_new": min(ages(u, v)[0] for v in GRAPH[u]),
        "clustering": (2 * nx.triangles(GRAPH, u) + 0.1) / (d * (d - 1) + 1),
    }
    for u, d in GRAPH.degree
}


def first_stage(s, t, common):
    ties = {w: (WEIGHTS["busy"](w, s) * WEIGHTS["busy"](w, t)) ** 0.25 for w in common}
    return NODES[s]["new"] * NODES[t]["new"] * sum(x / sqrt(len(GRAPH[w])) for w, x in ties.items())


def pair_features(s, t, common):
    live = WEIGHTS["live"]
    row = {"first_stage": first_stage(s, t, common)}
    both = {name: (NODES[s][name], NODES[t][name]) for name in NODES[s]}
    for name in ("links", "new", "age", "clustering"):
        both[f"neighbour_{name}"] = [
            sum(live(u, v) * NODES[v][name] for v in GRAPH[u]) / NODES[u]["live"] for u in (s, t)
        ]
    for name, values in both.items():
        row[f"{name}_smaller"], row[f"{name}_larger"] = sorted(values)
    for name, x in WEIGHTS.items():
        row[f"common_{name}"] = sum(sqrt(x(w, s) * x(w, t)) for w in common)
        row[f"allocation_{name}"] = 1e4 * sum(x(w, s) * x(w, t) / NODES[w][name] for w in common)
        shares = sorted(sum(x(w, u) for w in common) / NODES[u][name] for u in (s, t))
        row[f"smaller_share_{name}"], row[f"larger_share_{name}"] = shares
    formed = [min(ages(w, s)[0], ages(w, t)[0]) for w in common]
    return row | {
        "newest_path": min(formed),
        "oldest_path": max(formed),
        "path_idle": min(max(ages(w, s)[-1], ages(w, t)[-1]) for w in common),
        "contact_gap": min(abs(ages(w, s)[-1] - ages(w, t)[-1]) for w in common),
        "common_clustering": sum(NODES[w]["clustering"] * live(w, s) * live(w, t) for w in common),
    }


def node_features(u, line):
    def recent(v):
        return log(sum(2 ** (-4 * age) for age in occasions(v)) + 0.1)

    def new(v):
        return log(sum(2 ** (-4 * ages(v, w)[0]) for w in GRAPH[v]) + 0.1)

    def peers(v):
        youth = {w: 2 ** (-2 * NODES[w]["age"]) for w in GRAPH[v] if w != u}
        return sum(y * log(len(occasions(w))) for w, y in youth.items()) / (sum(youth.values()) + 1)

    near, (_, _, p3, p4, p5) = list(GRAPH[u]), oracle.profiles(GRAPH)[u]
    return {
        "log_standing": log(len(near) / line),
        "log_p3": log1p(p3),
        "log_p4": log1p(p4),
        "root_p4": sqrt(p4),
        "log_p5": log1p(p5),
        "log_age": log(max(occasions(u)) + 0.02),
        "log_idle": log(min(occasions(u)) + 0.02),
        "log_occasions": log(len(occasions(u))),
        "log_recent_occasions": recent(u),
        "log_new_links": new(u),
        "log_attention": log(sum(WEIGHTS["busy"](u, v) / NODES[v]["busy"] for v in near) + 0.02),
        "neighbour_degree": mean(log(len(GRAPH[v])) for v in near),
        "neighbour_new_links": mean(map(new, near)),
        "neighbour_occasions": mean(map(recent, near)),
        "busiest_neighbour": max(map(recent, near)),
        "second_neighbour_new_links": mean(mean(map(new, GRAPH[v])) for v in near),
        "peer_occasions": mean(map(peers, near)),
    }


def table(session, task, **settings):
    events, when = oracle.frame(session, EVENTS), {"as_of": AS_OF, "horizon": HORIZON}
    found = tpp.features(task, events, methods="temporal", blocks=3, **when, **settings)
    return [{k: v for k, v in row.asDict().items() if k != "label"} for row in collect(found)]


def test_pair_features_equal_their_twin(session, monkeypatch):
    monkeypatch.setitem(METHODS["links"], "temporal", Method((temporal_links.TEMPORAL_LINKS_V1,)))
    assert {(row.pop("src"), row.pop("dst")): row for row in table(session, "links")} == {
        pair: pytest.approx(
            {f"log_{name}": log(x + 0.01) for name, x in pair_features(*pair, common).items()},
            abs=1e-5,
        )
        for pair, common in oracle.candidates(GRAPH).items()
    }


def test_node_features_equal_their_twin(session):
    line = min(len(GRAPH[u]) for u in oracle.prominent(dict(GRAPH.degree)))
    rows = table(session, "prominence", period=8)
    assert len(rows) > 10
    assert {row.pop("id"): row for row in rows} == {
        u: pytest.approx(node_features(u, line), abs=1e-5)
        for u in set(GRAPH) - set(oracle.graph(EVENTS, 8))
        if len(GRAPH[u]) < line
    }


@pytest.mark.parametrize(("length", "blocks"), [(3, 3), (12, 6)])
def test_partners_come_from_the_best_by_the_first_stage(session, monkeypatch, length, blocks):
    monkeypatch.setattr(temporal_links, "LIST_LENGTHS", (length,) * 3)
    # Lone links take up five codes in six, so that most partners lie in one of six blocks.
    names = {u: 8 * u if place < 35 else 1000 + u for place, u in enumerate(sorted(GRAPH))}
    spare = [8 * u + step for u in sorted(GRAPH)[:34] for step in range(1, 6)]
    lone = [(u, v, 1) for u, v in zip(spare[::2], spare[1::2], strict=True)]
    known = [(names[u], names[v], time) for u, v, time in EVENTS if time < AS_OF and u != v]
    events = oracle.frame(session, known + lone)
    stored = tpp.load_model(Path(__file__).parents[1] / "released/models/links-temporal.json")
    in_steps = replace(stored.training, time_axis="steps", instant=0)
    model = replace(stored, settings={"horizon": HORIZON}, training=in_steps)
    rows = collect(tpp.score(model, events, as_of=AS_OF, top_k=length, blocks=blocks))
    scores = {
        frozenset(map(names.get, pair)): first_stage(*pair, via)
        for pair, via in oracle.candidates(GRAPH).items()
    }
    for node in names.values():
        listed = sorted(scores[frozenset(row[:2])] for row in rows if row.src == node)
        assert listed == pytest.approx(sorted(x for p, x in scores.items() if node in p)[-length:])
