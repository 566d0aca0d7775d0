"""Time tpp-spark and its peers in one run, and check that their answers agree.

    python benchmarks/compare.py                                   # the standard set
    python benchmarks/compare.py census/rmat:4e6/sql,networkit top10/edges.tsv/sparse_dot_topn

A contest is WORK/GRAPH/PEERS; graphs.py says how to name a graph.
"""

import argparse
import shutil
import statistics
import time
from pathlib import Path

import graphs
import numpy as np
import pandas as pd
from peers import CONTENDERS, as_text
from pyspark.sql import SparkSession

from tpp_spark.engine.spark.session import start_session

STANDARD = [
    "census/rmat:1.2e6/graphframes",
    "census/rmat:4e6/graphx,sql,networkit,graphblas",
    "census/rmat:17e6/networkit,graphblas",
    "top10/grown:1.6e6/sql,networkit,sparse_dot_topn",
    "top10/rmat:4e6/sparse_dot_topn",
    "census/sparse:4e6/networkit,graphblas",
    "top10/sparse:4e6/sparse_dot_topn",
]
# A contender that has taken this many seconds is not repeated again.
PATIENCE = 8


def canonical(answer: pd.DataFrame, columns: int) -> np.ndarray:
    rows = answer.to_numpy(np.int64)[:, :columns]
    rows = rows[rows[:, 1] > 0]
    return rows[np.lexsort(rows.T[::-1])]


def contest(
    spark: SparkSession, work: str, path: Path, peers: list[str], repeats: int
) -> dict[str, list[float]]:
    """The contenders take turns, so that a slow spell of the machine falls on all."""
    seconds: dict[str, list[float]] = {name: [] for name in ("tpp-spark", *peers)}
    out = graphs.FOLDER / "answer"
    if "graphx" in peers:
        as_text(path)
    for turn in range(repeats):
        for name, times in seconds.items():
            if sum(times) > PATIENCE and name != "tpp-spark":
                continue
            shutil.rmtree(out, ignore_errors=True)
            began = time.perf_counter()
            answer = CONTENDERS[work][name](spark, path, out)
            times.append(time.perf_counter() - began)
            if turn == 0 and name == "tpp-spark":
                ours = answer()
            elif turn == 0:
                theirs = answer()
                columns = theirs.shape[1]
                if not np.array_equal(canonical(theirs, columns), canonical(ours, columns)):
                    raise SystemExit(f"{name} and tpp-spark disagree on {work} of {path}")
            spark.catalog.clearCache()
            for rdd in spark.sparkContext._jsc.getPersistentRDDs().values():
                rdd.unpersist()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("contests", nargs="*", default=STANDARD)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    graphs.FOLDER.mkdir(parents=True, exist_ok=True)
    spark = start_session(with_graphframes=True, log_file=graphs.FOLDER / "spark.log")
    warm = graphs.simple_graph("rmat:2e4")
    for spec in arguments.contests:
        work, *name, peers = spec.split("/")
        path = graphs.simple_graph("/".join(name))
        contest(spark, work, warm, list(filter(None, peers.split(","))), 2)
        seconds = contest(
            spark, work, path, list(filter(None, peers.split(","))), arguments.repeats
        )
        print(f"\n{work} on {name[-1]}: {graphs.describe(path)}; the answers agree")
        ours = statistics.median(seconds["tpp-spark"])
        for contender, times in seconds.items():
            median = statistics.median(times)
            print(
                f"  {contender:16}{median:8.2f} s {median / ours:7.1f}x   median of {len(times)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
