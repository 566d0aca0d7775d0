import sys
from pathlib import Path

import pytest

from tpp_spark.errors import InputError
from tpp_spark.study.plan import Plan
from tpp_spark.study.running import check

PAPER = str(Path(__file__).resolve().parents[2] / "conf" / "paper.toml")
NETWORK = """
[networks.a]
events = "a.csv"
links = { horizon = 1 }
prominence = { horizon = 2 }
"""


@pytest.fixture
def load(tmp_path):
    def loaded(text):
        (tmp_path / "plan.toml").write_text(text)
        plan = Plan.load(str(tmp_path / "plan.toml"))
        check(plan)
        return plan

    return loaded


def test_the_published_figures_name_the_papers_networks_and_methods():
    plan = Plan.load(PAPER, "data")
    published = plan.published_figures()
    assert plan.networks["Condmat"].events == "data/condmat.csv.gz"
    assert published.links.keys() == published.prominence.keys() == plan.networks.keys()
    assert published.links["Enron"].keys() < set(plan.methods.links)
    assert published.links_transfer.keys() < set(plan.methods.links_transfer)
    assert published.prominence_transfer.keys() < set(plan.methods.prominence_transfer)


def test_events_lie_beside_the_file_unless_their_path_is_whole(load, tmp_path):
    assert load(NETWORK).networks["a"].events.endswith(f"{tmp_path}/a.csv")
    assert load(NETWORK.replace("a.csv", "table:a")).networks["a"].events == "table:a"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "networks: this is required"),
        ("networks = [", "as TOML"),
        (NETWORK.replace("horizon = 1", "horizn = 1"), "networks.a.links.horizn: no such setting"),
        (NETWORK.replace("= 1", "= 1, period = 1"), "a: `period` doesn't apply to links"),
        (NETWORK + "skip = ['links']", "networks.a.skip.0: .*'spread'"),
        (NETWORK + "[methods]\nlinks = ['tpp']", "methods.links: 'tpp' is not a method"),
        (NETWORK + "[methods]\nlinks = []", "methods.links"),
        ("published = 'none.toml'" + NETWORK, "none.toml: it does not exist"),
    ],
)
def test_mistakes_are_named_before_spark_starts(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_only_pagerank_needs_graphframes(load):
    skip = "skip = ['concentration', 'significance']\n"
    methods = "[methods]\nprominence = ['tpp']\nprominence_transfer = []"
    assert load(NETWORK + skip).needs_graphframes
    assert load(NETWORK + methods).needs_graphframes
    assert not load(NETWORK + skip + methods).needs_graphframes


def test_only_spread_needs_the_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "cynetdiff", None)
    load(NETWORK + "skip = ['spread']")
    with pytest.raises(InputError, match=r"tpp-spark\[study\]"):
        load(NETWORK)
