"""Logs as they really arrive: with outages, stopped feeds, future dates and spam."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp

DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def clean():
    """A generated log at midnights, from 2020-01-01 to 2023-12-31."""
    events = tpp.generate(12_000, seed=3)
    return events.assign(time=events.time.dt.floor("D"))


def without(events, since, until):
    return events[~events.time.between(since, until, inclusive="left")]


def train(log, **settings):
    return tpp.train("links", log, method="tem-", horizon="40d", **settings)


def test_training_past_the_end_learns_what_training_at_the_end_does(clean, caplog):
    log = tpp.read_events(clean)
    at_the_end = train(log)
    assert not caplog.text
    late = train(log, as_of="2024-01-15")
    assert (late.predictor, late.calibration) == (at_the_end.predictor, at_the_end.calibration)
    assert late.training.label_windows == [["2023-11-22", "2024-01-01"]]
    assert "2023-11-22 to 2024-01-01" in caplog.text


def test_an_outage_gives_no_labels_and_no_test(clean):
    log = tpp.read_events(without(clean, "2023-10-01", "2023-10-15"))
    assert train(log, as_of="2023-11-01").training.label_windows == [["2023-08-22", "2023-10-01"]]
    with pytest.raises(tpp.InputError, match="no events from 2023-10-01 to 2023-10-15"):
        tpp.evaluate("links", log, methods="cn", horizon="40d", as_of="2023-09-20")
    folds = tpp.evaluate("links", log, methods="cn", horizon="40d", folds=2).metrics["folds"]
    assert [fold["as_of"] for fold in folds] == ["2023-10-13", "2023-11-22"]
    folds = tpp.evaluate("links", log, methods="cn", horizon="60d", folds=2).metrics["folds"]
    assert [fold["as_of"] for fold in folds] == ["2023-08-02", "2023-11-02"]


def test_without_a_covered_window_nothing_is_learnt(clean):
    with pytest.raises(tpp.InputError, match="No earlier horizon is covered"):
        train(tpp.read_events(clean[clean.time >= "2023-12-01"]), as_of="2024-01-25")


def test_a_stopped_feed_fails_and_a_weekend_does_not(clean):
    log = tpp.read_events(clean[clean.time.dt.dayofweek < 5])
    model = tpp.train("links", log, method="cn", horizon="2d")
    assert tpp.score(model, log, as_of="2024-01-01").size > 0
    for as_of in ("2024-01-10", "2025-01-01"):
        with pytest.raises(tpp.InputError, match=r"is at 2023-12-29,.*`as_of='2023-12-30'`$"):
            tpp.score(model, log, as_of=as_of)


def test_future_dated_rows_do_not_move_the_cutoff(clean):
    future = clean.tail(20).assign(time=[clean.time.max() + 3 * n * DAY for n in range(1, 21)])
    log = tpp.read_events(pd.concat([clean, future]))
    model = tpp.train("prominence", clean, method="degree", horizon="1mo")
    with pytest.raises(tpp.InputError, match=r"20 stray.*`as_of='2024-01-01'`"):
        tpp.score(model, log)
    with pytest.raises(tpp.InputError, match="`as_of='2024-01-01'`"):
        tpp.score(model, log, as_of="2024-03-01")


def test_the_lowest_degree_is_never_prominent(clean):
    spam = pd.DataFrame({"src": -1, "dst": range(10**6, 10**6 + 40_000), "time": clean.time.max()})
    log = tpp.read_events(pd.concat([clean, spam]))
    model = tpp.train("prominence", log, method="degree", horizon="1mo")
    scores = tpp.score(model, log)
    assert set(scores.score) == {1}
    assert set(spam.dst) <= set(scores.id)
    assert tpp.score(model, log, top_k=3)["rank"].tolist() == [1, 2, 3]


def test_a_model_is_applied_as_trained_unless_it_is_from_another_network(clean):
    log = tpp.read_events(clean)
    model = train(log, window="200d")
    # With rolling retention, the log shares few events with the one that trained the model.
    kept = tpp.read_events(clean[clean.time >= "2023-06-01"])
    rows = sorted(collect(tpp.score(model, log)))
    assert sorted(collect(tpp.score(model, kept))) == rows
    assert sorted(collect(tpp.score(model, kept, other_network=True))) != rows


def test_a_model_holds_nothing_that_depends_on_the_ids(clean):
    few = clean.head(1500)
    renamed = few.assign(src=few.src + 10**6, dst=few.dst + 10**6)
    one, other = (
        tpp.train("links", events, method="aa", horizon="40d") for events in (few, renamed)
    )
    assert one.to_json() == other.to_json()


def test_a_model_from_after_the_cutoff_is_not_tested_but_may_score(clean, caplog):
    log = tpp.read_events(clean)
    models, when = {"late": train(log)}, {"horizon": "40d", "as_of": "2023-06-01"}
    with pytest.raises(tpp.InputError, match="'late' was trained as of 2024-01-01"):
        tpp.evaluate("links", log, models=models, **when)
    assert tpp.evaluate("links", log, models=models, other_network=True, **when).metrics["folds"]
    tpp.score(models["late"], log, as_of="2023-06-01")
    assert "has seen the future" in caplog.text


def test_a_model_may_name_only_some_of_a_sets_columns(clean):
    log = tpp.read_events(clean.head(1500))
    cn = tpp.train("links", log, method="cn", horizon="40d")
    recipe = replace(cn.features[0], name="tce", columns=["tce3"])
    older = replace(cn, method="tem-", features=[recipe])
    assert sorted(collect(tpp.score(older, log))) == sorted(collect(tpp.score(cn, log)))


@pytest.mark.parametrize("text", ["src,dst\n1,2\n", "from,to\n1,2\n", "1,2\n2,3\n", "1\t2\n"])
def test_a_file_of_pairs_is_no_list_of_nodes(cli, clean, text):
    clean.head(500).to_csv("events.csv", index=False)
    Path("pairs.csv").write_text(text)
    cli("train", "links", "events.csv", "--method", "cn", "--horizon", "7d", "--out", "model")
    printed = cli("score", "model", "events.csv", "--nodes", "pairs.csv", "--out", "x", status=2)
    assert "one id per line" in printed.err
