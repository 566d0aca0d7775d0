"""When the events of each arc happened."""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel


@kernel
def arc_ages(times: Array, offsets: Array, as_of: int, horizon: int) -> Array:
    """In horizons, each segment's oldest and newest age; and its events, faded by their age."""
    found = np.empty((3, len(offsets) - 1), np.float32)
    for arc in range(len(offsets) - 1):
        oldest, newest, faded = 0.0, np.inf, 0.0
        for event in range(offsets[arc], offsets[arc + 1]):
            age = (as_of - times[event]) / horizon
            oldest, newest, faded = max(oldest, age), min(newest, age), faded + 1 / (1 + 8 * age)
        found[0, arc], found[1, arc], found[2, arc] = oldest, newest, faded
    return found
