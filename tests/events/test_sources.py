import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tpp_spark import read_events
from tpp_spark.errors import InputError
from tpp_spark.events.nodes import read_nodes

EVENTS = [(1, 2, "2024-01-01"), (2, 3, "2024-01-02")]


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return str(folder)


def test_folders_at_any_depth_and_globs(rows, tmp_path):
    parts = {
        "a.csv": "src,dst,time\n",
        "b.csv": "src,dst,time\n1,2,2024-01-01\n",
        "later/c.csv": "src,dst,time\n2,3,2024-01-02\n",
        "_SUCCESS": "",
    }
    assert rows(read_events(write(tmp_path / "logs [2]", parts))) == EVENTS
    assert rows(read_events(write(tmp_path / "logs", parts) + "/*.csv")) == EVENTS[:1]


def test_the_time_may_be_a_partition_folder(rows, tmp_path):
    parts = {f"date={date}/part.csv": f"src,dst\n{u},{v}\n" for u, v, date in EVENTS}
    assert rows(read_events(write(tmp_path / "text", parts))) == EVENTS
    table = pa.Table.from_pylist([{"src": u, "dst": v, "date": date} for u, v, date in EVENTS])
    pq.write_to_dataset(table, tmp_path / "parquet", partition_cols=["date"])
    assert rows(read_events(f"{tmp_path}/parquet/date=*")) == EVENTS


def test_nanosecond_timestamps_from_pandas(rows, tmp_path):
    seen = pa.array([1_704_067_200_000_001_999], pa.timestamp("ns"))
    table = pa.table({"from": pa.array([1], pa.uint32()), "to": [2], "time": seen})
    pq.write_table(table, tmp_path / "events")
    assert rows(read_events(f"{tmp_path}/events")) == [(1, 2, "2024-01-01T00:00:00.000001Z")]


def test_catalog_tables(spark, rows):
    frame = spark.createDataFrame(EVENTS, "sender long, recipient long, day string")
    frame.createOrReplaceTempView("mails")
    assert rows(read_events(spark, "table:mails")) == EVENTS
    with pytest.raises(InputError, match="table letters"):
        read_events(spark, "table:letters")


def test_a_frame_without_names_goes_by_position(spark, rows):
    assert rows(read_events(spark.createDataFrame(EVENTS))) == EVENTS


def test_paths_that_are_no_logs(tmp_path):
    delta = write(tmp_path / "delta", {"_delta_log/0.json": "{}", "part.parquet": "PAR1"})
    (tmp_path / "empty").mkdir()
    refusals = {f"{tmp_path}/nope": "not exist", f"{tmp_path}/empty": "no data", delta: "Delta"}
    for source, message in refusals.items():
        with pytest.raises(InputError, match=message):
            read_events(source)


def test_a_membership_table_links_each_group(read, rows):
    text = "paper,author,step\np,1,5\np,2,5\np,3,7\np,1,9\nq,1,6\nq,2,6\nsolo,4,8\n"
    columns = "group=paper,member=author,time=step"
    assert rows(read(text, columns=columns)) == [(1, 2, 5), (1, 2, 6), (1, 3, 7), (2, 3, 7)]
    with pytest.raises(InputError, match=r"'p' has 3.*--skip-large-groups"):
        read(text, columns=columns, max_group_size=2)
    small = read(text, columns=columns, max_group_size=2, skip_large_groups=True)
    assert (rows(small), small.summary()["skipped_groups"]) == ([(1, 2, 6)], 1)


def test_lists_of_nodes(engine, tmp_path):
    numbers, names = pa.int64(), pa.large_string()

    def ids(source, kind):
        return {
            one
            for part in read_nodes(engine, source, kind).collect()
            for one in part["id"].to_pylist()
        }

    def listed(text, kind):
        return ids(write(tmp_path, {"nodes.txt": text}) + "/nodes.txt", kind)

    assert listed("\ufeffcustomer\r\n2\r\n\r\n1\r\n2\r\n", numbers) == {1, 2}
    assert listed("id,score\n2,0.5\n", numbers) == {2}
    assert listed('007\nDoe, J\n"Li, X"\n', names) == {"007", "Doe, J", "Li, X"}
    assert listed("node_id\nann\n", names) == {"ann"}
    with pytest.raises(InputError, match="'007'"):
        listed("1\n007\n", numbers)
    pq.write_table(pa.table({"id": [7], "x": [1]}), tmp_path / "nodes.parquet")
    assert ids(tmp_path / "nodes.parquet", names) == {"7"}
    assert ids([7, "8", "009", None], numbers) == {7, 8, None}


@pytest.mark.parametrize(
    ("name", "rows_read", "unit", "strays"),
    [
        ("enron.csv.gz", 303_653, "s", {"early": 0, "late": 10}),
        ("facebook-wall.csv.gz", 183_412, "s", {"early": 0, "late": 0}),
        ("native/CollegeMsg.txt.gz", 59_835, "s", {"early": 0, "late": 0}),
        ("native/soc-sign-bitcoinotc.csv.gz", 35_592, "s", {"early": 0, "late": 0}),
        ("native/out.munmun_digg_reply.gz", 87_627, "s", {"early": 0, "late": 0}),
        ("native/dblp-years.tsv.gz", 110_800, "years", {"early": 0, "late": 0}),
        ("native/cnr-2000.tsv.gz", 3_216_152, None, None),
    ],
)
def test_real_networks_need_no_options(shared_data, name, rows_read, unit, strays):
    summary = read_events(str(shared_data / name)).summary()
    assert [summary.get(key) for key in ("rows", "time_unit", "strays")] == [
        rows_read,
        unit,
        strays,
    ]


def test_a_real_network_with_time_first_asks(shared_data):
    source = str(shared_data / "native/sociopatterns-day.txt")
    with pytest.raises(InputError, match="columns='time,src,dst'"):
        read_events(source)
    assert read_events(source, columns="time,src,dst").count == 5943


def test_condmat_papers_give_the_condmat_events(shared_data, rows):
    columns = "group=paper,member=author,time=time"
    papers = read_events(str(shared_data / "condmat-papers.csv.gz"), columns=columns)
    pairs = read_events(str(shared_data / "condmat.csv.gz"))
    assert (papers.count, papers.span) == (pairs.count, pairs.span)
    assert rows(papers) == sorted((min(u, v), max(u, v), time) for u, v, time in rows(pairs))
    assert papers.summary()["strays"] == {"early": 2, "late": 0}
