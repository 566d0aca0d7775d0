"""A census of a text file as whole processes, from their start to their exit.

python benchmarks/processes.py rmat:9e6 [REPEATS]
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import graphs
import pandas as pd
from compare import OURS, contest, show
from spark_peers import as_text, graphx_answer

BIN, OUT = Path(sys.executable).parent, graphs.FOLDER / "answer"
HEAP = "4g"
GRAPHX = f"""
import sys
from pathlib import Path
from pyspark.sql import SparkSession
from graphx import count_triangles

spark = SparkSession.builder.config("spark.driver.memory", "{HEAP}").getOrCreate()
count_triangles(spark, *map(Path, sys.argv[1:]))
"""


def run_process(*words: object) -> None:
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    environment["PYTHONPATH"] = str(Path(__file__).parent)
    done = subprocess.run(list(map(str, words)), env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)


def contender(answer: Callable[[], pd.DataFrame], *command: object) -> Callable:
    def run(path: Path) -> Callable[[], pd.DataFrame]:
        run_process(*(as_text(path) if word == "EDGES" else word for word in command))
        return answer

    return run


def main(name: str, repeats: str = "3") -> None:
    def ours() -> pd.DataFrame:
        return pd.read_parquet(OUT / "profiles", columns=["id", "p5"])

    census = ["EDGES", "--out", OUT]
    on_spark = ["--engine=spark", f"--conf=spark.driver.memory={HEAP}"]
    submit = [BIN / "spark-submit", "--driver-memory", HEAP, "jobs/census.py"]
    contenders = {
        OURS: contender(ours, BIN / "tpp", "census", *census, *on_spark),
        "spark-submit": contender(ours, *submit, *census),
        "in-process": contender(ours, BIN / "tpp", "census", *census),
        "graphx": contender(lambda: graphx_answer(OUT), sys.executable, "-c", GRAPHX, "EDGES", OUT),
    }
    as_text(path := graphs.simple_graph(name))
    seconds = contest(contenders, path, int(repeats), lambda: shutil.rmtree(OUT, True), 600)
    show("census", path, seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
