"""Time tpp-spark and its peers in one run, and check that their answers agree.

    python benchmarks/compare.py census --peers graphblas,igraph rmat:4e6 edges.tsv
    python benchmarks/compare.py top10 --spark --peers sql grown:1.6e6

graphs.py says how to name a graph, and peers.py and spark_peers.py name the peers.
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import graphs
import numpy as np
import pandas as pd
import peers

OURS = "tpp-spark"


def canonical(answer: pd.DataFrame, columns: int) -> np.ndarray:
    rows = answer.to_numpy(np.int64)[:, :columns]
    rows = rows[rows[:, 1] > 0]
    return rows[np.lexsort(rows.T[::-1])]


def contest(
    contenders: dict[str, Callable],
    path: Path,
    repeats: int,
    tidy: Callable[[], None],
    patience: float = 8,
) -> dict[str, list[float]]:
    """The contenders take turns, so that a slow spell of the machine falls on all.

    A peer that has taken `patience` seconds is not repeated again.
    """
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(repeats):
        for name, times in seconds.items():
            if sum(times) > patience * (3 if name == OURS else 1):
                continue
            tidy()
            began = time.perf_counter()
            answer = contenders[name](path)
            times.append(time.perf_counter() - began)
            if turn == 0 and answer and name == OURS:
                ours = answer()
            elif turn == 0 and answer:
                columns = (theirs := answer()).shape[1]
                if not np.array_equal(canonical(theirs, columns), canonical(ours, columns)):
                    raise SystemExit(f"{name} and tpp-spark disagree on {path}")
    return seconds


def show(work: str, path: Path, seconds: dict[str, list[float]]) -> None:
    print(f"{work} on {path.stem}: {graphs.describe(path)}")
    ours = statistics.median(seconds[OURS])
    for name, times in seconds.items():
        median = statistics.median(times)
        print(f"  {name:16}{median:8.3f} s {median / ours:7.2f}x   of {len(times)}", flush=True)


def on_spark(work: str, paths: list[Path]) -> tuple[dict[str, Callable], Callable[[], None]]:
    import spark_peers

    from tpp_spark.engine.spark.session import start_session

    spark = start_session(with_graphframes=True, log_file=graphs.FOLDER / "spark.log")
    out = graphs.FOLDER / "answer"
    for path in paths:
        spark_peers.as_text(path)

    def tidy() -> None:
        shutil.rmtree(out, ignore_errors=True)
        spark.catalog.clearCache()
        for rdd in spark.sparkContext._jsc.getPersistentRDDs().values():
            rdd.unpersist()

    runs = spark_peers.CONTENDERS[work]
    return {name: partial(run, spark, out=out) for name, run in runs.items()}, tidy


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=peers.CONTENDERS)
    parser.add_argument("graphs", nargs="+")
    parser.add_argument("--peers", default="")
    parser.add_argument("--spark", action="store_true")
    parser.add_argument("--repeats", type=int, default=9)
    given = parser.parse_args()
    warm, *paths = map(graphs.simple_graph, ["rmat:2e4", *given.graphs])
    known, tidy = peers.CONTENDERS[given.work], lambda: None
    if given.spark:
        known, tidy = on_spark(given.work, [warm, *paths])
    contenders = {name: known[name] for name in [OURS, *filter(None, given.peers.split(","))]}
    contest(contenders, warm, 2, tidy)
    for path in paths:
        show(given.work, path, contest(contenders, path, given.repeats, tidy))


if __name__ == "__main__":
    main()
