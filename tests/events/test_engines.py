"""Each way in which an engine delivers a file gives the same log."""

import bz2
import gzip
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tpp_spark as tpp
from tpp_spark.events import lines, splits

EVENTS = sorted((f"é{n % 50}", f"x{n % 71}", n // 9) for n in range(900))
TEXT = "src,dst,time\n" + "".join(f"{u},{v},{time}\n" for u, v, time in EVENTS)
BODIES = "src,dst,time,body\n" + "".join(f'{u},{v},{t},"Hi,\n1,2,3,4"\n' for u, v, t in EVENTS)
FILES = {
    "plain.csv": TEXT.encode(),
    "named.csv.gz": gzip.compress(TEXT.encode()),
    "unnamed.csv": bz2.compress(TEXT.encode()),
    "wide.csv": TEXT.encode("utf-16"),
    "bodies.csv": BODIES.encode(),
}


@pytest.fixture(params=["local", "remote"])
def folder(request, tmp_path):
    """The URI of tmp_path, perhaps on a store that only Hadoop reaches."""
    return request.getfixturevalue("remote") if request.param == "remote" else tmp_path


@pytest.mark.classic
@pytest.mark.parametrize("name", FILES)
def test_files_on_spark(spark, rows, tmp_path, folder, name):
    (tmp_path / name).write_bytes(FILES[name])
    with tpp.cache_scope():
        assert rows(tpp.read_events(spark, f"{folder}/{name}")) == EVENTS


@pytest.mark.classic
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_partitioned_folders_on_spark(spark, rows, tmp_path, folder, form):
    for day in (1, 2):
        (part := tmp_path / f"log/date=2024-01-0{day}").mkdir(parents=True)
        if form == "csv":
            (part / "a b.csv").write_text(f"src,dst\n{day},9\n")
        else:
            seen = pa.array([0], pa.timestamp("ns"))
            pq.write_table(pa.table({"src": [day], "dst": [9], "seen": seen}), part / "a b")
    log = tpp.read_events(spark, f"{folder}/log")
    assert rows(log) == [(1, 9, "2024-01-01"), (2, 9, "2024-01-02")]


@pytest.mark.classic
def test_bad_rows_and_damage_are_named_on_spark(spark, tmp_path, folder):
    (tmp_path / "bad.csv").write_text(TEXT + "a,b\n")
    with pytest.raises(tpp.InputError, match=r"bad.csv: 'a,b'"):
        tpp.read_events(spark, f"{folder}/bad.csv")
    (tmp_path / "cut.csv.gz").write_bytes(gzip.compress((TEXT * 50).encode(), 0)[:-9000])
    with pytest.raises(tpp.InputError, match="cut short"):
        tpp.read_events(spark, f"{folder}/cut.csv.gz")


@pytest.mark.parametrize("seed", range(6))
def test_a_file_may_be_cut_anywhere(rows, tmp_path, monkeypatch, seed):
    draw = random.Random(seed)
    monkeypatch.setattr(splits, "_FEWEST_BYTES", 1)
    monkeypatch.setattr(splits, "_LEAST_BYTES_PER_EVENT", 0)
    monkeypatch.setattr(lines, "RUN_BYTES", draw.randint(1, 300))
    (tmp_path / "events.csv").write_text(TEXT, newline=draw.choice(["\n", "\r\n", "\r"]))
    table = pa.table(list(zip(*EVENTS, strict=True)), ["src", "dst", "time"])
    pq.write_table(table, tmp_path / "events.parquet", row_group_size=draw.randint(1, 200))
    for name in ("events.csv", "events.parquet"):
        assert rows(tpp.read_events(tmp_path / name, threads=draw.randint(2, 40))) == EVENTS
