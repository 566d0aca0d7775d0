"""The sample of labelled pairs that the driver trains on."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels
from tpp_spark.feature_sets.measuring import Cutoff, Features, columns_of, matrix, reads_of
from tpp_spark.graph.blocks import Block, Columns, concat, select, take
from tpp_spark.graph.lists import Lists, node_runs
from tpp_spark.graph.pair_tiles import PairTile
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels import hashing
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in
from tpp_spark.prediction.links import candidates as pool
from tpp_spark.prediction.links import limits
from tpp_spark.prediction.links.candidates import LISTED, Candidates
from tpp_spark.prediction.links.goal import PLAIN, is_papers_task
from tpp_spark.prediction.links.listing import Scope, listed
from tpp_spark.prediction.methods import DEFAULT, Method, features_of
from tpp_spark.prediction.problem import Problem, by_class

# Enough for each of ten bags to draw its own 70% of negatives.
NEGATIVES_PER_POSITIVE = 24
# The largest share of a sample that may be positives: of pairs at distance two, of listed pairs.
POSITIVE_SHARES = 0.15, 0.3
# Lists are won among the rare negatives that look likely, so a sample must hold some.
FEWEST_LISTED = 50_000
_ODD = np.uint64(0x9E3779B97F4A7C15)

#: A number for the positives and one for the negatives.
ByClass = dict[bool, Any]


def sample_pairs(problem: Problem, cutoff: Cutoff, methods: Sequence[Method], most: int) -> Columns:
    """Up to `most` rows. One pass counts the two classes, and a second draws from each."""
    population = _population(problem, cutoff, methods, labelled=True)
    totals, is_listed = population.counts(), bool(methods[0].sources)
    positives = min(totals[True], max(1, int(most * POSITIVE_SHARES[is_listed])))
    negatives = most - positives
    negatives = min(
        negatives, max(NEGATIVES_PER_POSITIVE * max(positives, 1), FEWEST_LISTED * is_listed)
    )
    return _sample(population, totals, {True: positives, False: negatives})


def unlabelled_pairs(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], most: int
) -> Array:
    """The features of up to `most` candidates. With no future attached, all are negatives."""
    population = _population(problem, cutoff, methods, labelled=False)
    return _sample(population, population.counts(), {False: most})["features"]


def class_counts(problem: Problem, cutoff: Cutoff) -> ByClass:
    if not is_papers_task(cutoff):
        return _population(
            problem, cutoff, list(problem.methods(DEFAULT, cutoff).values()), True
        ).counts()
    return _AtDistanceTwo(Candidates.at(cutoff, []).with_future(cutoff), [], cutoff.seed).counts()


def _population(
    problem: Problem, cutoff: Cutoff, methods: Sequence[Method], labelled: bool
) -> _Listed | _AtDistanceTwo:
    sets = features_of(methods)
    if not methods[0].needs_paths:
        method = replace(methods[0], features=tuple(sets))
        return _Listed(listed(cutoff, method, Scope(), labelled).cached(), sets, cutoff.seed)
    limits.check_two_paths(problem, cutoff)
    candidates = Candidates.at(cutoff, sets).cached()
    return _AtDistanceTwo(
        candidates.with_future(cutoff) if labelled else candidates, sets, cutoff.seed
    )


def _sample(population: _Listed | _AtDistanceTwo, totals: ByClass, wanted: ByClass) -> Columns:
    # A margin of six standard deviations, so that nearly always enough are drawn.
    rates = {label: (n + 6 * n**0.5 + 6) / max(totals[label], 1) for label, n in wanted.items()}
    rows, kept, weights = _collected(population.draw(rates)), [], []
    order = np.argsort(rows["draw"], kind="stable")
    for label, most in wanted.items():
        kept.append(some := order[rows["label"][order] == label][:most])
        weights.append(np.full(len(some), totals[label] / max(len(some), 1)))
    rows = population.described(take(rows, np.concatenate(kept)))
    return rows | {"weight": np.concatenate(weights)}


def _collected(tables: Parcels[Columns]) -> Columns:
    return concat(tables.folded(lambda *both: concat(both)).collect())


@dataclass(frozen=True)
class _Listed:
    """The rows of all lists. A pair that both its ends list is there twice."""

    snapshot: Snapshot
    sets: Sequence[Features]
    seed: int

    def counts(self) -> ByClass:
        def count(block: Block) -> Iterator[Array]:
            return (np.bincount(labels, minlength=2) for *_, labels in _labelled(block))

        return by_class(self.snapshot.parcels.flat_map(count))

    def draw(self, rates: ByClass) -> Parcels[Columns]:
        seed = self.seed

        def drawn(block: Block) -> Iterator[Columns]:
            hashes = block.nodes["hash"]
            for nodes, lists, labels in _labelled(block):
                # By the node's id and the place in its list: codes would change with later events.
                places = np.arange(len(labels), dtype="u8") - lists.per_entry(lists.offsets[:-1])
                draws = hashing.draws(lists.per_entry(hashes[nodes]) + places * _ODD, seed)
                rows = block.rows_of(lists, nodes)
                kept = np.flatnonzero(draws < np.where(labels, rates.get(True, 0), rates[False]))
                yield take(rows | {"draw": draws, "label": labels}, kept)

        return self.snapshot.parcels.flat_map(drawn)

    def described(self, rows: Columns) -> Columns:
        """With their `features`."""
        sets, pairs = self.sets, select(rows, ("node", "partner"))
        pairs["row"] = np.arange(len(rows["node"]), dtype=np.uint32)

        def describe(tile: PairTile) -> Columns:
            own = {"row": np.empty(0, np.uint32)} | tile.table("drawn")
            return {
                "row": own["row"],
                "features": _features(tile, own["node"], own["partner"], sets),
            }

        tiles = self.snapshot.sample_tiles(reads_of(sets), "drawn", pairs)
        found = _collected(tiles.map(describe))
        return {"label": rows["label"], "features": found["features"][np.argsort(found["row"])]}


def _labelled(block: Block) -> Iterator[tuple[slice, Lists, Array]]:
    """Runs of nodes, with their lists and whether each entry went on to link."""
    for nodes in node_runs(len(block.ids)):
        lists = block.lists[LISTED].of_run(nodes)
        labels = np.zeros(len(lists.members), np.bool_)
        if future := block.lists.get("future"):
            places = places_in(lists.keys, future.of_run(nodes).keys)
            labels[places[places >= 0]] = True
        yield nodes, lists, labels


@dataclass(frozen=True)
class _AtDistanceTwo:
    candidates: Candidates
    sets: Sequence[Features]
    seed: int

    def counts(self) -> ByClass:
        def count(tile: Tile) -> Array:
            return np.array(
                [sum(len(rows["s"]) for rows in _class(tile, y)) for y in (False, True)]
            )

        return by_class(self.candidates.tiles([]).map(count))

    def draw(self, rates: ByClass) -> Parcels[Columns]:
        sets, seed = self.sets, self.seed

        def drawn(tile: Tile) -> Columns:
            none = np.empty(0, np.uint32)
            tables: list[Columns] = [{"s": none, "t": none, "draw": np.empty(0), "label": none > 0}]
            for label, rate in rates.items():
                for rows in _class(tile, label):
                    draws = pool.pair_draws(tile, rows["s"], rows["t"], seed)
                    some = take(rows | {"draw": draws}, np.flatnonzero(draws < rate))
                    tables.append(some | {"label": np.full(len(some["s"]), label)})
            rows = concat(tables)
            features = _features(tile, rows["s"], rows["t"], sets)
            return select(rows, ("draw", "label")) | {"features": features}

        return self.candidates.tiles(sets, Reads(ends=("hash",))).map(drawn)

    def described(self, rows: Columns) -> Columns:
        return rows


def _class(tile: Tile, label: bool) -> Iterator[Columns]:
    if label:
        yield PLAIN.positives(tile)
    else:
        yield from ({"s": pairs.s, "t": pairs.t} for pairs in tile.candidates(PLAIN.coming(tile)))


def _features(tile: PairTile, nodes: Array, partners: Array, sets: Sequence[Features]) -> Array:
    kind = np.float64 if any(features.needs_paths for features in sets) else np.float32
    features = np.empty((len(nodes), len(columns_of(sets))), kind)
    for some, batch in tile.pairs(nodes, partners):
        features[some] = matrix(sets, batch).T
    return features
