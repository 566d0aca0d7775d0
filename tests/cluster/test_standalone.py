"""One master and two workers, with the code from dist/ and a home that nobody can write to."""

import json

from tests.cluster import harness
from tests.cluster.harness import (
    DIST,
    LOOPBACK,
    OBEYING_PERMISSIONS,
    SPARK_BIN,
    TRAINING,
    rows,
    run,
)


def submit(cluster, job, *arguments, conf=None):
    settings = {
        "spark.driver.host": LOOPBACK,
        "spark.ui.enabled": "false",
        "spark.cores.max": 2,
        "spark.scheduler.minRegisteredResourcesRatio": 1,
        "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
    }
    return [
        *OBEYING_PERMISSIONS,
        SPARK_BIN / "spark-submit",
        *("--master", cluster.url, "--py-files", DIST / "tpp_spark.zip"),
        *("--archives", f"{DIST / 'environment.tar.gz'}#environment"),
        *harness.conf_flags(settings | (conf or {})),
        DIST / "jobs" / f"{job}.py",
        *arguments,
    ]


def test_a_cluster_gives_the_rows_of_local_mode(cluster, local, tmp_path):
    model, out, history = tmp_path / "model.json", tmp_path / "scores", tmp_path / "history"
    history.mkdir()
    logged = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": history,
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
    }
    for command in (
        submit(cluster, "train", "links", local.events, "--out", model, *TRAINING),
        submit(cluster, "score", model, local.events, "--out", out, conf=logged),
    ):
        printed = run(*command, env=cluster.env, cwd=tmp_path)
        assert "s] Reading events" in printed
        assert "\x1b" not in printed
    assert rows(out / "links") == local.links
    assert harness.manifest(out)["rows"] == {"links": len(local.links)}

    (log,) = history.glob("app-*")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    jobs = [event for event in events if event["Event"] == "SparkListenerJobStart"]
    assert {job["Properties"].get("spark.job.description", "")[:4] for job in jobs} == {"tpp:"}
    assert len({event["Task Info"]["Executor ID"] for event in events if "Task Info" in event}) == 2


def test_the_documented_line(cluster, local, tmp_path):
    sizes = {"spark.executor.cores": 1, "spark.driver.host": LOOPBACK, "spark.ui.enabled": "false"}
    lines = harness.documented("sh", "spark://master").replace("spark://master:7077", cluster.url)
    lines = lines.replace("/data/model.json /data/events", f"{local.model} {local.events}")
    lines = lines.replace("/data/links", str(tmp_path))
    run("sh", "-ec", lines, env=cluster.env, cwd=harness.site(tmp_path, sizes))
    assert rows(tmp_path / "2025-06-01/links") == local.links


def test_a_real_network_with_string_ids(cluster, shared_data, tmp_path):
    events = shared_data / "facebook-friends.csv.gz"
    model, out = tmp_path / "model.json", tmp_path / "scores"
    for command in (
        submit(cluster, "train", "links", events, "--out", model, "--horizon", "3mo"),
        submit(cluster, "score", model, events, "--out", out, "--top-k", 3),
    ):
        run(*command, env=cluster.env, cwd=tmp_path)
    sources, partners, _, ranks = zip(*rows(out / "links"), strict=True)
    assert len(set(sources)) > 50_000
    assert {type(name) for name in sources + partners} == {str}
    assert set(ranks) == {1, 2, 3}


def test_a_missing_jar_is_named(cluster, local, tmp_path):
    command = submit(cluster, "census", local.events, "--out", tmp_path / "census", "--verify")
    printed = run(*command, status=2, env=cluster.env, cwd=tmp_path)
    assert "--packages io.graphframes:graphframes-spark" in printed
    assert not (tmp_path / "census").exists()
