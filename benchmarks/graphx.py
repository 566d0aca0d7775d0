"""GraphX's triangle count, through the JVM. It imports no more than a script of its own would."""

from pathlib import Path

from pyspark.sql import SparkSession


def count_triangles(spark: SparkSession, edges: Path, out: Path) -> None:
    """`edges` is text that has each edge once, which spares GraphX its own cleaning."""
    jvm, context = spark._jvm, spark.sparkContext
    graphx = jvm.org.apache.spark.graphx
    memory = jvm.org.apache.spark.storage.StorageLevel.MEMORY_ONLY()
    graph = graphx.GraphLoader.edgeListFile(
        context._jsc.sc(), str(edges), True, context.defaultParallelism, memory, memory
    )
    tag = getattr(jvm.scala.reflect, "ClassTag$").__getattr__("MODULE$").Int()
    counted = graphx.lib.TriangleCount.runPreCanonicalized(graph, tag, tag)
    counted.vertices().saveAsTextFile(str(out))
