"""The whole product on a large generated network, with time, memory, shuffle and disk measured.

    python benchmarks/scale.py 100e6 census train:temporal score:temporal
    python benchmarks/scale.py 100e6 train:temporal score:temporal --in-process
    python benchmarks/scale.py 10e6 score:temporal --blocks 2 4 8 16

Each job is a `tpp` process, on Spark with a 4 GB heap. Bytes shuffled come from Spark's event log.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

FOLDER = Path("out/benchmarks")
TPP = [str(Path(sys.executable).with_name("tpp"))]


def arguments_of(job: str, events: Path) -> list[object]:
    command, _, method = job.partition(":")
    model, out = events.with_suffix(f".{method}.json"), ["--out", FOLDER / "result"]
    return {
        "census": ["census", events, *out],
        "evolution": ["evolution", events, "--period", "1y", *out],
        "train": ["train", "links", events, "--horizon", "6mo", "--method", method, "--out", model],
        "score": ["score", model, events, *out],
    }[command]


def memory_peak(process: psutil.Process) -> int:
    """The kernel's high-water mark of resident memory: of a Python worker, if there are any."""
    peaks = [0]
    for one in process.children(recursive=True) or [process]:
        with suppress(psutil.Error, OSError, IndexError):
            if one == process or "tpp_spark.engine.spark.daemon" in one.cmdline():
                status = Path(f"/proc/{one.pid}/status").read_text()
                peaks.append(int(status.split("VmHWM:")[1].split()[0]) * 1024)
    return max(peaks)


def size_of(folder: Path) -> int:
    with suppress(OSError):  # A file went as we looked.
        return sum(path.stat().st_size for path in folder.rglob("*"))
    return 0


def stage_shuffles(logs: Path) -> list[int]:
    """The bytes that each stage wrote to the shuffle."""
    lines = (line for log in logs.iterdir() for line in log.open() if "StageCompleted" in line[:60])
    return [
        int(counter["Value"])
        for line in lines
        for counter in json.loads(line)["Stage Info"]["Accumulables"]
        if counter["Name"] == "internal.metrics.shuffle.write.bytesWritten"
    ]


def measure(arguments: list[object], in_process: bool) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        logs, scratch = Path(temporary, "logs"), Path(temporary, "scratch")
        logs.mkdir()
        conf = {"driver.memory": "4g", "local.dir": scratch, "eventLog.dir": logs}
        conf |= {"eventLog.enabled": "true", "eventLog.compress": "false"}
        conf |= {"eventLog.rolling.enabled": "false"}
        options = [f"--conf=spark.{key}={value}" for key, value in conf.items()]
        command = [*TPP, *map(str, arguments), "--overwrite"]
        command += ["--engine=in-process"] if in_process else options
        began, memory, disk = time.perf_counter(), 0, 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                memory, disk = max(memory, memory_peak(process)), max(disk, size_of(scratch))
            time.sleep(0.25)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed")
        seconds, shuffles = time.perf_counter() - began, stage_shuffles(logs)
    return f"{seconds:6.1f} s, memory {memory / 1e9:.2f} GB" + (
        f", disk {disk / 1e9:.1f} GB, shuffled {sum(shuffles) / 1e9:.2f} GB, "
        f"by stage in MB {[size // 10**6 for size in shuffles if size >= 10**6]}"
    ) * (not in_process)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("events", type=float)
    parser.add_argument("jobs", nargs="+", help="census, evolution, train:METHOD or score:METHOD")
    parser.add_argument("--blocks", nargs="+", default=[None])
    parser.add_argument("--conf", action="append", default=[], help="a Spark setting, KEY=VALUE")
    parser.add_argument("--in-process", action="store_true")
    given = parser.parse_args()
    events = FOLDER / f"events-{given.events:.0f}.parquet"
    subprocess.run(
        [*TPP, "generate", f"--events={given.events:.0f}", f"--out={events}"], check=True
    )
    for job in given.jobs:
        for blocks in given.blocks:
            arguments = arguments_of(job, events) + ["--blocks", blocks] * bool(blocks)
            arguments += [f"--conf={setting}" for setting in given.conf]
            print(
                f"{job:15} blocks {blocks or 'auto':5}{measure(arguments, given.in_process)}",
                flush=True,
            )
            for manifest in FOLDER.glob("result/manifest.json"):
                facts = json.loads(manifest.read_text())
                if "two_paths" in facts:
                    print(f"    {facts['snapshot']}, {facts['two_paths']:,} two-paths")
            shutil.rmtree(FOLDER / "result", ignore_errors=True)


if __name__ == "__main__":
    main()
