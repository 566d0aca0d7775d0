import doctest
import html
import inspect
from contextlib import suppress

import oracle
import pandas as pd
import pyarrow as pa
import pytest

import tpp_spark as tpp

EVENTS = oracle.random_events(5)
CN = tpp.train("links", oracle.frame(None, EVENTS), method="cn", horizon=2)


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


def test_inspect_counts_what_is_there(session):
    facts, graph = tpp.inspect(oracle.frame(session, EVENTS), blocks=3), oracle.graph(EVENTS, 99)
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
        (lambda e: tpp.train("links", e, horizon=2, period=1), "`period` doesn't apply"),
        (lambda e: tpp.train("links", e, horizon=2, windw=1), "windw"),
        (lambda e: tpp.train("links", e, horizon=2, window=2), "`window='8'`"),
        (lambda e: tpp.evaluate("links", e, horizon=2, methods=[]), "at least one method"),
        (lambda e: tpp.features("links", e, horizon=2, max_cells=999), "raise `max_cells`"),
        (lambda e: tpp.train("links", e.drop(columns="time"), horizon=2), "no time column"),
        (lambda e: tpp.evaluate("links", e, horizon=2, folds=9), "`folds=3`"),
        (lambda e: tpp.evaluate("links", e[e.time < 3], horizon=2), "`as_of=2` `horizon='1'`"),
        (lambda e: tpp.evaluate("links", e[e.time < 1], horizon=2), "too few distinct"),
        (lambda e: tpp.census(e, as_of=0), "no events before"),
        (lambda e: tpp.census(e, blocks=0), "`blocks`"),
        (lambda e: tpp.census("absent.csv"), "does not exist"),
        (lambda e: tpp.census(e.values), "not a ndarray"),
        (lambda e: tpp.census(e, engine="dask"), "`engine`"),
        (lambda e: tpp.census(e, asof=3), "`asof`: there is no such setting"),
        (lambda e: tpp.census(tpp.read_events(e), columns="src,dst"), "read already"),
        (lambda e: tpp.score(CN, e, nodes=[]), "lists no nodes"),
        (lambda e: tpp.score(CN, e, nodes=e), "lists pairs"),
        (lambda e: tpp.score(CN, e, nodes=["nobody"]), "None of the 1 listed"),
        (lambda e: tpp.evaluate("links", e, horizon=2, other_network=["x"]), "not among"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(tpp.InputError, match=cause):
        call(oracle.frame(None, EVENTS))


#: For each public function, arguments that work.
CALLS = {
    "census": {},
    "degree_discount": {"count": 2},
    "evaluate": {"task": "links", "horizon": 2, "methods": "cn"},
    "evolution": {"period": 3},
    "features": {"task": "links", "horizon": 2, "methods": "cn"},
    "generate": {"events": 10},
    "influence": {},
    "inspect": {},
    "load_model": {"path": "model.json"},
    "needs_graphframes": {"task": "links"},
    "predict": {"task": "links", "horizon": 2, "method": "cn"},
    "read_events": {},
    "save_model": {"model": CN, "path": "model.json"},
    "score": {"model": CN},
    "spread": {"seeds": [EVENTS[0][0]], "trials": 2},
    "train": {"task": "links", "horizon": 2, "method": "cn"},
}


@pytest.mark.parametrize("name", CALLS)
def test_no_odd_argument_ends_in_a_traceback(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tpp.save_model(CN, "model.json")
    function, log = getattr(tpp, name), tpp.read_events(oracle.frame(None, EVENTS))
    names = inspect.signature(function).parameters.keys() - {"options", "settings", "verify"}
    good = dict.fromkeys(names & {"events", "source"}, log) | CALLS[name]
    function(**good)
    for argument in names | CALLS[name].keys():
        for odd in (None, -1, 1.5, float("nan"), "", "x", [], [None], [[1]], {"a": 1}, object()):
            with suppress(tpp.InputError):
                function(**good | {argument: odd})


@pytest.mark.parametrize("name", [name for name in CALLS if "model" not in name])
def test_the_example_in_the_docstring(name):
    rows = [(0, 1, 1), (0, 2, 2), (1, 2, 3), (2, 3, 3), (3, 4, 3)]
    names = {one: getattr(tpp, one) for one in tpp.__all__}
    names |= {"pd": pd, "five_nodes": oracle.frame(None, rows)}
    (examples,) = doctest.DocTestFinder().find(getattr(tpp, name), globs=names)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert (failed, tried > 0) == (0, True)


def test_paths_pandas_and_arrow_give_the_same_pandas_result(tmp_path):
    events = oracle.frame(None, EVENTS).assign(odd=[{1}, 2] * (len(EVENTS) // 2))
    events.to_csv(tmp_path / "events.csv")
    arrow = pa.Table.from_pandas(events.drop(columns="odd"))
    expected = tpp.score(CN, events)
    assert isinstance(expected, pd.DataFrame)
    for source in (tmp_path / "events.csv", arrow, events.set_index(["src", "dst"])):
        pd.testing.assert_frame_equal(tpp.score(CN, source, blocks=3), expected)
    some = sorted(set(expected.src))[:2]
    for nodes in (some, set(some), pd.Series(some), pd.DataFrame({"id": some}), pa.array(some)):
        assert set(tpp.score(CN, events, nodes=nodes).src) == set(some)


def test_an_evaluation_writes_its_report_and_shows_it_in_a_notebook(tmp_path):
    found = tpp.evaluate("links", oracle.frame(None, EVENTS), horizon=2, methods="cn,aa")
    found.write_report(tmp_path / "report.html")
    assert html.escape((tmp_path / "report.html").read_text()) in found._repr_html_()


@pytest.mark.parametrize("form", ["file", "DataFrame"])
def test_a_lazy_result_notices_that_its_events_were_replaced(spark, tmp_path, form):
    path, events = tmp_path / "events.csv", oracle.frame(None, EVENTS)
    events.to_csv(path, index=False)
    table = spark.read.csv(f"file://{path}", "src long, dst long, time long", header=True)
    scores = tpp.score(CN, tpp.read_events(spark, path) if form == "file" else table)
    assert scores.count() > 0
    events.assign(time=9 - events.time).to_csv(path, index=False)
    with pytest.raises(Exception, match="events have changed since they were read"):
        scores.collect()
