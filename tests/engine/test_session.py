import gc
import importlib
import os
import sys
import zipfile
from zipimport import zipimporter

import pytest

from tpp_spark.cli.secrets import redact
from tpp_spark.engine import machine
from tpp_spark.engine.spark import backend, daemon, graphframes, session


@pytest.mark.classic
def test_workers_use_this_interpreter_and_one_blas_thread(spark):
    def environment(_):
        return sys.executable, os.environ["OPENBLAS_NUM_THREADS"]

    assert spark.sparkContext.range(1).map(environment).first() == (sys.executable, "1")


@pytest.mark.classic
def test_local_mode_stays_on_loopback(spark):
    assert spark.sparkContext.uiWebUrl is None
    assert spark.conf.get("spark.driver.bindAddress") == "127.0.0.1"


def test_the_graphframes_jar_is_resolved(spark):
    edges = spark.createDataFrame([(0, 1), (1, 2)], "src long, dst long")
    assert graphframes.graph_frame(spark.range(3), edges).find("(a)-[]->(b)").count() == 2


@pytest.mark.parametrize(
    ("core", "jar"),
    [
        ("2.12-3.5.7", "3_2.12:0.11.0"),
        ("2.13-3.5.7", "3_2.13:0.11.0"),
        ("2.13-4.1.0", "4_2.13:0.12.3"),
    ],
)
def test_jar_coordinates_follow_the_installed_spark(tmp_path, monkeypatch, core, jar):
    (tmp_path / "jars").mkdir()
    (tmp_path / f"jars/spark-core_{core}.jar").touch()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    assert graphframes.coordinates() == f"io.graphframes:graphframes-spark{jar}"


def test_a_running_spark_names_the_same_jar(spark):
    assert graphframes.coordinates(spark) == graphframes.coordinates()


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/job/task", {"job/memory.max": "4096", "job/task/memory.max": "max"}),
        ("0::/", {"memory.max": "4096"}),
        ("4:memory:/docker/unseen\n1:cpu:/", {"memory/memory.limit_in_bytes": "4096"}),
    ],
)
def test_memory_is_the_tightest_control_group_limit(tmp_path, membership, limits):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (contents | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert machine.memory(tmp_path) == 4096


def test_little_memory_means_fewer_workers(monkeypatch):
    monkeypatch.setattr(machine, "memory", lambda: 2 * session.GIB)
    assert session.local_size() == (1, session.GIB)


def test_workers_skip_only_the_archives_of_an_installed_pyspark(tmp_path):
    (tmp_path / "site/pyspark").mkdir(parents=True)
    (tmp_path / "site/pyspark/__init__.py").touch()
    kept = [str(tmp_path / name) for name in ("pyspark/python/lib/pyspark.zip", "site")]
    bundled = str(tmp_path / "site/pyspark/python/lib/pyspark.zip")
    assert daemon.without_bundled([bundled, *kept]) == kept


def test_a_worker_forgets_its_zip_files_and_can_still_import_from_them(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "shipped.zip", "w") as archive:
        for name in ("__init__", "early", "late"):
            archive.writestr(f"shipped/{name}.py", f"NAME = {name!r}")
    monkeypatch.syspath_prepend(tmp_path / "shipped.zip")
    monkeypatch.setattr(gc, "freeze", lambda: None)
    importlib.import_module("shipped.early")
    backend._settle_imports(-1)
    assert not any(isinstance(finder, zipimporter) for finder in sys.path_importer_cache.values())
    assert importlib.import_module("shipped.late").NAME == "late"


def test_secrets_are_hidden():
    conf = {"spark.hadoop.fs.s3a.secret.key": "hunter22", "spark.app.name": "nightly"}
    text = redact("nightly hunter22 at sc://localhost/;user_id=me;token=abc", conf)
    assert text == "nightly (hidden) at sc://localhost/;user_id=me;token=(hidden)"
