"""Recounts with GraphFrames' motif self-join: slow, and independent of the engine."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from math import comb
from typing import TYPE_CHECKING

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from tpp_spark.engine.caching import cache_scope
from tpp_spark.engine.parcels import Rows
from tpp_spark.engine.spark.backend import Spark, persisted
from tpp_spark.engine.spark.graphframes import graph_frame
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog, linking
from tpp_spark.events.time import Interval
from tpp_spark.progress import record, step

if TYPE_CHECKING:
    from graphframes import GraphFrame

MAX_TWO_PATHS = 10**9


def snapshot_graph(log: EventLog, interval: Interval) -> GraphFrame:
    """The snapshot, with each link once, as `src` < `dst`."""
    arcs = _arcs(log, interval)
    return graph_frame(arcs.select(F.col("src").alias("id")).distinct(), arcs.where("src < dst"))


def verify_profiles(log: EventLog, interval: Interval, profiles: Rows) -> None:
    with _recounting(log):
        ours, recount = log.engine.dataframe(profiles), recount_profiles(log, interval)
        both = ours.join(recount, ours.columns, "inner").count()
        _agree("profiles", both == ours.count() == recount.count())


def verify_transitions(
    log: EventLog, earlier: Interval, later: Interval, counts: list[list[int]]
) -> None:
    with _recounting(log):
        _agree("transitions", recount_transitions(log, earlier, later) == counts)


@contextmanager
def _recounting(log: EventLog) -> Iterator[None]:
    assert isinstance(log.engine, Spark)
    with step("Recounting with GraphFrames"), cache_scope(own=True), log.engine.running():
        yield


def _agree(what: str, same: bool) -> None:
    if not same:
        raise RuntimeError(f"GraphFrames counts other {what} than the engine. Please report this.")
    record("verified", True)


def _arcs(log: EventLog, interval: Interval) -> DataFrame:
    """Both directions of each edge with an event in the interval."""
    (since, until), time = interval, {"time": pa.int64()} if log.axis else {}
    schema = pa.schema({"src": log.id_type, "dst": log.id_type} | time)
    events: DataFrame = log.engine.dataframe(Rows(log.events.map(linking), schema))
    if since is not None:
        events = events.where(F.col("time") >= since)
    if until is not None:
        events = events.where(F.col("time") < until)
    return events.select("src", "dst").union(events.select("dst", "src")).distinct()


def _two_paths(arcs: DataFrame) -> DataFrame:
    """Each a - b - c once, with its arcs `x` and `y`, and `z` where one joins a and c."""
    degrees = arcs.groupBy("src").count()
    paths = degrees.select(F.sum(F.col("count") * (F.col("count") - 1) / 2)).collect()[0][0] or 0
    if paths > MAX_TWO_PATHS:
        raise InputError(
            f"`verify` makes a row for each two-path and takes at most {MAX_TWO_PATHS:,}; this "
            f"has {paths:,.0f}. Leave it out, or verify an earlier `as_of`."
        )
    graph = graph_frame(degrees.select(F.col("src").alias("id")), arcs)
    found = graph.find("(a)-[x]->(b); (b)-[y]->(c)").where("a.id < c.id")
    closing = arcs.select(F.struct(*arcs.columns).alias("z"))
    return found.join(closing, F.expr("z.src = a.id AND z.dst = c.id"), "left")


def recount_profiles(log: EventLog, interval: Interval) -> DataFrame:
    """`id`, `degree` and p1 to p5."""
    arcs = persisted(_arcs(log, interval))
    degrees = arcs.groupBy(F.col("src").alias("id")).agg(F.count("*").alias("degree"))
    nodes, edges = degrees.count(), arcs.count() // 2
    roles = _two_paths(arcs).selectExpr(
        "z IS NULL AS open", "posexplode(array(b.id, a.id, c.id)) AS (place, id)"
    )
    counts = roles.groupBy("id").agg(
        F.expr("count_if(open AND place > 0) AS p3"),
        F.expr("count_if(open AND place = 0) AS p4"),
        F.expr("count_if(NOT open AND place = 0) AS p5"),
    )
    # Each edge makes a triple with every other node; what isn't in a larger shape is a lone edge.
    return (
        degrees.join(counts, "id", "left")
        .fillna(0, ["p3", "p4", "p5"])
        .selectExpr(
            "id",
            "degree",
            f"degree * ({nodes} - 2) - p3 - 2 * p4 - 2 * p5 AS p1",
            f"{edges} - degree - p3 - p5 AS p2",
            "p3",
            "p4",
            "p5",
        )
    )


def recount_transitions(log: EventLog, earlier: Interval, later: Interval) -> list[list[int]]:
    """The counts of the triad evolution matrix."""
    before = _arcs(log, earlier).withColumn("before", F.lit(1))
    nodes = persisted(before.select("src").distinct())
    after = (
        _arcs(log, later)
        .join(nodes, "src", "left_semi")
        .join(nodes.toDF("dst"), "dst", "left_semi")
        .withColumn("after", F.lit(1))
    )
    arcs = persisted(before.join(after, ["src", "dst"], "full").fillna(0, ["before", "after"]))
    n, counts = nodes.count(), [[0] * 4 for _ in range(4)]
    for was, now, count in arcs.groupBy("before", "after").count().collect():
        counts[was][now] += count // 2 * (n - 2)
    states = [f"{arc}.{state}" for arc in "xyz" for state in ("before", "after")]
    thirds = [[0] * 4 for _ in range(4)]
    for *bits, count in _two_paths(arcs).groupBy(*states).count().collect():
        # A triangle is found from each corner, so all is counted in thirds.
        weight = count * (3 if bits[4] is None else 1)
        edges = [edge for edge in zip(bits[::2], bits[1::2], strict=True) if edge[0] is not None]
        thirds[sum(was for was, _ in edges)][sum(now for _, now in edges)] += weight
        for was, now in edges:
            thirds[was][now] -= weight
    counts = [[counts[i][j] + thirds[i][j] // 3 for j in range(4)] for i in range(4)]
    counts[0][0] = comb(n, 3) - sum(map(sum, counts))
    return counts
