"""What keeps the work in bounds on large networks, tried on small ones."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.engine.in_process import InProcess
from tpp_spark.events.narrowing import Needed
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.reading import read_events
from tpp_spark.graph import snapshot
from tpp_spark.prediction.links import naming, scoring
from tpp_spark.prediction.tasks import problem_of

EVENTS = tpp.generate(4000).assign(time=lambda log: log.time.dt.floor("D"))
WHEN = {"as_of": "2023-03-01", "window": "1y"}


@pytest.fixture(scope="module")
def model():
    return tpp.train("links", EVENTS, horizon="2mo", **WHEN)


def rows_of(model, events, **options):
    return sorted(map(tuple, collect(tpp.score(model, events, as_of=WHEN["as_of"], **options))))


def test_waves_and_sharded_ids_change_no_row(session, model, monkeypatch, caplog):
    expected = rows_of(model, EVENTS)
    monkeypatch.setattr(snapshot, "TILES_PER_CORE", 1)
    monkeypatch.setattr(naming, "_SHARED_BYTES", 0)
    caplog.set_level("INFO", "tpp_spark")
    with tpp.cache_scope():
        assert rows_of(model, EVENTS, blocks=3, threads=2, spark=session) == expected
    assert "wave 3 of 3" in caplog.text or "connect" in type(session).__module__


def test_a_tile_that_is_scored_in_parts_gives_the_same_rows(model, monkeypatch):
    expected = rows_of(model, EVENTS)
    monkeypatch.setattr(scoring, "SCORED_ROWS", 777)
    assert rows_of(model, EVENTS) == expected


@pytest.mark.classic
def test_settling_frees_the_shuffle_files_behind_a_cache(spark):
    engine = tpp.read_events(spark, EVENTS).engine

    def shuffle_files():
        return set(Path(spark.conf.get("spark.local.dir")).rglob("shuffle_*"))

    with tpp.cache_scope():
        before, mail = shuffle_files(), engine.tasks([1, 2]).map(lambda n: (n % 2, n))
        kept = engine.exchange([mail], 2).settled()
        assert (shuffle_files() <= before, kept.collect()) == (True, [2, 1])


def partitioned(folder, form, events=EVENTS):
    table = events.assign(month=events.time.dt.strftime("%Y-%m"))
    if form == "numbers":
        table["time"] = (table.time - pd.Timestamp(0, tz="UTC")) // pd.Timedelta("1s")
    pq.write_to_dataset(
        pa.Table.from_pandas(table, preserve_index=False),
        folder / "log",
        ["month"],
        use_deprecated_int96_timestamps=form == "Spark's timestamps",
    )
    return folder / "log"


@pytest.mark.parametrize("form", ["timestamps", "numbers", "Spark's timestamps"])
def test_files_outside_the_window_are_not_read(model, tmp_path, form):
    folder = partitioned(tmp_path, form)
    log = read_events(InProcess(), folder, ReadOptions(), needed=Needed(**WHEN))
    assert log.count == EVENTS.time.between("2022-03-01", "2023-02-28").sum()
    assert tpp.train("links", folder, horizon="2mo", **WHEN).to_json() == model.to_json()
    assert rows_of(model, folder) == rows_of(model, EVENTS)
    assert tpp.census(folder, window="1y").summary == tpp.census(EVENTS, window="1y").summary


@pytest.mark.classic
def test_nor_are_remote_ones(model, remote, tmp_path, cli):
    partitioned(tmp_path, "timestamps")
    tpp.save_model(model, "model.json")
    printed = cli("score", "model.json", f"{remote}/log", "--as-of", WHEN["as_of"], "--out", "out")
    assert "36 files from other times not read" in " ".join(printed.err.split())
    found = pd.read_parquet("out/links").itertuples(index=False, name=None)
    assert sorted(found) == rows_of(model, EVENTS)


def test_a_time_in_the_folders_name_narrows_text_too(tmp_path):
    for day in range(1, 10):
        (tmp_path / f"step={day}").mkdir()
        (tmp_path / f"step={day}/a.csv").write_text(f"src,dst\n0,{day}\n")
    log = read_events(InProcess(), tmp_path, ReadOptions(), needed=Needed(7, 3))
    assert [event["dst"] for event in log.first_events(9)] == [4]
    assert log.count == 3


def test_a_stray_file_does_not_decide_the_window(tmp_path):
    stray = pd.DataFrame({"src": [1], "dst": [2], "time": [pd.Timestamp("2099-01-01", tz="UTC")]})
    folder = partitioned(tmp_path, "timestamps", pd.concat([EVENTS, stray.astype(EVENTS.dtypes)]))
    with pytest.raises(tpp.InputError, match="stray"):
        tpp.census(folder, window="1y")


def test_only_the_window_is_packed_but_a_stopped_feed_is_still_named(model):
    log = tpp.read_events(EVENTS)
    problem = problem_of("links", log, model.settings, None, log.cutoff(WHEN["as_of"]))
    packed = sum(len(history.times) for history in problem.network.histories.collect())
    assert packed == 2 * EVENTS.time.between("2022-03-01", "2023-02-28").sum()
    with pytest.raises(tpp.InputError, match="feed is running"):
        tpp.score(model, EVENTS, as_of="2026-01-01")


def test_a_hub_needs_no_option():
    leaves = pd.DataFrame({"src": -1, "dst": range(3000), "time": EVENTS.time[:3000]})
    log, few = pd.concat([EVENTS, leaves]), {"horizon": "6mo", "max_two_paths": 10**6}
    assert tpp.evaluate("links", log, **few).table.method.tolist() == ["temporal", "popular"]
    assert len(tpp.predict("links", log, **few).scores) == 10 * 3000


@pytest.mark.parametrize(
    "extra", [(1, 1, "2024-04-20"), (1, 2, "2020-02-02 10:00:01"), (1, 2, "2031-01-01")]
)
def test_skipped_files_never_change_where_the_log_ends(tmp_path, extra):
    for month, part in EVENTS.groupby(EVENTS.time.dt.strftime("%Y-%m")):
        if month == "2020-02":
            odd = pd.DataFrame([(*extra[:2], pd.Timestamp(extra[2], tz="UTC"))], columns=[*part])
            part = pd.concat([odd.astype(part.dtypes), part])
        part.to_parquet(tmp_path / f"{month}.parquet", index=False)

    def outcome(events):
        try:
            return tpp.census(events, window="200d").summary
        except tpp.InputError as error:
            return str(error)

    assert outcome(tmp_path) == outcome(pd.read_parquet(tmp_path))


def test_training_takes_a_session_as_scoring_does(session, model):
    again = tpp.train("links", EVENTS, horizon="2mo", spark=session, **WHEN)
    assert rows_of(again, EVENTS) == rows_of(model, EVENTS)
