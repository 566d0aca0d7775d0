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


@kernel
def arc_rhythms(times: Array, counted: Array, offsets: Array, as_of: int, horizon: int) -> Array:
    """For each segment, a row about its `counted` events, which is all 0 without any.

    Their number; their sums when faded, and at half-lives of 1/4, 1 and 4 horizons; the newest
    and the oldest age; and how many have an event of the last 8 eighths of a horizon, of the last
    64, and of the last 8 horizons.
    """
    found, sums = np.zeros((len(offsets) - 1, 10), np.float32), np.empty(5)
    for arc in range(len(found)):
        sums[:], oldest, newest, eighths = 0.0, 0.0, np.inf, np.uint64(0)
        for event in range(offsets[arc], offsets[arc + 1]):
            if counted[event]:
                age = (as_of - times[event]) / horizon
                slow = 2.0 ** (-age / 4)
                for place, value in enumerate((1.0, 1 / (1 + 8 * age), slow**16, slow**4, slow)):
                    sums[place] += value
                oldest, newest = max(oldest, age), min(newest, age)
                if age <= 8:
                    eighths |= np.uint64(1) << np.uint64(np.ceil(8 * age) - 1)
        if sums[0]:
            found[arc, :5], found[arc, 5], found[arc, 6] = sums, newest, oldest
            for back in range(8):
                byte = eighths >> np.uint64(8 * back) & np.uint64(255)
                found[arc, 9] += byte > 0
                while byte:
                    found[arc, 7] += back == 0
                    found[arc, 8] += 1
                    byte &= byte - np.uint64(1)
    return found
