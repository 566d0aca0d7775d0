"""Bagged classifiers, fitted by scikit-learn on the driver and kept as plain numbers.

Bags are pooled by the mean of their log-odds, or of their votes in a forest. A bag of logistic
regressions is then one linear model, which costs no more to score than a single one.
scikit-learn takes a second to import, so it is loaded only to fit.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, count
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from tpp_spark.kernels.jit import Array
from tpp_spark.learning.calibration import Calibration, base_rate_shift
from tpp_spark.learning.predictors import (
    Blend,
    Linear,
    Predictor,
    Tree,
    Trees,
    scaler,
)
from tpp_spark.learning.sample import BAGS, LARGE_BAGS, Sample

MEMBERS_PER_BAG = 10
BINS = 255
_RELIANCE_CASES = 5000

T = TypeVar("T")


def _logistic(sample: Sample, random: np.random.Generator) -> Linear:
    """The paper's. Its small ridge settles features that are collinear, as TPP and TCE are."""
    members = range(MEMBERS_PER_BAG if sample.undersample else 1)
    bags = (sample.bootstrap(bag, random) for bag in sample.bags(random) for _ in members)
    return _linear(sample, bags, np.empty((len(sample.labels), 0)), C=1.0)


def _ridge(sample: Sample, random: np.random.Generator) -> Linear:
    """A strong ridge. Base rates drift, so while fitting each cutoff has an intercept."""
    # The factor weakens the ridge on the intercepts.
    intercepts = 3.0 * (sample.cutoffs[:, None] == np.unique(sample.cutoffs))
    return _linear(
        sample, sample.large_bags(random), intercepts, C=0.02 if sample.undersample else 0.01
    )


def _linear(sample: Sample, bags: Iterable[Array], intercepts: Array, C: float) -> Linear:
    from sklearn.linear_model import LogisticRegression

    mean, scale = scaler(sample.features, sample.weights)
    cases = np.empty((len(sample.labels), len(mean) + intercepts.shape[1]))
    standardised, cases[:, len(mean) :] = cases[:, : len(mean)], intercepts
    np.divide(np.subtract(sample.features.T, mean, out=standardised), scale, out=standardised)

    def member(rows: Array, _: int) -> Array:
        fit = LogisticRegression(C=C, solver="newton-cholesky")
        fit.fit(cases[rows], sample.labels[rows], sample.balance(rows))
        return fit.coef_[0, : len(mean)]  # type: ignore[no-any-return]

    weights = np.mean(_side_by_side(member, bags), axis=0)
    return Linear(mean.tolist(), scale.tolist(), weights.tolist(), 0.0)


def _forest(sample: Sample, random: np.random.Generator) -> Trees:
    from sklearn.ensemble import RandomForestClassifier

    cases = np.ascontiguousarray(sample.features.T, np.float32)
    seeds = random.integers(2**31, size=BAGS)

    def member(rows: Array, number: int) -> list[Tree]:
        forest = RandomForestClassifier(
            MEMBERS_PER_BAG,
            max_depth=12,
            min_samples_leaf=10,
            max_leaf_nodes=1024,
            random_state=seeds[number],
        ).fit(cases[rows], sample.labels[rows], sample.balance(rows))
        trees = []
        for tree in (one.tree_ for one in forest.estimators_):
            children = np.c_[tree.children_left, tree.children_right]
            votes = tree.value[:, 0, 1] / (BAGS * MEMBERS_PER_BAG)
            weights = tree.weighted_n_node_samples
            trees.append(_plain(children, tree.feature, tree.threshold, votes, weights))
        return trees

    return Trees("forest", list(chain(*_side_by_side(member, sample.bags(random)))), 0.0)


def _boosted(sample: Sample, random: np.random.Generator) -> Trees:
    from sklearn.ensemble import HistGradientBoostingClassifier

    (cases, limits), bags = _binned(sample.features), list(sample.large_bags(random))
    seeds = random.integers(2**31, size=len(bags))

    def member(rows: Array, number: int) -> list[Tree]:
        booster = HistGradientBoostingClassifier(
            learning_rate=0.08,
            max_iter=80,
            max_depth=6,
            min_samples_leaf=40,
            max_features=0.25,
            l2_regularization=100.0,
            early_stopping=False,
            random_state=seeds[number],
        ).fit(cases[rows], sample.labels[rows], sample.balance(rows))
        trees = []
        # scikit-learn has no public view of these trees; a test holds ours to its predictions.
        for nodes in (predictor.nodes for (predictor,) in booster._predictors):
            children = np.c_[nodes["left"], nodes["right"]].astype(int)
            feature = nodes["feature_idx"]
            splits = feature, limits[feature, nodes["num_threshold"].astype(int)]
            trees.append(_plain(children, *splits, nodes["value"] / len(bags), nodes["count"]))
        return trees

    return Trees("boosted", list(chain(*_side_by_side(member, bags))), 0.0)


def _binned(features: Array) -> tuple[Array, Array]:
    """Each case's quantile bins, and each feature's upper limits of them.

    Given weighted cases, scikit-learn takes many times longer to bin them than to grow the trees.
    """
    columns = features.astype(np.float32)
    cases, limits = np.empty(columns.shape[::-1]), np.full((len(columns), BINS), np.inf)
    for feature, column in enumerate(columns):
        values, counts = np.unique(column, return_counts=True)
        lasts = np.arange(len(values))
        if len(values) > BINS:
            quantiles = np.arange(1, BINS + 1) * len(column) // BINS
            lasts = np.unique(np.searchsorted(np.cumsum(counts), quantiles))
        between = (values[lasts[:-1]].astype(np.float64) + values[lasts[:-1] + 1]) / 2
        cases[:, feature] = np.searchsorted(between, column)
        limits[feature, : len(between)] = between
    return cases, limits


def _blend(sample: Sample, random: np.random.Generator) -> Blend:
    return Blend(_ridge(sample, random), _boosted(sample, random))


def _side_by_side(member: Callable[[Array, int], T], bags: Iterable[Array]) -> list[T]:
    """A thread for each bag and none within, so that rounding is the same on any machine."""
    pools = ThreadpoolController()

    def alone(rows: Array, number: int) -> T:
        with pools.limit(limits=1, user_api="openmp"):
            return member(rows, number)

    with pools.limit(limits=1, user_api="blas"), ThreadPoolExecutor(LARGE_BAGS) as threads:
        return list(threads.map(alone, bags, count()))


def _plain(children: Array, feature: Array, threshold: Array, value: Array, weight: Array) -> Tree:
    """A scikit-learn tree, whose leaves have no child above 0, in breadth-first order."""
    split, order, value = children[:, 0] > 0, [0], value.copy()
    for node in order:
        if split[node]:
            order += children[node].tolist()
    for node in reversed(order):
        if split[node]:
            left, right = children[node]
            total = value[left] * weight[left] + value[right] * weight[right]
            value[node] = total / (weight[left] + weight[right])
    return Tree(
        np.where(split, feature, -1)[order].tolist(),
        np.where(split, threshold, 0.0)[order].tolist(),
        value[order].tolist(),
    )


LEARNERS: dict[str, Callable[[Sample, np.random.Generator], Predictor]] = {
    "logistic": _logistic,
    "forest": _forest,
    "ridge": _ridge,
    "boosted": _boosted,
    "blend": _blend,
}


def fit(
    learner: str, sample: Sample, rows: list[int], seed: int
) -> tuple[Predictor, Calibration | None]:
    """Fit on these rows of the sample's features. Both classes must be in it.

    A linear model extrapolates without bound, so it gets a calibration. Trees never do.
    """
    chosen = replace(sample, features=sample.features[rows])
    predictor = LEARNERS[learner](chosen, np.random.default_rng(seed))
    scores = predictor.log_odds(chosen.features)
    predictor = predictor.shifted(shift := base_rate_shift(scores, chosen))
    if not isinstance(predictor, Linear):
        return predictor, None
    return predictor, Calibration.fit(scores + shift, chosen)


def reliance(predictor: Predictor, sample: Sample, rows: list[int]) -> list[float]:
    """Each feature's share of the spread in the contributions to some of the cases."""
    some = sample.features[:, :: -(-len(sample.labels) // _RELIANCE_CASES)][rows]
    spread = predictor.contributions(some).std(axis=1)
    return np.round(spread / max(spread.sum(), 1e-12), 4).tolist()  # type: ignore[no-any-return]
