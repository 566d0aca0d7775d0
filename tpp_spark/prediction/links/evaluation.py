"""Testing link methods: by each node's list, and as the paper does, over pairs at distance two."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Columns
from tpp_spark.graph.tiles import Tile
from tpp_spark.prediction.links import given, limits, ranking_metrics
from tpp_spark.prediction.links.candidates import Candidates
from tpp_spark.prediction.links.list_metrics import list_metrics
from tpp_spark.prediction.links.listing import Scope, candidates_of, list_length
from tpp_spark.prediction.links.ranking import best_candidates, with_codes
from tpp_spark.prediction.links.scoring import scored
from tpp_spark.prediction.methods import features_of
from tpp_spark.prediction.problem import OneClass, Problem
from tpp_spark.prediction.requests import Trial
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.progress import step


def evaluate(
    problem: Problem, cutoff: Cutoff, scorers: dict[str, Scorer], trial: Trial
) -> dict[str, Any]:
    """One fold of metrics.json. The methods that score all pairs at distance two share passes."""
    k = list_length(trial.top_k)
    everywhere = {name: scorer for name, scorer in scorers.items() if not scorer.method.sources}
    if everywhere:
        limits.check_two_paths(problem, cutoff)
    sets = features_of(scorer.method for scorer in everywhere.values())
    with step("Measuring the snapshot"):
        candidates = Candidates.at(cutoff, sets).cached()
        listed = {
            name: scored(candidates_of(problem, cutoff, scorer.method, Scope(k)), scorer, None)
            for name, scorer in scorers.items()
            if name not in everywhere
        }
        for name, table in trial.predictions.items():
            pairs = given.with_codes(table, cutoff.snapshot(), f"'{name}'").map(given.known_rows)
            listed[name] = given.open_rows(pairs, cutoff)
        listed = {name: rows.cached() for name, rows in listed.items()}
    judged: dict[str, Scorer | None] = dict(scorers) | dict.fromkeys(trial.predictions)

    def best_in_tile(tile: Tile) -> Iterator[tuple[str, Columns]]:
        for name, scorer in everywhere.items():
            yield from (
                (name, r) for r in with_codes(tile, best_candidates(tile, scorer.of_candidates, k))
            )

    fold: dict[str, Any] = {}
    if trial.lists:
        named = [_under(name, rows) for name, rows in listed.items()]
        named += [candidates.tiles(sets).flat_map(best_in_tile)] if everywhere else []
        with step("Checking each node's list"):
            fold = list_metrics(cutoff, named, judged, k, problem.survey(cutoff).degrees.total())
        if not fold["list_positives"]:
            raise OneClass(
                f"There is nothing to find: no two nodes that were known as of "
                f"{problem.axis.label(cutoff.as_of)} made such a link within {problem.horizon}, so "
                "the test has no positives."
            )
    ranked = ranking_metrics.unmeasured(judged)
    if everywhere or limits.can_rank_all(problem, cutoff, trial.is_quick):
        try:
            ranked = ranking_metrics.metrics_of(problem, cutoff, candidates, judged, listed)
        except OneClass:
            if not listed or not trial.lists:
                raise
    for name, lists in fold.pop("lists", {}).items():
        ranked["methods"][name] = {"lists": lists} | ranked["methods"][name]
    return {"links": cutoff.links, "directed": cutoff.directed} | fold | ranked


def _under(name: str, rows: Parcels[Columns]) -> Parcels[tuple[str, Columns]]:
    return rows.map(lambda some: (name, some))
