"""GraphFrames and its jar, which only some work needs."""

from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyspark
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql.utils import is_remote

from tpp_spark.engine.caching import release_later
from tpp_spark.engine.parcels import Parcels, Rows
from tpp_spark.errors import InputError

if TYPE_CHECKING:
    from graphframes import GraphFrame


class GraphFramesMissing(InputError):
    """The running Spark has no GraphFrames jar, or the Connect server no plugin."""


def coordinates(spark_version: str = pyspark.__version__, artifact: str = "graphframes") -> str:
    """The Maven coordinates of the jar that fits this Spark and the installed graphframes-py."""
    build = "spark3_2.12" if spark_version.startswith("3.") else "spark4_2.13"
    return f"io.graphframes:{artifact}-{build}:{version('graphframes-py')}"


def graph_frame(vertices: DataFrame, edges: DataFrame) -> "GraphFrame":
    """A GraphFrame, or an InputError that says how to get GraphFrames into this Spark."""
    from graphframes import GraphFrame

    spark_version = vertices.sparkSession.version
    if is_remote():
        _require_plugin(vertices, spark_version)
    try:
        return GraphFrame(vertices, edges)
    except Py4JJavaError as error:
        if "ClassNotFoundException" not in error.java_exception.toString():
            raise
        raise GraphFramesMissing(
            "This work calls GraphFrames, whose jar is not loaded. Start Spark with "
            f"--packages {coordinates(spark_version)} (or set spark.jars.packages to that)."
        ) from None


def page_rank(nodes: Rows, arcs: Rows, restart: float, iterations: int) -> Parcels[pa.Table]:
    """Tables of `id` and `pagerank`."""
    engine: Any = nodes.parts.engine
    with engine.running():
        graph = graph_frame(engine.dataframe(nodes), engine.dataframe(arcs))
        ranked = graph.pageRank(resetProbability=restart, maxIter=iterations)
    release_later(ranked.unpersist)
    return (
        engine.external()
        .frame(ranked.vertices.select("id", "pagerank"))
        .read([0, 1])
        .map(  # type: ignore[no-any-return]
            lambda table: table.rename_columns(["id", "pagerank"])
        )
    )


def _require_plugin(vertices: DataFrame, spark_version: str) -> None:
    from graphframes import GraphFrame

    # A Connect client only builds plans, so have the server analyse a trivial one.
    nodes = vertices.sparkSession.range(1)
    try:
        _ = GraphFrame(nodes, nodes.selectExpr("id AS src", "id AS dst")).triplets.schema
    except PySparkException:
        raise GraphFramesMissing(
            "This work calls GraphFrames, which under Spark Connect needs the server plugin. "
            f"Start the server with --packages {coordinates(spark_version, 'graphframes-connect')}"
            " --conf spark.connect.extensions.relation.classes="
            "org.apache.spark.sql.graphframes.GraphFramesConnect"
        ) from None
