import gzip
import random

import pytest

from tpp_spark.errors import InputError

CLEAN = "src,dst,time\n1,2,10\n2,3,11\n3,1,12\n"
EVENTS = [(1, 2, 10), (2, 3, 11), (3, 1, 12)]
#: More rows than the layout is worked out from.
LONG = "src,dst,time\n" + "1,2,10\n" * 40_000

FORMS = {
    "semicolons, CRLF and a byte-order mark": "\ufeff"
    + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "tabs, SNAP": "# A graph, v2\n# FromNodeId\tToNodeId\tt\n1\t2\t10\n2\t3\t11\n3\t1\t12",
    "pipes and another order": "TS|To|From\n10|2|1\n11|3|2\n12|1|3\n",
    "runs of blanks, KONECT": "% sym\n% 3 3 3\n  1   2 1\t10\n2 3  1\t11 \n\n#note\n3 1 1\t12\n",
    "titles": "Calls, 2024\nExported,2024-01-31,\n,,\n" + CLEAN + "  \n,,\n",
    "a title and no header": "Calls by day\n" + CLEAN.partition("\n")[2],
    "an index column": ",source,target,t\n0,1,2,10\n1,2,3,11\n2,3,1,12\n",
    "quotes": '"src", "dst", "time", "x"\n"1", "2", "10", "a, ""b"""\n2 , 3 ,11,\n3,1,12,c',
    "trailing separators": "src,dst,time\n1,2,10,\n2,3,11,\n3,1,12,,\n",
    "line breaks in quotes": 'src,dst,time,body\n1,2,10,"Hi,\n4,5,6,x"\n\n2,3,11,b\n3,1,12,\n',
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "JSON Lines": '{"v":2,"u":1,"t":10}\n\n{"u":2,"v":3,"t":11,"x":[1]}\n{"u":3,"v":1,"t":12}',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_events(read, rows, form):
    log = read(FORMS[form])
    assert rows(log) == EVENTS
    assert log.summary()["rows"] == 3


def test_gzip_self_loops_and_repeats(read, rows):
    log = read(gzip.compress(f"{CLEAN}2,1,10\n2,1,10\n4,4,99\n".encode()), "events.csv.gz")
    assert rows(log) == sorted([*EVENTS, (2, 1, 10), (2, 1, 10)])
    assert log.describe() == (
        "5 events (src=src, dst=dst, time=time); integer ids; plain steps from 10 to 12; "
        "1 self-loops dropped"
    )
    assert log.axis.label(log.default_as_of()) == 13


def test_commas_inside_fields_are_not_the_delimiter(read, rows):
    log = read("from;to;t\nDoe, J;Li, X;1\nLi, X;Roe, K;2\n")
    assert rows(log) == [("Doe, J", "Li, X", 1), ("Li, X", "Roe, K", 2)]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("from to\nann bo\nbo cy\n", [("ann", "bo"), ("bo", "cy")]),
        ("a,b\nb,c\n", [("a", "b"), ("b", "c")]),
        ("user1,user2\nuser3,user4\n", [("user1", "user2"), ("user3", "user4")]),
    ],
)
def test_an_edge_list_of_names_keeps_its_first_edge_but_not_its_header(read, rows, text, edges):
    log = read(text)
    assert rows(log) == edges
    with pytest.raises(InputError, match="no time column"):
        log.default_as_of()


def test_hashtags_are_not_dropped_as_comments(read, rows):
    text = "src,dst,time\nann,bo,1\n#spark,bo,2\nbo,cy,3\n"
    with pytest.raises(InputError, match=r"(?s)#spark,bo,2.*--comments"):
        read(text)
    assert rows(read(text, comments="no"))[0] == ("#spark", "bo", 2)
    assert read(text, comments="yes").count == 2


def test_bad_rows_stop_the_run_or_are_skipped_and_counted(read, rows):
    text = "1,2,soon\n" + CLEAN.partition("\n")[2] * 4 + '4,5\n4,,13\n4,5,6,13\n"4",5,6,13\n'
    with pytest.raises(
        InputError, match=r"(?s)4 of the 17 rows.*events.csv: '1,2,soon'.*--skip-bad"
    ):
        read(text, columns="src,dst,time")
    log = read(text, columns="src,dst,time", skip_bad_rows=True)
    assert rows(log) == sorted(EVENTS * 4)
    assert (log.summary()["skipped"], log.summary()["missing_ends"]) == (4, 1)


def test_a_late_line_break_in_quotes_asks_for_multiline(read):
    text = "src,dst,time,body\n" + "1,2,10,x\n" * 40_000 + '2,3,11,"Hi\nthere"\n'
    with pytest.raises(InputError, match="--multiline"):
        read(text)
    assert read(text, multiline=True).count == 40_001


def test_another_encoding_never_merges_ids(read, rows):
    text = "src,dst,time\nJosé,Josè,1\n".encode("latin-1")
    with pytest.raises(InputError, match="--encoding latin-1"):
        read(text)
    assert rows(read(text, encoding="latin-1")) == [("José", "Josè", 1)]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("# nothing yet\n", "a.csv", "no events"),
        ("src,dst,time\n", "a.csv", "no events.*no rows"),
        ("src,dst,time\n1,1,5\n2,2,6\n", "a.csv", "2 rows are self-loops"),
        ("1\n2\n", "a.csv", "one column"),
        (random.Random(1).randbytes(4000), "a.csv", "binary"),
        (gzip.compress(CLEAN.encode())[:-12], "a.csv.gz", "cut short"),
        (gzip.compress((LONG * 9).encode(), 0)[:-9000], "a.csv.gz", "cut short"),
        (b"PAR1" + bytes(50), "a.parquet", "cut short"),
        ('[{"src": 1, "dst": 2}]', "a.json", "JSON Lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_unusable_files_get_a_short_message(read, content, name, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content, name)
    assert len(str(refusal.value)) < 400
