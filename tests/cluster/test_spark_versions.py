"""Every test that uses Spark, which ./build.sh test runs on the newest, on the other kinds."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from pyspark.sql.connect.proto import AnalyzePlanRequest

from tests.cluster import harness
from tests.cluster.harness import (
    DIST,
    LOOPBACK,
    ROOT,
    SPARK_BIN,
    TOOLS,
    TPP,
    TRAINING,
    rows,
    run,
    started,
)

CORE_SUITE = ["-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "-m", "spark"]
UNLIMITED = [("grpc.max_receive_message_length", -1)]
REFUSAL = "[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported on serverless compute."


def test_on_spark_3_5_and_python_3_12(tmp_path):
    scripts = harness.new_environment(
        tmp_path / "venv",
        *("-e", f"{ROOT}[dev,study]", "pyspark==3.5.*"),
        unlock=["pyspark", "py4j"],
        python=TOOLS / "python3.12/bin/python",
    )
    print(run(scripts / "python", *CORE_SUITE, cwd=ROOT))


def test_on_python_3_13_and_java_21(local, tmp_path):
    python, java = TOOLS / "python3.13/bin/python", TOOLS / "openjdk21/lib/jvm"
    tpp = (
        harness.new_environment(tmp_path / "venv", next(DIST.glob("*.whl")), python=python) / "tpp"
    )
    options = {"env": harness.environment(JAVA_HOME=java), "cwd": tmp_path}
    run(tpp, "predict", "links", local.events, "--out=out", *TRAINING, "--engine=spark", **options)
    assert rows(tmp_path / "out/links") == local.links


@contextmanager
def without_a_cache(port):
    """A server in front of the one at `port`, which refuses `persist` as serverless Spark does."""
    channel, refused = grpc.insecure_channel(f"{LOOPBACK}:{port}", UNLIMITED), []

    class Relay(grpc.GenericRpcHandler):
        def service(self, call):
            def relay(requests, context):
                requests = list(requests)
                is_analysis = call.method.endswith("/AnalyzePlan")
                if is_analysis and AnalyzePlanRequest.FromString(requests[0]).HasField("persist"):
                    refused.append(call)
                    context.abort(grpc.StatusCode.INTERNAL, REFUSAL)
                try:
                    yield from channel.stream_stream(call.method)(iter(requests))
                except grpc.RpcError as error:
                    context.abort(error.code(), error.details())

            return grpc.stream_stream_rpc_method_handler(relay)

    server = grpc.server(ThreadPoolExecutor(8), [Relay()], options=UNLIMITED)
    own = server.add_insecure_port(f"{LOOPBACK}:0")
    server.start()
    try:
        yield f"sc://{LOOPBACK}:{own}"
    finally:
        server.stop(0)
    assert refused


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    """That of a Spark Connect server."""
    port, tmp_path = harness.free_port(), tmp_path_factory.mktemp("connect")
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
        yield port


def test_where_persist_is_refused(port, local, tmp_path):
    model, out = tmp_path / "model.json", tmp_path / "out"
    with without_a_cache(port) as url:
        run(TPP, "train", "links", local.events, "--out", model, *TRAINING, "--master", url)
        run(TPP, "score", model, local.events, "--out", out, "--master", url)
    assert rows(out / "links") == local.links


def test_through_spark_connect(port, local, tmp_path):
    url = f"sc://{LOOPBACK}:{port}"
    run(TPP, "score", local.model, local.events, "--out", tmp_path / "out", "--master", url)
    assert rows(tmp_path / "out/links") == local.links
    verify = [TPP, "census", local.events, "--out", tmp_path / "census", "--verify"]
    assert "server plugin" in run(*verify, "--master", url, status=2)
    print(run(sys.executable, *CORE_SUITE, env=harness.environment(TPP_TEST_MASTER=url), cwd=ROOT))
