"""Cohorts of newcomers, and whether they became prominent."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

import numpy as np

from tpp_spark.feature_sets.measuring import Clock, Cutoff, Features, matrix, measure
from tpp_spark.feature_sets.node.pagerank import PAGERANK
from tpp_spark.feature_sets.node.triads import DEGREE
from tpp_spark.graph.blocks import Block, Columns, take
from tpp_spark.graph.degrees import histogram
from tpp_spark.graph.draws import Counted, gather
from tpp_spark.graph.history import History
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.methods import Method, features_of
from tpp_spark.prediction.problem import Problem, by_class

MEASURES = {"degree": DEGREE, "pagerank": PAGERANK}


def four_fifths(values: Counter[float]) -> float:
    """The least value that four fifths of the nodes don't exceed. Whole tie groups count."""
    ordered, nodes = sorted(values), sum(values.values())
    reached = zip(ordered, accumulate(values[value] for value in ordered), strict=True)
    return next((value for value, count in reached if 5 * count >= 4 * nodes), np.inf)


def _above_the_lowest(line: float, values: Iterable[float]) -> float:
    """Nodes at the lowest value are never prominent, even if they are four fifths of all."""
    lowest, *others = sorted(set(values)) or [line]
    return max(line, others[0] if others else 2 * lowest)


def _degree_line(snapshot: Snapshot) -> float:
    degrees = histogram(snapshot)
    return _above_the_lowest(four_fifths(degrees), degrees)


def _pagerank_line(snapshot: Snapshot) -> float:
    """Coarsely, then exactly, so that the driver gets few values. PageRank averages 1."""

    def line(key: Callable[[Array], Array]) -> float:
        keyed = snapshot.map(lambda block: block.with_nodes(key=key(block.nodes["pagerank"])))
        return four_fifths(histogram(keyed, "key"))

    width = 2.0**-10
    low = line(lambda rank: np.minimum(rank // width * width, 6))
    exact = line(lambda rank: np.clip(rank, low - width, low + width))
    lowest = snapshot.parcels.flat_map(lambda b: np.unique(b.nodes["pagerank"][b.present])[:2])
    return _above_the_lowest(exact, lowest.collect())


def with_prominence(cutoff: Cutoff, by: str, sets: Sequence[Features] = ()) -> Snapshot:
    """The measured snapshot with node columns `prominent` and `standing`, measure over line."""
    snapshot = measure(cutoff, [MEASURES[by], *sets]).cached()
    line = _degree_line(snapshot) if by == "degree" else _pagerank_line(snapshot)

    def rank(block: Block) -> Block:
        return block.with_nodes(prominent=block.nodes[by] >= line, standing=block.nodes[by] / line)

    return snapshot.map(rank)


def cohort(problem: Problem, cutoff: Cutoff, sets: Sequence[Features], labelled: bool) -> Snapshot:
    """With node columns `candidate` and, if `labelled`, `label`."""
    by, keep_prominent = problem.settings.prominence_by, problem.settings.keep_prominent
    arrived_from = problem.period.shift(cutoff.as_of, -1)

    def newcomers(history: History, block: Block, clock: Clock) -> Block:
        new = block.degree > 0
        new[history.places[history.times < arrived_from]] = False
        return block.with_nodes(newcomer=new)

    def choose(block: Block) -> Block:
        eligible = keep_prominent | ~block.nodes["prominent"]
        return block.with_nodes(candidate=block.nodes["newcomer"] & eligible)

    arrival = Features("arrival", {}, lambda _: [], readings=(newcomers,))
    snapshot = with_prominence(cutoff, by, [arrival, *sets]).map(choose)
    if not labelled:
        return snapshot
    later = with_prominence(cutoff.at(cutoff.horizon.shift(cutoff.as_of, 1)), by)
    labels = later.parcels.map(
        lambda block: {"node": block.codes, "label": block.nodes["prominent"]}
    )
    return snapshot.with_credits(labels)


def candidate_features(block: Block, sets: Sequence[Features]) -> Array:
    """One row per feature and one column per candidate."""
    return matrix(sets, block)[:, block.nodes["candidate"]]


def labelled_rows(block: Block, seed: int) -> Columns:
    columns = {"draw": draws(block.nodes["hash"], seed), "label": block.nodes["label"]}
    return take(columns, block.nodes["candidate"])


def sample_cohort(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], most: int
) -> Columns:
    sets, seed = features_of(methods), cutoff.seed

    def rows(block: Block) -> Counted:
        table = labelled_rows(block, seed) | {"features": candidate_features(block, sets).T}
        return table, np.array(len(table["draw"]))

    sample, total = gather(cohort(problem, cutoff, sets, labelled=True).parcels.map(rows), most)
    size = len(sample["draw"])
    return sample | {"weight": np.full(size, total / max(size, 1))}


def unlabelled_cohort(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], most: int
) -> Array:
    seed, sets = cutoff.seed, features_of(methods)

    def rows(block: Block) -> Counted:
        draw = draws(block.nodes["hash"][block.nodes["candidate"]], seed)
        return {"draw": draw, "features": candidate_features(block, sets).T}, np.zeros(0)

    blocks = cohort(problem, cutoff, sets, labelled=False).parcels
    return gather(blocks.map(rows), most)[0]["features"]


def class_counts(problem: Problem, cutoff: Cutoff) -> dict[bool, int]:
    blocks = cohort(problem, cutoff, [], labelled=True).parcels
    counts = blocks.map(lambda block: np.bincount(labelled_rows(block, 0)["label"], minlength=2))
    return by_class(counts)
