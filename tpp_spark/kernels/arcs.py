"""Single passes over a block's arcs, where NumPy would take several."""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel


@kernel
def distinct_arcs(keys: Array, nodes: int) -> tuple[Array, Array]:
    """Each node's offset and the neighbours, from a history's sorted keys."""
    offsets, neighbours = np.zeros(nodes + 1, np.uint32), np.empty(len(keys) + 1, np.uint32)
    found, last = np.uint64(0), -1
    for key in keys:
        neighbours[found] = (key & 0xFFFFFFFF) >> 1
        found += np.uint64(key >> 1 != last)
        offsets[np.uint64(key >> 32) + np.uint64(1)], last = found, key >> 1
    for node in range(nodes):
        offsets[node + 1] = max(offsets[node], offsets[node + 1])
    return offsets, neighbours[:found].copy()


@kernel
def lead_down(offsets: Array, codes: Array, neighbours: Array, far_degree: Array) -> Array:
    """Whether each arc's far end has the lower degree, or the same degree and the lower code."""
    down = np.empty(len(neighbours), np.bool_)
    for node, code in enumerate(codes):
        degree = np.int64(offsets[node + 1] - offsets[node])
        for arc in range(offsets[node], offsets[node + 1]):
            down[arc] = np.int64(far_degree[arc]) - (neighbours[arc] < code) < degree
    return down
