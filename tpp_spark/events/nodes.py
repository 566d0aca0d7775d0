"""Lists of nodes, such as those to score."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tpp_spark.events.dialect import Dialect
from tpp_spark.events.head import Head, read_head
from tpp_spark.events.ids import id_column
from tpp_spark.events.location import Location, find_files
from tpp_spark.events.names import end_columns, is_node_column
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sources import TABLE_PREFIX, catalog_table, parquet_table
from tpp_spark.events.status import Status
from tpp_spark.events.table import Table
from tpp_spark.events.text import read_lines, text_table
from tpp_spark.runtime.errors import InputError


def listed_nodes(spark: SparkSession, source: str, id_type: str) -> DataFrame:
    """The distinct ids that `source` lists, as `id` of the Spark type `id_type`."""
    listed = _listed(spark, source, id_type)
    column = id_column("node", listed.schema["node"].dataType, id_type)
    nodes = listed.where(f"NOT ({column.faults[Status.NO_ID]})").selectExpr(
        "node", f"{column.value} AS node_id"
    )
    misfit = " OR ".join(["node_id IS NULL", *column.faults.values()])
    count, example = nodes.selectExpr("count(*)", f"min(IF({misfit}, node, NULL))").collect()[0]
    if example is not None:
        raise InputError(
            f"{source} lists {example!r}, but the events' ids are of type {id_type}. List one id "
            "per line, written as in the events."
        )
    if not count:
        raise InputError(f"{source} lists no nodes. List one id per line.")
    return nodes.selectExpr("node_id AS id").distinct()


def _listed(spark: SparkSession, source: str, id_type: str) -> DataFrame:
    if source.startswith(TABLE_PREFIX):
        return _id_column(catalog_table(spark, source.removeprefix(TABLE_PREFIX)), source)
    location = find_files(spark, source)
    head = read_head(location.example, None)
    if head is None:
        return _id_column(parquet_table(location), source)
    first = next(line for line in head.lines if line.strip())
    cells = Dialect(",").cells(first)
    if len(cells) > 1 and (any(map(is_node_column, cells)) or end_columns(cells)):
        options = ReadOptions(header="yes", delimiter=",", comments="no")
        return _id_column(text_table(location, head, options), source)
    # Above integers, anything that starts with a letter is a header.
    is_title = id_type.endswith("int") and cells[0][:1].isalpha()
    return _one_per_line(location, head, first if is_title or is_node_column(first) else "")


def _one_per_line(location: Location, head: Head, header: str) -> DataFrame:
    lines = read_lines(location, head.encoding).where(F.col("line") != header)
    quoted = F.from_csv(F.trim("line"), F.lit("node string"), {"escape": '"'})["node"]
    node = F.when(F.trim("line").startswith('"'), quoted).otherwise(F.col("line"))
    return lines.select(F.trim(node).alias("node"))


def _id_column(table: Table, source: str) -> DataFrame:
    names = table.names or []
    if ends := end_columns(names):
        raise InputError(
            f"{source} lists pairs ({names[ends[0]]}, {names[ends[1]]}), not nodes. List one id "
            "per line."
        )
    named = [at for at, name in enumerate(names) if name.lower() == "id"]
    found = named or [at for at, name in enumerate(names) if is_node_column(name)]
    if table.width > 1 and len(found) != 1:
        raise InputError(f"{source} has several columns. Name the one that lists the nodes 'id'.")
    return table.pick({"node": found[0] if found else 0}).select("node")
