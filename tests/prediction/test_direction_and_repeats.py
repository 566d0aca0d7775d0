"""Ordered pairs, repeats and weights."""

import math
import random
from collections import defaultdict

import oracle
import pandas as pd
import pytest
from oracle import collect
from sklearn.metrics import average_precision_score

import tpp_spark as tpp

WHEN = {"as_of": 9, "horizon": 3}


def mail(seed=0, nodes=120):
    """Some write much and others are written to. Half of all mail gets a reply."""
    draw, events = random.Random(seed), []
    writes, draws = ([draw.lognormvariate(0, 1.2) for _ in range(nodes)] for _ in range(2))
    for time in range(12):
        for _ in range(110):
            u, v = (draw.choices(range(nodes), weights)[0] for weights in (writes, draws))
            events += [(u, v, time)] + [(v, u, time + draw.randint(1, 2))] * (draw.random() < 0.5)
            events += [(u, v, time + step) for step in range(1, 6) if (u + v) % 7 == 0]
    return [(u, v, time) for u, v, time in events if u != v and time < 12]


EVENTS = mail()
LOG = oracle.frame(None, EVENTS)
GOALS = [(True, "new"), (False, "repeat"), (True, "repeat"), (False, "all"), (True, "all")]


def arcs(events, since, until, directed):
    found = {(u, v) for u, v, time in events if since <= time < until}
    return found if directed else found | {(v, u) for u, v in found}


def positives(events, directed, links):
    before, known = arcs(events, 0, 9, directed), set(oracle.graph(events, 9))
    later = {pair for pair in arcs(events, 9, 12, directed) if set(pair) <= known}
    return {"new": later - before, "repeat": later & before, "all": later}[links]


def fold_of(log=LOG, **options):
    return tpp.evaluate("links", log, **WHEN, **options).metrics["folds"][0]


def rows_of(model, log=LOG, **options):
    return sorted(map(tuple, collect(tpp.score(model, log, as_of=9, **options))))


@pytest.mark.parametrize(("directed", "links"), GOALS)
def test_lists_hold_open_pairs_and_are_judged_by_them(directed, links):
    goal = {"directed": directed, "links": links}
    model, truth = tpp.train("links", LOG, **WHEN, **goal), positives(EVENTS, directed, links)
    rows, before = rows_of(model), arcs(EVENTS, 0, 9, directed)
    assert {row[:2] in before for row in rows} == {
        "new": {False},
        "repeat": {True},
        "all": {False, True},
    }[links]
    fold = fold_of(methods="temporal", blocks=3, **goal)
    assert fold["list_positives"] == len(truth)
    assert fold["methods"]["temporal"]["lists"]["hits"] == sum(row[:2] in truth for row in rows)
    given = rows_of(model, pairs=[row[:2] for row in rows[::9]])
    assert given == [row[:3] for row in rows[::9]]
    table = tpp.features("links", LOG, methods="temporal", **WHEN, **goal)
    pairs = list(zip(table.src, table.dst, strict=True))
    assert table.label.tolist() == [pair in truth for pair in pairs]


@pytest.mark.parametrize("directed", [False, True])
def test_recent_is_the_faded_events_and_its_aupr_is_exact(session, directed):
    faded = defaultdict(float)
    for u, v, time in (event for event in EVENTS if event[2] < 9):
        faded[(u, v) if directed else (min(u, v), max(u, v))] += 1 / (1 + 8 * (9 - time) / 3)
    goal = {"directed": directed, "links": "repeat"}
    model = tpp.train("links", LOG, method="recent", **WHEN, **goal)
    scores = {row[:2]: row[2] for row in rows_of(model, top_k=999) if row[:2] in faded}
    assert scores == pytest.approx(faded, rel=1e-6)
    truth = positives(EVENTS, directed, "repeat")
    fold = fold_of(oracle.frame(session, EVENTS), methods="recent", blocks=2, **goal)
    assert fold["candidates"] == len(faded)
    assert fold["methods"]["recent"]["aupr"] == pytest.approx(
        average_precision_score([pair in truth for pair in scores], list(scores.values()))
    )


def test_directed_candidates_are_the_open_ordered_pairs_within_two_steps():
    graph, before = oracle.graph(EVENTS, 9), arcs(EVENTS, 0, 9, True)
    common = {pair: len(centres) for pair, centres in oracle.candidates(graph).items()}
    common |= {(v, u): count for (u, v), count in common.items()}
    common |= {(v, u): -1 for u, v in before if (v, u) not in before}
    fold, truth = fold_of(methods="cn", directed=True, blocks=3), positives(EVENTS, True, "new")
    assert (fold["candidates"], fold["positives"]) == (len(common), len(truth & common.keys()))
    assert fold["methods"]["cn"]["aupr"] == pytest.approx(
        average_precision_score([pair in truth for pair in common], list(common.values()))
    )


def test_direction_finds_replies_that_an_undirected_model_cannot():
    plain = tpp.train("links", LOG, **WHEN)
    methods = fold_of(methods="temporal", models={"plain": plain}, directed=True)["methods"]
    assert methods["temporal"]["lists"]["hits"] > 1.3 * methods["plain"]["lists"]["hits"]
    with pytest.raises(tpp.InputError, match="predicts directed links"):
        fold_of(models={"one way": tpp.train("links", LOG, directed=True, **WHEN)})


@pytest.mark.parametrize("method", ["temporal", "cn", "pa"])
def test_a_directed_exclusion_bars_one_way_only(method):
    model = tpp.train("links", LOG, method=method, directed=True, **WHEN)
    listed = {row[:2] for row in rows_of(model)}
    u, v = min(pair for pair in listed if pair[::-1] in listed)
    assert {(u, v), (v, u)} & {row[:2] for row in rows_of(model, exclude=[(u, v)])} == {(v, u)}


def weighted(events, seed=0):
    draw = random.Random(seed)
    weights = [draw.choice([-3, 0, 1, 1, 2.5, 40]) for _ in events]
    return oracle.frame(None, events).assign(amount=weights)


def test_an_event_of_negative_weight_makes_no_link():
    log = weighted(EVENTS)
    kept, options = log[log.amount >= 0].drop(columns="amount"), {"columns": "weight=amount"}
    assert tpp.census(log, **options).summary == tpp.census(kept).summary
    assert fold_of(log, methods="aa,popular", **options) == fold_of(kept, methods="aa,popular")
    assert tpp.inspect(log, **options)["negative_events"] == len(log) - len(kept)


def test_weights_that_foretell_a_repeat_are_learnt_and_travel_in_the_model():
    draw, events = random.Random(0), []
    for time in range(12):
        for u, v in (draw.sample(range(150), 2) for _ in range(80)):
            events.append((u, v, time, amount := draw.choice([1, 100])))
            events += [(u, v, time + 3, 1)] * (amount > 1 and time < 9)
    log = pd.DataFrame(events, columns=["src", "dst", "time", "amount"])
    plain, told = (
        fold_of(log, methods="temporal", links="repeat", **columns)["methods"]["temporal"]["aupr"]
        for columns in ({}, {"columns": "weight=amount"})
    )
    assert told > 1.5 * plain
    model = tpp.train("links", log, columns="weight=amount", links="repeat", **WHEN)
    assert rows_of(model, log) == rows_of(model, log, columns="weight=amount")
    with pytest.raises(tpp.InputError, match="learnt from the weights in 'amount'"):
        rows_of(model, log.drop(columns="amount"))


@pytest.mark.parametrize("task", ["links", "prominence"])
@pytest.mark.parametrize("directed", [False, True])
def test_the_future_the_engine_and_unused_direction_change_nothing(session, task, directed):
    log = weighted(EVENTS if task == "links" else oracle.growing_events(1, steps=12))
    other = pd.concat([log[log.time < 9], weighted(mail(1), 1).query("time >= 9")])
    other = other.sample(frac=1, random_state=0, ignore_index=True)
    if not directed:
        other.loc[::2, ["src", "dst"]] = other.loc[::2, ["dst", "src"]].to_numpy()
    options = {"columns": "weight=amount", "directed": directed, "as_of": 9}
    options |= {"horizon": 4, "links": "all"} if task == "links" else {"horizon": 2}
    model = tpp.train(task, log, **options)
    if not session:
        assert tpp.train(task, other, blocks=3, **options).to_json() == model.to_json()
    other = session.createDataFrame(other) if session else other
    assert rows_of(model, other, blocks=2) == rows_of(model, log)


@pytest.mark.parametrize("weight", ["much", "", "inf", '"1,5"'])
def test_a_bad_weight_is_named(cli, tmp_path, weight):
    (tmp_path / "e.csv").write_text(f"src,dst,time,amount\n1,2,1,5\n2,3,2,{weight}\n3,4,3,1\n")
    assert "a weight that is" in cli("inspect", "e.csv", "--columns", "weight=amount", status=2).err


def test_inspect_points_out_direction_and_an_unused_weight(cli):
    weighted(EVENTS).to_csv("mail.csv", index=False)
    printed = cli("inspect", "mail.csv").out
    assert "--directed" in printed
    assert "weight=amount" in printed
    # Some exports write every event once from each end.
    mirrored = oracle.frame(None, EVENTS + [(v, u, time) for u, v, time in EVENTS])
    assert not tpp.inspect(mirrored)["looks_directed"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "recent"}, "needs `links='repeat'`"),
        ({"method": "popular", "links": "repeat"}, "lists strangers"),
        ({"method": "tem", "directed": True}, "only new links without a direction"),
    ],
)
def test_a_method_that_cannot_serve_says_so(options, cause):
    with pytest.raises(tpp.InputError, match=cause):
        tpp.train("links", LOG, **WHEN, **options)


def test_features_of_direction_history_and_weight_follow_their_descriptions():
    log = weighted(EVENTS)
    table = tpp.features(
        "links", log, columns="weight=amount", directed=True, links="all", blocks=3, **WHEN
    )
    known = log[log.time < 9].assign(faded=lambda rows: 1 / (1 + 8 * (9 - rows.time) / 3))
    good, bad = known[known.amount >= 0], known[known.amount < 0]
    for row in table.sample(40, random_state=0).itertuples():
        sent, received = good[good.src == row.src], good[good.dst == row.dst]
        back = good[(good.src == row.dst) & (good.dst == row.src)]
        own = pd.concat([sent[sent.dst == row.dst], back])
        expected = {
            "links_out_first": sent.dst.nunique(),
            "busy_in_second": received.faded.sum(),
            "sent_count": len(own) - len(back),
            "back_faded": back.faded.sum(),
            "between_count": len(own),
            "own_amount": (own.amount * own.faded).sum() ** 0.25,
            "amount_out_first": (sent.amount * sent.faded).sum() ** 0.25,
            "negatives_in_second": bad[bad.dst == row.dst].faded.sum(),
        }
        found = {name: math.exp(getattr(row, f"log_{name}")) - 0.01 for name in expected}
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-6)
        chain = set(sent.dst) & set(received.src)
        assert (row.log_common_out_in > math.log(0.0101)) == bool(chain)
