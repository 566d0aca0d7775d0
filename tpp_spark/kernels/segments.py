"""Arrays cut into segments: segment i is values[offsets[i]:offsets[i + 1]]."""

import numpy as np

from tpp_spark.errors import InputError
from tpp_spark.kernels.bits import true_rows
from tpp_spark.kernels.jit import Array, kernel, prefetch


def offsets_of(sizes: Array) -> Array:
    """The offsets of consecutive segments of these sizes."""
    if sizes.sum() >= 2**32:
        raise InputError("One task's lists have over 4 billion entries. Give more `blocks`.")
    offsets = np.zeros(len(sizes) + 1, np.uint32)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def run_starts(values: Array) -> Array:
    """Where each run of equal values begins."""
    begins = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=begins[1:])
    return true_rows(begins)


def places_in_runs(values: Array) -> Array:
    """How many values of the same run come before each."""
    starts, rows = run_starts(values), np.arange(len(values), dtype=np.int32)
    return rows - np.repeat(rows[starts], np.diff(starts, append=len(rows)))


def places_in(ascending: Array, values: Array) -> Array:
    """Where each value is, or -1. `np.isin` is many times slower."""
    if not len(ascending):
        return np.full(len(values), -1)
    places = np.minimum(np.searchsorted(ascending, values), len(ascending) - 1)
    return np.where(ascending[places] == values, places, -1)


@kernel
def prefix_offsets(keys: Array, shift: int) -> Array:
    """The offsets of the runs of keys that agree but for their lowest `shift` bits."""
    offsets, runs = np.zeros(len(keys) + 1, np.uint32), np.uint64(min(len(keys), 1))
    for index in range(1, len(keys)):
        offsets[runs] = index
        runs += np.uint64(keys[index] >> shift != keys[index - 1] >> shift)
    offsets[runs] = len(keys)
    return offsets[: runs + np.uint64(1)]


def first_places(keys: Array, count: int) -> Array:
    """At `key + 1`, where each key's rows begin once sorted. Filling them in makes it offsets."""
    places = np.zeros(count + 2, np.uint32)
    _count_earlier(keys, places)
    return places[:-1]


@kernel
def _count_earlier(keys: Array, places: Array) -> None:
    for key in keys:
        places[key + 2] += 1
    total = np.uint32(0)
    for key in range(len(places)):
        total += places[key]
        places[key] = total


def group(keys: Array, count: int) -> tuple[Array, Array]:
    """A stable counting sort of keys below `count`: the order, and each key's offsets in it."""
    order, offsets = np.empty(len(keys), np.uint32), first_places(keys, count)
    _fill_in(keys, offsets[1:], order)
    return order, offsets


@kernel
def _fill_in(keys: Array, free: Array, order: Array) -> None:
    last = len(keys) - 1
    for index, key in enumerate(keys):
        prefetch(free, keys[min(index + 24, last)])
        prefetch(order, free[keys[min(index + 12, last)]])
        place = free[key]
        order[place], free[key] = index, place + 1


@kernel
def gather(values: Array, rows: Array) -> Array:
    """`values[rows]`, without NumPy's copy of 32-bit rows to 64 bits."""
    found = np.empty(len(rows), values.dtype)
    for index in range(len(rows)):
        found[index] = values[rows[index]]
    return found


@kernel
def within(offsets: Array, segments: Array) -> Array:
    """The indices that lie in these segments."""
    indices, found = np.empty(offsets[-1], np.intp), np.uint64(0)
    for segment in segments:
        for index in range(offsets[segment], offsets[segment + 1]):
            indices[found] = index
            found += np.uint64(1)
    return indices[:found]


@kernel
def sums(values: Array, offsets: Array) -> Array:
    """Each segment's sum, added from left to right so that rounding is reproducible."""
    totals = np.zeros(len(offsets) - 1)
    for segment in range(len(totals)):
        total = 0.0
        for index in range(offsets[segment], offsets[segment + 1]):
            total += values[index]
        totals[segment] = total
    return totals


@kernel
def maxima(values: Array, offsets: Array) -> Array:
    """Each segment's largest value; 0 for an empty one."""
    largest = np.zeros(len(offsets) - 1, values.dtype)
    for segment in range(len(largest)):
        begin, end = offsets[segment], offsets[segment + 1]
        if begin < end:
            best = values[begin]
            for index in range(begin, end):
                best = max(best, values[index])
            largest[segment] = best
    return largest


@kernel
def sort_ties(keys: Array, values: Array) -> None:
    """Sort `values` in place within each run of equal `keys`."""
    begin = 0
    for end in range(1, len(keys) + 1):
        if end < len(keys) and keys[end] == keys[begin]:
            continue
        # Shell sort: most runs hold a few values, and a library sort allocates on every call.
        gap = (end - begin) // 2
        while gap:
            for index in range(begin + gap, end):
                value, place = values[index], index
                while place - gap >= begin and values[place - gap] > value:
                    values[place] = values[place - gap]
                    place -= gap
                values[place] = value
            gap = 1 if gap == 2 else gap * 5 // 11
        begin = end


@kernel
def gather_rows(table: Array, rows: Array, out: Array) -> None:
    """`out[:] = table[rows].T`. A row of 16 singles is one cache line."""
    for index in range(len(rows)):
        prefetch(table, np.uint64(rows[min(index + 16, len(rows) - 1)]) * np.uint64(table.shape[1]))
        for column in range(table.shape[1]):
            out[column, index] = table[rows[index], column]
