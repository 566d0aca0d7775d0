"""Spark loses shuffle files or executors while it works, and computes them again."""

import os
import re
import signal
import sys

import psutil
import pytest

from tests.cluster import harness
from tests.cluster.harness import LOOPBACK, TPP, TRAINING, rows, started, wait_until

#: The losses come when so many shuffles have been written, and then when the result is begun.
MOMENTS = {"census": (1, 3), "train": (2, 9, 18), "score": (2, 8)}


def shuffle_files(scratch):
    return [path for end in ("data", "index") for path in scratch.rglob(f"shuffle_*.{end}")]


def delete_shuffle_files(scratch):
    for path in shuffle_files(scratch):
        path.unlink(missing_ok=True)


@pytest.mark.parametrize("loss", ["shuffle files", "an executor"])
@pytest.mark.parametrize("command", MOMENTS)
def test_losses_change_no_row(cluster, local, tmp_path, command, loss):
    inputs = {"census": [], "train": ["links", *TRAINING], "score": [local.model]}[command]
    out, log, seen, killed = tmp_path / "out", tmp_path / "driver.log", set(), set()
    conf = {"spark.driver.host": LOOPBACK, "spark.ui.enabled": "false", "spark.log.level": "WARN"}
    job = [
        TPP,
        command,
        *inputs,
        local.events,
        "--out",
        out,
        "--blocks=4",
        *harness.conf_flags(conf),
    ]
    env = cluster.env | dict.fromkeys(("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"), sys.executable)
    earlier = set(shuffle_files(cluster.scratch))

    def has_come(shuffles):
        if shuffles is None:
            return any(tmp_path.glob("out/.tpp-work*/*/_temporary/**/part-*"))
        seen.update(
            path.name.split("_")[1] for path in set(shuffle_files(cluster.scratch)) - earlier
        )
        return len(seen) >= shuffles

    with started(*job, "--master", cluster.url, log=log, env=env, cwd=tmp_path) as driver:
        for moment in (*MOMENTS[command], *[None] * (command != "train")):
            wait_until(lambda moment=moment: has_come(moment), driver)
            if loss == "shuffle files":
                delete_shuffle_files(cluster.scratch)
            else:
                workers = (psutil.Process(worker.pid) for worker in cluster.workers.values())
                alive = {child for worker in workers for child in worker.children()} - killed
                for oldest in sorted(alive, key=psutil.Process.create_time)[:1]:
                    os.kill(oldest.pid, signal.SIGKILL)
                    killed.add(oldest)
        assert driver.wait(harness.PATIENCE_SECONDS) == 0, log.read_text()[-8000:]
    assert len(killed) > 1 or loss == "shuffle files"
    if command == "train":
        assert out.read_text() == local.model.read_text()
    else:
        table = {"census": "profiles", "score": "links"}[command]
        assert rows(out / table) == getattr(local, table)


def test_shuffle_files_that_go_while_the_result_is_written(local, tmp_path):
    """From version 4.2, Spark aborts here unless a stage gives the same bytes each time."""
    out, log, history = tmp_path / "out", tmp_path / "driver.log", tmp_path / "history"
    conf = {"spark.local.dir": tmp_path, "spark.eventLog.dir": history}
    conf |= {"spark.eventLog.enabled": "true", "spark.eventLog.compress": "false"}
    score = [TPP, "score", local.model, local.events, "--out", out, *harness.conf_flags(conf)]
    history.mkdir()
    with started(*score, "--master=local[1]", "--blocks=4", log=log) as driver:
        wait_until(lambda: any(out.glob(".tpp-work*/links/_temporary/0/task*/part-*")), driver)
        delete_shuffle_files(tmp_path)
        assert driver.wait(harness.PATIENCE_SECONDS) == 0, log.read_text()[-8000:]
    assert any(re.search("FetchFailed", path.read_text()) for path in history.rglob("events*"))
    assert rows(out / "links") == local.links
