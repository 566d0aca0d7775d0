"""From a predictor's log-odds to probabilities that the training rows bear out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tpp_spark.kernels.jit import Array
from tpp_spark.learning.predictors import probability
from tpp_spark.learning.sample import Sample

#: A rate is measured on at least so many sampled cases of either class.
_SUPPORT = 10
_MOST_KNOTS = 24
#: Above the last knot, the log-odds may still rise by this much.
_HEADROOM = 0.25


@dataclass(frozen=True)
class Calibration:
    """A strictly increasing map of log-odds, so it changes no ranking.

    It runs straight from knot to knot, at slope 1 below the first, and levels off above the last.
    """

    raw: list[float]
    calibrated: list[float]

    @classmethod
    def fit(cls, scores: Array, sample: Sample) -> Calibration:
        """Isotonic regression on bins of the ranking, with a knot at the middle of each."""
        order = np.argsort(-scores, kind="stable")
        scores, labels, weights = scores[order], sample.labels[order], sample.weights[order]

        def log_odds(rows: slice) -> float:
            return float(np.log(np.divide(*np.bincount(labels[rows], weights[rows])[::-1])))

        bins: list[slice] = []
        for rows in _bins(scores, labels):
            while bins and log_odds(rows) >= log_odds(bins[-1]):
                rows = slice(bins.pop().start, rows.stop)
            bins.append(rows)
        middles = [float(np.median(scores[rows][labels[rows]])) for rows in reversed(bins)]
        rates = cls(middles, [log_odds(rows) for rows in reversed(bins)])
        shift = base_rate_shift(rates.apply(scores)[np.argsort(order)], sample)
        return cls(middles, [rate + shift for rate in rates.calibrated])

    def check(self) -> None:
        knots = np.array([self.raw, self.calibrated])
        if not knots.size or (np.diff(knots) <= 0).any():
            raise ValueError("its calibration doesn't increase")

    def apply(self, scores: Array) -> Array:
        below, above = np.minimum(scores - self.raw[0], 0), np.maximum(scores - self.raw[-1], 0)
        between: Array = np.interp(scores, self.raw, self.calibrated)
        return between + below + _HEADROOM * above / (1 + above)  # type: ignore[no-any-return]


def _bins(scores: Array, labels: Array) -> list[slice]:
    """Runs of a descending ranking that hold enough of both classes, finest at its head."""
    positives, negatives = np.cumsum(labels), np.cumsum(~labels)
    bounds, wanted = [0], _SUPPORT
    while True:
        start = bounds[-1]
        seen = (positives[start - 1], negatives[start - 1]) if start else (0, 0)
        last = max(
            np.searchsorted(positives, seen[0] + wanted),
            np.searchsorted(negatives, seen[1] + _SUPPORT),
        )
        if last >= len(scores):
            break
        bounds.append(int(np.searchsorted(-scores, -scores[last], "right")))  # Ties stay together.
        wanted = min(2 * wanted, max(_SUPPORT, positives[-1] // _MOST_KNOTS))
    return list(map(slice, bounds[:-1] or [0], [*bounds[1:-1], len(scores)]))


def base_rate_shift(scores: Array, sample: Sample) -> float:
    """What to add to log-odds so that they expect the positives that the latest cutoffs had.

    That undoes the sampling of the classes and what shrinkage does to the mean, and follows
    the base rate as it drifts.
    """
    from scipy.optimize import brentq

    rows = sample.latest()
    scores, labels, weights = scores[rows], sample.labels[rows], sample.weights[rows]

    def surplus(shift: float) -> float:
        return float((weights * (probability(scores + shift) - labels)).sum())

    return float(brentq(surplus, -scores.max() - 50, -scores.min() + 50))
