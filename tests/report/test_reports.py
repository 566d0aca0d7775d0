"""The reports of `evaluate` and `evolution`, from made-up scores and counts: no Spark."""

import html
import re
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pytest

from tpp_spark.learning import metrics
from tpp_spark.report import numbers
from tpp_spark.report.evaluation import evaluation_report, verdict
from tpp_spark.report.evolution import evolution_report
from tpp_spark.triads.evolution import Transitions

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def fold(signals, as_of=5, size=600):
    """Each method sees the label through the same noise. Those in capitals are learnt."""
    random = np.random.default_rng(as_of)
    labels, noise = np.arange(size) % 5 == 0, random.normal(size=size)
    scores = {name: signal * labels + noise for name, signal in signals.items()}
    rankings = {name: metrics.Ranking.of(one, labels) for name, one in scores.items()}
    methods, leads = metrics.compare(rankings, 0)
    for name, one in methods.items():
        one["accuracy"] = None
        if name.isupper():
            chance = 1 / (1 + np.exp(-scores[name]))
            tallies = (metrics.calibration_tally(chance[labels == label]) for label in (1, 0))
            one["calibration"] = metrics.calibration(*tallies)
    counts = {"candidates": size, "positives": int(labels.sum()), "positive_rate": labels.mean()}
    rest = {"as_of": as_of, "until": as_of + 1, "prominent_share": 0.2}
    return counts | rest | {"methods": methods, "verdict": leads}


def page_of(*folds, source="log.csv", notes=()):
    found = {"task": "prominence", "settings": {"horizon": "1"}, "folds": folds}
    return evaluation_report(found, source, notes).html()


def charts_in(page):
    """The texts of each chart."""
    pictures = map(b64decode, re.findall(r'base64,([^"]+)', page))
    return [set(ElementTree.fromstring(svg).itertext()) for svg in pictures]


def window(end, closed):
    found = Transitions(9, [[50, 4, 0, 0], [0, 19, 0, 1], [0, 0, 10 - closed, closed], [0] * 4])
    shares = {"matrix": found.matrix, "likelihood": found.likelihood}
    return {"start": end - 1, "end": end} | vars(found) | shares


@pytest.mark.parametrize(
    ("signals", "headline"),
    [
        ({"weak": 1, "STRONG": 2}, r"STRONG wins, with 1\.\d\d times the AUPR of weak \(95% int"),
        ({"one": 2, "twin": 2}, r"No clear winner: one has 1\.00 times the AUPR of twin"),
        ({"alone": 2}, r"alone ranks \d\.\d times as well as chance"),
        ({"blind": -0.2, "worse": -2}, "No method is clearly better than chance"),
    ],
)
def test_the_headline_claims_no_more_than_the_intervals_allow(signals, headline):
    assert re.match(headline, verdict([fold(signals)])[0])


def test_an_evaluation_has_its_figures_and_labelled_charts():
    folds = fold({"A": 1, "B": 2, "index": 0.5}, 4), fold({"A": 2, "B": 1, "index": 0.5})
    page = page_of(*folds)
    for one in folds:
        assert all(f">{method['aupr']:.3f}<small>" in page for method in one["methods"].values())
    assert "first at 1 of the 2 cutoffs" in page
    assert re.search(r"AUPR of index \(.*\), the best method that needs no training", page)
    axes = [
        {"AUPR", "A", "B", "index"},
        {"Recall", "Precision"},
        {"False positive rate", "True positive rate"},
        {"k, the candidates taken", "Hits, as a multiple of chance"},
        {"Predicted probability", "Observed rate"},
        {"Cutoff", "AUPR", "4", "5"},
    ]
    assert all(labels <= texts for labels, texts in zip(axes, charts_in(page), strict=True))


def test_users_text_stays_text_and_nothing_is_fetched():
    odd = r"<script>$\frac$ & 網"
    page = page_of(fold({odd: 1}, size=6), source=odd, notes=[odd])
    assert "<script" not in page
    assert f'<p class="note">{html.escape(odd)}</p>' in page
    assert odd in charts_in(page)[0]
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))


def test_evolution():
    page = evolution_report([window(1, 0), window(2, 3)], "log.csv").html()
    assert "30.0% of open paths closed into triangles in the latest window, 6.00 times" in page
    assert "in 1 of the 2 windows" in page
    assert ">92.6%<small>50</small>" in page
    assert ["End of the window" in texts for texts in charts_in(page)] == [True] * 3


def test_evolution_of_a_network_where_nothing_happens():
    still = window(1, 0) | {"matrix": [[0] * 4] * 4, "counts": [[0] * 4] * 4, "likelihood": [0] * 4}
    assert "No open path closed" in evolution_report([still], "log.csv").html()


def test_numbers():
    values = 0, 0.013477, 0.99996, 12345.6, 2.5e-7, None
    assert list(map(numbers.figure, values)) == ["0", "0.0135", "1.00", "12,346", "2.50e-7", "n/a"]
    assert list(map(numbers.tick, (0, 0.25, 2500, 1e6, 2e-4))) == [
        "0",
        "0.25",
        "2.5k",
        "1M",
        "2e-4",
    ]
