"""GraphFrames and its jar, which only some work needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.utils import is_remote

from tpp_spark.engine.caching import release_later
from tpp_spark.engine.parcels import Parcels, Rows
from tpp_spark.errors import InputError

if TYPE_CHECKING:
    from graphframes import GraphFrame

#: For each major version of Spark, the jar that we test with. Not every release has one for each.
_JARS = {"3": "0.11.0", "4": "0.12.3"}


class GraphFramesMissing(InputError):
    """The running Spark has no GraphFrames jar, or the Connect server no plugin."""


def coordinates(session: SparkSession | None = None, artifact: str = "graphframes") -> str:
    """The Maven coordinates of the jar for a running Spark, or for the one that we would start."""
    if session is None:
        core = next(Path(_find_spark_home(), "jars").glob("spark-core_*.jar"))
        scala, spark = core.stem.removeprefix("spark-core_").split("-")[:2]
    elif is_remote():  # The server doesn't tell its Scala.
        spark, scala = session.version, "2.12" if session.version < "4" else "2.13"
    else:
        jvm: Any = session._jvm
        spark, scala = session.version, jvm.scala.util.Properties.versionNumberString()[:4]
    return f"io.graphframes:{artifact}-spark{spark[0]}_{scala}:{_JARS[min(spark[0], max(_JARS))]}"


def graph_frame(vertices: DataFrame, edges: DataFrame) -> "GraphFrame":
    """A GraphFrame, or an InputError that says how to get GraphFrames into this Spark."""
    from graphframes import GraphFrame

    if is_remote():
        _require_plugin(vertices.sparkSession)
    try:
        return GraphFrame(vertices, edges)
    except Py4JJavaError as error:
        if "ClassNotFoundException" not in error.java_exception.toString():
            raise
        raise GraphFramesMissing(
            "This work calls GraphFrames, whose jar is not loaded. Start Spark with "
            f"--packages {coordinates(vertices.sparkSession)} (or set spark.jars.packages to that)."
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


def _require_plugin(session: SparkSession) -> None:
    from graphframes import GraphFrame

    # A Connect client only builds plans, so have the server analyse a trivial one.
    nodes = session.range(1)
    try:
        _ = GraphFrame(nodes, nodes.selectExpr("id AS src", "id AS dst")).triplets.schema
    except PySparkException:
        raise GraphFramesMissing(
            "This work calls GraphFrames, which under Spark Connect needs the server plugin. "
            f"Start the server with --packages {coordinates(session, 'graphframes-connect')}"
            " --conf spark.connect.extensions.relation.classes="
            "org.apache.spark.sql.graphframes.GraphFramesConnect"
        ) from None
