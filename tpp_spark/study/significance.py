"""Table 1: which features, each on its own, say something about future prominence."""

from __future__ import annotations

from typing import Any

import numpy as np

from tpp_spark.feature_sets.measuring import columns_of
from tpp_spark.feature_sets.node.triads import LIP, TPP
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.methods import METHODS, Method
from tpp_spark.prediction.prominence.cohort import sample_cohort
from tpp_spark.study.experiments import Experiment
from tpp_spark.triads.positions import POSITIONS

CENTRALITIES = ("degree", "clustering", "closeness", "betweenness", "pagerank")


def significance(experiment: Experiment) -> dict[str, Any]:
    problem, sets = experiment.problem, (*METHODS["prominence"]["baseline"].features, LIP, TPP)
    rows = sample_cohort(problem, experiment.cutoff, [Method(sets)], problem.settings.max_rows)
    columns = dict(zip(columns_of(sets), rows["features"].T, strict=True))
    # TPP's columns are the positions, shifted or scaled, which the test cannot tell apart.
    names = {name: name for name in (*CENTRALITIES, "lip")}
    names |= dict(zip(POSITIONS, TPP.columns, strict=True))
    p = {name: likelihood_ratio(columns[column], rows["label"]) for name, column in names.items()}
    adjusted = holm(np.array(list(p.values()))).tolist()
    tests = {name: {"p": p[name], "holm": one} for name, one in zip(p, adjusted, strict=True)}
    return {"nodes": len(rows["label"]), "features": tests}


def likelihood_ratio(values: Array, labels: Array) -> float:
    """The p-value of a logistic regression on this one feature, against one on none."""
    from scipy.stats import chi2
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss

    if np.ptp(values) == 0:
        return 1.0
    feature = ((values - values.mean()) / values.std())[:, None]
    fitted = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(feature, labels)
    without, with_it = (
        log_loss(labels, chances, normalize=False)
        for chances in (np.full(len(labels), labels.mean()), fitted.predict_proba(feature))
    )
    return float(chi2.sf(2 * (without - with_it), 1))


def holm(p: Array) -> Array:
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
