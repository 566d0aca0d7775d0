"""Choosing seed nodes, and simulating how far influence spreads from them.

The snapshot comes to the driver, so one with over two million links is refused.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Annotated, Any

import pyarrow as pa
from pydantic import Field

from tpp_spark.api.calls import Count, DataFrame, Events, Seed, Time, public, with_log
from tpp_spark.api.results import small_dataframe
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sources import open_sheet
from tpp_spark.graph.network import Network
from tpp_spark.study import diffusion
from tpp_spark.study.diffusion import SpreadGraph


@public
def degree_discount(
    events: Events,
    count: Count,
    *,
    as_of: Time = None,
    among: Any = None,
    probability: Annotated[float, Field(ge=0, le=1)] = diffusion.PROBABILITY,
    **options: Any,
) -> DataFrame:
    """`id` and `rank` of up to `count` seeds by DegreeDiscount, from all nodes or `among` some.

    `probability` is the chance that a seed activates a neighbour.

    >>> degree_discount(five_nodes, 2).id.tolist()
    [2, 4]
    """

    def work(log: EventLog) -> DataFrame:
        graph = _graph(log, as_of)
        eligible = None if among is None else _ids(among, log, graph)
        seeds = graph.degree_discount(count, eligible, probability)
        rows = [{"id": name, "rank": rank} for rank, name in enumerate(seeds, 1)]
        return small_dataframe(log.engine, rows, pa.schema({"id": log.id_type, "rank": "int32"}))

    return with_log(work, events, options, among)


@public
def spread(
    events: Events,
    seeds: Any,
    *,
    model: str = "linear_threshold",
    as_of: Time = None,
    sizes: list[int] | None = None,
    trials: Annotated[int, Field(ge=2)] = diffusion.TRIALS,
    seed: Seed = 0,
    **options: Any,
) -> DataFrame:
    """`seeds`, `spread` and `standard_error`: how many nodes the first so many seeds reach.

    `seeds` is a list of ids, or a DataFrame with `id` and perhaps `rank`, as `degree_discount`
    and a prominence model's `score` give. `model` is "linear_threshold" or "weighted_cascade".
    `sizes` defaults to all the seeds.

    >>> spread(five_nodes, [0, 1, 2, 3]).spread.tolist()  # Node 4 has no other neighbour.
    [5.0]
    """
    if model not in diffusion.MODELS:
        raise InputError(f"The model is {' or '.join(diffusion.MODELS)}, not '{model}'.")
    diffusion.simulators()

    def work(log: EventLog) -> DataFrame:
        graph = _graph(log, as_of)
        ids = _ids(seeds, log, graph)
        counts = [len(ids)] if sizes is None else sizes
        if not all(1 <= size <= len(ids) for size in counts):
            raise InputError(f"There are {len(ids):,} seeds; each of the sizes is from 1 to that.")
        estimates = graph.spread(model, (ids[:size] for size in counts), trials, seed)
        schema = pa.schema({"seeds": "int32", "spread": "float64", "standard_error": "float64"})
        rows = [
            dict(zip(schema.names, (size, *estimate), strict=True))
            for size, estimate in zip(counts, estimates, strict=True)
        ]
        return small_dataframe(log.engine, rows, schema)

    return with_log(work, events, options, seeds)


def _graph(log: EventLog, as_of: Time) -> SpreadGraph:
    _, until = log.interval(as_of, None)
    return SpreadGraph.of(Network.of(log, until=until, timed=False).cached().snapshot())


def _ids(nodes: Any, log: EventLog, graph: SpreadGraph) -> list[Hashable]:
    if hasattr(nodes, "columns"):
        sheet = open_sheet(log.engine, nodes, ReadOptions())
        names = sheet.names or []
        if "id" not in names:
            raise InputError("A DataFrame of nodes needs a column named id.")
        order: dict[str, int] = {
            name: names.index(name) for name in ("rank", "id") if name in names
        }
        parts = sheet.pick(order).map(lambda batch: pa.table(batch.columns).to_pylist()).collect()
        nodes = [row[-1] for row in sorted(tuple(row.values()) for part in parts for row in part)]
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"Nodes are a list of ids or a DataFrame, not a {type(nodes).__name__}.")
    ids = list(nodes)
    for name in ids:
        if not isinstance(name, Hashable) or name not in graph.numbers:
            raise InputError(
                f"The node {name!r} has no link in this snapshot. Check ids and `as_of`."
            )
    return list(dict.fromkeys(ids))
