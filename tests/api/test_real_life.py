"""Logs as they really arrive: with outages, stopped feeds, future dates and spam."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import tpp_spark as tpp

DAY = pd.Timedelta(days=1)


@pytest.fixture(scope="module")
def clean(spark):
    """A generated log at midnights, from 2020-01-01 to 2023-12-31."""
    events = tpp.generate(spark, 12_000, seed=3).toPandas()
    return events.assign(time=events.time.dt.floor("D"))


@pytest.fixture
def log_of(spark, tmp_path):
    def read(events):
        events.to_csv(path := tmp_path / f"{len(events)}.csv", index=False)
        return tpp.read_events(spark, path)

    with tpp.cache_scope():
        yield read


def without(events, since, until):
    return events[~events.time.between(since, until, inclusive="left")]


def train(log, **settings):
    return tpp.train("links", log, method="tem-", horizon="40d", **settings)


def test_training_past_the_end_learns_what_training_at_the_end_does(clean, log_of, caplog):
    log = log_of(clean)
    at_the_end = train(log)
    assert not caplog.text
    late = train(log, as_of="2024-01-15")
    assert (late.predictor, late.calibration) == (at_the_end.predictor, at_the_end.calibration)
    assert late.training.label_windows == [["2023-11-22", "2024-01-01"]]
    assert "2023-11-22 to 2024-01-01" in caplog.text


def test_an_outage_gives_no_labels_and_no_test(clean, log_of):
    log = log_of(without(clean, "2023-10-01", "2023-10-15"))
    assert train(log, as_of="2023-11-01").training.label_windows == [["2023-08-22", "2023-10-01"]]
    with pytest.raises(tpp.InputError, match="no events from 2023-10-01 to 2023-10-15"):
        tpp.evaluate("links", log, methods="cn", horizon="40d", as_of="2023-09-20")
    folds = tpp.evaluate("links", log, methods="cn", horizon="40d", folds=2).metrics["folds"]
    assert [fold["as_of"] for fold in folds] == ["2023-10-13", "2023-11-22"]
    folds = tpp.evaluate("links", log, methods="cn", horizon="60d", folds=2).metrics["folds"]
    assert [fold["as_of"] for fold in folds] == ["2023-08-02", "2023-11-02"]


def test_without_a_covered_window_nothing_is_learnt(clean, log_of):
    with pytest.raises(tpp.InputError, match="No earlier horizon is covered"):
        train(log_of(clean[clean.time >= "2023-12-01"]), as_of="2024-01-25")


def test_a_stopped_feed_fails_and_a_weekend_does_not(clean, log_of):
    log = log_of(clean[clean.time.dt.dayofweek < 5])
    model = tpp.train("links", log, method="cn", horizon="2d")
    assert tpp.score(model, log, as_of="2024-01-01").count() > 0
    for as_of in ("2024-01-10", "2025-01-01"):
        with pytest.raises(tpp.InputError, match=r"is at 2023-12-29,.*--as-of 2023-12-30$"):
            tpp.score(model, log, as_of=as_of)


def test_future_dated_rows_do_not_move_the_cutoff(clean, log_of):
    future = clean.tail(20).assign(time=[clean.time.max() + 3 * n * DAY for n in range(1, 21)])
    log = log_of(pd.concat([clean, future]))
    model = tpp.train("prominence", log_of(clean), method="degree", horizon="1mo")
    with pytest.raises(tpp.InputError, match=r"20 stray.*--as-of 2024-01-01"):
        tpp.score(model, log)
    with pytest.raises(tpp.InputError, match="--as-of 2024-01-01"):
        tpp.score(model, log, as_of="2024-03-01")


def test_the_lowest_degree_is_never_prominent(clean, log_of):
    spam = pd.DataFrame({"src": -1, "dst": range(10**6, 10**6 + 40_000), "time": clean.time.max()})
    log = log_of(pd.concat([clean, spam]))
    model = tpp.train("prominence", log, method="degree", horizon="1mo")
    scores = tpp.score(model, log).toPandas()
    assert set(scores.score) == {1}
    assert set(spam.dst) <= set(scores.id)
    assert tpp.score(model, log, top_k=3).toPandas()["rank"].tolist() == [1, 2, 3]


def test_a_model_is_applied_as_trained_unless_it_is_from_another_network(clean, log_of):
    log = log_of(clean)
    model = train(log, window="200d")
    # With rolling retention, the log shares few events with the one that trained the model.
    kept = log_of(clean[clean.time >= "2023-06-01"])
    rows = sorted(tpp.score(model, log).collect())
    assert sorted(tpp.score(model, kept).collect()) == rows
    assert sorted(tpp.score(model, kept, other_network=True).collect()) != rows


def test_a_model_holds_nothing_that_depends_on_the_ids(clean, log_of):
    few = clean.head(1500)
    renamed = few.assign(src=few.src + 10**6, dst=few.dst + 10**6)
    one, other = (
        tpp.train("links", log_of(events), method="aa", horizon="40d") for events in (few, renamed)
    )
    assert one.to_json() == other.to_json()


def test_a_model_from_after_the_cutoff_is_not_tested_but_may_score(clean, log_of, caplog):
    log = log_of(clean)
    models, when = {"late": train(log)}, {"horizon": "40d", "as_of": "2023-06-01"}
    with pytest.raises(tpp.InputError, match="'late' was trained as of 2024-01-01"):
        tpp.evaluate("links", log, models=models, **when)
    assert tpp.evaluate("links", log, models=models, other_network=True, **when).metrics["folds"]
    tpp.score(models["late"], log, as_of="2023-06-01")
    assert "has seen the future" in caplog.text


def test_a_model_may_name_only_some_of_a_sets_columns(clean, log_of):
    log = log_of(clean.head(1500))
    cn = tpp.train("links", log, method="cn", horizon="40d")
    recipe = replace(cn.features[0], name="tce", columns=["tce3"])
    older = replace(cn, method="tem-", features=[recipe])
    assert sorted(tpp.score(older, log).collect()) == sorted(tpp.score(cn, log).collect())


@pytest.mark.parametrize("text", ["src,dst\n1,2\n", "from,to\n1,2\n", "1,2\n2,3\n", "1\t2\n"])
def test_a_file_of_pairs_is_no_list_of_nodes(spark, cli, clean, text):
    clean.head(500).to_csv("events.csv", index=False)
    Path("pairs.csv").write_text(text)
    cli("train", "links", "events.csv", "--method", "cn", "--horizon", "7d", "--out", "model")
    printed = cli("score", "model", "events.csv", "--nodes", "pairs.csv", "--out", "x", status=2)
    assert "one id per line" in printed.err
