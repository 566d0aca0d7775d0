"""A cohort as DataFrames: its scores, or its features and labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, DataType, DoubleType

from tpp_spark.graph.blocks import Block
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.measures.features import Cutoff, Features, columns_of
from tpp_spark.runtime.progress import note
from tpp_spark.tasks.problem import Problem
from tpp_spark.tasks.prominence.cohort import candidate_features, cohort
from tpp_spark.tasks.scorer import REASONS_TYPE, Scorer
from tpp_spark.tasks.wanted import with_wanted


def score(
    problem: Problem,
    cutoff: Cutoff,
    scorer: Scorer,
    top_k: int | None,
    nodes: DataFrame | None,
    explain: bool,
) -> DataFrame:
    """`id`, `score` and `rank` for the cohort or its listed nodes, or for the best `top_k`."""
    snapshot = cohort(problem, cutoff, scorer.method.features, labelled=False)
    if nodes is not None:
        snapshot = with_wanted(snapshot, nodes).map(_only_wanted)
        note("Of the listed nodes, only those in the cohort of newcomers get a score.")
    _explain_if_empty(problem, cutoff, snapshot := snapshot.cached())

    def rows(block: Block) -> dict[str, Any]:
        features = candidate_features(block, scorer.method.features)
        return {
            "id": block.ids.filter(block.nodes["candidate"]),
            "score": scorer.shown(scorer.of_features(features)),
            "reasons": scorer.reasons(features) if explain else None,
        }

    why: dict[str, DataType] = {"reasons": REASONS_TYPE} if explain else {}
    scores = snapshot.parcels.map(rows).rows(snapshot.schema(["id"], score=DoubleType(), **why))
    rank = F.row_number().over(Window.orderBy(F.desc("score"), "id"))
    ranked = scores.select("id", "score", rank.alias("rank"), *why)
    return ranked if top_k is None else ranked.where(F.col("rank") <= top_k)


def _explain_if_empty(problem: Problem, cutoff: Cutoff, snapshot: Snapshot) -> None:
    def counts(block: Block) -> list[int]:
        new, prominent = block.nodes["new"], block.nodes["prominent"]
        return [int(mask.sum()) for mask in (new, new & prominent, block.nodes["candidate"])]

    new, prominent, candidates = map(sum, zip(*snapshot.parcels.map(counts).collect(), strict=True))
    if candidates:
        return
    when = f"in the {problem.period} before {problem.axis.label(cutoff.as_of)}"
    if not new:
        cause = f"no node arrived {when}"
    elif new == prominent and not problem.settings.keep_prominent:
        cause = f"all {new:,} nodes that arrived {when} are prominent already"
    else:
        cause = f"none of the listed nodes arrived {when} and is not yet prominent"
    note(f"The result is empty: {cause}.")


def _only_wanted(block: Block) -> Block:
    return block.with_nodes(candidate=block.nodes["candidate"] & block.nodes["wanted"])


def feature_table(
    problem: Problem, cutoff: Cutoff, sets: Sequence[Features], labelled: bool
) -> DataFrame:
    """`id`, `label` and a column for each feature."""
    names = columns_of(sets)

    def rows(block: Block) -> dict[str, Any]:
        chosen = block.nodes["candidate"]
        label = block.nodes["label"][chosen] if labelled else [None] * chosen.sum()
        features = dict(zip(names, candidate_features(block, sets), strict=True))
        return {"id": block.ids.filter(chosen), "label": label} | features

    snapshot = cohort(problem, cutoff, sets, labelled).cached()
    _explain_if_empty(problem, cutoff, snapshot)
    types = {"label": BooleanType()} | dict.fromkeys(names, DoubleType())
    return snapshot.parcels.map(rows).rows(snapshot.schema(["id"], **types))
