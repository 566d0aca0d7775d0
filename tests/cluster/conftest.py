from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.cluster import harness
from tests.cluster.harness import (
    DIST,
    LOOPBACK,
    OBEYING_PERMISSIONS,
    SPARK_BIN,
    TPP,
    TRAINING,
    rows,
    run,
    started,
)


@pytest.fixture(scope="session")
def local(tmp_path_factory):
    """The main job in-process, for the other ways of running it to agree with."""
    folder = tmp_path_factory.mktemp("local")
    events, model = folder / "events.csv", folder / "model.json"
    run(TPP, "generate", "--out", events, "--events", 20_000)
    run(TPP, "train", "links", events, "--out", model, *TRAINING)
    run(TPP, "score", model, events, "--out", folder / "scores")
    run(TPP, "census", events, "--out", folder / "census")
    tables = {"links": rows(folder / "scores/links"), "profiles": rows(folder / "census/profiles")}
    return SimpleNamespace(events=events, model=model, **tables)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A standalone master and two workers, with a home that nobody can write to."""
    folder = tmp_path_factory.mktemp("cluster")
    home, unpacked = folder / "home", folder / "driver-environment"
    home.mkdir(0o555)
    run(*OBEYING_PERMISSIONS, "touch", home / "probe", status=1)
    unpacked.mkdir()
    run("tar", "-xzf", DIST / "environment.tar.gz", "-C", unpacked)
    env = harness.spark_environment(
        HOME=home,
        SPARK_LOCAL_DIRS=folder / "scratch",
        XDG_CACHE_HOME=home / ".cache",
        SPARK_HOME=SPARK_BIN.parent,
        SPARK_MASTER_OPTS="-Dspark.master.rest.enabled=false",
        PYSPARK_PYTHON="./environment/bin/python",
        PYSPARK_DRIVER_PYTHON=unpacked / "bin/python",
    )
    port = harness.free_port()
    url = f"spark://{LOOPBACK}:{port}"
    with ExitStack() as running:

        def daemon(role, name, *arguments):
            main = f"org.apache.spark.deploy.{role.lower()}.{role}"
            command = [*OBEYING_PERMISSIONS, SPARK_BIN / "spark-class", main, "--host", LOOPBACK]
            command += ["--webui-port", harness.free_port(), *arguments]
            log = folder / f"{name}.log"
            return running.enter_context(started(*command, log=log, env=env, cwd=folder))

        harness.wait_for_port(port, daemon("Master", "master", "--port", port))
        workers = {
            folder / name: daemon("Worker", name, "-c", 1, "-m", "2g", "-d", folder / name, url)
            for name in ("first", "second")
        }
        yield SimpleNamespace(url=url, env=env, workers=workers, scratch=folder / "scratch")
