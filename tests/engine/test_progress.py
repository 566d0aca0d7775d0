import pytest

from tpp_spark.engine.spark.backend import Spark
from tpp_spark.progress import journal, note, record, step


def test_a_journal_collects_steps_notes_and_records():
    with journal() as run, step("outer"):
        with step("inner"):
            assert run.running == ["outer", "inner"]
            note("mind the gap")
        note("mind the gap")
        record("edges", 3)
    note("after the run")
    assert list(run.timings) == ["outer", "inner"]
    assert (run.running, run.notes, run.records) == ([], ["mind the gap"], {"edges": 3})


@pytest.mark.classic
@pytest.mark.parametrize("callers", ["my own job", None])
def test_a_step_names_its_jobs_and_restores_the_callers_name(spark, callers):
    context = spark.sparkContext
    context.setJobDescription(callers)
    with step("Counting"), Spark(spark).running():
        assert context.getLocalProperty("spark.job.description") == "tpp: Counting"
    assert context.getLocalProperty("spark.job.description") == callers
