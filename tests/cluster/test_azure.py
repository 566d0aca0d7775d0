"""Events, model and results on Azurite, Microsoft's emulator, through Hadoop's ABFS connector."""

import base64
import secrets

import pytest
from pyarrow import fs

from tests.cluster import harness
from tests.cluster.harness import LOOPBACK, TOOLS, TPP, TRAINING, rows, run, started

# For a host that is not Azure's own, the connector puts "null" in the path for the account.
ACCOUNT, KEY = "null", base64.b64encode(secrets.token_bytes(32)).decode()
LAKE = f"abfs://lake@{ACCOUNT}.blob.localhost"


@pytest.fixture(scope="module")
def azure(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("azure"), harness.free_port()
    server = [TOOLS / "azurite/node_modules/.bin/azurite-blob", "--blobHost", LOOPBACK]
    server += ["--blobPort", port, "--loose", "--skipApiVersionCheck", "--disableTelemetry"]
    env = harness.environment(AZURITE_ACCOUNTS=f"{ACCOUNT}:{KEY}")
    with started(*server, log=folder / "server.log", env=env, cwd=folder) as process:
        harness.wait_for_port(port, process)
        endpoint = f"{LOOPBACK}:{port}"
        places = {
            f"{service}_storage_{part}": value
            for service in ("blob", "dfs")
            for part, value in {"authority": endpoint, "scheme": "http"}.items()
        }
        settings = {
            "abfs.endpoint": endpoint,
            "always.use.https": "false",
            "account.hns.enabled": "false",
            "account.key": KEY,
            "io.retry.max.retries": 1,
            "networking.library": "JDK_HTTP_URL_CONNECTION",  # The other one needs TLS.
        }
        conf = {f"spark.hadoop.fs.azure.{name}": value for name, value in settings.items()}
        conf |= harness.with_package(folder, f"org.apache.hadoop:hadoop-azure:{harness.HADOOP}")
        yield fs.AzureFileSystem(ACCOUNT, account_key=KEY, **places), harness.conf_flags(conf)


def test_the_main_job_from_and_to_azure(azure, local):
    client, conf = azure
    client.create_dir("lake")
    with client.open_output_stream("lake/events.csv") as stored:
        stored.write(local.events.read_bytes())
    model, events = f"{LAKE}/model.json", f"{LAKE}/events.csv"
    train = [TPP, "train", "links", events, "--out", model, *TRAINING, *conf]
    score = [TPP, "score", model, events, "--out", f"{LAKE}/today", *conf]
    printed = run(*train, "--method=cn") + run(*score)
    printed += run(*train, "--overwrite") + run(*score, "--overwrite")
    listed = client.get_file_info(fs.FileSelector("lake/today/links"))
    assert rows([one.path for one in listed if one.extension == "parquet"], client) == local.links
    assert "up to date" in run(*score)
    assert KEY not in printed
