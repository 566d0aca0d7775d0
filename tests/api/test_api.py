import oracle
import pytest

import tpp_spark as tpp

EVENTS = oracle.random_events(5)


@pytest.mark.classic
def test_the_callers_session_is_left_as_it_was(spark):
    def state():
        manager = spark._jsparkSession.sharedState().cacheManager()
        entries = manager.getClass().getDeclaredField("cachedData")  # Spark 3.5 has no getter.
        entries.setAccessible(True)
        cached = entries.get(manager).size()
        label = spark.sparkContext.getLocalProperty("spark.job.description")
        return sorted(spark.sql("SET").collect()), spark.catalog.listTables(), cached, label

    events = oracle.frame(spark, EVENTS).cache()
    before = state()
    scores = tpp.score(tpp.train("links", events, method="tem", horizon=3), events)
    assert state() == before
    assert scores.count() > 0
    events.unpersist()


def test_a_snapshot_is_a_graphframe_and_a_graphframe_is_events(spark):
    graph = tpp.snapshot(oracle.frame(spark, EVENTS), as_of=6)
    expected = oracle.graph(EVENTS, 6)
    assert sorted(map(tuple, graph.edges.collect())) == sorted(
        tuple(sorted(e)) for e in expected.edges
    )
    assert tpp.census(graph).summary["nodes"] == graph.vertices.count() == len(expected)


def test_inspect_counts_what_is_there(spark):
    facts, graph = tpp.inspect(oracle.frame(spark, EVENTS), blocks=3), oracle.graph(EVENTS, 99)
    kept = [event for event in EVENTS if event[0] != event[1]]
    assert (facts["nodes"], facts["links"]) == (len(graph), len(graph.edges))
    assert facts["repeats"] == len(kept) - len(graph.edges)
    assert facts["two_paths"] == sum(d * (d - 1) // 2 for _, d in graph.degree)
    hubs = sorted(graph.degree, key=lambda hub: (-hub[1], hub[0]))[:5]
    assert [(hub["id"], hub["degree"]) for hub in facts["hubs"]] == hubs
    for stretch in facts["arrivals"]:
        earlier = [row for row in facts["arrivals"] if row["from"] < stretch["from"]]
        assert sum(row["new_nodes"] for row in earlier) == len(
            oracle.graph(EVENTS, stretch["from"])
        )
    assert sum(row["events"] for row in facts["arrivals"]) == len(kept)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda e: tpp.train("link", e, horizon=2), "links or prominence"),
        (lambda e: tpp.train("links", e, horizon=2, method="tpp"), "not a method for links"),
        (lambda e: tpp.train("links", e, horizon=2, period=1), "--period doesn't apply"),
        (lambda e: tpp.train("links", e, horizon=2, windw=1), "windw"),
        (lambda e: tpp.train("links", e, horizon=2, window=2), "--window 8"),
        (lambda e: tpp.evaluate("links", e, horizon=2, methods=[]), "at least one method"),
        (lambda e: tpp.features("links", e, horizon=2, max_cells=999), "raise --max-cells"),
        (lambda e: tpp.train("links", e.drop("time"), horizon=2), "no time column"),
        (lambda e: tpp.evaluate("links", e, horizon=2, folds=9), "--folds 3"),
        (lambda e: tpp.evaluate("links", e.where("time < 3"), horizon=2), "of 2 --horizon 1"),
        (lambda e: tpp.evaluate("links", e.where("time < 1"), horizon=2), "too few distinct"),
        (lambda e: tpp.census(e, as_of=0), "no events before"),
        (lambda e: tpp.census(e, blocks=0), "--blocks"),
        (lambda e: tpp.census("events.csv"), "read_events"),
    ],
)
def test_bad_arguments_name_their_cause(spark, call, cause):
    with pytest.raises(tpp.InputError, match=cause):
        call(oracle.frame(spark, EVENTS))
