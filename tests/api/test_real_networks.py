"""Public networks, against values from a separate sparse-matrix computation."""

import json

import pytest

import tpp_spark as tpp

NETWORKS = [
    "condmat.csv.gz",
    "dblp.csv.gz",
    "enron.csv.gz",
    "facebook-wall.csv.gz",
    "native/CollegeMsg.txt.gz",
    "native/soc-sign-bitcoinotc.csv.gz",
]


@pytest.mark.parametrize("name", NETWORKS)
def test_expected_values(shared_data, name):
    expected = json.loads((shared_data / "expected.json").read_text())[name]
    log = tpp.read_events(shared_data / name)

    census = expected["census"]
    found = tpp.census(log, as_of=census["as_of"])
    assert [found.summary[key] for key in ("nodes", "edges", "triads")] == [
        census[key] for key in ("nodes", "edges", "triads")
    ]
    assert found.profiles.sum()["p1":].tolist() == census["position_sums"]
    assert tpp.influence(log, as_of=census["as_of"]).events.shape[0] == census["influence_events"]

    counts = expected["evolution"].pop("last_window_counts")
    assert tpp.evolution(log, **expected["evolution"]).windows[-1]["counts"] == counts

    for task in expected.keys() & {"links", "prominence"}:
        settings = expected[task]
        candidates, positives, aupr = map(settings.pop, ("candidates", "positives", "aupr"))
        (fold,) = tpp.evaluate(task, log, methods=list(aupr), **settings).metrics["folds"]
        assert (fold["candidates"], fold["positives"]) == (candidates, positives)
        assert {m: fold["methods"][m]["aupr"] for m in aupr} == pytest.approx(aupr, rel=1e-3)


def test_tem_reaches_the_papers_level_on_condmat(shared_data):
    with tpp.cache_scope():
        log = tpp.read_events(shared_data / "condmat.csv.gz")
        found = tpp.evaluate("links", log, methods="tem", as_of="2000-01-01", horizon="1y")
    assert found.metrics["folds"][0]["methods"]["tem"]["aupr"] >= 0.013
