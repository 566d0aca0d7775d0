"""The pair features and the candidates of `temporal`, one node and one pair at a time."""

import random
from collections import Counter
from functools import cache
from math import log, sqrt

import numpy as np
import oracle
import pytest
from numpy import float32 as single
from oracle import collect

import tpp_spark as tpp
from tpp_spark.feature_sets.pair import reach
from tpp_spark.graph.blocks import concat
from tpp_spark.graph.lists import LEVELS, to_levels
from tpp_spark.prediction.links import sampling
from tpp_spark.prediction.links.candidates import LISTED
from tpp_spark.prediction.links.listing import Scope, listed
from tpp_spark.prediction.links.sources import ActiveNodes, CommonNeighbours, LookAlikes
from tpp_spark.prediction.links.task import Links
from tpp_spark.prediction.methods import METHODS, Method
from tpp_spark.prediction.settings import TaskSettings

AS_OF, HORIZON = 160, 40
EVENTS = oracle.random_events(9, nodes=60, count=420, steps=200)
GRAPH = oracle.graph(EVENTS, AS_OF)
TEMPORAL = METHODS["links"]["temporal"]


def rounded(value):
    return LEVELS[to_levels(single([value]))[0]]


def ages(u, v):
    return [(AS_OF - time) / HORIZON for time in GRAPH[u][v]["times"]]


def weight(name, u, v, near=float):
    if name == "busy":
        return near(sum(1 / (1 + 8 * age) for age in ages(u, v)))
    first, *_, last = map(near, ages(u, v) * 2)
    return {"links": 1, "new": 1 / (1 + 8 * first), "live": 2**-last + 1e-4}[name]


@cache
def strength(name, u):
    return sum(weight(name, u, v) for v in GRAPH[u])


def tie(u, v):
    return weight("busy", u, v, rounded) ** 0.25


def best(scores, room):
    """In single precision, since that decides what ties."""
    values = [single(value) for value in scores.values()]
    return [
        key
        for key, own in zip(scores, values, strict=True)
        if sum(v >= own for v in values) <= room
    ]


class Twin:
    def __init__(self, hubs):
        self.hubs = hubs or 10**9
        offers = {
            w: best(
                {
                    v: single(tie(w, v)) * single(strength("new", v)) ** single(0.6)
                    for v in GRAPH[w]
                },
                reach.OFFERS,
            )
            for w in GRAPH
        }
        self.two = {u: self.summed(u, lambda w: {v: tie(w, v) for v in offers[w]}) for u in GRAPH}
        likeness = {
            u: {
                x: single(two[x]) / single(sqrt(len(GRAPH[u])))
                for x in best(two, reach.LOOK_ALIKES)
            }
            for u, two in self.two.items()
        }
        self.alike = {u: {x: rounded(like) for x, like in likeness[u].items()} for u in GRAPH}
        offered = {w: best(likeness[w], reach.LOOK_ALIKE_OFFERS) for w in GRAPH}
        self.three = {
            u: self.summed(u, lambda w: {x: self.alike[w][x] for x in offered[w]}) for u in GRAPH
        }

    def centres(self, u):
        return {w for w in GRAPH[u] if len(GRAPH[w]) <= self.hubs}

    def summed(self, u, offers):
        steps = {
            w: single(tie(u, w)) * single(rounded(len(GRAPH[w])) ** -0.5) for w in self.centres(u)
        }
        totals = Counter()
        for w in best(steps, reach.HEARD):
            totals.update({v: float(steps[w]) * x for v, x in offers(w).items() if v != u})
        return totals

    def strangers(self, totals, u):
        return {v: total for v, total in totals[u].items() if v not in GRAPH[u]}

    def node(self, u):
        row = {name: strength(name, u) for name in ("links", "new", "live", "busy")}
        live = {v: weight("live", u, v, rounded) for v in GRAPH[u]}
        arrived = {v: max(ages(v, w)[0] for w in GRAPH[v]) for v in [u, *GRAPH[u]]}
        total, two = sum(self.two[u].values()), self.strangers(self.two, u)

        def mean(of):
            return sum(x * of(v) for v, x in live.items()) / sum(live.values())

        return row | {
            "age": arrived[u],
            "since_new": min(ages(u, v)[0] for v in GRAPH[u]),
            "idle": min(ages(u, v)[-1] for v in GRAPH[u]),
            "closure": (total - sum(two.values()) + 1e-3) / (total + 1e-2),
            "reach": total,
            "best_two_steps": max(two.values(), default=0),
            "best_three_steps": max(self.strangers(self.three, u).values(), default=0),
            "neighbour_links": mean(lambda v: len(GRAPH[v])),
            "neighbour_new": mean(lambda v: strength("new", v)),
            "neighbour_age": mean(arrived.get),
        }

    def pair(self, *ends):
        s, t = sorted(ends, key=lambda u: -strength("new", u))
        nodes, common = {u: self.node(u) for u in ends}, self.centres(s) & self.centres(t)
        two = sum(tie(s, w) * tie(t, w) / sqrt(rounded(len(GRAPH[w]))) for w in common)
        row = {
            "two_steps": two,
            "any_common": bool(common),
            "both_active": two * nodes[s]["new"] * nodes[t]["new"],
            "age_gap": abs(nodes[s]["age"] - nodes[t]["age"]),
            "idle_gap": abs(nodes[s]["idle"] - nodes[t]["idle"]),
        }

        def like(u, v):
            return {x: self.alike[u][x] for x in self.centres(v) & self.alike[u].keys()}

        def three(u, v):
            return sum(y * tie(v, x) / sqrt(rounded(len(GRAPH[x]))) for x, y in like(u, v).items())

        for name in ("links", "new", "live", "busy"):
            both = {w: weight(name, s, w, rounded) * weight(name, t, w, rounded) for w in common}
            row[f"common_{name}"] = sum(map(sqrt, both.values()))
            row[f"allocation_{name}"] = 1e4 * sum(
                x / rounded(strength(name, w)) for w, x in both.items()
            )
        for end, u, v in (("first", s, t), ("second", t, s)):
            own = nodes[u] | {
                "relative_two_steps": two / (nodes[u]["best_two_steps"] + 1e-3),
                "look_alikes": len(like(u, v)),
                "any_look_alike": bool(like(u, v)),
                "three_steps": 100 * three(u, v),
                "relative_three_steps": three(v, u) / (nodes[u]["best_three_steps"] + 1e-5),
            }
            for name in ("links", "new", "live", "busy"):
                own[f"look_alikes_{name}"] = 1e4 * sum(
                    y * weight(name, v, x, rounded) / rounded(strength(name, x))
                    for x, y in like(u, v).items()
                )
                own[f"share_{name}"] = sum(weight(name, u, w, rounded) for w in common) / own[name]
            del own["share_links"]
            row |= {f"{name}_{end}": value for name, value in own.items()}
        return {f"log_{name}": log(value + 0.01) for name, value in row.items()}


@pytest.fixture
def tight_caps(monkeypatch):
    for name, cap in {"OFFERS": 6, "HEARD": 7, "LOOK_ALIKES": 9, "LOOK_ALIKE_OFFERS": 4}.items():
        monkeypatch.setattr(reach, name, cap)


def assert_features_equal_their_twin(session, hubs):
    settings = {"as_of": AS_OF, "horizon": HORIZON, "max_hub_degree": hubs, "blocks": 3}
    found = collect(
        tpp.features("links", oracle.frame(session, EVENTS), methods="temporal", **settings)
    )
    twin = Twin(hubs)
    assert len(found) == len(oracle.candidates(GRAPH, twin.hubs))
    for row in random.Random(0).sample(found, 60):
        features = {name: value for name, value in row.asDict().items() if name[:4] == "log_"}
        assert features == pytest.approx(twin.pair(row.src, row.dst), abs=1e-4)


def test_features_equal_their_twin(session):
    assert_features_equal_their_twin(session, None)


@pytest.mark.parametrize("hubs", [None, 12])
def test_they_do_so_where_the_caps_bind(tight_caps, hubs):
    assert_features_equal_their_twin(None, hubs)


def problem_at(session, events, horizon, blocks):
    log = tpp.read_events(oracle.frame(session, events))
    return Links.of(log, TaskSettings(horizon=horizon), blocks)


@pytest.mark.parametrize("source", [CommonNeighbours(6), LookAlikes(6), ActiveNodes(6)], ids=repr)
def test_each_source_lists_its_best(tight_caps, source):
    problem, twin, nodes = (
        problem_at(None, EVENTS, HORIZON, 4),
        Twin(None),
        sorted(oracle.graph(EVENTS, 999)),
    )
    cutoff = problem.cutoff(problem.axis.instant(AS_OF))
    snapshot = listed(cutoff, Method(TEMPORAL.features, sources=(source,)), Scope(0))
    rows = concat(snapshot.parcels.map(lambda block: block.rows_of(block.lists[LISTED])).collect())
    mean = np.mean([strength("new", u) for u in GRAPH])
    for u in GRAPH:
        room = int(6 * np.clip(sqrt(strength("new", u) / mean), 0.25, 4))
        if isinstance(source, ActiveNodes):
            strangers = sorted(set(GRAPH) - {u, *GRAPH[u]})
            expected = sorted(strangers, key=lambda v: -strength("new", v))[:room]
        else:
            totals = twin.strangers(twin.three if isinstance(source, LookAlikes) else twin.two, u)
            pulls = {v: single(rounded(strength("new", v)) ** single(0.6)) for v in totals}
            expected = best({v: single(totals[v]) * pulls[v] for v in totals}, room)
        assert [nodes[v] for v in rows["partner"][rows["node"] == nodes.index(u)]] == sorted(
            expected
        )


def test_a_samples_weights_add_up_to_all_rows_of_the_lists(session):
    events = oracle.growing_events(1, nodes=600, steps=8)

    def sample(most, blocks):
        with tpp.cache_scope():
            problem = problem_at(session, events, 2, blocks)
            cutoff = problem.cutoff(problem.axis.instant(6))
            return sampling.sample_pairs(problem, cutoff, [TEMPORAL], most)

    whole, part = sample(10**6, 1), sample(100, 1)
    assert set(whole["weight"]) == {1}
    assert (len(part["label"]), part["label"].sum()) == (100, 30)
    totals = np.bincount(part["label"], part["weight"])
    assert totals == pytest.approx(np.bincount(whole["label"]))
    assert (sample(100, 3)["features"] == part["features"]).all()
