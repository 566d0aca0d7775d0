"""What the public functions return, where that is more than a DataFrame."""

from __future__ import annotations

import html
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from tpp_spark.api.calls import DataFrame, Path, public
from tpp_spark.engine.parcels import Engine, Rows
from tpp_spark.learning.model import Model
from tpp_spark.storage import files

if TYPE_CHECKING:
    from tpp_spark.report.page import Page


def small_dataframe(engine: Engine, rows: list[dict[str, Any]], schema: pa.Schema) -> DataFrame:
    return engine.dataframe(Rows(engine.tasks([pa.Table.from_pylist(rows, schema)]), schema))


@dataclass(frozen=True)
class Census:
    """`profiles` has `id`, `degree` and p1 to p5. `summary` is counted when first read."""

    profiles: DataFrame
    _summarise: Callable[[], dict[str, Any]] = field(repr=False)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self._summarise()


@dataclass(frozen=True)
class Influence:
    """LIP by node and by ordered pair, and the influence events themselves."""

    nodes: DataFrame
    pairs: DataFrame
    events: DataFrame


@dataclass(frozen=True)
class _Reported:
    """A result with an HTML report, which a notebook shows."""

    _engine: Engine = field(repr=False)
    _page: Callable[[], Page] = field(repr=False)

    def write_report(self, path: Path) -> None:
        """Write the report as one HTML file."""
        _write(self._engine, path, self._page().html())

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        page = html.escape(self._page().html())
        return f'<iframe sandbox srcdoc="{page}" style="width:100%;height:40rem;border:0"></iframe>'


@public
def _write(engine: Any, path: Path, text: str) -> None:
    files.write_text(engine.resolve(path), text)


@dataclass(frozen=True)
class Movement(_Reported, Census):
    """A census at several cutoffs, with a report of how nodes moved."""


@dataclass(frozen=True)
class Evolution(_Reported):
    """`windows` is as in tem.json, oldest first; `table` has a row for each cell of each."""

    windows: list[dict[str, Any]]

    @cached_property
    def table(self) -> DataFrame:
        types = self.windows[0].get("types", range(4))
        rows = [
            {
                "start": str(one["start"]),
                "end": str(one["end"]),
                "before": types[i],
                "after": types[j],
            }
            | {"count": count, "share": one["matrix"][i][j]}
            for one in self.windows
            for i, counts in enumerate(one["counts"])
            for j, count in enumerate(counts)
        ]
        kind = "string" if "types" in self.windows[0] else "int32"
        kinds = {"start": "string", "end": "string", "before": kind, "after": kind}
        schema = pa.schema(kinds | {"count": pa.decimal128(38), "share": "float64"})
        return small_dataframe(self._engine, rows, schema)


@dataclass(frozen=True)
class Evaluation(_Reported):
    """`metrics` is as in metrics.json; `table` has a row for each fold and method."""

    metrics: dict[str, Any] = field(repr=False)

    def __repr__(self) -> str:
        return f"Evaluation({' '.join(self._page().verdict)})"

    @cached_property
    def table(self) -> DataFrame:
        rows = [
            {"as_of": str(fold["as_of"]), "method": name} | _numbers(fold, one)
            for fold in self.metrics["folds"]
            for name, one in fold["methods"].items()
        ]
        kinds = dict.fromkeys(rows[0], "float64") | {"as_of": "string", "method": "string"}
        return small_dataframe(self._engine, rows, pa.schema(kinds))


def _numbers(fold: dict[str, Any], method: dict[str, Any]) -> dict[str, Any]:
    low, high = method["aupr_interval"] or (None, None)
    lists = method.get("lists", {})
    return {name: lists[name] for name in ("recall", "precision", "hits", "full") if lists} | {
        "aupr": method["aupr"],
        "aupr_low": low,
        "aupr_high": high,
        "positive_rate": fold["positive_rate"],
        "auc": method["auc"],
        "top_50": method["top_k"] and method["top_k"]["50"],
    }


@dataclass(frozen=True)
class Prediction:
    """`scores` is what `score` returns, `model` made them, and `evaluation` tested its method."""

    scores: DataFrame
    model: Model
    evaluation: Evaluation

    @property
    def metrics(self) -> dict[str, Any]:
        return self.evaluation.metrics

    def _repr_html_(self) -> str:
        return self.evaluation._repr_html_()
