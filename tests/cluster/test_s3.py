"""Events, model and results on SeaweedFS, a real S3-compatible server."""

import json
import secrets
from types import SimpleNamespace

import pandas as pd
import pytest
from pyarrow import fs

import tpp_spark as tpp
from tests.cluster import harness
from tests.cluster.harness import LOOPBACK, SPARK_BIN, TPP, TRAINING, rows, run, started

ACCESS_KEY, SECRET_KEY = secrets.token_hex(8), secrets.token_hex(16)
REGION = "us-east-1"


@pytest.fixture(scope="module")
def store(tmp_path_factory, local):
    folder = tmp_path_factory.mktemp("s3")
    keys = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "List", "Write"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{service}.port{protocol}": harness.free_port()
        for service in ("master", "volume", "filer", "s3")
        for protocol in ("", ".grpc")
    }
    server = [
        harness.TOOLS / "seaweedfs/bin/weed",
        "server",
        "-s3",
        f"-dir={folder}",
        f"-s3.config={folder / 's3.json'}",
    ]
    server += [f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"]
    server += ["-master.volumeSizeLimitMB=64", "-volume.max=50", "-s3.port.iceberg=0"]
    server += [f"-{name}.localSocket={folder / name}.sock" for name in ("filer", "s3")]
    server += [f"-{name}={port}" for name, port in ports.items()]
    endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
    with (
        pytest.MonkeyPatch.context() as patch,
        started(*server, log=folder / "server.log", cwd=folder) as process,
    ):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        harness.wait_for_port(ports["s3.port"], process)
        client = fs.S3FileSystem(
            endpoint_override=endpoint,
            region=REGION,
            access_key=ACCESS_KEY,
            secret_key=SECRET_KEY,
            allow_bucket_creation=True,
        )
        client.create_dir("lake")
        fs.copy_files(str(local.events), "lake/events/day 1.csv", destination_filesystem=client)
        yield SimpleNamespace(client=client, conf=spark_settings(folder, endpoint))


def spark_settings(folder, endpoint):
    s3a = {
        "endpoint": endpoint,
        "endpoint.region": REGION,
        "path.style.access": "true",
        "access.key": ACCESS_KEY,
        "secret.key": SECRET_KEY,
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    jar = harness.with_package(folder, f"org.apache.hadoop:hadoop-aws:{harness.HADOOP}")
    return {f"spark.hadoop.fs.s3a.{name}": value for name, value in s3a.items()} | jar


def objects(store, prefix):
    found = store.client.get_file_info(fs.FileSelector(prefix, recursive=True))
    return {
        info.path.removeprefix(f"{prefix}/"): store.client.open_input_stream(info.path).read()
        for info in found
        if info.is_file
    }


def test_the_main_job_from_and_to_s3(store, local, tmp_path):
    conf = harness.conf_flags(store.conf)
    model, events = "s3a://lake/models/links.json", "s3://lake/events"
    score = [TPP, "score", model, events, "--out", "s3a://lake/links/today", *conf]

    printed = run(
        TPP, "train", "links", "s3a://lake/events/*.csv", "--out", model, *TRAINING, *conf
    )
    printed += run(*score)
    assert rows("lake/links/today/links", store.client) == local.links
    first = objects(store, "lake/links")
    for text in [printed.encode(), *first.values(), *objects(store, "lake/models").values()]:
        assert SECRET_KEY.encode() not in text
        assert ACCESS_KEY.encode() not in text
    assert "up to date" in run(*score)
    assert "--overwrite" in run(*score, "--top-k", 1, status=2)

    replace, log = [*score, "--top-k", 1, "--format", "csv", "--overwrite"], tmp_path / "killed.log"
    with started(*replace, log=log) as driver:
        harness.wait_until(lambda: "Picking the best" in log.read_text(), driver)
    assert first.items() <= objects(store, "lake/links").items()

    run(*replace)
    second = objects(store, "lake/links")
    assert second.keys() == {"today/links.csv", "today/manifest.json"}
    assert second["today/links.csv"].count(b"\n") - 1 == len({row[0] for row in local.links})


def test_submitted_settings_reach_the_small_files(store, tmp_path):
    submit = [SPARK_BIN / "spark-submit", "--master", "local[2]", *harness.conf_flags(store.conf)]
    # Plain paths then lie in the bucket, for Spark and for us.
    submit += ["--conf", "spark.hadoop.fs.defaultFS=s3a://lake", "--conf", "spark.ui.enabled=false"]
    job = [f"file://{harness.ROOT}/jobs/census.py", "/events", "--out", "/census"]
    run(*submit, *job, env=harness.spark_environment(), cwd=tmp_path)
    written = objects(store, "lake/census")
    assert json.loads(written["summary.json"])["nodes"] == len(
        rows("lake/census/profiles", store.client)
    )


def test_what_goes_wrong_is_explained_without_the_credentials(store):
    inspect = [TPP, "inspect", "s3a://lake/events"]
    wrong = store.conf | {"spark.hadoop.fs.s3a.secret.key": "not-the-secret"}
    printed = run(*inspect, *harness.conf_flags(wrong), status=2)
    assert "Cannot read s3a://lake/events" in printed
    assert "not-the-secret" not in printed
    without_jar = {key: value for key, value in store.conf.items() if "jars" not in key}
    assert "hadoop-aws" in run(*inspect, *harness.conf_flags(without_jar), status=2)


def test_a_failed_run_clears_up_although_spark_has_stopped(store):
    census = [TPP, "census", "s3a://lake/events", "--out", "s3a://lake/failed/census"]
    store.client.create_dir("lake/failed")
    wrong = ["--columns", "src=nobody,dst=dst,time=time"]
    assert "nobody" in run(*census, *wrong, *harness.conf_flags(store.conf), status=2)
    assert objects(store, "lake/failed") == {}


def test_the_documented_crontab(store, local, tmp_path):
    events = pd.read_csv(local.events).set_axis(["sender", "recipient", "sent_at"], axis=1)
    events.to_csv(tmp_path / "events.csv", index=False)
    store.client.create_dir("analytics")
    fs.copy_files(
        str(tmp_path / "events.csv"),
        "analytics/events/all.csv",
        destination_filesystem=store.client,
    )
    nightly = (harness.ROOT / "conf/nightly.toml").read_text()
    conf = "".join(f'"{key}" = "{value}"\n' for key, value in store.conf.items())
    (tmp_path / "nightly.toml").write_text(f"{nightly}\n[conf]\n{conf}")
    for line in harness.documented("crontab", "tpp").splitlines():
        command = line.split(maxsplit=5)[5].replace(r"\%", "%").replace("/etc/tpp", str(tmp_path))
        run("sh", "-c", command.replace("date -u", "date -u -d 2023-12-01"))
    options = {"as_of": "2023-12-01", "columns": "src,dst,time", "id_type": "string"}
    model = tpp.train("links", events, horizon="14d", window="1y", **options)
    expected = tpp.score(model, events, top_k=20, **options).itertuples(index=False, name=None)
    assert rows("analytics/links/2023-12-01/links", store.client) == sorted(expected)
