"""The sample of labelled pairs that the driver trains on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from tpp_spark.feature_sets.measuring import Cutoff, Features, columns_of, matrix
from tpp_spark.graph.blocks import Block, Columns, concat, take
from tpp_spark.graph.history import History
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels import hashing
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.draws import smallest_draws
from tpp_spark.prediction.links import candidates as pool
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import LISTED, Candidates
from tpp_spark.prediction.links.sources import with_sources
from tpp_spark.prediction.methods import Method, features_of
from tpp_spark.prediction.problem import Problem

# Enough for each of ten bags to draw its own 70% of negatives.
NEGATIVES_PER_POSITIVE = 24
POSITIVE_SHARE_OF_ROWS = 0.15
# Shortlists hold a tenth to a third of the new links, and either end may list a link.
NEW_LINKS_PER_POSITIVE = 10
# Below this many new links, listing only some nodes' partners would save next to nothing.
FEWEST_NEW_LINKS = 100_000


def sample_pairs(problem: Problem, cutoff: Cutoff, methods: Sequence[Method], most: int) -> Columns:
    """Up to `most` rows. One pass counts the two classes, and a second draws from each.

    With shortlists, the population is the rows of the lists: a pair that both ends list weighs
    double. Listing only a share of the nodes then scales every weight alike.
    """
    limits.check_two_paths(problem, cutoff)
    candidates, listed = Candidates.at(cutoff, features_of(methods)), bool(methods[0].sources)
    most_positives = max(1, int(most * POSITIVE_SHARE_OF_ROWS))
    share = _share_of_nodes(problem, cutoff, most_positives) if listed else 1
    if share < 1:
        candidates = _of_some_nodes(candidates, share, cutoff.seed)
    candidates = candidates.cached()
    candidates = with_sources(candidates, methods[0].sources).with_future(cutoff)
    totals = _class_counts(candidates, listed)
    positives = min(totals[True], most_positives)
    negatives = most - positives
    if not listed:
        negatives = min(negatives, NEGATIVES_PER_POSITIVE * max(positives, 1))
    wanted = {True: positives, False: negatives}
    rows = _draw(candidates, features_of(methods), listed, totals, wanted, cutoff.seed)
    return rows | {"weight": rows["weight"] / share}


def _share_of_nodes(problem: Problem, cutoff: Cutoff, positives: int) -> float:
    """The share of nodes whose shortlists are enough to find so many positives."""
    as_of, since, end = cutoff.as_of, cutoff.since, cutoff.horizon.shift(cutoff.as_of, 1)
    enough = max(NEW_LINKS_PER_POSITIVE * positives, FEWEST_NEW_LINKS)
    if problem.log.count <= enough:
        return 1

    def new_arcs(history: History) -> int:
        history = history.between(since, end)
        return int(np.count_nonzero(history.times[history.arc_offsets[:-1]] >= as_of))

    return enough / max(enough, sum(cutoff.network.histories.map(new_arcs).collect()) / 2)


def _of_some_nodes(candidates: Candidates, share: float, seed: int) -> Candidates:
    def drawn(block: Block) -> Block:
        return block.with_nodes(wanted=hashing.draws(block.nodes["hash"], seed) < share)

    return candidates.around(candidates.snapshot.map(drawn))


def unlabelled_pairs(
    problem: Problem, cutoff: Cutoff, sets: Sequence[Features], most: int
) -> Array:
    """The features of up to `most` candidates. With no future attached, all are negatives."""
    limits.check_two_paths(problem, cutoff)
    candidates = Candidates.at(cutoff, sets).cached()
    totals = _class_counts(candidates)
    return _draw(candidates, sets, False, totals, {False: most}, cutoff.seed)["features"]


def class_counts(problem: Problem, cutoff: Cutoff) -> dict[bool, int]:
    return _class_counts(Candidates.at(cutoff, []).with_future(cutoff))


def _class_counts(candidates: Candidates, listed: bool = False) -> dict[bool, int]:
    def count(tile: Tile) -> list[int]:
        classes = (_class(tile, label, listed) for label in (True, False))
        return [sum(len(rows["s"]) for rows in batches) for batches in classes]

    positives, negatives = np.sum(candidates.tiles([]).map(count).collect(), axis=0).tolist()
    return {True: positives, False: negatives}


def _draw(
    candidates: Candidates,
    sets: Sequence[Features],
    listed: bool,
    totals: dict[bool, int],
    wanted: dict[bool, int],
    seed: int,
) -> Columns:
    # A margin of six standard deviations, so that nearly always enough are drawn.
    rates = {label: (n + 6 * n**0.5 + 6) / max(totals[label], 1) for label, n in wanted.items()}

    def draw(tile: Tile) -> Columns:
        none = np.empty(0, np.uint32)
        tables: list[Columns] = [{"s": none, "t": none, "draw": np.empty(0), "label": none > 0}]
        for label, rate in rates.items():
            for rows in _class(tile, label, listed):
                draws = pool.pair_draws(tile, rows["s"], rows["t"], seed)
                drawn = take(rows | {"draw": draws}, np.flatnonzero(draws < rate))
                tables.append(drawn | {"label": np.full(len(drawn["s"]), label)})
        rows = concat(tables)
        listings: Array = np.ones(len(rows["s"]))
        if listed:
            ends = rows["s"], rows["t"]
            listings = 1.0 * (tile.rows(LISTED, *ends) >= 0)
            listings += tile.rows(LISTED, *ends[::-1]) >= 0
        return rows | {"features": pair_features(tile, rows, sets), "weight": listings}

    rows = concat(candidates.tiles(sets, Reads(ends=("hash",))).map(draw).collect())
    classes = []
    for label, most in wanted.items():
        kept = smallest_draws(take(rows, rows["label"] == label), most)
        stands_for = totals[label] / max(len(kept["label"]), 1)
        classes.append(kept | {"weight": kept["weight"] * stands_for})
    return concat(classes)


def pair_features(tile: Tile, pairs: Columns, sets: Sequence[Features]) -> Array:
    """A row of features for each of these pairs."""
    features = np.empty((len(pairs["s"]), len(columns_of(sets))))
    for rows, batch in tile.pairs(pairs["s"], pairs["t"]):
        features[rows] = matrix(sets, batch).T
    return features


def _class(tile: Tile, label: bool, listed: bool) -> Iterator[Columns]:
    if label:
        yield pool.positives(tile, listed)
    elif listed:
        yield pool.listed_negatives(tile)
    else:
        yield from ({"s": pairs.s, "t": pairs.t} for pairs in pool.negatives(tile))
