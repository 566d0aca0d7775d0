"""Tables of numbers and categories for each node."""

import random
from pathlib import Path

import oracle
import pandas as pd
import pytest
from oracle import collect

import tpp_spark as tpp

WHEN = {"as_of": 9, "horizon": 3}
NODES, TEAMS = 600, 50


def office(partner_of):
    """So sparse that the links alone say little about who belongs with whom."""
    draw = random.Random(0)
    ends = [(draw.randrange(NODES), time) for time in range(12) for _ in range(130)]
    return oracle.frame(None, [(u, partner_of(u, draw) % NODES, time) for u, time in ends])


LOG = office(lambda u, draw: u + draw.choice([1, TEAMS]) * draw.randrange(1, NODES))
STAFF = pd.DataFrame(
    {
        "id": range(NODES),
        "team": [None if node % 17 == 0 else f"team {node % TEAMS}" for node in range(NODES)],
        "age": [None if node % 13 == 0 else 20 + node * 7 % 41 for node in range(NODES)],
        "badge": [f"secret-{node}" for node in range(NODES)],
    }
)


def lists_of(log=LOG, **options):
    (fold,) = tpp.evaluate("links", log, methods="temporal", **WHEN, **options).metrics["folds"]
    return fold["methods"]["temporal"]["lists"]


def rows_of(model, attributes, log=LOG, **options):
    return sorted(
        map(tuple, collect(tpp.score(model, log, as_of=9, attributes=attributes, **options)))
    )


@pytest.fixture(scope="module")
def model():
    return tpp.train("links", LOG, attributes=STAFF, **WHEN)


def test_a_category_that_steers_links_raises_recall_and_noise_does_not():
    plain, draw = lists_of(), random.Random(1)
    assert lists_of(attributes=STAFF)["recall"] > 1.25 * plain["recall"]
    noise = STAFF.assign(
        team=draw.sample(list(STAFF.team), NODES), age=draw.sample(range(NODES), NODES)
    )
    weighted = LOG.assign(weight=[draw.random() for _ in LOG.index])
    low, high = plain["recall_interval"]
    assert low < lists_of(attributes=noise)["recall"] < high
    assert low < lists_of(weighted, columns="weight=weight")["recall"] < high


def test_a_number_that_steers_links_raises_recall():
    log = office(lambda u, draw: u + draw.choice([-1, 1]) * draw.randint(1, 20))
    along = pd.DataFrame({"id": range(NODES), "km": [node / 7 for node in range(NODES)]})
    assert lists_of(log, attributes=along)["recall"] > 1.1 * lists_of(log)["recall"]


def test_an_attribute_foretells_prominence():
    draw = random.Random(0)
    events = [(node, draw.randrange(node), node // 50) for node in range(1, 700)]
    events += [(u, draw.randrange(u), u // 50 + 2) for u in range(5, 700, 5) for _ in range(6)]
    rank = pd.DataFrame({"id": range(700), "rank": ["chief", *["clerk"] * 4] * 140})
    plain, told = (
        tpp.evaluate(
            "prominence",
            oracle.frame(None, events),
            methods="temporal",
            horizon=3,
            as_of=11,
            period=1,
            attributes=table,
        ).table.aupr[0]
        for table in (None, rank)
    )
    assert told > 1.5 * plain


def test_the_model_holds_no_value_and_needs_the_table(model):
    assert "secret" not in model.to_json()
    assert "team 1" not in model.to_json()
    with pytest.raises(tpp.InputError, match="learnt from the attributes team, age, badge"):
        rows_of(model, None)
    with pytest.raises(tpp.InputError, match="has no attribute 'age'"):
        rows_of(model, STAFF.drop(columns="age"))
    with pytest.raises(tpp.InputError, match="learnt from no attributes"):
        rows_of(tpp.train("links", LOG, method="aa", **WHEN), STAFF)


def test_unseen_categories_serve_like_those_of_training(model):
    def hits(table):
        return sum((row[0] - row[1]) % TEAMS == 0 for row in rows_of(model, table))

    assert hits(STAFF.assign(team="new " + STAFF.team)) == hits(STAFF)


def test_rows_from_the_cutoff_on_and_the_engine_change_nothing(session, model):
    later = STAFF.assign(team=STAFF.team[::-1].to_numpy(), age=1, time=9)
    outdated = later.assign(time=-5)
    timed = pd.concat([later, STAFF.assign(time=-1), outdated], ignore_index=True)
    if not session:
        assert (
            tpp.train("links", LOG, attributes=timed, blocks=3, **WHEN).to_json() == model.to_json()
        )
    log = session.createDataFrame(LOG) if session else LOG
    assert rows_of(model, timed, log, blocks=2) == rows_of(model, STAFF)


def test_the_commands_take_a_table_as_a_spreadsheet_saves_it(cli, model):
    LOG.to_csv("e.csv", index=False)
    STAFF.to_csv("staff.csv", sep=";", encoding="utf-8-sig", lineterminator="\r\n")
    given = ["e.csv", "--as-of", 9, "--attributes", "staff.csv"]
    cli("predict", "links", *given, "--horizon", 3, "--explain", "--out", "p")
    assert Path("p/model.json").read_text() == model.to_json()
    links = pd.read_parquet("p/links")
    assert "Nodes with their attributes tend to link" in set(links.source)
    assert any("same team" in why["description"] for row in links.reasons for why in row)
    cli("features", "links", *given, "--horizon", 3, "--out", "f")
    table = pd.read_parquet("f/features").query("missing_team == 0")
    assert table.same_team.tolist() == ((table.src - table.dst) % TEAMS == 0).tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,age\n1,30\n2,old\n3,40\n", "no number in the number column 'age'"),
        ("id,age\n1,30\n1,31\n", "2 rows for the id 1"),
        ("id,age\nann,30\n", "not of the events' type"),
        ("id,age\n-1,30\n", "no id in common"),
        ("id,age\n", "no id in common"),
        ("1,30\n2,31\n", "a column named id"),
        ("id\n1\n", "0 attributes"),
        ("id,age,time\n1,30,2024-01-01\n", "count time as the events do"),
    ],
)
def test_a_bad_table_is_named(tmp_path, text, cause):
    (tmp_path / "staff.csv").write_text(text)
    with pytest.raises(tpp.InputError, match=cause):
        tpp.train("links", LOG, attributes=tmp_path / "staff.csv", **WHEN)
