"""Counting by edge type, for many windows at once.

Bit w of an edge's `types` says that it is there at the start of window w, and bit 32 + w at its
end. So its type in a window is 0 absent, 1 lost, 2 gained or 3 kept. With direction, its type in
window w is bits 4w to 4w + 3.
"""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel


@kernel
def typed_degrees(types: Array, offsets: Array, windows: int) -> tuple[Array, Array]:
    """By window, the sums over nodes of each typed degree and of each product of two."""
    arcs = np.zeros((windows, 4), np.int64)
    products = np.zeros((windows, 4, 4), np.int64)
    for node in range(len(offsets) - 1):
        own = types[offsets[node] : offsets[node + 1]]
        for window in range(windows if len(own) else 0):
            before = after = kept = 0
            for edge in own:
                before += edge >> window & 1
                after += edge >> (window + 32) & 1
                kept += edge >> window & edge >> (window + 32) & 1
            degrees = (0, before - kept, after - kept, kept)
            for one in range(1, 4):
                arcs[window, one] += degrees[one]
                for other in range(1, 4):
                    products[window, one, other] += degrees[one] * degrees[other]
    return arcs, products


@kernel
def _exactly(count: int, one: int, two: int, three: int) -> int:
    """The bits that are set in exactly `count` of three masks."""
    odd, several = one ^ two ^ three, one & two | one & three | two & three
    return (odd if count & 1 else ~odd) & (several if count & 2 else ~several)


@kernel
def typed_triangles(one: Array, two: Array, three: Array, counts: Array) -> None:
    """Add triangles, given by their edges' types, to `counts[window, edges lost, edges gained]`.

    Masks hold all windows at once, and every loop over the triangles vectorises.
    """
    mask = np.empty(len(one), np.uint32)
    for lost in range(4):
        for gained in range(4 - lost):
            anywhere = 0
            for index in range(len(mask)):
                a, b, c = one[index], two[index], three[index]
                there = (a | a >> 32) & (b | b >> 32) & (c | c >> 32)
                there &= _exactly(3 - gained, a, b, c)
                there &= _exactly(3 - lost, a >> 32, b >> 32, c >> 32)
                mask[index] = there
                anywhere |= there
            for window in range(len(counts)):
                if anywhere >> window & 1:
                    bit, total = np.uint32(1 << window), np.uint32(0)
                    for index in range(len(mask)):
                        total = np.uint32(total + (np.uint32(mask[index] & bit) != 0))
                    counts[window, lost, gained] += total


@kernel
def directed_degrees(types: Array, offsets: Array, windows: int) -> tuple[Array, Array]:
    """`typed_degrees` for the 16 directed types, of which a node has few."""
    arcs, products = np.zeros((windows, 16), np.int64), np.zeros((windows, 16, 16), np.int64)
    degrees = np.zeros(16, np.int64)
    for node in range(len(offsets) - 1):
        own = types[offsets[node] : offsets[node + 1]]
        for window in range(windows if len(own) else 0):
            degrees[:] = 0
            for edge in own:
                degrees[edge >> 4 * window & 15] += 1
            for one in range(1, 16):
                arcs[window, one] += degrees[one]
                for other in range(16 if degrees[one] else 0):
                    products[window, one, other] += degrees[one] * degrees[other]
    return arcs, products


@kernel
def directed_triangles(one: Array, two: Array, three: Array, counts: Array) -> None:
    """Add triangles to `counts[window, type, type, type]`."""
    for window in range(len(counts)):
        shift, table = 4 * window, counts[window]
        for at in range(len(one)):
            table[one[at] >> shift & 15, two[at] >> shift & 15, three[at] >> shift & 15] += 1
