"""Predictors. Each row is computed alone and in a fixed order, so batches change no score."""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel

# So many cases go through a tree together: enough to fill vectors, and few enough to stay in cache.
_CASES = 256
# Up to this many nodes per level, testing every split on all cases at once beats descending.
_NODES_PER_LEVEL = 16


@kernel
def affine_in_degrees(s: Array, t: Array, common: Array, degree: Array, weights: Array) -> Array:
    """weights . (common neighbours, smaller degree, larger degree, 1) for each pair."""
    of_common, of_smaller, of_larger, constant = weights
    scores = np.empty(len(s))
    for pair in range(len(s)):
        smaller = min(degree[s[pair]], degree[t[pair]])
        larger = max(degree[s[pair]], degree[t[pair]])
        scores[pair] = of_common * common[pair] + of_smaller * smaller + of_larger * larger
        scores[pair] += constant
    return scores


@kernel
def linear(features: Array, mean: Array, slopes: Array, intercept: float) -> Array:
    """Not a matrix product, whose rounding depends on a case's place in the batch."""
    totals = np.full(features.shape[1], intercept)
    for row in range(len(features)):
        centre, slope = mean[row], slopes[row]
        for case in range(len(totals)):
            totals[case] += (features[row, case] - centre) * slope
    return totals


@kernel
def sum_of_trees(
    features: Array, bounds: Array, depths: Array, splits: tuple[Array, Array, Array], value: Array
) -> Array:
    """The sum of the leaves' values. A tree's nodes lie between its `bounds`, parents first.

    A node's children are `left` and `left + 1`. A leaf is its own left child with an infinite
    threshold, so nothing here branches on a case.
    """
    feature, threshold, left = splits
    totals = np.zeros(features.shape[1])
    batch, at = np.zeros((len(features), _CASES), np.float32), np.empty(_CASES, np.uint32)
    for first in range(0, len(totals), _CASES):
        total = totals[first : first + _CASES]
        for row in range(len(features)):
            for case in range(len(total)):
                batch[row, case] = features[row, first + case]
        for tree, depth in enumerate(depths):
            at[:] = bounds[tree]
            if bounds[tree + 1] - bounds[tree] > _NODES_PER_LEVEL * depth:
                for _ in range(depth):
                    for case, here in enumerate(at):
                        at[case] = left[here] + (batch[feature[here], case] > threshold[here])
            else:
                for node in range(bounds[tree], bounds[tree + 1]):
                    row, limit, child = feature[node], threshold[node], left[node]
                    for case in range(_CASES if child != node else 0):
                        onward = np.uint32(child + (batch[row, case] > limit))
                        at[case] = onward if at[case] == np.uint32(node) else at[case]
            for case in range(len(total)):
                total[case] += value[at[case]]
    return totals


@kernel
def tree_contributions(
    features: Array, roots: Array, splits: tuple[Array, Array, Array], value: Array
) -> Array:
    """For each feature and case, how far that feature's splits moved the value on the way down."""
    feature, threshold, left = splits
    moved = np.zeros(features.shape)
    for case in range(features.shape[1]):
        for node in roots:
            while left[node] != node:
                above = np.float32(features[feature[node], case]) > threshold[node]
                child = np.uint32(left[node] + above)
                moved[feature[node], case] += value[child] - value[node]
                node = child
    return moved
