import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from tpp_spark.learning import bagging
from tpp_spark.learning.predictors import Tree, Trees, probability
from tpp_spark.learning.sample import Sample


def sample_of(features, labels, weights=1.0):
    weights = np.broadcast_to(weights, labels.shape)
    return Sample(features, labels, weights, np.zeros(len(labels), int), undersample=True)


def population(size, seed=0):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(2, size))
    chance = probability(2 * x - y - 5)
    # With a collinear and a constant feature, as the paper's have.
    return np.array([x, y, x + y, np.full(size, 7.0)]), random.random(size) < chance, chance


@pytest.mark.parametrize("learner", bagging.LEARNERS)
def test_probabilities_hold_for_the_population_that_was_sampled(learner):
    features, labels, chance = population(30_000)
    kept = labels | (np.arange(len(labels)) % 5 == 0)
    sample = sample_of(features[:, kept], labels[kept], np.where(labels, 1.0, 5.0)[kept])
    predictor, _ = bagging.fit(learner, sample, [0, 1, 2, 3], seed=1)
    fresh, _, chance = population(20_000, seed=1)
    predicted = probability(predictor.log_odds(fresh))
    assert predicted.mean() == pytest.approx(chance.mean(), rel=0.15)
    assert np.corrcoef(predicted, chance)[0, 1] > 0.85
    assert predictor.log_odds(fresh[:, 5:8]).tolist() == predictor.log_odds(fresh)[5:8].tolist()


def test_bins_hold_equal_shares_or_one_value_each():
    features = np.array([np.random.default_rng(0).permutation(2550), np.arange(2550) % 3])
    cases, limits = bagging._binned(features)
    assert cases.T.tolist() == [(features[0] // 10).tolist(), features[1].tolist()]
    assert limits[:, :3].tolist() == [[9.5, 19.5, 29.5], [0.5, 1.5, np.inf]]


@pytest.mark.parametrize("depth", [0, 3, 9])
def test_small_and_large_trees_reach_the_leaf_that_a_descent_does(depth):
    random, splits = np.random.default_rng(depth), 2**depth - 1
    # Cases that lie on a threshold, but for the rounding to single precision.
    features, threshold = (
        random.integers(9, size=(4, 600)) / 10,
        random.integers(9, size=splits) / 10,
    )
    tree = Tree(
        [*random.integers(4, size=splits), *[-1] * 2**depth],
        [*threshold, *[0] * 2**depth],
        list(range(splits + 2**depth)),
    )

    def leaf(case, node=0):
        while tree.feature[node] >= 0:
            node = 2 * node + 1 + (float(case[tree.feature[node]]) > tree.threshold[node])
        return node

    found = Trees("boosted", [tree, tree], 0).log_odds(features)
    assert found.tolist() == [2 * leaf(case) for case in features.T.astype(np.float32)]


def test_bags_keep_the_positives_at_thirty_percent():
    features, labels, _ = population(20_000)
    sample = sample_of(features, labels)
    bags = list(sample.bags(np.random.default_rng(0)))
    assert [labels[bag].sum() for bag in bags] == [labels.sum()] * 10
    assert [labels[bag].mean() for bag in bags] == pytest.approx([0.3] * 10, abs=1e-3)


@pytest.mark.parametrize(
    ("learner", "estimator"),
    [("forest", RandomForestClassifier), ("boosted", HistGradientBoostingClassifier)],
)
def test_plain_trees_predict_as_scikit_learn_does(monkeypatch, learner, estimator):
    fitted, fit = [], estimator.fit
    monkeypatch.setattr(estimator, "fit", lambda one, *data: fitted.append(one) or fit(one, *data))
    features, labels, _ = population(4000)
    trees, _ = bagging.fit(learner, sample_of(features, labels), [0, 1, 2], 0)
    fresh = population(777, seed=2)[0][:3]
    ours, cases = trees.log_odds(fresh) - trees.intercept, fresh.T.astype(np.float32)
    if learner == "forest":
        votes = np.mean([one.predict_proba(cases)[:, 1] for one in fitted], axis=0)
        assert probability(ours) == pytest.approx(votes, abs=1.1e-4)
    else:
        limits = bagging._binned(features[:3])[1]
        bins = (cases[:, :, None] > limits).sum(axis=2)
        theirs = np.mean([one.decision_function(bins) for one in fitted], axis=0)
        assert np.ptp(ours - theirs) < 1e-9
        assert np.ptp(ours - trees.contributions(fresh).sum(axis=0)) < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_a_linear_model_claims_no_more_than_its_rows_support(seed):
    random = np.random.default_rng(seed)
    # The chance levels off at a tenth, while the feature has a long tail.
    x = random.pareto(1.5, 40_000)
    labels = random.random(len(x)) < 0.1 * x / (3 + x)
    linear, calibration = bagging.fit("logistic", sample_of(x[None], labels), [0], seed)
    raw = linear.log_odds(np.sort(x)[None])
    calibrated = probability(calibration.apply(raw))
    assert probability(raw).max() > 0.9
    assert calibrated.max() < 0.2
    assert (np.diff(calibrated) > 0).all()
    assert calibrated.sum() == pytest.approx(labels.sum())
