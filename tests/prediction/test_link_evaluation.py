from dataclasses import replace

import numpy as np
import oracle
import pytest
from oracle import collect
from sklearn.metrics import average_precision_score, roc_auc_score

import tpp_spark as tpp
from tpp_spark.prediction.links import ranking_metrics, scoring
from tpp_spark.prediction.links.listing import Scope
from tpp_spark.prediction.links.sources import ActiveNodes, CommonNeighbours
from tpp_spark.prediction.methods import METHODS

EVENTS = oracle.random_events(7, nodes=70, count=520, steps=20)
WHEN = {"as_of": 16, "horizon": 4}


def by_hand(scores, pairs, future):
    """Metrics from each node's scores for its partners; a pair that it doesn't list is dropped."""
    labels = [future.has_edge(*pair) for pair in pairs]
    best = [max(scores.get((s, t), -1), scores.get((t, s), -1)) for s, t in pairs]
    ranks = []
    for node, partner in (ends for p in pairs if future.has_edge(*p) for ends in (p, p[::-1])):
        rivals = [v for (s, t), v in scores.items() if s == node and not future.has_edge(s, t)]
        own = scores.get((node, partner))
        above = np.inf if own is None else sum((v > own) + (v == own) / 2 for v in rivals)
        ranks.append(1 + above)
    return {
        "aupr": average_precision_score(labels, best),
        "auc": roc_auc_score(labels, best),
        "mrr": np.mean(1 / np.array(ranks)),
        "hits": np.mean(np.array(ranks) <= 10),
    }


def test_evaluation_measures_exactly_what_score_gives(session, monkeypatch):
    short = replace(METHODS["links"]["temporal"], sources=(CommonNeighbours(4), ActiveNodes(2)))
    monkeypatch.setitem(METHODS["links"], "temporal", short)
    pairs, future = list(oracle.candidates(oracle.graph(EVENTS, 16))), oracle.graph(EVENTS, 20, 16)
    new = set(map(frozenset, future.edges)) - set(map(frozenset, oracle.graph(EVENTS, 16).edges))
    methods = ["cn", "tem", "temporal"]
    with tpp.cache_scope():
        log = tpp.read_events(oracle.frame(session, EVENTS))
        found = tpp.evaluate("links", log, methods=methods, blocks=2, top_k=1, **WHEN)
        (fold,) = found.metrics["folds"]
        for method in methods:
            model = tpp.train("links", log, method=method, blocks=1, **WHEN)
            with monkeypatch.context() as patch:  # All that is listed, with no filling up.
                patch.setattr(scoring, "Scope", lambda *_: Scope(1))
                rows = collect(tpp.score(model, log, as_of=16, top_k=99, blocks=1))
            close = {(r.src, r.dst): r.score for r in rows if tuple(sorted(r[:2])) in pairs}
            expected = by_hand(close, pairs, future)
            measured = fold["methods"][method] | {"hits": fold["methods"][method]["hits"]["10"]}
            assert {name: measured[name] for name in expected} == pytest.approx(expected)
    positives = sum(future.has_edge(*pair) for pair in pairs)
    assert (fold["candidates"], fold["positives"]) == (len(pairs), positives)
    assert fold["coverage"] == positives / len(new)
    assert 0 < fold["methods"]["temporal"]["shortlisted_positives"] < 1
    assert [row.method for row in collect(found.table)] == methods


def test_folds_roll_and_a_window_forgets(session):
    found = tpp.evaluate(
        "links", oracle.frame(session, EVENTS), methods="cn", folds=2, window=6, horizon=4
    )
    for fold, as_of in zip(found.metrics["folds"], (12, 16), strict=True):
        pairs = oracle.candidates(oracle.graph(EVENTS, as_of, as_of - 6))
        linked = sum(oracle.graph(EVENTS, as_of + 4, as_of).has_edge(*pair) for pair in pairs)
        assert (fold["as_of"], fold["candidates"], fold["positives"]) == (as_of, len(pairs), linked)


def test_past_the_cap_positives_are_sampled_and_negatives_never(session, monkeypatch, caplog):
    events = oracle.frame(session, EVENTS)
    (whole,) = tpp.evaluate("links", events, methods="pa", **WHEN).metrics["folds"]
    monkeypatch.setattr(ranking_metrics, "MAX_POSITIVES", whole["positives"] - 1)
    (fold,) = tpp.evaluate("links", events, methods="pa", **WHEN).metrics["folds"]
    assert (fold["candidates"], fold["positives"]) == (whole["candidates"], whole["positives"])
    assert fold["positives_sampled"] == whole["positives"] - 1
    assert fold["methods"]["pa"]["auc"] == pytest.approx(whole["methods"]["pa"]["auc"], abs=0.05)
    assert "seeded sample" in caplog.text


def test_events_at_the_cutoff_are_future_and_a_reply_is_no_new_link(session):
    events = [(1, 2, 0), (2, 3, 0), (3, 4, 0), (2, 1, 1), (3, 1, 1), (2, 4, 2)]
    (fold,) = tpp.evaluate(
        "links", oracle.frame(session, events), methods="cn", as_of=1, horizon=1
    ).metrics["folds"]
    assert (fold["candidates"], fold["positives"], fold["new_links"]) == (2, 1, 1)
