"""Every test that uses Spark, which ./build.sh test runs on the newest, on the other kinds."""

import sys

from tests.cluster import harness
from tests.cluster.harness import LOOPBACK, ROOT, SPARK_BIN, TPP, rows, run, started

CORE_SUITE = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-m", "spark"]


def test_on_spark_3_5(tmp_path):
    older = ["pyspark==3.5.*", "graphframes-py==0.11.0"]
    unlock = ["pyspark", "py4j", "graphframes-py"]
    scripts = harness.new_environment(
        tmp_path / "venv", "-e", f"{ROOT}[dev,study]", *older, unlock=unlock
    )
    print(run(scripts / "python", *CORE_SUITE, cwd=ROOT))


def test_through_spark_connect(local, tmp_path):
    port = harness.free_port()
    settings = {
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": port,
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
    }
    server = [SPARK_BIN / "spark-submit", "--master", "local[2]", *harness.conf_flags(settings)]
    server += [
        "--class",
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        "spark-internal",
    ]
    # The suite ships some of its own functions to the workers.
    env = harness.spark_environment(PYTHONPATH=ROOT)
    with started(*server, log=tmp_path / "server.log", env=env, cwd=tmp_path) as process:
        harness.wait_for_port(port, process)
        url = f"sc://{LOOPBACK}:{port}"
        run(TPP, "score", local.model, local.events, "--out", tmp_path / "out", "--master", url)
        assert rows(tmp_path / "out/links") == local.links
        verify = [TPP, "census", local.events, "--out", tmp_path / "census", "--verify"]
        assert "server plugin" in run(*verify, "--master", url, status=2)
        env = harness.environment(TPP_TEST_MASTER=url)
        print(run(sys.executable, *CORE_SUITE, env=env, cwd=ROOT))
