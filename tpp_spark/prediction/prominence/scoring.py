"""A cohort as a table: its scores, or its features and labels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Rows, shuffle
from tpp_spark.errors import InputError
from tpp_spark.feature_sets.measuring import Cutoff, columns_of
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.prediction.chosen_nodes import codes_of, with_wanted
from tpp_spark.prediction.methods import Method, features_of
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.prominence.cohort import candidate_features, cohort
from tpp_spark.prediction.requests import Request
from tpp_spark.prediction.scorer import REASONS_TYPE, Scorer
from tpp_spark.progress import note


def score(problem: Problem, cutoff: Cutoff, scorer: Scorer, request: Request) -> Rows:
    """`id`, `score` and `rank` for the cohort or its listed nodes, or for the best `top_k`."""
    if request.exclude is not None or request.pairs is not None:
        raise InputError(
            "`exclude` and `pairs` are for link models, and this one is of prominence."
        )
    top_k, explain = request.top_k, request.explain
    snapshot = cohort(problem, cutoff, scorer.method.features, labelled=False)
    if request.nodes is not None:
        snapshot = with_wanted(snapshot, codes_of(request.nodes, snapshot)).map(_only_wanted)
        note("Of the listed nodes, only those in the cohort of newcomers get a score.")
    _explain_if_empty(problem, cutoff, snapshot)

    def best(table: pa.Table) -> pa.Table:
        return table.sort_by([("score", "descending"), ("id", "ascending")])[:top_k]

    def post(block: Block) -> tuple[int, pa.Table]:
        features = candidate_features(block, scorer.method.features)
        ids, scores = block.ids.filter(block.nodes["candidate"]), scorer.of_features(features)
        why = {"reasons": scorer.reasons(features)} if explain else {}
        return 0, best(pa.table({"id": ids, "score": scorer.shown(scores)} | why))

    def rank(inbox: Iterator[pa.Table]) -> Iterator[pa.Table]:
        table = best(pa.concat_tables(inbox))
        yield table.append_column("rank", pa.array(np.arange(len(table), dtype=np.int32) + 1))

    why = {"reasons": REASONS_TYPE} if explain else {}
    schema = snapshot.schema(["id"], score="float64", rank="int32", **why)
    return Rows.of(shuffle([snapshot.parcels.map(post)], 1, rank), schema, ["rank"])


def feature_table(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], labelled: bool, max_cells: int
) -> Rows:
    """`id`, `label` and a column for each feature. With a row per node, it needs no limit."""
    names = columns_of(sets := features_of(methods))

    def rows(block: Block) -> dict[str, Any]:
        chosen = block.nodes["candidate"]
        label = block.nodes["label"][chosen] if labelled else [None] * chosen.sum()
        features = dict(zip(names, candidate_features(block, sets), strict=True))
        return {"id": block.ids.filter(chosen), "label": label} | features

    snapshot = cohort(problem, cutoff, sets, labelled)
    _explain_if_empty(problem, cutoff, snapshot)
    schema = snapshot.schema(["id"], label="bool", **dict.fromkeys(names, "float64"))
    return Rows.of(snapshot.parcels.map(rows), schema, ["id"])


def _only_wanted(block: Block) -> Block:
    return block.with_nodes(candidate=block.nodes["candidate"] & block.nodes["wanted"])


def _explain_if_empty(problem: Problem, cutoff: Cutoff, snapshot: Snapshot) -> None:
    def counts(block: Block) -> list[int]:
        new, prominent = block.nodes["newcomer"], block.nodes["prominent"]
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
