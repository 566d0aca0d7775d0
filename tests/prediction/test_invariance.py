"""What must not matter: the future, the engine, threads, blocks and the order of rows."""

import oracle
import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.prediction.methods import METHODS, choose
from tpp_spark.prediction.tasks import problem_of
from tpp_spark.prediction.train import fit_methods

EVENTS = oracle.growing_events(2, nodes=150, steps=12)
PAST = [event for event in EVENTS if event[2] < 9]
# Other links from the cutoff itself on, and new ids that shift every node's code.
OTHER_FUTURE = [(u * 7 % 190 - 20, v, time) for u, v, time in EVENTS if time >= 9]
SETTINGS = {
    "links": {"horizon": 3, "max_rows": 2000},
    "prominence": {"horizon": 3, "period": 2, "max_rows": 2000},
}


@tpp.cache_scope()
def known_at_step_9(task, log, methods, blocks):
    """The methods' models, and all the features that their scores are a function of."""
    problem = problem_of(task, log, SETTINGS[task], blocks)
    models = fit_methods(problem, log.axis.instant(9), choose(task, methods))
    table = tpp.features(task, log, methods=methods, as_of=9, blocks=blocks, **SETTINGS[task])
    scores = tpp.score(models[methods[0]], log, as_of=9, blocks=blocks, explain=True)
    unlabelled = [row.asDict() | {"label": None} for row in collect(table)]
    texts = {name: model.to_json() for name, model in models.items()}
    return texts, sorted(tuple(row.values()) for row in unlabelled), sorted(collect(scores))


def for_both_engines(task):
    of_new_links = (name for name in METHODS[task] if name != "recent")
    return [name for name in of_new_links if not tpp.needs_graphframes(task, name)]


@pytest.mark.parametrize("task", METHODS)
def test_no_method_depends_on_the_future_the_engine_or_the_blocks(session, task):
    methods = for_both_engines(task)
    cut = known_at_step_9(task, tpp.read_events(oracle.frame(None, PAST), threads=1), methods, 1)
    assert all(cut)
    events = oracle.frame(session, (OTHER_FUTURE + PAST)[::-1])
    log = tpp.read_events(events, threads=None if session else 5)
    assert known_at_step_9(task, log, methods, 2 if session else 7) == cut


def test_pagerank_depends_on_neither_the_future_nor_the_blocks(spark):
    one, other = (
        collect(
            tpp.features("prominence", events, methods="baseline", as_of=9, horizon=3, blocks=b)
        )
        for events, b in [(oracle.frame(spark, PAST), 1), (oracle.frame(spark, EVENTS), 2)]
    )
    assert sorted((row.id, *row[2:]) for row in one) == sorted((row.id, *row[2:]) for row in other)


@pytest.mark.parametrize("task", METHODS)
def test_both_engines_measure_alike(spark, task):
    methods = for_both_engines(task)[:3]
    here, there = (
        tpp.evaluate(task, oracle.frame(session, EVENTS), methods=methods, **SETTINGS[task]).metrics
        for session in (None, spark)
    )
    assert here == there


def test_results_ignore_partitions_and_the_sessions_settings(spark):
    events = oracle.frame(None, EVENTS)
    events["time"] = pd.to_datetime(events.time * 86_400 + 1_700_006_400, unit="s", utc=True)

    def results(frame):
        model = tpp.train("links", frame, method="tem", horizon="3d", as_of="2023-11-24", blocks=2)
        return model, sorted(collect(tpp.score(model, frame, as_of="2023-11-24", blocks=2)))

    changes = {
        "spark.sql.adaptive.enabled": "true",
        "spark.sql.session.timeZone": "Asia/Kolkata",
        "spark.sql.timestampType": "TIMESTAMP_NTZ",
        "spark.sql.ansi.enabled": "true",
        "spark.sql.ansi.enforceReservedKeywords": "true",
    }
    with_offsets = events.time.dt.tz_convert("America/Lima").map(pd.Timestamp.isoformat)
    frame = spark.createDataFrame(events.assign(time=with_offsets).sample(frac=1, random_state=0))
    with oracle.settings(spark, changes):
        assert results(frame.repartition(5)) == results(events)


def test_later_events_do_not_choose_the_training_cutoffs():
    def cutoffs(events):
        log = tpp.read_events(oracle.frame(None, events))
        found = problem_of("links", log, {"horizon": 2}, None).training_cutoffs(46 * 10**6, 4)
        return log.axis.label(log.start), [log.axis.label(cutoff.as_of) for cutoff in found]

    def busy(steps, pace):
        return [(i, i + 1, step) for step in steps for i in range(pace)]

    early = busy(range(1, 4), 20) + busy(range(40, 46), 50)
    assert cutoffs(early) == (1, [44, 42, 40, 2])
    assert cutoffs(early + busy(range(46, 60), 300)) == (40, [44, 42, 40, 2])
