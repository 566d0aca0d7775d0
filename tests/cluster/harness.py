"""Real processes for the slow tests. Everything listens on loopback."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow.parquet as pq
import pyspark

from tpp_spark.engine.spark.session import SMALL_DATA_JAVA

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
TPP = Path(sys.executable).with_name("tpp")
SPARK_BIN = Path(pyspark.__file__).with_name("bin")
TOOLS = ROOT / ".venv/tools"
HADOOP = next(SPARK_BIN.with_name("jars").glob("hadoop-client-api-*")).stem.rpartition("-")[2]
# Without this capability, root too is held to file permissions.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 600

TRAINING = ["--horizon", "30d"]


def environment(**changes):
    """Our environment without what a Spark session in this process has put there."""
    kept = {name: value for name, value in os.environ.items() if "SPARK" not in name}
    kept["JAVA_TOOL_OPTIONS"] = SMALL_DATA_JAVA
    return kept | {name: str(value) for name, value in changes.items()}


def spark_environment(**changes):
    """For Spark's own scripts."""
    ours = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": LOOPBACK}
    return environment(**ours | changes)


def run(*command, status=0, env=None, **options):
    """Run to the end and return everything that was printed."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=env or environment(),
        **options,
    )
    assert done.returncode == status, done.stdout[-8000:]
    return done.stdout


@contextmanager
def started(*command, log, env=None, **options):
    """A process in a group of its own, all of which ends with the block."""
    with log.open("w") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdout=output,
            stderr=subprocess.STDOUT,
            env=env or environment(),
            start_new_session=True,
            # A background job inherits a shell's deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **options,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def wait_until(condition, process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        with suppress(OSError):  # Not listening yet, or a folder went as we looked.
            if condition():
                return
        assert process.poll() is None, "the process ended first"
        assert time.monotonic() < deadline
        time.sleep(0.005)


def wait_for_port(port, process):
    def answers():
        time.sleep(0.2)
        with socket.create_connection((LOOPBACK, port)):
            return True

    wait_until(answers, process)


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


def conf_flags(settings):
    return [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]


def ivy_settings(folder, resolver):
    """A file for spark.jars.ivySettings that has Spark look in one place only."""
    path = folder / "ivysettings.xml"
    path.write_text(
        '<ivysettings><settings defaultResolver="central"/>'
        f"<resolvers>{resolver}</resolvers></ivysettings>"
    )
    return path


def with_package(folder, coordinates):
    """Settings that have Spark fetch a jar, from Maven Central alone."""
    central = ivy_settings(folder, '<ibiblio name="central" m2compatible="true"/>')
    return {"spark.jars.packages": coordinates, "spark.jars.ivySettings": central}


def documented(language, holding):
    """The block of code on the operations page that holds this text."""
    blocks = re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.S
    )
    return next(block for block in blocks if holding in block)


def site(folder, settings):
    """A folder like that in which the documented lines run, with sizes for one small machine."""
    (folder / "conf").mkdir()
    for name, target in {"dist": DIST, "jobs": DIST / "jobs"}.items():
        (folder / name).symlink_to(target)
    small = {f"spark.{role}.memory": "1g" for role in ("driver", "executor")}
    lines = [f"{key} {value}\n" for key, value in (small | settings).items()]
    shipped = (DIST / "conf/cluster.properties").read_text()
    (folder / "conf/cluster.properties").write_text(shipped + "".join(lines))
    return folder


def rows(table, filesystem=None):
    found = pq.read_table(table, filesystem=filesystem).to_pylist()
    assert found
    return sorted(tuple(row.values()) for row in found)


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def new_environment(folder, *requirements, unlock=(), python=sys.executable):
    """A virtual environment at the locked versions, but for the packages in `unlock`."""
    run(python, "-m", "venv", folder)
    pins = (ROOT / "requirements.lock").read_text().splitlines()
    constraints = folder / "constraints.txt"
    constraints.write_text("\n".join(pin for pin in pins if pin.split("==")[0] not in unlock))
    run(folder / "bin/python", "-m", "pip", "install", "-q", "-c", constraints, *requirements)
    return folder / "bin"
