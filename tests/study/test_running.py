"""One small study, interrupted and resumed, against values computed the slow way."""

import json
from base64 import b64decode
from collections import Counter
from re import findall
from types import SimpleNamespace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import oracle
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2
from sklearn.metrics import average_precision_score

import tpp_spark as tpp
from tpp_spark.cli.main import main
from tpp_spark.feature_sets.node import pagerank
from tpp_spark.prediction import evaluate, train
from tpp_spark.study import seeding, structure

pytestmark = pytest.mark.classic  # The study calls GraphFrames.

ODD = "<b>$x$ & co"
EVENTS, OTHER = oracle.growing_events(1, nodes=160), oracle.growing_events(2, nodes=160)
EARLIER, NOW, LATER = (oracle.graph(EVENTS, as_of) for as_of in (12, 16, 20))
RISEN = oracle.prominent(dict(LATER.degree))
NEWCOMERS = sorted(NOW.nodes - EARLIER.nodes)
COHORT = sorted(set(NEWCOMERS) - oracle.prominent(dict(NOW.degree)))
CUTOFFS = """
links = { as_of = 16, horizon = 4 }
prominence = { as_of = 16, horizon = 4 }
"""
PLAN = f"""
published = "published.toml"
[methods]
links = ["tem-", "cn"]
links_transfer = ["tem-"]
prominence = ["tpp", "degree"]
prominence_transfer = []
[networks.one]
events = "one.csv"
{CUTOFFS}
[networks."{ODD}"]
events = "other.csv"
skip = [
    "all_newcomers", "balance", "closure", "concentration", "influence", "significance", "spread"
]
{CUTOFFS}
"""


@pytest.fixture(scope="module")
def study(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "data").mkdir()
    for name, events in (("one", EVENTS), ("other", OTHER)):
        rows = "".join(f"{u},{v},{time}\n" for u, v, time in events)
        (folder / "data" / f"{name}.csv").write_text("src,dst,time\n" + rows)
    (folder / "plan.toml").write_text(PLAN)
    (folder / "published.toml").write_text("[links]\none = { cn = 0.987 }")
    calls = Counter()

    def counted(function):
        def call(*arguments):
            calls[function.__name__] += 1
            if function.__name__ == "spread" and calls["spread"] == 1:
                raise SystemExit(143)
            return function(*arguments)

        return call

    statuses = []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        watched = {train: "fit_methods", evaluate: "fold", structure: "balance"}
        for module, name in (watched | {pagerank: "_ranks", seeding: "spread"}).items():
            patch.setattr(module, name, counted(getattr(module, name)))
        for _ in range(3):
            with pytest.raises(SystemExit) as ended:
                main(["study", "plan.toml", "--data", "data", "--out", "out"])
            statuses.append(ended.value.code)
    assert statuses == [143, 0, 0]
    results = json.loads((folder / "out" / "results.json").read_text())
    return SimpleNamespace(out=folder / "out", calls=calls, **results["networks"]["one"])


def test_nothing_is_computed_twice_even_after_an_interruption(study):
    assert study.calls == {"fit_methods": 5, "fold": 5, "_ranks": 1, "balance": 1, "spread": 2}


def test_concentration(study):
    ranks = nx.pagerank(NOW, tol=1e-10, max_iter=1000)
    for by, values in (("degree", dict(NOW.degree)), ("pagerank", ranks)):
        held = np.cumsum([0, *sorted(values.values(), reverse=True)])
        expected = np.interp(len(NOW) / 5, range(len(held)), held) / held[-1]
        assert study.concentration["top_fifth"][by] == pytest.approx(expected, rel=1e-4)


def test_balance(study):
    for when, graph in (("before", NOW), ("after", LATER)):
        for group, nodes in (("prominent", RISEN), ("others", LATER.nodes - RISEN)):
            expected = nx.transitivity(graph.subgraph(nodes))
            assert study.balance[when][group] == pytest.approx(expected)


def test_closure(study):
    counts = oracle.transitions(EARLIER, NOW)
    assert study.closure["one_edge_closes"] == counts[1][3] / sum(counts[1])
    assert study.closure["open_path_closes"] == counts[2][3] / sum(counts[2])
    held = Counter((p3 > 0, p4 > 0) for _, _, p3, p4, _ in oracle.profiles(NOW).values())
    both = held[True, True]
    assert study.closure["p3_given_p4"] == both / (both + held[False, True])
    assert study.closure["p4_given_p3"] == both / (both + held[True, False]) < 1


def test_influence_patterns_and_their_identities(study):
    events, _ = oracle.influences(LATER)
    counts = study.influence["patterns"]
    for pattern, count in counts.items():
        assert count == sum(
            all(mark in ("X", "01"[node in RISEN]) for mark, node in zip(pattern, e, strict=True))
            for e in events
        )
    for one, other in (("1XX", "0XX"), ("X1X", "X0X"), ("XX1", "XX0")):
        assert counts[one] + counts[other] == study.influence["events"] == len(events) > 0
    assert counts["1XX"] == counts["11X"] + counts["10X"]
    assert counts["X0X"] == counts["00X"] + counts["10X"]


def test_significance(study):
    labels = np.array([node in RISEN for node in COHORT])
    profiles = oracle.profiles(NOW)
    features = {"degree": NOW.degree, "closeness": nx.closeness_centrality(NOW)}
    features |= {f"p{i + 1}": {node: profiles[node][i] for node in COHORT} for i in range(4)}

    def least_loss(x):
        def loss(w):
            return np.logaddexp(0, (1 - 2 * labels) * (w[0] + w[1] * x)).sum()

        return minimize(loss, [0, 0]).fun

    for name, values in features.items():
        x = np.array([values[node] for node in COHORT])
        p = chi2.sf(2 * (least_loss(0) - least_loss((x - x.mean()) / x.std())), 1)
        assert study.significance["features"][name]["p"] == pytest.approx(p, rel=1e-3)


def test_both_tasks_and_both_cohorts(study):
    pairs = oracle.candidates(NOW)
    linked = [LATER.has_edge(*pair) for pair in pairs]
    expected = average_precision_score(linked, [len(common) for common in pairs.values()])
    assert study.links["methods"]["cn"]["aupr"] == pytest.approx(expected)
    assert len(COHORT) < len(NEWCOMERS)
    for fold, nodes in ((study.prominence, COHORT), (study.all_newcomers, NEWCOMERS)):
        labels, degrees = zip(*((node in RISEN, NOW.degree[node]) for node in nodes), strict=True)
        expected = average_precision_score(labels, degrees)
        assert fold["methods"]["degree"]["aupr"] == pytest.approx(expected)


def test_transfer_is_from_the_named_network(study, spark):
    model = tpp.train("links", oracle.frame(spark, OTHER), method="tem-", as_of=16, horizon=4)
    events = oracle.frame(spark, EVENTS)
    moved = tpp.evaluate(
        "links", events, models={"it": model}, other_network=True, as_of=16, horizon=4
    )
    assert study.links["transfer"]["tem-"] == {
        "one": study.links["methods"]["tem-"]["aupr"],
        ODD: moved.metrics["folds"][0]["methods"]["it"]["aupr"],
    }


def test_spread_of_the_whole_cohort_in_the_later_snapshot(study):
    assert study.spread["seeds"][-1] == len(COHORT)
    random, reached = np.random.default_rng(0), []
    for _ in range(300):
        # Under linear thresholds, each node in effect listens to one neighbour.
        live = nx.DiGraph((random.choice(list(LATER[node])), node) for node in LATER)
        reached.append(sum(map(len, nx.bfs_layers(live, COHORT))))
    error = np.std(reached) / len(reached) ** 0.5
    curves = study.spread["models"]["linear_threshold"]
    assert list(curves) == ["tpp", "DegreeDiscount"]
    for curve in curves.values():
        assert curve["spread"][-1] == pytest.approx(np.mean(reached), abs=5 * error)


def test_the_report_shows_the_run_and_escapes_names(study):
    page = (study.out / "report.html").read_text()
    assert f"{study.influence['events']:,}" in page
    assert f">{study.links['methods']['cn']['aupr']:#.3g}<small>" in page
    assert "paper 0.987" in page
    assert ODD not in page
    assert "&lt;b&gt;$x$ &amp; co" in page
    for number in ("Figure 1", "Figure 4", "Figure 5", "Figure 9", "Table 1", "Table 2", "Table 8"):
        assert f"({number})</h2>" in page
    assert all(b64decode(svg).startswith(b"<svg") for svg in findall(r'base64,([^"]+)', page))
    assert ODD in ElementTree.parse(study.out / "links.svg").getroot().itertext()
