"""From a method to its candidates: the lists of its sources, or all pairs at distance two."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff, read_snapshot, with_measures
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.history import History
from tpp_spark.graph.lists import Lists
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.chosen_nodes import with_wanted
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.active_nodes import APPETITES, most_active, with_ranking
from tpp_spark.prediction.links.candidates import EXCLUDED, LISTED, Candidates
from tpp_spark.prediction.links.goal import Goal
from tpp_spark.prediction.links.shortlist import with_shortlist
from tpp_spark.prediction.links.sources import ActiveNodes
from tpp_spark.prediction.methods import Method
from tpp_spark.prediction.problem import Problem

TOP_K = 10


def list_length(top_k: int | None) -> int:
    """Ranks have 32 bits."""
    return min(top_k or TOP_K, 2**31 - 1)


@dataclass(frozen=True)
class Scope:
    """Lists of at least `k`, for all nodes or the `wanted` codes, without the `excluded` pairs."""

    k: int = TOP_K
    wanted: Parcels[Array] | None = None
    excluded: Parcels[Columns] | None = None


def candidates_of(problem: Problem, cutoff: Cutoff, method: Method, scope: Scope) -> Candidates:
    """With sources, the lists are attached as the pair table LISTED."""
    if not method.needs_paths:
        return listed_candidates(cutoff, method, scope)
    if scope.wanted is None:
        limits.check_two_paths(problem, cutoff)
    candidates = Candidates.at(cutoff, method.features)
    if scope.wanted is not None or method.sources:  # These read it more than once.
        candidates = candidates.cached()
    if scope.wanted is not None:
        candidates = candidates.around(with_wanted(candidates.snapshot, scope.wanted)).cached()
        limits.check_wanted(problem, candidates.snapshot)
    if scope.excluded is not None:
        candidates = candidates.of(candidates.snapshot.with_pairs(EXCLUDED, scope.excluded))
    return with_shortlist(candidates, scope.k) if method.sources else candidates


def listed_candidates(cutoff: Cutoff, method: Method, scope: Scope) -> Candidates:
    snapshot = listed(cutoff, method, scope)
    rows = snapshot.with_own_pairs(LISTED, lambda block: block.rows_of(block.lists[LISTED]))
    return Candidates(rows, cutoff.max_hub_degree)


def listed(cutoff: Cutoff, method: Method, scope: Scope, labelled: bool = False) -> Snapshot:
    """The measured snapshot with the list LISTED, and if `labelled`, the list `future`."""
    sets, sources, k = method.features, method.sources, scope.k
    network, goal = cutoff.network, Goal.at(cutoff)
    fills = any(isinstance(source, ActiveNodes) for source in sources)
    snapshot = read_snapshot(cutoff, sets)
    if len(snapshot.waves) > 1:
        network.settle()
    if scope.wanted is not None:
        snapshot = with_wanted(snapshot, scope.wanted)
    if scope.excluded is not None:
        snapshot = snapshot.with_lists(EXCLUDED, scope.excluded)
    depth = max(k, *(int(source.quota * APPETITES[1]) for source in sources))
    snapshot = with_ranking(snapshot.cached(), depth, cutoff)
    if labelled:
        snapshot = with_future(snapshot, cutoff)
    for source in sources:
        snapshot = snapshot.map(source.ask)

    def gathered(block: Block) -> Block:
        lists = Lists.union([source.lists(block, goal) for source in sources])
        barred = goal.linked(block)
        if excluded := block.lists.get(EXCLUDED):
            lists, barred = lists.where(~lists.among(excluded)), Lists.union([barred, excluded])
        if fills and (is_short := (lists.sizes < k) & (block.nodes["appetite"] > 0)).any():
            lists = Lists.union([lists, most_active(block, barred, np.where(is_short, k, 0))])
        return block.without(*(source.column for source in sources)).with_lists(**{LISTED: lists})

    return with_measures(snapshot, cutoff, sets).map(gathered)


def with_future(snapshot: Snapshot, cutoff: Cutoff) -> Snapshot:
    """The list `future`: the known nodes with whom each node has an event in the horizon."""
    goal, since, (start, end) = Goal.at(cutoff), cutoff.since, cutoff.future()

    def partners(history: History) -> Columns:
        is_known = np.zeros(len(history.ids), np.bool_)
        is_known[history.between(since, start).places] = True
        later = goal.partners_in(history.between(start, end), sent=False)
        rows = later.rows_of(later.contacts().where(later.per_arc(is_known)))
        return {"node": rows["partner"], "partner": rows["node"]}

    return snapshot.with_lists("future", cutoff.network.histories.map(partners))
