"""The Spark session of a command: local, submitted, on a cluster or through Connect."""

import os
import re
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from py4j.protocol import Py4JJavaError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from tpp_spark.engine import machine
from tpp_spark.engine.spark import graphframes
from tpp_spark.engine.spark.tuning import TUNING
from tpp_spark.errors import InputError

LOOPBACK = "127.0.0.1"
LOCAL = {
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.host": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.python.daemon.module": "tpp_spark.engine.spark.daemon",
    # In one process a shuffle never crosses a network.
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
}

_JAVA = "-XX:+UseParallelGC -XX:-UsePerfData -Darrow.enable_unsafe_memory_access=true"
# In a short run, the JVM's optimising compiler and its full collections take as much time as all
# the rest, and fresh memory for young objects costs more than collecting them often. Checking the
# bytecode of Spark's own jars is a fifth of its start.
SMALL_DATA_JAVA = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:MetaspaceSize=256m "
    "-XX:InitialRAMPercentage=10 -XX:MaxNewSize=128m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)

GIB = 2**30
WORKER_MEMORY = GIB
# Above this, the JVM's pointers double in size.
LARGEST_HEAP = 31 * GIB

_CAUSE = re.compile(r"^.*(?:Exception|Error|JAVA_HOME|No such file).*$", re.MULTILINE)


def is_submitted() -> bool:
    """Whether spark-submit started this process, and so has chosen master, memory and jars."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_running() -> bool:
    return SparkSession.getActiveSession() is not None


def has_site_settings(master: str | None, conf: Mapping[str, str]) -> bool:
    """Whether Spark will have Hadoop settings, which can change where a plain path leads."""
    places = {"HADOOP_CONF_DIR", "SPARK_CONF_DIR", "SPARK_HOME", "SPARK_REMOTE", "YARN_CONF_DIR"}
    return (
        not places.isdisjoint(os.environ)
        or is_submitted()
        or is_running()
        or not (master or "local").startswith("local")
        or any("fs." in key for key in conf)
    )


def local_size() -> tuple[int, int]:
    """The cores and the bytes of JVM heap for local mode; the rest is left to Python workers."""
    available = machine.memory()
    heap = min(max(available // 3, GIB), LARGEST_HEAP)
    return max(1, min(machine.cores(), (available - heap) // WORKER_MEMORY)), heap


def start_session(
    name: str = "tpp",
    *,
    master: str | None = None,
    conf: Mapping[str, str] | None = None,
    cores: int | None = None,
    with_graphframes: bool = False,
    small_data: bool = False,
    log_file: Path | None = None,
) -> SparkSession:
    """Start Spark, or return the session that this process already has.

    Without a `master` it runs locally, sized to the machine. `sc://...` is Spark Connect.
    A JVM that we launch writes to `log_file`, if given, in place of the terminal.
    """
    conf = dict(conf or {})
    master = master or conf.get("spark.master") or os.environ.get("SPARK_REMOTE")
    if (running := SparkSession.getActiveSession()) is not None:
        return running
    if master and master.startswith("sc://"):
        return _connect(master, conf)
    if is_submitted():
        return _join_submitted(master, conf)
    settings = {"spark.app.name": name} | TUNING | _placement(master, cores, small_data) | conf
    jars = settings.get("spark.jars", "") + settings.get("spark.jars.packages", "")
    if with_graphframes and "graphframes" not in jars:
        packages = [settings.get("spark.jars.packages"), graphframes.coordinates()]
        settings["spark.jars.packages"] = ",".join(filter(None, packages))
    try:
        with _output_to(log_file):
            return SparkSession.builder.config(map=dict(settings)).getOrCreate()
    except (PySparkException, Py4JJavaError) as error:
        output = log_file.read_text(errors="replace") if log_file else ""
        raise InputError(_why_no_start(f"{output}\n{error}", settings)) from None


def _placement(master: str | None, cores: int | None, small_data: bool) -> dict[str, str]:
    if master and not master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        return {"spark.master": master}
    # Spark's scripts and workers would otherwise take whichever python3 is first on PATH.
    os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = LOOPBACK
    most, heap = local_size()
    cores = cores or most
    return LOCAL | {
        "spark.master": master or f"local[{cores}]",
        "spark.driver.defaultJavaOptions": f"{_JAVA} {SMALL_DATA_JAVA}" if small_data else _JAVA,
        "spark.driver.memory": f"{heap // 2**20}m",
        "spark.sql.shuffle.partitions": str(2 * cores),
    }


def _join_submitted(master: str | None, conf: dict[str, str]) -> SparkSession:
    SparkContext._ensure_initialized()  # Only then does SparkConf show what was submitted.
    settings = SparkConf().setAll(list(conf.items()))
    if master and master != settings.get("spark.master"):
        raise InputError("Under spark-submit, put --master before the job's file name.")
    for key, value in TUNING.items():
        settings.setIfMissing(key, value)
    return SparkSession.builder.config(conf=settings).getOrCreate()


def _connect(url: str, conf: dict[str, str]) -> SparkSession:
    # The server's JVM is running already: only SQL settings belong to the session.
    settings = {key: value for key, value in TUNING.items() if key.startswith("spark.sql.")} | conf
    settings.pop("spark.master", None)
    server = urlsplit(url.partition(";")[0])
    try:
        # The client would retry in silence for ten minutes.
        socket.create_connection((server.hostname, server.port or 15002), timeout=30).close()
        return SparkSession.builder.remote(url).config(map=dict(settings)).getOrCreate()
    except (OSError, ValueError) as error:
        raise InputError(f"No Spark Connect server answers at --master {url}: {error}") from None
    except ImportError as error:
        raise InputError(f"Spark Connect needs `pip install 'pyspark[connect]'`: {error}") from None


@contextmanager
def _output_to(log_file: Path | None) -> Iterator[None]:
    """Point stdout and stderr at a file for a while; a JVM launched meanwhile keeps it."""
    if log_file is None:
        yield
        return
    sys.stdout.flush()
    sys.stderr.flush()
    terminal = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with log_file.open("ab") as log:
            for descriptor in terminal:
                os.dup2(log.fileno(), descriptor)
        yield
    finally:
        for descriptor, original in terminal.items():
            os.dup2(original, descriptor)
            os.close(original)


def _why_no_start(output: str, settings: Mapping[str, str]) -> str:
    if "unresolved dependency" in output or "download failed" in output:
        return (
            f"Spark could not download --packages {settings.get('spark.jars.packages')}. Name a "
            "Maven mirror with --conf spark.jars.repositories=URL, or copies of the jars with "
            "--conf spark.jars=A.jar,B.jar."
        )
    causes = [line.strip(": ") for line in _CAUSE.findall(output) if " WARN " not in line]
    return (
        f"Spark did not start: {(causes or [output.strip()])[0][:300]}\n"
        "Check `master` and `conf`, and the Java on PATH or in JAVA_HOME: 17, or 21 for Spark 4."
    )
