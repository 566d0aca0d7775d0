"""tpp-spark against itself: each feature, id type, file format and interface on one network.

python benchmarks/product.py features grown:5e6     # in a started session
python benchmarks/product.py tasks LOG T D          # training and evaluating, likewise
python benchmarks/product.py startup LOG.csv        # as whole processes
python benchmarks/product.py cores rmat:4e6         # on one core and on two
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import product
from pathlib import Path

import graphs
from pyspark.sql import DataFrame, SparkSession

import tpp_spark as tpp
from tpp_spark.engine.spark.session import start_session

BIN = Path(sys.executable).parent
OUT = graphs.FOLDER / "rows"
BARE = (
    "import sys; from pyspark.sql import SparkSession; "
    "SparkSession.builder.getOrCreate().read.csv(sys.argv[1], header=True).count()"
)


def race(jobs: dict[str, Callable[[], object]], repeats: int = 3) -> None:
    """Medians, each relative to the first job's. The jobs take turns."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            began = time.perf_counter()
            with tpp.cache_scope():
                job()
            seconds[name].append(time.perf_counter() - began)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        print(f"  {name:42}{median:8.2f} s {median / next(iter(medians.values())):6.2f}x")
    print(flush=True)


def write(result: DataFrame) -> None:
    result.write.mode("overwrite").parquet(str(OUT))


def session() -> SparkSession:
    graphs.FOLDER.mkdir(parents=True, exist_ok=True)
    return start_session(log_file=graphs.FOLDER / "spark.log")


def features(name: str) -> None:
    spark = session()
    path = graphs.simple_graph(name)
    print(graphs.describe(path))
    events, forms = spark.read.parquet(str(path)), {"Parquet, integer ids": path}
    named = events.selectExpr("concat('user', src) AS src", "concat('user', dst) AS dst", "time")
    for label, table, form in (("Parquet, string ids", named, "parquet"), ("CSV", events, "csv")):
        forms[label] = path.with_suffix(f".{len(forms)}.{form}")
        table.write.mode("overwrite").save(str(forms[label]), form, header=True)

    def read(source: Path = path):
        return tpp.read_events(spark, str(source))

    def census(source: Path = path) -> None:
        write(tpp.census(read(source)).profiles)

    def score(method: str, source: Path = path) -> None:
        write(tpp.score(models[method], read(source)))

    # What a model learnt doesn't change what it costs to apply, so a small network trains them.
    small = tpp.generate(spark, 10**5).selectExpr(
        "src", "dst", "year(time) * 4 + quarter(time) AS step"
    )
    models = {m: tpp.train("links", small, method=m, horizon=1) for m in ("cn", "tem", "temporal")}
    race(
        {f"census from {label}": lambda at=at: census(at) for label, at in forms.items()}
        | {
            "evolution, 12 windows": lambda: tpp.evolution(read(), period=1),
            "influence": lambda: write(tpp.influence(read()).nodes),
        }
    )
    race(
        {f"score {method}": lambda m=method: score(m) for method in models}
        | {"score cn, string ids": lambda: score("cn", forms["Parquet, string ids"])}
    )


def tasks(log: str, as_of: str, horizon: str) -> None:
    spark, when = session(), {"as_of": as_of, "horizon": horizon}

    def run(function: Callable, task: str, **choice: object) -> Callable[[], object]:
        return lambda: function(task, tpp.read_events(spark, log), **when, **choice)

    run(tpp.evaluate, "links", methods="all")()
    race(
        {
            f"evaluate links {m}": run(tpp.evaluate, "links", methods=m)
            for m in ("cn", "tem+", "all")
        },
        1,
    )
    stars = run(tpp.train, "prominence")()
    race(
        {
            "train links": run(tpp.train, "links"),
            "train prominence": run(tpp.train, "prominence"),
            "evaluate prominence": run(tpp.evaluate, "prominence"),
            "score prominence": lambda: write(tpp.score(stars, tpp.read_events(spark, log))),
        },
        1,
    )


def process(*command: object) -> Callable[[], object]:
    environment = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    words = [str(word) for word in command]
    return lambda: subprocess.run(words, env=environment, check=True, capture_output=True)


def startup(log: str) -> None:
    census = [log, "--out", graphs.FOLDER / "census", "--overwrite"]
    race(
        {
            "a bare PySpark script that counts rows": process(sys.executable, "-c", BARE, log),
            "tpp census": process(BIN / "tpp", "census", *census),
            "tpp census --engine spark": process(BIN / "tpp", "census", *census, "--engine=spark"),
            "tpp predict links": process(BIN / "tpp", "predict", "links", *census),
            "spark-submit jobs/census.py": process(BIN / "spark-submit", "jobs/census.py", *census),
            "tpp --help": process(BIN / "tpp", "--help"),
        }
    )


def cores(name: str) -> None:
    """The process is pinned, so that with one core the JVM gets no help from the other."""
    for pinned, work in product(("0", "0,1"), ("census", "top10", "model")):
        print(f"\nOn cores {pinned}:", flush=True)
        script = Path(__file__).with_name("compare.py")
        subprocess.run(["taskset", "-c", pinned, sys.executable, script, work, name], check=True)


if __name__ == "__main__":
    {run.__name__: run for run in (features, tasks, startup, cores)}[sys.argv[1]](*sys.argv[2:])
