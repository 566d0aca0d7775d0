import networkx as nx
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.events import generator


def test_a_generated_network_grows_like_a_social_one():
    events = tpp.generate(20_000, seed=1)
    graph = nx.from_pandas_edgelist(events, "src", "dst")
    degrees = sorted(degree for _, degree in graph.degree)
    assert len(events) == 20_000
    assert not (events.src == events.dst).any()
    assert 0.4 < graph.number_of_edges() / len(events) < 0.8
    assert degrees[-1] > 15 * degrees[len(degrees) // 2]
    assert nx.average_clustering(graph) > 5 * nx.density(graph)
    # The first tenth of the nodes arrive first, and have faded by the end.
    early = (events.src < 100) | (events.dst < 100)
    assert early[:1500].all()
    assert early[-2000:].mean() < 0.15


def test_the_seed_alone_decides_the_rows_and_communities_are_joined(spark, monkeypatch):
    monkeypatch.setattr(generator, "COMMUNITY_EVENTS", 400)
    one, again, other = (collect(tpp.generate(1001, seed)) for seed in (5, 5, 6))
    assert one == again != other
    assert len(one) == 1001
    assert [row[:2] for row in tpp.generate(spark, 1001, 5).collect()] == [row[:2] for row in one]
    assert 0 < sum(row.src % 3 != row.dst % 3 for row in one) < 100


def test_no_events_is_refused():
    with pytest.raises(tpp.InputError, match="`events`"):
        tpp.generate(0)
