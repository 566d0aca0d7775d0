import random

import pytest

from tpp_spark.errors import InputError
from tpp_spark.events.infer.roles import assign_roles
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet

UNIX = 1_600_000_000


def roles(names, sample=(), **options):
    sample = [[str(cell) for cell in row] for row in sample]
    names = names.split(",") if names else None
    table = Sheet(names, len(names or sample[0]), pick=None, sample=lambda: sample)
    return assign_roles(table, ReadOptions(**options))


def contacts(row, ids=range(1, 60)):
    draw = random.Random(1)
    return [row(step, *draw.sample(ids, 2), draw.randint(1, 5)) for step in range(200)]


@pytest.mark.parametrize(
    ("names", "src", "dst", "time"),
    [
        ("Source,Target,Weight,Timestamp", 0, 1, 3),
        ("DATE,TO,FROM", 2, 1, 0),
        ("sender_id,recipient_id,sent_at", 0, 1, 2),
        (",u,i,ts,label,idx", 1, 2, 3),
        ("FromNodeId,ToNodeId,year", 0, 1, 2),
        ("from_address,to_address,block_timestamp", 0, 1, 2),
        ("t,i,j", 1, 2, 0),
        ("user_a,user_b,time,day", 0, 1, 2),
        ("author1,author2,step", 0, 1, 2),
        ("src,dst,src_port,dst_port,ts", 0, 1, 4),
    ],
)
def test_usual_names(names, src, dst, time):
    found = roles(names)
    assert (found.positions, found.two_sided) == ({"src": src, "dst": dst, "time": time}, False)


def test_a_period_is_not_the_ends():
    with pytest.raises(InputError, match="two ends"):
        roles("host,guest,from,to", [("ann", "bo", "2024-01-01", "2024-01-05")])


def test_a_weight_is_not_a_time():
    found = roles("src,dst,weight", contacts(lambda t, u, v, w: (u, v, w)))
    assert found.positions == {"src": 0, "dst": 1}


def test_an_oddly_named_column_of_dates_is_the_time():
    found = roles("src,dst,weight,Datum", [(1, 2, 5, "31.01.2024")])
    assert found.positions == {"src": 0, "dst": 1, "time": 3}


@pytest.mark.parametrize("names", ["user_id,item_id,timestamp", "userId,movieId,rating,timestamp"])
def test_users_and_items_are_two_sides_unless_merged(names):
    assert roles(names).two_sided
    assert roles(names, columns="src,dst").two_sided
    assert not roles(names, sides="one").two_sided


@pytest.mark.parametrize(
    ("columns", "positions"),
    [
        ("src=B, dst=a, time=when?", {"src": 1, "dst": 0, "time": 2}),
        ("time,_,dst,src", {"time": 0, "dst": 2, "src": 3}),
        ("src,dst", {"src": 0, "dst": 1}),
        ("group=a,member=b", {"group": 0, "member": 1, "time": 2}),
    ],
)
def test_stated_columns(columns, positions):
    assert roles("a,b,when?,d", columns=columns).positions == positions


@pytest.mark.parametrize(
    ("names", "columns", "message"),
    [
        ("paper,author,time", None, "group=NAME"),
        ("home,away,score1,score2,date", None, "two ends"),
        ("from,to,sender,recipient,time", None, "`columns"),
        ("src,dst,created_at,sent_at", None, "created_at or sent_at"),
        ("src,dst,year,week", None, "year or week"),
        ("a,b,c", "src=a,dst=z", "'z'.*'a', 'b', 'c'"),
        ("a,b,c", "src=a,dst=a", "twice"),
        ("a,b,c", "from,to,time", "Cannot use"),
        ("a,b,c", "src,dst,_,time", "3 columns"),
    ],
)
def test_doubtful_names_ask(names, columns, message):
    with pytest.raises(InputError, match=message):
        roles(names, columns=columns)


@pytest.mark.parametrize(
    ("row", "positions"),
    [
        (lambda t, u, v, w: (u, v), (0, 1)),
        (lambda t, u, v, w: (u, v, t // 10), (0, 1, 2)),
        (lambda t, u, v, w: (u, v, 2000 + w), (0, 1, 2)),
        (lambda t, u, v, w: (u, v, 1, t), (0, 1, 3)),
        (lambda t, u, v, w: (u, v, w, UNIX - t * u), (0, 1, 3)),
        (lambda t, u, v, w: (UNIX + u, UNIX + v, UNIX + 100 + t), (0, 1, 2)),
        (lambda t, u, v, w: (f"2024-01-0{w}", u, v), (1, 2, 0)),
    ],
)
def test_nameless_columns(row, positions):
    expected = dict(zip(("src", "dst", "time"), positions, strict=False))
    assert roles(None, contacts(row)).positions == expected


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(lambda t, u, v, w: (UNIX + t, u, v), id="time first"),
        pytest.param(lambda t, u, v, w: (t // 4, u, v), id="step first"),
        pytest.param(lambda t, u, v, w: (2 * UNIX + t, UNIX + u, UNIX + v), id="ids like times"),
        pytest.param(lambda t, u, v, w: (20 * t, 1900 + u, 1900 + v), id="ids like years"),
        pytest.param(lambda t, u, v, w: (u, UNIX + t, v), id="time in the middle"),
        pytest.param(lambda t, u, v, w: (u, v, w), id="weight or step"),
        pytest.param(lambda t, u, v, w: (t, u, v, UNIX + t), id="row number"),
        pytest.param(lambda t, u, v, w: (u, v, UNIX + t, UNIX + t + w), id="start and end"),
    ],
)
def test_doubtful_nameless_columns_ask(row):
    with pytest.raises(InputError, match="`columns"):
        roles(None, contacts(row))
