"""The documented lines for YARN, in cluster mode and with the shipped archive."""

import ast
import re
import shutil
import textwrap

import psutil
import pytest

from tests.cluster import harness
from tests.cluster.hadoop import JARS, hadoop
from tests.cluster.harness import LOOPBACK, TPP, TRAINING, rows, run, started

LINES = harness.documented("sh", "--master yarn")
# From HDFS, the archive is unpacked once for all runs.
SHARED = "dist/environment.tar.gz", "hdfs:///environment.tar.gz"
QUICK = LINES.replace(*SHARED)
SCORE = "jobs/score.py hdfs:///data/model.json hdfs:///data/events"
OUT = "/data/links/2025-06-01"


@pytest.fixture(scope="module")
def yarn(tmp_path_factory, local):
    settings = {"spark.yarn.jars": f"local:{JARS}/*", "spark.ui.enabled": "false"}
    settings |= {"spark.executor.instances": 1, "spark.executor.cores": 2}
    settings |= {"spark.driver.host": LOOPBACK}
    with hadoop(tmp_path_factory.mktemp("hadoop")) as yarn:
        yarn.site = {
            "env": yarn.env,
            "cwd": harness.site(tmp_path_factory.mktemp("site"), settings),
        }
        yarn.files("-mkdir", "-p", "/data/events")
        yarn.files("-put", local.events, "/data/events")
        yarn.files("-put", harness.DIST / "environment.tar.gz", "/")
        train = f"jobs/train.py links /data/events {' '.join(TRAINING)}"
        lines = QUICK.replace(SCORE, train).replace(OUT, "/data/model.json")
        run("sh", "-c", lines.replace("06-01.json", "train.json"), **yarn.site)
        yield yarn


def submit(yarn, options, status=0):
    yarn.files("-rm", "-r", "-f", "/data/status")
    return run("sh", "-c", QUICK.replace(SCORE, f"{SCORE} {options}"), status=status, **yarn.site)


def fetched(yarn, folder, tmp_path):
    shutil.rmtree(copy := tmp_path / "copy", ignore_errors=True)
    yarn.files("-get", folder, copy)
    return copy


def test_scoring_a_rerun_a_killed_driver_and_overwriting(yarn, local, tmp_path):
    run("sh", "-c", LINES, **yarn.site)
    first = fetched(yarn, OUT, tmp_path)
    assert rows(first / "links") == local.links
    manifest = harness.manifest(first)
    assert "up to date" in submit(yarn, "")

    yarn.files("-rm", "-r", "/data/status")
    earlier, log = set(yarn.logs.iterdir()), tmp_path / "submit.log"
    replace = QUICK.replace(SCORE, f"{SCORE} --top-k 1 --overwrite")

    def is_writing():
        logs = (log for run in set(yarn.logs.iterdir()) - earlier for log in run.glob("*/std*"))
        return any("Writing links" in log.read_text() for log in logs)

    with started("sh", "-c", replace, log=log, **yarn.site) as client:
        harness.wait_until(is_writing, client)
        containers = psutil.Process(yarn.node_manager.pid).children(recursive=True)
        next(one for one in containers if one.cmdline()[1:2] == ["score.py"]).kill()
        assert client.wait(harness.PATIENCE_SECONDS) == 1
    assert "did not end" in log.read_text()
    survivor = fetched(yarn, OUT, tmp_path)
    assert (harness.manifest(survivor), rows(survivor / "links")) == (manifest, local.links)

    submit(yarn, "--top-k 1 --overwrite")
    best = fetched(yarn, OUT, tmp_path)
    assert rows(best / "links") == [row for row in local.links if row[3] == 1]
    assert sorted(path.name for path in best.iterdir()) == ["links", "manifest.json"]


def test_a_usage_error_has_status_2_and_is_not_tried_again(yarn):
    earlier = set(yarn.logs.iterdir())
    assert "Wrong usage" in submit(yarn, "--no-such-option", status=2)
    (application,) = set(yarn.logs.iterdir()) - earlier
    assert {container.name.split("_")[-2] for container in application.iterdir()} == {"01"}


def test_the_commands_of_the_airflow_task(yarn, local, tmp_path):
    (text,) = re.findall(r'""".*"""', harness.documented("python", "BashOperator"), re.S)
    lines = textwrap.dedent(ast.literal_eval(text)).replace("{{ ds }}", "2024-01-01")
    run("bash", "-c", lines.replace(*SHARED).replace("{{ ti.try_number }}", "1"), **yarn.site)
    run(TPP, "score", local.model, local.events, "--as-of=2024-01-01", "--out", tmp_path / "here")
    there = fetched(yarn, "/data/links/2024-01-01", tmp_path)
    assert rows(there / "links") == rows(tmp_path / "here/links")
