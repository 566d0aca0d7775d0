"""What the user asks of scoring, and of a test."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from tpp_spark.engine.parcels import Parcels
from tpp_spark.errors import InputError
from tpp_spark.events.log import EventLog
from tpp_spark.events.nodes import read_nodes
from tpp_spark.events.pairs import read_pairs


@dataclass(frozen=True)
class Request:
    """What `score` is asked for."""

    top_k: int | None = None
    explain: bool = False
    nodes: Parcels[pa.Table] | None = None
    exclude: Parcels[pa.Table] | None = None
    pairs: Parcels[pa.Table] | None = None

    @classmethod
    def read(
        cls,
        log: EventLog,
        top_k: int | None,
        explain: bool,
        nodes: Any,
        exclude: Any = None,
        pairs: Any = None,
    ) -> Request:
        """The tables are as the user gave them: paths, DataFrames or lists."""
        if pairs is not None and not (top_k is nodes is exclude is None):
            raise InputError("`pairs` makes no lists, so leave out `top_k`, `nodes` and `exclude`.")
        listed = None if nodes is None else read_nodes(log.engine, nodes, log.id_type)
        tables = (None if table is None else read_pairs(log, table) for table in (exclude, pairs))
        return cls(top_k, explain, listed, *tables)


@dataclass(frozen=True)
class Trial:
    """What a test of link methods measures."""

    top_k: int | None = None
    #: Tables of `src`, `dst` and `score` from elsewhere, by name.
    predictions: Mapping[str, Parcels[pa.Table]] = field(default_factory=dict)
    #: Whether to check each node's list, and whether to leave out what would take long.
    lists: bool = True
    is_quick: bool = False
