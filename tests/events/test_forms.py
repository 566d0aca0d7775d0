"""Files as other programs write them."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import pandas as pd
import pyarrow as pa
import pytest

import tpp_spark as tpp
from tpp_spark.errors import InputError

A, B, C = "al@x.org", "bea@x.org", "cem@x.org"
TO_EACH = [(A, B, 1), (A, C, 1), (B, C, 2)]
CLEAN = b"src,dst,time\n1,2,10\n2,3,11\n"


@pytest.mark.parametrize(
    "cell",
    [
        f'"{B}, {C}"',
        f"{B};{C};",
        f'"{B},\n {C}"',
        f'"[""{B}"", ""{C}""]"',
        f'"{[B, C]}"',
        f'"{{{B},{C}}}"',
        f"{B} {C}",
        f"{B}|{C}",
        f"['{B}' '{C}']",
        f'"{B} (Bea), Cem <{C}>"',
    ],
)
def test_each_recipient_gets_a_link(read, rows, cell):
    assert rows(read(f"from,to,time\n{A},{cell},1\n{B},{C},2\n")) == TO_EACH


def test_recipients_in_json_in_list_columns_and_far_down_a_file(read, rows, session):
    mails = [(A, [B, C], 1), (B, [C], 2), (C, [], 3)]
    lines = "\n".join(json.dumps({"from": u, "to": v, "time": t}) for u, v, t in mails)
    table = pd.DataFrame(mails, columns=["from", "to", "time"])
    table = session.createDataFrame(table) if session else table
    for log in (read(lines, spark=session), tpp.read_events(table)):
        assert (rows(log), log.missing_ends) == (TO_EACH, 1)
    late = "from,to,time\n" + f"{B},{C},2\n" * 3000 + f'{A},"{B}, {C}",1\n'
    assert set(rows(read(late, spark=session))) == set(TO_EACH)
    assert rows(read('{"u": 1, "v": [2, 3], "t": 5}\n')) == [(1, 2, 5), (1, 3, 5)]


def test_the_name_before_an_address_is_no_part_of_the_id(read, rows):
    text = f"from\tto\tt\n{A}\tRoe, Bea <{B}>, Cem <{C}>\t1\n"
    log = read(f"{text}Bea R. <{B}>\t{C}\t2\n{C}\tundisclosed-recipients:;\t3\n")
    assert (rows(log), log.missing_ends) == (TO_EACH, 1)


@pytest.mark.parametrize(
    "events",
    [
        "al|Roe, Bea|1",
        "al|bea; cem|1",
        "1|2|1\n" * 3000 + "1|2,3|1",
        "Doe, Al|Roe, Bea, Poe, Cem|1",
        "al, bea|cem, al|1\nal|bea|2",
    ],
    ids=lambda events: events[-20:],
)
def test_a_cell_that_may_be_one_name_asks(read, events):
    with pytest.raises(InputError, match=r"--separator '?[,;].*--separator none"):
        read(f"from|to|time\n{events}\n", delimiter="|")


def test_the_separator_settles_it(read, rows):
    text = "from|to|time\nDoe, Al|Roe, Bea; Poe, Cem|1\n"
    assert [row[1] for row in rows(read(text, separator=";"))] == ["Poe, Cem", "Roe, Bea"]
    assert [row[1] for row in rows(read(text, separator="none"))] == ["Roe, Bea; Poe, Cem"]
    assert rows(read("from,to\n[deleted],[bot]\n")) == [("[deleted]", "[bot]")]


@pytest.mark.parametrize("columns", ["member=Authors", "group=EID,member=Authors,time=Year"])
def test_the_authors_in_a_cell_are_a_group(read, rows, session, columns):
    text = "Authors,Year,EID\n7; 8; 9;,2020,a\n7; 8,2021,b\n7; 8,2021,c\n5,2022,d\n"
    log = read(text, columns=columns, separator=";", spark=session)
    assert [(u, v, t[:4]) for u, v, t in rows(log)] == [
        (7, 8, "2020"),
        *[(7, 8, "2021")] * 2,
        (7, 9, "2020"),
        (8, 9, "2020"),
    ]
    with pytest.raises(InputError, match="--separator"):
        read(text, columns=columns)


@pytest.mark.parametrize("word", ["", "NA", "\\N", "NULL", "None", "#N/A"])
@pytest.mark.parametrize("ids", [(1, 2, 3), (A, B, C), ("u1", "u2", "u3")])
def test_a_missing_end_makes_no_link(read, rows, ids, word):
    u, v, w = ids
    log = read(f"from,to,time\n{u},{v},1\n{v},{word},2\n{v},{w},3\n{u},{w},4\n")
    assert (rows(log), log.summary()["missing_ends"]) == ([(u, v, 1), (u, w, 4), (v, w, 3)], 1)


def test_na_is_a_name_only_among_codes_like_it(read, rows):
    assert ("ZA", "NA") in rows(read("from,to\nZA,NA\nDE,FR\nFR,ZA\n"))
    names = "from,to\nal,NA\nal,bea\nbea,nan\n"
    assert rows(read(names)) == [("al", "bea"), ("bea", "nan")]
    assert read(names, missing="none").count == 3
    assert rows(read(names, missing="nan")) == [("al", "NA"), ("al", "bea")]


def test_many_missing_ends_mean_the_wrong_columns(read):
    text = "from,to,time\n1,,1\n2,,2\n3,4,3\n"
    with pytest.raises(InputError, match=r"(?s)2 of the 3 rows.*lack an id.*--columns"):
        read(text)
    assert read(text, skip_bad_rows=True).count == 1


def test_json_is_trimmed_and_a_broken_line_is_no_missing_end(read, rows):
    text = '{"u": " al ", "v": "bea"}\n{"u": "bea", "v": "al"}\n{"u": "al", "v": "cem"}\n'
    assert rows(read(text)) == [("al", "bea"), ("al", "cem"), ("bea", "al")]
    with pytest.raises(InputError, match="broken JSON"):
        read(text + '{"u": "al", "v": "ce')


def edge_list(*columns):
    return "".join(
        f"{at} {at + 9} {' '.join(map(str, row))}\n"
        for at, row in enumerate(zip(*columns, strict=True), 20)
    )


@pytest.mark.parametrize(
    "weights",
    [[1, 2, 5, 9, 40], [5, 4, 3, 2, 1], [1, 1, 1, 2, 3], [0.1, 0.2, 0.3], [1, 1, 1], [-1, -1, 1]],
)
def test_sorted_weights_are_no_times(read, weights):
    assert read(edge_list(weights)).axis is None
    assert read(edge_list(weights), columns="src,dst,time").axis is not None


@pytest.mark.parametrize("steps", [[0, 0, 3, 9], [1, 2, 2, 3, 3], [700, 720, 790]])
def test_sorted_steps_are_times(read, rows, steps):
    assert [row[2] for row in rows(read(edge_list(steps)))] == steps


def test_a_weight_before_unsorted_times_is_never_the_time(read, rows):
    times = [40, 12, 90, 33, 71]
    assert [row[2] for row in rows(read(edge_list([1] * 5, times)))] == times
    for weights in ([1, 1, 2, 2, 3], [2] * 5, [3, 1, 2, 1, 1]):
        with pytest.raises(InputError, match="--columns"):
            read(edge_list(weights, times))


@pytest.mark.parametrize(
    "text",
    [
        "src,dst,ts,features\n7,8,5,0.1,0.2,0.3\n7,9,6,0.3,0.1,0.2\n",
        "src,dst,ts,features\n7,8,5,0.1,0.2\n7,9,6,0.3,0.1\n",
        '"from" "to" "time"\n"4" 7 8 5\n"2" 7 9 6\n',
        '"","from","to","time"\n"1",7,8,5\n"2",7,9,6\n',
        "post,SOURCE_BOARD,TARGET_BOARD,step\na,7,8,5\nb,7,9,6\n",
        "calling_party,called_party,onset,terminus\n7,8,5,9\n7,9,6,9\n",
        "Recipient,Actor,t\n8,7,5\n9,7,6\n",
        ",,Visual Properties,Other\nVertex 1,Vertex 2,Color,Time\n7,8,,5\n7,9,red,6\n",
    ],
)
def test_headers_of_other_programs(read, rows, text):
    assert rows(read(text)) == [(7, 8, 5), (7, 9, 6)]


def test_a_first_column_that_may_be_row_names_asks(read):
    with pytest.raises(InputError, match="row names"):
        read("from to time\n1 7 8 5\n2 8 9 6\n")


def test_an_empty_time_column_is_no_time(read, rows):
    assert rows(read("Source,Target,Type,Timestamp,Weight\n7,8,Directed,,1\n")) == [(7, 8)]
    table = pd.DataFrame({"Source": [7], "Target": [8], "Timestamp": [float("nan")]})
    assert rows(tpp.read_events(table)) == [(7, 8)]


@pytest.mark.parametrize(
    "text",
    [
        '"from" "to" "time"\n"4" 7 8 2024-03-05 14:30:00\n"2" 7 9 2024-03-05 14:31:00\n',
        "time from to\n2024-03-05 14:30:00 7 8\n2024-03-05 14:31:00 7 9\n",
        "0,1,2\n7,8,1709649000\n7,9,1709649060\n",
    ],
)
def test_headers_that_do_not_line_up(read, rows, text):
    assert rows(read(text)) == [(7, 8, "2024-03-05T14:30:00Z"), (7, 9, "2024-03-05T14:31:00Z")]


def test_konect_says_when_there_are_two_sides(read, rows):
    assert rows(read("% bip unweighted\n1 1\n1 2\n"))[0] == ("column 1:1", "column 2:1")


def test_matrix_market(read, rows):
    head = "%%MatrixMarket matrix coordinate real general\n% a comment\n"
    assert rows(read(f"{head}3 3 2\n1 2 0.5\n3 1 0.7\n")) == [(1, 2), (3, 1)]
    assert rows(read(f"{head}2 5 1\n1 1 4\n")) == [("src:1", "dst:1")]


def test_a_delimiter_of_several_characters(read, rows):
    text = "a:1::b::3::1700000000\nb::c::1::1700000060\n"
    assert [row[:2] for row in rows(read(text, delimiter="::"))] == [("a:1", "b"), ("b", "c")]
    with pytest.raises(InputError, match="--delimiter"):
        read(text)


def zipped(content, *others):
    with zipfile.ZipFile(written := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/log.csv", "__MACOSX/._log.csv", *others):
            archive.writestr(name, content)
    return written.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bz2": lambda content: bz2.compress(content, 1),
    "xz": lambda content: lzma.compress(content, preset=0),
    "zstd": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("packer", PACKERS)
def test_compression_is_known_by_content(read, rows, session, packer):
    packed = PACKERS[packer](CLEAN)
    assert rows(read(packed, "events.txt", spark=session)) == [(1, 2, 10), (2, 3, 11)]
    with pytest.raises(InputError, match="damaged or cut short"):
        read(packed[:-9])


@pytest.mark.parametrize("packer", ["gzip", "zstd"])
def test_a_file_that_expands_without_end_is_refused(read, packer):
    with pytest.raises(InputError, match="expands to over 250 times"):
        read(PACKERS[packer](b"1,2\n" * (1 << 22)) * 1000)


def test_archives_that_are_not_one_log_say_what_they_are(read):
    with pytest.raises(InputError, match="archive of 2 data files"):
        read(zipped(CLEAN, "more.csv"))
    with pytest.raises(InputError, match="spreadsheet"):
        read(zipped(CLEAN, "[Content_Types].xml"))


def test_inspect_shows_the_first_events_as_understood(cli, tmp_path):
    (tmp_path / "e.csv").write_text(f'from,to,date\n{A},"{B}, {C}",45356\n')
    assert f"{A} {C} 2024-03-05" in " ".join(cli("inspect", "e.csv").out.split())


def test_the_public_forms(shared_data, session):
    options = {
        "authors_in_cell.csv": {"columns": "member=Authors", "separator": ";"},
        "month_in_name": {"time_from_name": True},
        "ratings_double_colon.dat": {"delimiter": "::", "sides": "two"},
    }
    for name, right in json.loads((shared_data / "forms/expected.json").read_text()).items():
        log = tpp.read_events(shared_data / "forms" / name, spark=session, **options.get(name, {}))
        events = pa.concat_tables(log.events.collect()).to_pylist()
        links = {frozenset((event["src"], event["dst"])) for event in events}
        assert (len(frozenset.union(*links)), len(links)) == (right["nodes"], right["links"]), name
        ends = [log.first, log.last] if log.axis else [None, None]
        assert ends == [log.axis and log.axis.instant(right[end]) for end in ("first", "last")]
