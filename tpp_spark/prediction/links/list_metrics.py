"""How good each node's list proved, against all the new links between known nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from operator import add
from typing import Any

import numpy as np

from tpp_spark.engine.parcels import Parcels, shuffle
from tpp_spark.feature_sets.measuring import Cutoff, measure
from tpp_spark.graph.blocks import Block, Columns, concat, pair_keys, to_blocks
from tpp_spark.kernels.hashing import draws
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import places_in
from tpp_spark.learning.metrics import DRAWS, interval
from tpp_spark.prediction.links.goal import Goal
from tpp_spark.prediction.links.listing import with_future
from tpp_spark.prediction.links.ranking import best_of_all, merge_tasks
from tpp_spark.prediction.scorer import Scorer

#: Nodes fall at random into so many groups, which the bootstrap draws. So tallies stay small.
GROUPS = 4096
_FIXED_POINT = 2**32
_HITS, _POSITIVES, _TOTALS = slice(0, GROUPS), slice(GROUPS, 2 * GROUPS), slice(2 * GROUPS, None)


def list_metrics(
    cutoff: Cutoff,
    rows: Sequence[Parcels[tuple[str, Columns]]],
    scorers: Mapping[str, Scorer | None],
    k: int,
    known_nodes: int,
) -> dict[str, Any]:
    """`rows` hold each named method's best k for each node, among others."""
    names, tasks, seed = list(scorers), merge_tasks(k, cutoff.network.blocks), cutoff.seed

    goal = Goal.at(cutoff)

    def post(named: tuple[str, Columns]) -> Iterator[tuple[int, tuple[str, Columns]]]:
        for task, some in to_blocks(named[1], "node", tasks):
            yield names.index(named[0]) * tasks + task, (named[0], some)

    def positives(block: Block) -> Iterator[tuple[str, Columns]]:
        future = block.lists["future"]
        new = future.where(goal.open_entries(block, future) & future.per_entry(block.degree > 0))
        groups = (draws(block.nodes["hash"], seed) * GROUPS).astype(np.uint16)
        return ((name, block.rows_of(new) | {"group": new.per_entry(groups)}) for name in names)

    def tally(inbox: Iterator[tuple[str, Columns]]) -> Iterator[Array]:
        truth, called = [], set()

        def offers() -> Iterator[Columns]:
            for name, some in inbox:
                called.add(name)
                if "group" in some:
                    truth.append(some)
                else:
                    yield some

        best, tallies = best_of_all(offers(), k, tasks), np.zeros((len(names), 2 * GROUPS + 3), int)
        (name,), linked = called, concat(truth)
        own, scorer = tallies[names.index(name)], scorers[name]
        own[_POSITIVES] = np.bincount(linked["group"], minlength=GROUPS)
        for lists in best:
            listed = np.sort(pair_keys(lists["node"], lists["partner"]))
            is_hit = places_in(listed, pair_keys(linked["node"], linked["partner"])) >= 0
            own[_HITS] = np.bincount(linked["group"][is_hit], minlength=GROUPS)
            chances = scorer.shown(lists["score"]) if scorer and scorer.predictor else np.zeros(0)
            full = np.count_nonzero(np.bincount(lists["node"] // tasks) == k)
            own[_TOTALS] = len(listed), full, np.rint(chances * _FIXED_POINT).astype(int).sum()
        yield tallies

    truth = with_future(measure(cutoff, []), cutoff).parcels.flat_map(positives)
    senders = [parcels.flat_map(post) for parcels in (*rows, truth)]
    tallies = shuffle(senders, len(names) * tasks, tally).reduce(add)
    learnt = [name for name, scorer in scorers.items() if scorer and scorer.predictor]
    return _summary(dict(zip(names, tallies, strict=True)), learnt, k, known_nodes, seed)


def _summary(
    tallies: dict[str, Array], learnt: list[str], k: int, known_nodes: int, seed: int
) -> dict[str, Any]:
    """All intervals (95%) come from the same draws."""
    positives = next(iter(tallies.values()))[_POSITIVES]
    if not (total := int(positives.sum())):
        return {"list_positives": 0}
    used, random = np.flatnonzero(positives), np.random.default_rng(seed)
    drawn = used[random.integers(len(used), size=(DRAWS, len(used)))]
    hits = {name: tally[_HITS][drawn].sum(axis=1) for name, tally in tallies.items()}
    drawn_positives = positives[drawn].sum(axis=1)
    lists: dict[str, dict[str, Any]] = {}
    for name, tally in tallies.items():
        found, (rows, full, expected) = int(tally[_HITS].sum()), tally[_TOTALS].tolist()
        lists[name] = {
            "k": k,
            "hits": found,
            "precision": found / max(rows, 1),
            "recall": found / total,
            "recall_interval": interval(hits[name] / drawn_positives),
            "full": full / known_nodes,
            "rows": rows,
        } | ({"expected_hits": expected / _FIXED_POINT} if name in learnt else {})
    best, *others = sorted(lists, key=lambda name: -lists[name]["hits"])
    leads = {
        name: {
            "ratio": lists[best]["hits"] / lists[name]["hits"] if lists[name]["hits"] else None,
            "difference_interval": interval((hits[best] - hits[name]) / drawn_positives),
        }
        for name in others
    }
    verdict = {"best": best, "leads": leads}
    return {
        "known_nodes": known_nodes,
        "list_positives": total,
        "lists": lists,
        "list_verdict": verdict,
    }
