"""Fitted models as plain numbers. Executors run these with NumPy and Numba alone.

All take one row per feature and one column per case, and return log-odds.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.predicting import linear, sum_of_trees, tree_contributions

# A forest's unanimous vote is read as this close to certainty.
_CERTAINTY = 1e-4


def probability(log_odds: Array) -> Array:
    return np.exp(-np.logaddexp(0, -log_odds))  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Linear:
    """Logistic regression on standardised features."""

    mean: list[float]
    scale: list[float]
    weights: list[float]
    intercept: float
    kind: Literal["linear"] = "linear"

    def check(self, features: int) -> None:
        if not len(self.mean) == len(self.scale) == len(self.weights) == features:
            raise ValueError("its coefficients don't match its features")
        if min(self.scale) <= 0:
            raise ValueError("its scaler has a scale that isn't positive")

    def contributions(self, features: Array) -> Array:
        slopes = np.divide(self.weights, self.scale)
        return (features - np.array(self.mean)[:, None]) * slopes[:, None]  # type: ignore[no-any-return]

    def log_odds(self, features: Array) -> Array:
        slopes = np.divide(self.weights, self.scale)
        return linear(np.ascontiguousarray(features), np.array(self.mean), slopes, self.intercept)

    def shifted(self, by: float) -> Linear:
        return replace(self, intercept=self.intercept + by)

    def folded(self, affine: Array) -> Array:
        """The weights on a basis, ending in 1, of which the features are the `affine` rows."""
        slopes = np.divide(self.weights, self.scale)
        weights: Array = (slopes[:, None] * affine).sum(axis=0)
        weights[-1] += self.intercept - (slopes * self.mean).sum()
        return weights

    def rescaled(self, features: Array) -> Linear:
        """With the scaler of these cases, as when it moves to another network."""
        mean, scale = scaler(features)
        return replace(self, mean=mean.tolist(), scale=scale.tolist())


def scaler(features: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """Each feature's mean and standard deviation; 1 for the deviation of a constant."""
    shares = np.ones(features.shape[1]) if weights is None else weights
    shares = shares / shares.sum()
    mean = np.einsum("fc,c->f", features, shares)
    centred = features - mean[:, None]
    deviation = np.sqrt(np.einsum("fc,fc,c->f", centred, centred, shares))
    return mean, np.where(np.ptp(features, axis=1) > 0, deviation, 1.0)


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order; a leaf has `feature` -1.

    The children of the k-th split are nodes 2k + 1, for values up to `threshold`, and 2k + 2.
    `value` is the mean prediction below a node.
    """

    feature: list[int]
    threshold: list[float]
    value: list[float]

    @property
    def left(self) -> Array:
        split = np.array(self.feature) >= 0
        return np.where(split, 2 * np.cumsum(split) - 1, np.arange(len(split)))

    @property
    def depth(self) -> int:
        splits = np.cumsum(np.array(self.feature) >= 0)
        depth, end = 0, 1
        while end < len(splits):
            depth, end = depth + 1, 2 * splits[end - 1] + 1
        return depth


@dataclass(frozen=True)
class Trees:
    """Trees whose values add up to log-odds (`boosted`) or to a share of votes (`forest`)."""

    kind: Literal["boosted", "forest"]
    trees: list[Tree]
    intercept: float

    def check(self, features: int) -> None:
        """Kernels trust their indices, so a file's are checked first."""
        for tree in self.trees:
            size, split = len(tree.feature), np.array(tree.feature) >= 0
            if not (
                size == len(tree.threshold) == len(tree.value) == 2 * split.sum() + 1
                and max(tree.feature) < features
                and (tree.left > np.arange(size))[split].all()
            ):
                raise ValueError("one of its trees is malformed")
        if not self.trees:
            raise ValueError("it has no trees")

    def shifted(self, by: float) -> Trees:
        return replace(self, intercept=self.intercept + by)

    @cached_property
    def _flat(self) -> tuple[Array, Array, tuple[Array, Array, Array], Array]:
        bounds = np.cumsum([0] + [len(tree.feature) for tree in self.trees])
        feature = np.concatenate([tree.feature for tree in self.trees])
        threshold = np.concatenate([tree.threshold for tree in self.trees])
        left = np.concatenate([t.left + root for t, root in zip(self.trees, bounds, strict=False)])
        splits = (
            np.maximum(feature, 0).astype(np.uint32),
            _rounded_down(np.where(feature < 0, np.inf, threshold)),
            left.astype(np.uint32),
        )
        depths = np.array([tree.depth for tree in self.trees])
        values = np.concatenate([tree.value for tree in self.trees])
        return bounds.astype(np.uint32), depths, splits, values

    def contributions(self, features: Array) -> Array:
        bounds, _, splits, values = self._flat
        return tree_contributions(np.ascontiguousarray(features), bounds[:-1], splits, values)

    def log_odds(self, features: Array) -> Array:
        total = sum_of_trees(np.ascontiguousarray(features), *self._flat)
        if self.kind == "forest":
            votes = _CERTAINTY + (1 - 2 * _CERTAINTY) * total
            total = np.log(votes / (1 - votes))
        return total + self.intercept


def _rounded_down(thresholds: Array) -> Array:
    """Trees see features in single precision, where these thresholds split them the same way."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@dataclass(frozen=True)
class Blend:
    """The mean of the log-odds of a linear model and of trees, whose errors differ."""

    linear: Linear
    trees: Trees
    kind: Literal["blend"] = "blend"

    def check(self, features: int) -> None:
        self.linear.check(features)
        self.trees.check(features)

    def shifted(self, by: float) -> Blend:
        return Blend(self.linear.shifted(by), self.trees.shifted(by))

    def contributions(self, features: Array) -> Array:
        return (self.linear.contributions(features) + self.trees.contributions(features)) / 2

    def log_odds(self, features: Array) -> Array:
        return (self.linear.log_odds(features) + self.trees.log_odds(features)) / 2


Predictor = Linear | Trees | Blend
