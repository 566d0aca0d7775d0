import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from tpp_spark.engine.spark import pieces


def test_spark_hashes_each_route_to_its_address(spark):
    addresses = [0, 1, 2, 77, 65_536, 8_390_655]
    routes = spark.createDataFrame([(pieces.route_to(one),) for one in addresses], "route int")
    assert [row[0] for row in routes.select(F.hash("route")).collect()] == addresses


def test_a_value_that_lacks_a_piece_is_an_error():
    (rows,) = pieces.pack([(0, np.arange(100_000))], task=0)
    assert max(map(len, rows["piece"].to_pylist())) == pieces.PIECE_BYTES
    with pytest.raises(RuntimeError, match="pieces missing"):
        list(pieces.unpack(iter([rows.slice(1)])))


def test_a_value_of_many_batches_comes_back_whole():
    large = np.arange(3_000_000).reshape(3, -1)
    value = [large, "between", large.T, large[:, ::2], pa.array(large[0])]
    (found,) = pieces.unpack(pieces.pack([(0, value)], task=0))
    assert all(map(np.array_equal, found, value))


def test_equal_values_give_equal_bytes():
    shared, ids = np.arange(5), pa.array(["ann", "bo", "cy"])
    one = {"a": shared, "b": shared, "ids": ids[1:]}
    other = {"a": np.arange(5), "b": np.arange(5), "ids": pa.array(["bo", "cy"])}
    assert list(pieces.pack([(3, one)], task=1)) == list(pieces.pack([(3, other)], task=1))


SHUFFLED_BYTES = """
import hashlib
import tpp_spark as tpp
from tpp_spark.engine.in_process import InProcess
from tpp_spark.engine.spark import pieces

def exchange(self, senders, count, exchange=InProcess.exchange):
    for sender in senders:
        for rows in pieces.pack(sender.collect(), 0):
            print(hashlib.sha256(rows.serialize()).hexdigest())
    return exchange(self, senders, count)

InProcess.exchange = exchange
events = tpp.generate(600).astype({"src": str, "dst": str})
tpp.census(events, directed=True, blocks=2)
tpp.predict("links", events, horizon="1y", explain=True, blocks=2)
"""


def test_a_task_that_runs_again_shuffles_the_same_bytes():
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SHUFFLED_BYTES],
            env=os.environ | {"PYTHONHASHSEED": seed, "MALLOC_PERTURB_": seed},
        ).split()
        for seed in ("1", "2")
    )
    assert len(first) > 100
    assert first == second
