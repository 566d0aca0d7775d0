"""What must not matter: the future, the order of rows, blocks, and the caller's settings."""

import oracle
import pytest
from pyspark.sql import functions as F

import tpp_spark as tpp
from tpp_spark.tasks import training
from tpp_spark.tasks.methods import choose
from tpp_spark.tasks.problem import Problem
from tpp_spark.tasks.settings import TaskSettings

EVENTS = oracle.growing_events(2, nodes=150, steps=12)


def known_at_step_9(spark, task, events, blocks):
    """Every method's model, and all the features that its scores are a function of."""
    settings = TaskSettings(horizon=3, period=2 if task == "prominence" else None, max_rows=2000)
    with tpp.cache_scope():
        log = tpp.read_events(spark, oracle.frame(spark, events))
        problem, as_of = Problem.of(task, log, settings, blocks), log.axis.instant(9)
        models = training.train(problem, as_of, choose(task, "all"))
        given = settings.model_dump(exclude_defaults=True)
        table = tpp.features(task, log, methods="all", as_of=9, blocks=blocks, **given)
        scores = tpp.score(models["temporal"], log, as_of=9, blocks=blocks)
        return models, sorted(table.drop("label").collect()), sorted(scores.collect())


@pytest.mark.parametrize("task", ["links", "prominence"])
def test_no_method_sees_events_from_the_cutoff_on(spark, task):
    past = [event for event in EVENTS if event[2] < 9]
    # Other links from the cutoff itself on, and new ids that shift every node's code.
    other_future = [(u * 7 % 190 - 20, v, time) for u, v, time in EVENTS if time >= 9]
    cut = known_at_step_9(spark, task, past, blocks=1)
    assert all(cut)
    assert known_at_step_9(spark, task, (other_future + past)[::-1], blocks=2) == cut


def test_results_ignore_partitions_adaptive_execution_and_time_zone(spark):
    days = F.timestamp_seconds(F.col("time") * 86_400 + 1_700_006_400)
    events = oracle.frame(spark, EVENTS).withColumn("time", days)

    def results(frame):
        model = tpp.train("links", frame, method="tem", horizon="3d", as_of="2023-11-24", blocks=2)
        return model, sorted(tpp.score(model, frame, as_of="2023-11-24", blocks=2).collect())

    plain = results(events.coalesce(1))
    changes = {"spark.sql.adaptive.enabled": "true", "spark.sql.session.timeZone": "Asia/Kolkata"}
    before = {key: spark.conf.get(key) for key in changes}
    try:
        for key, value in changes.items():
            spark.conf.set(key, value)
        assert results(events.orderBy(F.rand(1)).repartition(5)) == plain
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)


def test_later_events_do_not_choose_the_training_cutoffs(spark):
    def cutoffs(events):
        log = tpp.read_events(spark, oracle.frame(spark, events))
        problem = Problem.of("links", log, TaskSettings(horizon=2), None)
        found = problem.training_cutoffs(log.axis.instant(46), 4)
        return log.axis.label(log.start), [log.axis.label(cutoff.as_of) for cutoff in found]

    def busy(steps, pace):
        return [(i, i + 1, step) for step in steps for i in range(pace)]

    early = busy(range(1, 4), 20) + busy(range(40, 46), 50)
    assert cutoffs(early) == (1, [44, 42, 40, 2])
    assert cutoffs(early + busy(range(46, 60), 300)) == (40, [44, 42, 40, 2])
