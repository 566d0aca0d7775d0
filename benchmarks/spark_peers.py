"""Contenders on Spark. Each writes its result, and returns a function that reads it back."""

from pathlib import Path

import pandas as pd
from graphx import count_triangles
from peers import CORES, Answer, K, cn_model
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

import tpp_spark as tpp


def _written(result: DataFrame, out: Path, *columns: str) -> Answer:
    result.write.mode("overwrite").parquet(str(out))
    return lambda: pd.read_parquet(out, columns=list(columns))


def _edges(spark: SparkSession, path: Path) -> DataFrame:
    return spark.read.parquet(str(path)).select("src", "dst")


def our_census(spark: SparkSession, path: Path, out: Path) -> Answer:
    with tpp.cache_scope():
        return _written(
            tpp.census(tpp.read_events(spark, path, columns="src,dst")).profiles, out, "id", "p5"
        )


def graphframes_census(spark: SparkSession, path: Path, out: Path) -> Answer:
    from graphframes import GraphFrame
    from pyspark import StorageLevel

    edges = _edges(spark, path)
    nodes = edges.select(F.explode(F.array("src", "dst")).alias("id")).distinct()
    counted = GraphFrame(nodes, edges).triangleCount(StorageLevel.MEMORY_AND_DISK_DESER)
    return _written(counted, out, "id", "count")


def graphx_census(spark: SparkSession, path: Path, out: Path) -> Answer:
    """GraphX loads text, so the edges are converted beforehand, untimed."""
    count_triangles(spark, as_text(path), out)
    return lambda: graphx_answer(out)


def graphx_answer(out: Path) -> pd.DataFrame:
    lines = (line for part in out.glob("part-*") for line in part.read_text().split())
    return pd.DataFrame([map(int, line.strip("()").split(",")) for line in lines])


def as_text(path: Path) -> Path:
    text = path.with_suffix(".txt")
    if not text.exists():
        pd.read_parquet(path, columns=["src", "dst"]).to_csv(
            text, sep=" ", header=False, index=False
        )
    return text


def sql_census(spark: SparkSession, path: Path, out: Path) -> Answer:
    """Edges point to the end of higher degree; the ends' lists are broadcast and intersected."""
    edges = _edges(spark, path)
    degrees = edges.select(F.explode(F.array("src", "dst")).alias("id")).groupBy("id").count()
    upward = (
        edges.join(F.broadcast(degrees.toDF("src", "s")), "src")
        .join(F.broadcast(degrees.toDF("dst", "d")), "dst")
        .selectExpr("if(s <= d, src, dst) AS a", "if(s <= d, dst, src) AS b")
    )
    lists = upward.groupBy("a").agg(F.collect_list(F.col("b").cast("int")).alias("x")).cache()
    closed = (
        lists.select("a", "x", F.explode("x").alias("b"))
        .join(F.broadcast(lists.toDF("b", "y")), "b")
        .selectExpr("a", "b", "array_intersect(x, y) AS third")
        .where("size(third) > 0")
    )
    credits = closed.selectExpr("size(third) AS n", "posexplode(concat(array(a, b), third))")
    counts = credits.groupBy(F.col("col").alias("id")).agg(F.expr("sum(if(pos < 2, n, 1)) AS n"))
    return _written(counts, out, "id", "n")


def our_top(spark: SparkSession, path: Path, out: Path) -> Answer:
    with tpp.cache_scope():
        best = tpp.score(cn_model(), path, engine="spark", top_k=K)
        return _written(best, out, "src", "score", "dst")


def sql_top(spark: SparkSession, path: Path, out: Path) -> Answer:
    """Partitioned by source and joined to broadcast lists, so that no two-path is shuffled."""
    edges = _edges(spark, path).selectExpr("int(src) AS src", "int(dst) AS dst")
    arcs = edges.union(edges.select("dst", "src")).repartition(16 * CORES, "src").cache()
    lists = arcs.groupBy("src").agg(F.collect_list("dst")).toDF("via", "far")
    pairs = (
        arcs.toDF("src", "via")
        .join(F.broadcast(lists), "via")
        .select("src", F.explode("far").alias("dst"))
        .where("src != dst")
        .groupBy("src", "dst")
        .agg(F.count("*").alias("score"))
        .join(F.broadcast(arcs), ["src", "dst"], "left_anti")
    )
    rank = F.row_number().over(Window.partitionBy("src").orderBy(F.desc("score"), "dst"))
    return _written(
        pairs.withColumn("rank", rank).where(f"rank <= {K}"), out, "src", "score", "dst"
    )


CONTENDERS = {
    "census": {
        "tpp-spark": our_census,
        "graphframes": graphframes_census,
        "graphx": graphx_census,
        "sql": sql_census,
    },
    "top10": {"tpp-spark": our_top, "sql": sql_top},
}
