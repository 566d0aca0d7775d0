"""What only the in-process engine does: run without Java, stop at once, and give way to Spark."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import oracle
import pandas as pd
import pytest

import tpp_spark as tpp
from tpp_spark.engine import machine
from tpp_spark.engine.in_process import InProcess
from tpp_spark.engine.threads import in_parallel, stop_if_asked

EVENTS = oracle.frame(None, oracle.growing_events(0, nodes=60, steps=10))
RUN = "import sys; from tpp_spark.cli.main import main; main(sys.argv[1:])"


def test_a_lone_task_spreads_its_loop_over_the_threads():
    def squares(count):
        return list(in_parallel(lambda number: list(in_parallel(abs, [-number] * 2)), range(count)))

    assert InProcess(3).tasks([20]).map(squares).collect() == [[[n, n] for n in range(20)]]


def test_ctrl_c_stops_tasks_that_are_running():
    def endless(task):
        if task:
            os.kill(os.getpid(), signal.SIGINT)
        while True:
            stop_if_asked()

    with pytest.raises(KeyboardInterrupt):
        InProcess(2).tasks(range(2)).map(endless).collect()


@pytest.mark.parametrize("jit", ["0", "1"], ids=["compiled", "as Python"])
def test_predict_needs_neither_java_nor_pyspark(tmp_path, jit):
    EVENTS.to_csv(tmp_path / "events.csv", index=False)
    without_spark = f"import sys; sys.modules['pyspark'] = None; {RUN}"
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", without_spark]
    command += [
        "predict",
        "links",
        "events.csv",
        "--out",
        "out",
        "--horizon",
        "2",
        "--max-rows=900",
    ]
    environment = {"PATH": "", "NUMBA_DISABLE_JIT": jit}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected = tpp.score(tmp_path / "out/model.json", EVENTS)
    found = pd.read_parquet(tmp_path / "out/links").sort_values(["src", "rank"], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


@pytest.mark.parametrize("shortage", ["foreseen", "sudden"])
def test_work_that_does_not_fit_goes_to_spark(spark, cli, monkeypatch, shortage):
    EVENTS.to_csv("events.csv", index=False)
    cli("census", "events.csv", "--out", "roomy", "--format", "csv")
    monkeypatch.setattr(machine, "free_memory", lambda: 1000 if shortage == "foreseen" else 10**9)
    readings = iter([0, 0] * (shortage == "sudden"))
    monkeypatch.setattr(machine, "resident_memory", lambda: next(readings, 10**10))
    assert (
        "So it runs on Spark" in cli("census", "events.csv", "--out", "tight", "--format=csv").err
    )
    assert json.loads(Path("tight/manifest.json").read_text())["engine"] == "spark"
    assert Path("tight/profiles.csv").read_text() == Path("roomy/profiles.csv").read_text()


def test_work_that_must_stay_here_is_refused(monkeypatch):
    monkeypatch.setattr(machine, "free_memory", lambda: -(10**9))
    with pytest.raises(tpp.InputError, match=r"GB of memory.*Leave `engine` out"):
        tpp.census(EVENTS, engine="in-process")


def test_the_python_api_loads_no_library_that_a_census_does_not_need():
    code = "import sys, tpp_spark; tpp_spark.census(tpp_spark.generate(99)); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "tpp_spark.api" in loaded
    assert not {"matplotlib", "pyspark", "scipy.stats", "sklearn"} & set(loaded)
