"""What users receive: each node's list, their own tables of pairs, and how lists are judged."""

import json
import random
from collections import Counter
from pathlib import Path

import oracle
import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp

EVENTS = oracle.growing_events(3, nodes=160, steps=12)
WHEN = {"as_of": 9, "horizon": 3}
GRAPH, FUTURE = oracle.graph(EVENTS, 9), oracle.graph(EVENTS, 12, 9)
NEW = {
    (u, v)
    for link in FUTURE.edges
    for u, v in (link, link[::-1])
    if u in GRAPH and v in GRAPH and v not in GRAPH[u]
}


@pytest.fixture(scope="module")
def models():
    methods = ("temporal", "popular", "aa", "tem")
    return {m: tpp.train("links", oracle.frame(None, EVENTS), method=m, **WHEN) for m in methods}


def scores(model, session=None, events=EVENTS, **options):
    found = tpp.score(model, oracle.frame(session, events), as_of=9, **options)
    return sorted(collect(found), key=lambda row: (row.src, row.dst))


def fold_of(session=None, **options):
    return tpp.evaluate("links", oracle.frame(session, EVENTS), **WHEN, **options).metrics["folds"][
        0
    ]


def test_list_metrics_are_those_of_the_rows_that_score_writes(session, models):
    fold = fold_of(session, methods=list(models), top_k=5, blocks=3)
    assert (fold["list_positives"], fold["known_nodes"]) == (len(NEW), len(GRAPH))
    for name, model in models.items():
        rows, lists = scores(model, top_k=5), fold["methods"][name]["lists"]
        hits = sum((row.src, row.dst) in NEW for row in rows)
        full = sum(row.rank == 5 for row in rows) / len(GRAPH)
        expected = {
            "k": 5,
            "hits": hits,
            "precision": hits / len(rows),
            "recall": hits / len(NEW),
            "full": full,
        }
        assert {key: lists[key] for key in expected} == expected
        assert lists["recall_interval"][0] < lists["recall"] < lists["recall_interval"][1]
        if model.predictor:
            assert lists["expected_hits"] == pytest.approx(sum(row.score for row in rows))


@pytest.mark.parametrize("blocks", [1, 5])
def test_popular_lists_the_strangers_of_greatest_novelty_even_for_a_hub(models, blocks):
    events = EVENTS + [(0, leaf, 8) for leaf in range(1, 3000) if leaf % 500]
    graph = oracle.graph(events, 9)
    novelty = {
        u: round(sum(1 / (1 + 8 * (9 - link["times"][0]) / 3) for link in graph[u].values()), 6)
        for u in graph
    }
    ranking = sorted(graph, key=lambda u: (-novelty[u], u))
    lists = tpp.score(
        models["popular"], oracle.frame(None, events), as_of=9, top_k=4, blocks=blocks
    )
    found = lists.groupby("src").dst.agg(list)
    for u in [0, *list(graph)[::40]]:
        assert found.get(u, []) == [v for v in ranking if v != u and v not in graph[u]][:4]


@pytest.mark.parametrize("k", [10, 100, 10**12])
def test_every_node_gets_a_full_list_of_strangers(models, k):
    rows = scores(models["temporal"], top_k=k)
    assert Counter(row.src for row in rows) == {
        u: min(k, len(GRAPH) - 1 - len(GRAPH[u])) for u in GRAPH
    }
    assert not any(row.src == row.dst or GRAPH.has_edge(row.src, row.dst) for row in rows)


def test_renaming_the_ids_or_swapping_ends_changes_only_ties(models):
    names = dict(enumerate(random.Random(0).sample(range(10**6), 160)))
    renamed = [(*random.Random(t + u).sample([names[u], names[v]], 2), t) for u, v, t in EVENTS]
    rows = scores(models["temporal"], events=renamed, blocks=3)
    assert sorted((row.src, row.rank, row.score) for row in rows) == sorted(
        (names[row.src], row.rank, row.score) for row in scores(models["temporal"])
    )


@pytest.mark.parametrize("method", ["temporal", "popular", "aa"])
def test_excluded_pairs_make_way_for_the_next_best(session, models, method):
    longer = scores(models[method], top_k=200 if method == "aa" else 10)
    barred = [(row.dst, row.src) for row in longer if row.rank <= 2] + [(-1, 3)]
    hub = max(GRAPH, key=GRAPH.degree)
    barred += [(hub, v) for v in sorted(GRAPH)[:-20]]
    rows = scores(models[method], session, top_k=3, exclude=barred, blocks=2)
    gone = set(map(frozenset, barred))
    assert not gone & {frozenset(row[:2]) for row in rows}
    for u in GRAPH:
        own = [row.dst for row in sorted(rows, key=lambda row: row.rank) if row.src == u]
        rest = [
            r.dst
            for r in sorted(longer, key=lambda r: r.rank)
            if r.src == u and frozenset(r[:2]) not in gone
        ]
        assert len(rest) < 3 or own == rest[:3]
        strangers = [
            v for v in GRAPH if v != u and v not in GRAPH[u] and frozenset((u, v)) not in gone
        ]
        assert method == "aa" or len(own) == min(3, len(strangers))


@pytest.mark.parametrize("method", ["temporal", "tem", "aa"])
def test_a_given_pair_scores_as_it_does_in_a_list(session, models, method):
    listed = {row[:2]: row.score for row in scores(models[method], top_k=2)}
    far = next((u, v) for u in GRAPH for v in GRAPH if u != v and not {u, *GRAPH[u]} & {*GRAPH[v]})
    nulls = dict.fromkeys([next(iter(GRAPH.edges)), (1, 1), (1, -5), (-5, -6)])
    expected = listed | {pair[::-1]: score for pair, score in listed.items()} | nulls
    rows = scores(models[method], session, pairs=[*expected, *expected, far], blocks=3)
    found = {row[:2]: row.score for row in rows}
    assert len(rows) == len(expected) + 1
    assert (
        found.pop(far)
        == {"tem": None, "aa": 0, "temporal": pytest.approx(0.5, abs=0.499999)}[method]
    )
    assert found == expected


def test_explanations_say_where_a_suggestion_came_from(session, models):
    rows = scores(models["temporal"], session, top_k=60, explain=True, nodes=sorted(GRAPH)[-15:])
    assert len({row.source for row in rows}) == 3
    for row in rows:
        assert row.common_neighbours == len(set(GRAPH[row.src]) & set(GRAPH[row.dst]))
        assert ("in common" in row.source) == (row.common_neighbours > 0)
        assert all(" " in reason.description for reason in row.reasons)
    pairs = [rows[0][:2], (1, -5), next(iter(GRAPH.edges))]
    given = {row[:2]: row for row in scores(models["temporal"], session, pairs=pairs, explain=True)}
    assert [given[pair].reasons for pair in pairs] == [rows[0].reasons, None, None]


def test_predictions_from_anywhere_are_judged_like_a_method(session, models):
    rows = [row[:3] for row in scores(models["temporal"], top_k=12)]
    noise = [(*link, 9.0) for link in GRAPH.edges] + [(0, -1, 9.0), (*rows[0][:2], -1.0)]
    table = pd.DataFrame(rows[::-1] + noise, columns=["source", "target", "probability"])
    fold = fold_of(
        session, models={"model": models["temporal"]}, predictions={"table": table}, blocks=2
    )
    lists = {name: method["lists"] for name, method in fold["methods"].items()}
    del lists["model"]["expected_hits"]
    assert lists == {"model": lists["table"], "table": lists["model"]}


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_last_months_lists_are_checked_and_later_ones_refused(cli, form):
    oracle.frame(None, [(f"@{u}", f"={v}".replace("=", "@"), t) for u, v, t in EVENTS]).to_csv(
        "e.csv", index=False
    )
    for step in (9, 10):
        cli("train", "links", "e.csv", "--horizon", 2, "--as-of", step, "--out", f"{step}.json")
    for model, step in ((9, 9), (9, 10), (10, 9)):
        cli(
            "score",
            f"{model}.json",
            "e.csv",
            "--as-of",
            step,
            "--out",
            f"{model}-{step}",
            "--format",
            form,
        )
    test = ["evaluate", "links", "e.csv", "--horizon", 2, "--as-of", 9, "--out", "test"]
    printed = cli(*test, "--predictions", "old=9-9", "--model", "same=9.json").out
    assert "came true" in printed
    assert "came true" in Path("test/report.html").read_text()
    methods = json.loads(Path("test/metrics.json").read_text())["folds"][0]["methods"]
    assert methods["old"]["lists"]["hits"] == methods["same"]["lists"]["hits"] > 0
    for later in ("9-10", "10-9", f"9-10/links{'.csv' * (form == 'csv')}"):
        assert (
            "know of what follows"
            in cli(*test, "--overwrite", "--predictions", f"x={later}", status=2).err
        )
    assert "NAME=PATH" in cli(*test, "--model", "9.json", status=2).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("src,dst\n1,ann\n", "not of the events' type"),
        ("src,dst\n1,2\n3,\n", "lacks an id"),
        ("src,dst\n1,2\n2,3\n3,4,5\n", "another number of fields"),
        ("1\n2\n", "Name them src, dst"),
        ("src,dst\n7777,8888\n", "None of the 1 pairs"),
    ],
)
def test_a_bad_table_of_pairs_is_named(models, tmp_path, text, cause):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(tpp.InputError, match=cause):
        scores(models["aa"], exclude=tmp_path / "pairs.csv")


@pytest.mark.parametrize(
    "text", ["1,100\n", "\ufeffFrom;To;Note\r\n 1 ;100;x\r\n\r\n", "a\tb\n1\t100"]
)
def test_a_table_of_pairs_is_read_as_events_are(models, tmp_path, text):
    (tmp_path / "pairs.csv").write_bytes(text.encode())
    assert [row[:2] for row in scores(models["aa"], pairs=tmp_path / "pairs.csv")] == [(1, 100)]


def test_a_table_without_pairs_excludes_nothing(models, tmp_path):
    (tmp_path / "none.csv").write_text("src,dst\n")
    for nothing in ([], tmp_path / "none.csv"):
        assert scores(models["temporal"], exclude=nothing) == scores(models["temporal"])


def purchases(users=300, items=120, groups=6):
    """Each user mostly buys the items of one group."""
    draw = random.Random(0)

    def item(user):
        group = user % groups if draw.random() < 0.9 else draw.randrange(groups)
        return group + groups * int(items / groups * draw.random() ** 2)

    rows = [
        (user, item(user), step) for step in range(12) for user in draw.sample(range(users), 200)
    ]
    return pd.DataFrame(rows, columns=["user", "item", "step"])


@pytest.mark.parametrize("told_by", ["names", "roles"])
def test_two_sides_get_partners_from_each_other_and_beat_popular(told_by):
    log = purchases()
    if told_by == "roles":
        log = pd.DataFrame(
            {
                "src": "user:" + log.user.astype(str),
                "dst": "item:" + log.item.astype(str),
                "time": log.step,
            }
        )
    found = tpp.predict("links", log, horizon=2)
    methods = found.metrics["folds"][0]["methods"]
    assert methods["temporal"]["lists"]["recall"] > 1.5 * methods["popular"]["lists"]["recall"]
    assert methods["temporal"]["lists"]["full"] == 1
    assert methods["temporal"]["aupr"] is None
    assert "came true" in found._repr_html_()
    assert (found.scores.src.str[:4] != found.scores.dst.str[:4]).all()
    given = tpp.score(
        found.model, log, pairs=[("user:1", "user:2"), found.scores.iloc[0, :2].tolist()]
    )
    assert given.score.fillna(-1).tolist() == [found.scores.score[0], -1]
    assert tpp.features("links", log, horizon=2).label.any()
    assert tpp.evaluate("links", log, horizon=2).table.method.tolist() == ["temporal", "popular"]
    with pytest.raises(tpp.InputError, match="two-sided"):
        tpp.train("links", log, horizon=2, method="tem")
    with pytest.raises(tpp.InputError, match="only the model's log was two-sided"):
        tpp.score(found.model, oracle.frame(None, EVENTS))


def test_pairs_of_a_two_sided_log_may_be_written_as_its_events_are(session):
    log = session.createDataFrame(purchases()) if session else purchases()
    model = tpp.train("links", log, horizon=2, method="popular")
    rows = collect(tpp.score(model, log, pairs=pd.DataFrame({"item": [0], "user": [1]})))
    assert [row[:2] for row in rows] == [("user:1", "item:0")]


def test_with_direction_only_users_get_lists_and_attributes_may_name_their_side():
    kinds = pd.DataFrame({"kind": [f"k{item % 6}" for item in range(120)], "item": range(120)})
    found = tpp.predict("links", purchases(), horizon=2, directed=True, attributes=kinds)
    assert set(found.scores.src.str[:4]) == {"user"}
