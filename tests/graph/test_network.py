from decimal import Decimal

import oracle
import pyarrow as pa
import pytest

import tpp_spark as tpp
from tpp_spark.engine.in_process import InProcess
from tpp_spark.events import typed
from tpp_spark.graph import numbering
from tpp_spark.graph.blocks import EVENTS_PER_BLOCK, block_count
from tpp_spark.graph.network import Network

NAMES = {
    pa.int32(): int,
    pa.int64(): lambda node: node * 2**56 + 1,
    pa.string(): lambda node: ["", "0", "é", "名", "\U0001f600", "￮"][node % 6] + str(node),
    pa.decimal128(30): lambda node: Decimal(node * 10**25 + 1),
}


@pytest.mark.parametrize("kind", NAMES, ids=str)
def test_codes_are_the_ranks_of_the_ids_across_shards_and_chunks(session, monkeypatch, kind):
    monkeypatch.setattr(numbering, "EVENTS_PER_SHARD", 40)
    events = oracle.random_events(1, name=NAMES[kind])
    monkeypatch.setattr(typed, "_BATCH_ROWS", 50)
    table = pa.Table.from_pandas(oracle.frame(None, events))
    table = table.cast(pa.schema({"src": kind, "dst": kind, "time": "int64"}))
    blocks = Network.of(tpp.read_events(table, spark=session), 5).snapshot().parcels.collect()

    expected = oracle.graph(events, 99)
    ids = {code: id for b in blocks for code, id in zip(b.codes, b.ids.to_pylist(), strict=True)}
    assert [ids[code] for code in range(len(ids))] == sorted(expected)
    arcs = [pair for b in blocks for pair in zip(b.per_arc(b.codes), b.neighbours, strict=True)]
    assert sorted((ids[u], ids[v]) for u, v in arcs) == sorted(expected.to_directed().edges)


def test_blocks_follow_cores_and_memory():
    assert block_count(100, InProcess(64)) == 1
    assert block_count(10**6, InProcess(2)) == 2
    assert block_count(10**6, InProcess(64)) == 16
    assert [block_count(3 * EVENTS_PER_BLOCK, InProcess(cores)) for cores in (1, 2, 3)] == [3, 4, 3]
    assert [block_count(10**7, InProcess(2), lists) for lists in (0, 1)] == [
        2,
        4,
    ]
    assert block_count(30 * EVENTS_PER_BLOCK, InProcess(2)) == 30


def test_more_nodes_than_codes_are_refused(monkeypatch):
    monkeypatch.setattr(numbering, "MOST_NODES", 3)
    with pytest.raises(tpp.InputError, match="4 nodes, and the limit is 3"):
        _ = tpp.census(pa.table({"src": [1, 3], "dst": [2, 4]})).summary
