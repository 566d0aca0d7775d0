import re

import networkx as nx
import oracle
import pytest
from oracle import collect
from sklearn.metrics import average_precision_score

import tpp_spark as tpp

EVENTS = oracle.growing_events(1)
WHEN = {"as_of": 16, "horizon": 4, "period": 2}


def newcomers(as_of=16):
    graph = oracle.graph(EVENTS, as_of)
    new = set(graph) - set(oracle.graph(EVENTS, as_of - 2))
    return graph, sorted(new - oracle.prominent(dict(graph.degree)))


def test_evaluation_measures_exactly_what_score_gives(session):
    graph, cohort = newcomers()
    labels = [v in oracle.prominent(dict(oracle.graph(EVENTS, 20).degree)) for v in cohort]
    with tpp.cache_scope():
        log = tpp.read_events(oracle.frame(session, EVENTS))
        methods = "degree,tpp:forest"
        (fold,) = tpp.evaluate("prominence", log, methods=methods, blocks=3, **WHEN).metrics[
            "folds"
        ]
        model = tpp.train("prominence", log, method="tpp", learner="forest", **WHEN)
        rows = sorted(collect(tpp.score(model, log, as_of=16, explain=True)), key=lambda r: r.rank)
    assert [row.rank for row in rows] == list(range(1, len(cohort) + 1))
    assert rows == sorted(rows, key=lambda row: (-row.score, row.id))
    assert all(len(row.reasons) == 3 for row in rows)
    scores = {"degree": graph.degree, "tpp:forest": {row.id: row.score for row in rows}}
    assert (fold["candidates"], fold["positives"]) == (len(cohort), sum(labels))
    for name, score in scores.items():
        expected = average_precision_score(labels, [score[v] for v in cohort])
        assert fold["methods"][name]["aupr"] == pytest.approx(expected)
    right = [(scores["tpp:forest"][v] >= 0.5) == y for v, y in zip(cohort, labels, strict=True)]
    assert fold["methods"]["tpp:forest"]["accuracy"] == pytest.approx(sum(right) / len(right))


def test_labels_by_pagerank(spark):
    def prominent(as_of):
        rank = nx.pagerank(oracle.graph(EVENTS, as_of), tol=1e-12, max_iter=999)
        return oracle.prominent({node: round(value, 9) for node, value in rank.items()})

    events = oracle.frame(spark, EVENTS)
    table = tpp.features("prominence", events, methods="degree", prominence_by="pagerank", **WHEN)
    cohort = set(oracle.graph(EVENTS, 16)) - set(oracle.graph(EVENTS, 14)) - prominent(16)
    later = prominent(20)
    assert {row.id: row.label for row in collect(table)} == {v: v in later for v in cohort}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"as_of": 19, "horizon": 4}, "covers 25% of the horizon"),
        ({"as_of": 5, "horizon": 4, "period": 2}, "Too little history"),
        ({"horizon": 30}, "Too little history"),
        ({"as_of": 16.5, "horizon": 0.25, "period": 1}, "no positives"),
    ],
)
def test_a_refusal_suggests_values_that_work(given, cause):
    with tpp.cache_scope():
        log = tpp.read_events(oracle.frame(None, EVENTS))
        with pytest.raises(tpp.InputError, match=cause) as refusal:
            tpp.evaluate("prominence", log, methods="tpp", **given)
        options = re.findall(r"`(\w+)='?([\w.]+)", str(refusal.value))
        better = given | dict(options)
        assert tpp.evaluate("prominence", log, methods="tpp", **better).metrics["folds"][0][
            "positives"
        ]
