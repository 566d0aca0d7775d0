"""The two-paths between given pairs of a tile's nodes, by intersecting their lists of centres.

Lists are by node, as `twopaths.by_node` gives them. Pairs come grouped by the end with the longer
list. That list is marked once and the shorter ones are scanned, so a hub costs no more than its
partners do.
"""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel, prefetch

# Lists lie anywhere in memory, so each is asked for this many turns before it is read.
_AHEAD = 4
_PER_CACHE_LINE = 16
_TOP_BIT = np.uint32(31)


@kernel
def _prefetch_list(nodes: Array, turn: int, offsets: Array, values: Array) -> None:
    prefetch(offsets, nodes[min(turn + 2 * _AHEAD, len(nodes) - 1)])
    node = nodes[min(turn + _AHEAD, len(nodes) - 1)]
    for place in range(offsets[node], offsets[node + 1], _PER_CACHE_LINE):
        prefetch(values, place)


@kernel
def meet(
    longer: Array, shorter: Array, lists: tuple[Array, Array, Array], marks: Array, room: int
) -> tuple[Array, Array, Array]:
    """How many two-paths each pair has, and their arcs to either end. `room` is for all steps."""
    offsets, centres, arcs = lists
    common = np.empty(len(longer), np.uint32)
    to_longer, to_shorter = np.empty(room + 1, np.uint32), np.empty(room + 1, np.uint32)
    found, pair = np.uint64(0), 0
    while pair < len(longer):
        node = longer[pair]
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = arcs[place] + 1
        while pair < len(longer) and longer[pair] == node:
            _prefetch_list(shorter, pair, offsets, centres)
            _prefetch_list(shorter, pair, offsets, arcs)
            first, other = found, shorter[pair]
            for place in range(offsets[other], offsets[other + 1]):
                mark = marks[centres[place]]
                to_longer[found], to_shorter[found] = mark - 1, arcs[place]
                found += np.uint64(mark > 0)
            common[pair] = found - first
            pair += 1
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = 0
    return common, to_longer[:found], to_shorter[:found]


@kernel
def _count_marked(counts: Array, centres: Array) -> np.uint64:
    """Add 1 to each of these distinct centres' counts that has its top bit set. Says how many."""
    marked, fours = np.uint64(0), len(centres) // 4 * 4
    for place in range(0, fours, 4):  # Loads before stores: see `jit`.
        a, b, c, d = centres[place], centres[place + 1], centres[place + 2], centres[place + 3]
        w, x, y, z = counts[a], counts[b], counts[c], counts[d]
        counts[a], counts[b] = w + (w >> _TOP_BIT), x + (x >> _TOP_BIT)
        counts[c], counts[d] = y + (y >> _TOP_BIT), z + (z >> _TOP_BIT)
        marked += (w >> _TOP_BIT) + (x >> _TOP_BIT) + (y >> _TOP_BIT) + (z >> _TOP_BIT)
    for centre in centres[fours:]:
        mark = counts[centre] >> _TOP_BIT
        counts[centre] += mark
        marked += mark
    return marked


@kernel
def count_triangles(
    longer: Array, shorter: Array, offsets: Array, centres: Array, at_node: Array, at_centre: Array
) -> None:
    """`meet` for edges, which only adds each triangle to the counts of its nodes and its centre.

    A centre has at most one triangle for each edge, so the top bit of its count can be its mark.
    """
    edge, mark = 0, np.uint32(1) << _TOP_BIT
    while edge < len(longer):
        node = longer[edge]
        for place in range(offsets[node], offsets[node + 1]):
            at_centre[centres[place]] ^= mark
        while edge < len(longer) and longer[edge] == node:
            _prefetch_list(shorter, edge, offsets, centres)
            prefetch(at_node, shorter[min(edge + 2 * _AHEAD, len(shorter) - 1)])
            other = shorter[edge]
            closed = _count_marked(at_centre, centres[offsets[other] : offsets[other + 1]])
            at_node[node] += closed
            at_node[other] += closed
            edge += 1
        for place in range(offsets[node], offsets[node + 1]):
            at_centre[centres[place]] ^= mark


@kernel
def count_typed_triangles(
    longer: Array,
    shorter: Array,
    offsets: Array,
    centres: Array,
    at_node: Array,
    at_centre: Array,
    types: tuple[Array, Array, Array],
) -> None:
    """The same with a row of counts for each node.

    `types` are those of each list entry and of each edge, and for any three types the column of
    each corner.
    """
    of_entry, of_edge, columns_of = types
    marks, hits = np.zeros(len(at_centre), np.uint8), np.empty(len(at_centre) + 1, np.uint32)
    edge = 0
    while edge < len(longer):
        node = longer[edge]
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = of_entry[place]
        while edge < len(longer) and longer[edge] == node:
            _prefetch_list(shorter, edge, offsets, centres)
            other, closed = shorter[edge], np.uint64(0)
            for place in range(offsets[other], offsets[other + 1]):
                hits[closed] = place
                closed += np.uint64(marks[centres[place]] > 0)
            for hit in range(closed):
                centre = centres[hits[hit]]
                columns = columns_of[marks[centre], of_entry[hits[hit]], of_edge[edge]]
                at_centre[centre, columns[0]] += 1
                at_node[node, columns[1]] += 1
                at_node[other, columns[2]] += 1
            edge += 1
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = 0
