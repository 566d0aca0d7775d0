"""Influence spread (Kempe, Kleinberg and Tardos) and DegreeDiscount (Chen, Wang and Yang).

Both take one step after another through the whole graph, so it comes to the driver.
"""

from __future__ import annotations

import heapq
from array import array
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.errors import InputError
from tpp_spark.graph.history import with_hashes
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.whole import WholeGraph

MAX_EDGES = 2_000_000
MODELS = ("linear_threshold", "weighted_cascade")
PROBABILITY = 0.01
TRIALS = 1000


@dataclass(frozen=True)
class SpreadGraph:
    """A snapshot on the driver. `numbers` gives each id's node, in the nodes' order."""

    whole: WholeGraph
    numbers: dict[Hashable, int]

    @classmethod
    def of(cls, snapshot: Snapshot) -> SpreadGraph:
        refuse_large(snapshot)
        blocks = snapshot.map(with_hashes).parcels.collect()
        ids = {
            code: name
            for block in blocks
            for code, name in zip(block.codes.tolist(), block.ids.to_pylist(), strict=True)
        }
        whole = WholeGraph.of(blocks)
        return cls(whole, {ids[code]: node for node, code in enumerate(whole.codes.tolist())})

    def degree_discount(
        self, count: int, among: Iterable[Hashable] | None = None, probability: float = PROBABILITY
    ) -> list[Hashable]:
        """Up to `count` ids, best first: by degree, less what earlier seeds would reach anyway."""
        ids, offsets, degree = list(self.numbers), self.whole.offsets, self.whole.degree.tolist()
        eligible = self.numbers.keys() if among is None else self.numbers.keys() & among
        seeded = dict.fromkeys((self.numbers[name] for name in eligible), 0)

        def entry(node: int) -> tuple[float, int]:
            d, t = degree[node], seeded[node]
            return -(d - 2 * t - (d - t) * t * probability), node

        heap = sorted(map(entry, seeded))
        seeds: list[Hashable] = []
        while heap and len(seeds) < count:
            _, node = best = heapq.heappop(heap)
            if node not in seeded or best != entry(node):
                continue
            seeds.append(ids[node])
            del seeded[node]
            for neighbour in self.whole.neighbours[offsets[node] : offsets[node + 1]].tolist():
                if neighbour in seeded:
                    seeded[neighbour] += 1
                    heapq.heappush(heap, entry(neighbour))
        return seeds

    def spread(
        self, model: str, seed_sets: Iterable[Sequence[Hashable]], trials: int, seed: int
    ) -> list[tuple[float, float]]:
        """For each set, the mean number of nodes reached, seeds included, and its standard error.

        Both models weigh an edge by one over the degree of the node that it may activate.
        """
        models, whole = simulators(), self.whole
        lists = (array("I", column.tolist()) for column in (whole.offsets[:-1], whole.neighbours))
        weights = array("f", (1 / whole.degree[whole.neighbours]).tolist())
        if model == "linear_threshold":
            process = models.LinearThresholdModel(*lists, influence=weights)
        else:
            process = models.IndependentCascadeModel(*lists, activation_probs=weights)
        estimates = []
        for seeds in seed_sets:
            process.set_rng(seed)
            process.set_seeds(sorted(self.numbers[name] for name in seeds))
            reached = np.empty(trials)
            for trial in range(trials):
                process.reset_model()
                process.advance_until_completion()
                reached[trial] = process.get_num_activated_nodes()
            estimates.append((float(reached.mean()), float(reached.std(ddof=1) / trials**0.5)))
        return estimates


def simulators() -> Any:
    try:
        from cynetdiff import models
    except ImportError:
        raise InputError(
            "Simulating spread needs CyNetDiff. Install it with: pip install 'tpp-spark[study]'"
        ) from None
    return models


def refuse_large(snapshot: Snapshot) -> None:
    if (edges := snapshot.size().edges) > MAX_EDGES:
        raise InputError(
            f"Seed selection and spread need the whole graph in one process and take at most "
            f"{MAX_EDGES:,} links; this has {edges:,}. Use an earlier cutoff or a part of the log."
        )
