import numpy as np
import pytest
from pyspark.sql import functions as F

from tpp_spark.graph import parcels
from tpp_spark.graph.parcels import Parcels, shuffle


def test_spark_hashes_each_route_to_its_address(spark):
    addresses = [0, 1, 2, 77, 65_536, 8_390_655]
    routes = spark.createDataFrame([(parcels._route(one),) for one in addresses], "route int")
    assert [row[0] for row in routes.select(F.hash("route")).collect()] == addresses


def test_large_values_arrive_whole_in_small_pieces(spark):
    def send(_):
        return [(address, np.arange(700_000) + address) for address in (0, 2)]

    sent = Parcels(spark.range(2, numPartitions=2), send)
    received = shuffle([sent], 3, lambda inbox: [[int(values.sum()) for values in inbox]])
    total = sum(range(700_000))
    assert sorted(received.collect()) == [[total] * 2, [total + 1_400_000] * 2]
    assert sent._pieces().agg(F.max(F.length("piece"))).first()[0] == parcels.PIECE_BYTES


def test_a_value_that_lacks_a_piece_is_an_error():
    (pieces,) = parcels._pack(0, np.arange(100_000))
    with pytest.raises(RuntimeError, match="pieces missing"):
        list(parcels._unpack(iter([pieces.slice(1)])))
