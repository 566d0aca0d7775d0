"""A seeded, made-up growing network of any size."""

import numpy as np
import pyarrow as pa

from tpp_spark.engine.parcels import Engine, Rows
from tpp_spark.errors import InputError
from tpp_spark.events.time import SECOND
from tpp_spark.kernels.growth import grow
from tpp_spark.kernels.jit import Array

COMMUNITY_EVENTS = 1_000_000
MAX_EVENTS = 10**10
# 2020 to 2023, in Unix seconds.
START, SPAN = 1_577_836_800, 1461 * 86_400


def generate(engine: Engine, events: int, seed: int = 0) -> Rows:
    """Communities of a million events grow side by side, each in one task.

    A twentieth of events cross between them. The same seed gives the same rows on any engine.
    """
    if not 1 <= events <= MAX_EVENTS:
        raise InputError(f"`events` must be from 1 to {MAX_EVENTS:,}, not {events:,}.")
    communities = -(-events // COMMUNITY_EVENTS)

    def simulate(community: int) -> dict[str, Array]:
        size = len(range(community, events, communities))
        random = np.random.default_rng([seed, community])
        src, dst = grow(size, community, communities, int(random.integers(2**32)))
        # The pace picks up as the network grows.
        progress = ((np.arange(size) + random.random(size)) / size) ** 0.8
        return {"src": src, "dst": dst, "time": (START + (progress * SPAN).astype(int)) * SECOND}

    schema = pa.schema({"src": "int64", "dst": "int64", "time": pa.timestamp("us", "UTC")})
    return Rows.of(engine.tasks(range(communities)).map(simulate), schema)
