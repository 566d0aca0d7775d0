"""Ranking metrics from counts, so that they are exact without holding the negatives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tpp_spark.kernels.jit import Array

DRAWS = 400
TOP_KS = (10, 50, 100, 1000)
CURVE_POINTS = 150
# Probabilities fall in bins that double, since most are far below one half.
CALIBRATION_EDGES = np.concatenate([[0], 2.0 ** np.arange(-16, -2), np.arange(2, 8) / 8])
_FIXED_POINT = 2**24


@dataclass(frozen=True)
class Ranking:
    """Tie groups, best first: the group of each positive, and the negatives in each group.

    A positive stands for `weight` of them. Where negatives are few enough to list,
    `negative_groups` does, and the bootstrap draws them too.
    """

    positive_groups: Array
    negatives: Array
    weight: float = 1.0
    negative_groups: Array | None = None

    @classmethod
    def of(cls, scores: Array, labels: Array) -> Ranking:
        values, groups = np.unique(-scores, return_inverse=True)
        negatives = np.bincount(groups[~labels], minlength=len(values))
        return cls(groups[labels], negatives, negative_groups=groups[~labels])

    @classmethod
    def of_tally(cls, scores: Array, tally: Array, negatives: int, weight: float) -> Ranking:
        """From the positives' scores, and the negatives (above, at) each distinct one."""
        marks, groups = np.unique(scores, return_inverse=True)
        counts = np.append(tally[::-1].ravel(), negatives - tally.sum())
        return cls(2 * (len(marks) - 1 - groups) + 1, counts, weight)

    def counts(self, times: Array | None = None) -> tuple[Array, Array]:
        """Positives and negatives by group, with each listed case drawn this many `times`."""
        size, listed = len(self.negatives), len(self.positive_groups)
        positives = np.bincount(
            self.positive_groups, None if times is None else times[:listed], size
        )
        if times is None or self.negative_groups is None:
            return positives * self.weight, self.negatives
        return positives * self.weight, np.bincount(self.negative_groups, times[listed:], size)

    @property
    def cases(self) -> int:
        listed = () if self.negative_groups is None else self.negative_groups
        return len(self.positive_groups) + len(listed)


def aupr(positives: Array, negatives: Array) -> float:
    """Average precision, with a tie group taken whole, as scikit-learn does."""
    hits, hit = np.cumsum(positives), positives > 0
    precision = hits[hit] / (hits + np.cumsum(negatives))[hit]
    return float((positives[hit] * precision).sum() / hits[-1])


def auc(positives: Array, negatives: Array) -> float:
    """The chance that a positive outranks a negative, a tie counting half."""
    below = negatives.sum() - np.cumsum(negatives) + negatives / 2
    return float((positives * below).sum() / positives.sum() / negatives.sum())


def top(positives: Array, negatives: Array, k: Any) -> Any:
    """The expected hits among the best k, when ties fall at random."""
    seen = np.cumsum(np.r_[0, positives + negatives])
    return np.interp(k, seen, np.cumsum(np.r_[0, positives]))


def curves(positives: Array, negatives: Array) -> dict[str, list[float]]:
    """Points along the ranking, dense at its head: k, precision, recall, false positive rate."""
    total = positives.sum() + negatives.sum()
    steps = np.r_[np.geomspace(1, total, CURVE_POINTS), np.linspace(1, total, CURVE_POINTS // 3)]
    k = np.unique(np.rint(steps))
    hits = top(positives, negatives, k)
    points = {
        "k": k,
        "precision": hits / k,
        "recall": hits / positives.sum(),
        "false_positive_rate": (k - hits) / negatives.sum(),
    }
    return {name: [float(f"{x:.6g}") for x in column] for name, column in points.items()}


def compare(rankings: dict[str, Ranking], seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Each method's metrics, and a verdict. All intervals (95%) come from the same draws."""
    random, cases = np.random.default_rng(seed), next(iter(rankings.values())).cases
    draws: dict[str, list[tuple[float, float]]] = {name: [] for name in rankings}
    for _ in range(DRAWS):
        times = np.bincount(random.integers(cases, size=cases), minlength=cases)
        for name, ranking in rankings.items():
            positives, negatives = ranking.counts(times)
            if positives.any() and negatives.any():
                draws[name].append((aupr(positives, negatives), auc(positives, negatives)))
    drawn = {name: np.array(values).T for name, values in draws.items()}

    methods = {}
    for name, ranking in rankings.items():
        counts = ranking.counts()
        methods[name] = {
            "aupr": aupr(*counts),
            "aupr_interval": interval(drawn[name][0]),
            "auc": auc(*counts),
            "auc_interval": interval(drawn[name][1]),
            "top_k": {str(k): float(top(*counts, k)) for k in TOP_KS},
            "curves": curves(*counts),
        }
    best, *others = sorted(methods, key=lambda name: -methods[name]["aupr"])  # type: ignore[operator]
    leads = {
        name: {
            "ratio": methods[best]["aupr"] / methods[name]["aupr"],  # type: ignore[operator]
            "interval": interval(drawn[best][0] / drawn[name][0]),
        }
        for name in others
    }
    return methods, {"best": best, "leads": leads}


def interval(values: Array) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist()  # type: ignore[no-any-return]


def calibration_tally(probabilities: Array) -> Array:
    """By bin, the cases and their summed probability, in integers so that tallies add exactly."""
    bins = np.searchsorted(CALIBRATION_EDGES, probabilities, "right") - 1
    # Relative to the bin's width, which keeps tiny probabilities precise.
    within = (probabilities - CALIBRATION_EDGES[bins]) / _bin_widths()[bins]
    size = len(CALIBRATION_EDGES)
    summed = np.bincount(bins, np.rint(within * _FIXED_POINT), size)
    return np.array([np.bincount(bins, minlength=size), summed], np.int64)


def calibration(positives: Array, negatives: Array, weight: float = 1.0) -> dict[str, Any]:
    """Predicted against observed rates, from the two classes' tallies."""
    cases, summed = positives * weight + negatives
    expected = cases * CALIBRATION_EDGES + summed / _FIXED_POINT * _bin_widths()
    observed = positives[0] * weight
    return {
        "expected_positives": float(expected.sum()),
        "observed_positives": float(observed.sum()),
        "bins": [
            {"cases": float(n), "predicted": float(said / n), "observed": float(seen / n)}
            for n, said, seen in zip(cases, expected, observed, strict=True)
            if n
        ],
    }


def _bin_widths() -> Array:
    return np.diff(CALIBRATION_EDGES, append=1.0)
