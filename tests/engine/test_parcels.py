"""What both engines must do alike."""

import csv
import gzip
import json
from operator import add

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tpp_spark as tpp
from tpp_spark.engine import output, parcels
from tpp_spark.engine.parcels import Rows, shuffle
from tpp_spark.storage import files


@pytest.mark.parametrize("streamed_above", [0, 64])
def test_mail_arrives_whole_and_in_a_fixed_order(engine, streamed_above, monkeypatch):
    monkeypatch.setattr("tpp_spark.engine.spark.backend.STREAMED_ABOVE", streamed_above)

    def send(task):
        return [
            (address, np.full(700_000, 10 * task + turn)) for turn in (0, 1) for address in (0, 2)
        ]

    senders = [engine.tasks(tasks).flat_map(send) for tasks in ([1, 2], [3])]
    received = shuffle(senders, 3, lambda inbox: [[values.mean() for values in inbox]])
    assert received.collect() == [[10, 11, 20, 21, 30, 31]] * 2


def test_a_reduce_folds_in_a_tree(engine, monkeypatch):
    monkeypatch.setattr(parcels, "FAN_IN", 2)
    numbers = engine.tasks(range(7))
    assert len(numbers.folded(add).collect()) == 2
    assert numbers.reduce(add) == 21


def test_cached_values_are_computed_once(engine):
    with tpp.cache_scope():
        drawn = engine.tasks(range(2)).map(lambda _: np.random.default_rng().random()).cached()
        assert drawn.collect() == drawn.collect()


def test_large_values_become_tasks(engine):
    tables = [pa.table({"x": np.arange(10**6) + start}) for start in range(2)]
    assert engine.tasks(tables).map(lambda table: table["x"][0].as_py()).collect() == [0, 1]


def test_long_ids_pass_the_limit_of_32_bit_offsets(engine):
    """The part is a slice of 2 GB of text, of which only the end is ever touched."""

    def part(_):
        text = np.zeros(2**31 + 2048, np.uint8)
        text[-2048:] = ord("x")
        offsets = pa.py_buffer(np.array([2**31, 2**31 + 1024, 2**31 + 2048]))
        return {
            "id": pa.Array.from_buffers(pa.large_string(), 2, [None, offsets, pa.py_buffer(text)])
        }

    moved = shuffle([engine.tasks([0, 1]).map(lambda task: (0, part(task)))], 1, iter)
    for parts in (engine.tasks([0]).map(part), moved):
        table = engine.dataframe(Rows.of(parts, pa.schema({"id": "large_string"})))
        assert set((table.toPandas() if engine.is_lazy else table).id) == {"x" * 1024}


def test_csv_is_one_sorted_file_that_spreadsheets_will_not_run(engine, tmp_path):
    plain = ["-5", "-1.5e3", "007", " padded ", 'say "hi", ok', "two\nlines", "a\\b", "a\rb", "#é"]
    formulas = ["=1+1", "+1", "-2+3", "@x", "\t=1", "-5\n"]
    table = pa.table({"id": plain + formulas, "rank": np.arange(15.0)})
    table = table.append_column("via", [[[name] for name in plain + formulas]])
    rows = Rows(engine.tasks([table[9:], table[:9]]), table.schema, ["rank"])
    stored = output.write_parquet(rows, f"{files.resolve(tmp_path)}/rows")
    stored.write_csv(f"{tmp_path}/rows.csv", f"{files.resolve(tmp_path)}/parts")
    with (tmp_path / "rows.csv").open(newline="", encoding="utf-8") as text:
        written = list(csv.DictReader(text))
    assert [row["id"] for row in written] == plain + [f"'{name}" for name in formulas]
    assert [json.loads(row["via"]) for row in written] == table["via"].to_pylist()
    assert (stored.count, written[3]["rank"]) == (15, "3.0")
    assert stored.first(2, ["-rank"], ["rank"])["rank"].to_pylist() == [14, 13]


def test_single_files_keep_the_order_of_the_tasks(engine, tmp_path):
    parts = engine.tasks(range(3)).map(lambda task: {"id": np.arange(3) + 3 * task})
    rows, folder = Rows.of(parts, pa.schema({"id": "int64"})), files.resolve(tmp_path)
    output.write_csv_file(rows, f"{folder}/t.csv.gz", f"{folder}/a")
    output.write_parquet_file(rows, f"{folder}/t.parquet", f"{folder}/b")
    assert (
        gzip.decompress((tmp_path / "t.csv.gz").read_bytes()) == b"id\n0\n1\n2\n3\n4\n5\n6\n7\n8\n"
    )
    assert pq.read_table(tmp_path / "t.parquet")["id"].to_pylist() == list(range(9))


def test_one_task_that_sends_to_itself_twice_needs_no_exchange(engine, monkeypatch):
    monkeypatch.delattr(type(engine), "exchange")
    own = engine.tasks([5])
    senders = [own.map(lambda x: (0, x + 1)), own.flat_map(lambda x: [(0, x), (0, -x)])]
    assert shuffle(senders, 1, lambda inbox: [list(inbox)]).collect() == [[6, 5, -5]]
