"""Time `read_events` on a CSV file, on each engine against that engine's plain reader.

    python benchmarks/reading.py [--rows 10000000] [--repeats 5] [--forms unix,iso,strings]

The plain readers are given the schema. Ours also works out the layout, checks every row, and finds
the time unit and the stray dates. They take turns.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import tpp_spark as tpp
from tpp_spark.engine.spark.session import start_session

SCHEMAS = {
    "unix": pa.schema({"src": "int64", "dst": "int64", "time": "int64"}),
    "iso": pa.schema({"src": "int64", "dst": "int64", "time": "timestamp[us]"}),
    "strings": pa.schema({"src": "string", "dst": "string", "time": "int64"}),
}


def write_log(path: Path, rows: int, form: str) -> None:
    """Three years of events among a tenth as many nodes, without self-loops."""
    random, nodes = np.random.default_rng(0), max(rows // 10, 2)
    src = random.integers(0, nodes, rows)
    ends = [pa.array(src), pa.array((src + random.integers(1, nodes, rows)) % nodes)]
    times = pa.array(np.sort(random.integers(1_500_000_000, 1_600_000_000, rows)))
    if form == "strings":
        ends = [pc.binary_join_element_wise("u", end.cast(pa.string()), "") for end in ends]
    if form == "iso":
        times = times.cast(pa.timestamp("s")).cast(pa.string())
    with path.open("wb") as file:
        file.write(b"src,dst,time\n")
        options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        pyarrow.csv.write_csv(pa.table([*ends, times], ["src", "dst", "time"]), file, options)


def median_seconds(spark: SparkSession, path: Path, form: str, rows: int, repeats: int) -> list:
    """Of pyarrow.csv, ours in-process, Spark's reader and ours on Spark, after a warm-up."""
    schema = SCHEMAS[form]

    def with_arrow() -> int:
        options = pyarrow.csv.ConvertOptions(column_types=schema)
        return len(pyarrow.csv.read_csv(path, convert_options=options))

    def with_spark() -> int:
        frame = spark.read.csv(str(path), schema=from_arrow_schema(schema), header=True)
        return min(frame.selectExpr("count(src)", "count(dst)", "count(time)").collect()[0])

    timings: dict = {
        with_arrow: [],
        lambda: tpp.read_events(path).count: [],
        with_spark: [],
        lambda: tpp.read_events(spark, path).count: [],
    }
    for _ in range(repeats + 1):
        for read, seconds in timings.items():
            began = time.perf_counter()
            count = read()
            seconds.append(time.perf_counter() - began)
            assert count == rows, f"found {count} of {rows} events"
    return [statistics.median(seconds[1:]) for seconds in timings.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--forms", default=",".join(SCHEMAS))
    arguments = parser.parse_args()
    spark = start_session("reading benchmark")
    print(f"{arguments.rows:,} rows, Spark {spark.version}, median of {arguments.repeats}")
    with tempfile.TemporaryDirectory() as folder:
        for form in arguments.forms.split(","):
            path = Path(folder) / f"{form}.csv"
            write_log(path, arguments.rows, form)
            seconds = median_seconds(spark, path, form, arguments.rows, arguments.repeats)
            for peer, (theirs, ours) in {"pyarrow.csv": seconds[:2], "Spark": seconds[2:]}.items():
                print(f"{form:8}{peer:12}{theirs:5.2f} s   tpp {ours:5.2f} s  {ours / theirs:.2f}x")


if __name__ == "__main__":
    main()
