"""The edge self-join inside one tile: two-paths s - centre - t.

An arc joins a centre to a member, one of the tile's nodes. The tile is held both ways round:

- by centre, `members[begin[c]:end[c]]` are centre c's members on one side, ascending;
- by node, `centres[offsets[s]:offsets[s + 1]]` are node s's centres and `arcs[...]` the arcs to
  them, in the order of the centres' ids, which fixes the order of every sum.

Scratch arrays come in zeroed and are left so. Inner loops write unconditionally and advance a
cursor by 0 or 1, because whether a node was seen before is a branch no processor can predict.
"""

from typing import Any

import numpy as np

from tpp_spark.kernels.jit import Array, kernel, prefetch

_BARRED = 1 << 31
# So many targets are swept for the cost of noting one step: writing all, or only those needed.
_SWEEP, _QUICK_SWEEP = 3, 12
# Lists lie anywhere in memory, so each is asked for this many turns before it is read.
_AHEAD = 4
_PER_CACHE_LINE = 16
_STRETCH = 128

Found = tuple[Array, Array, Array]
#: By node: the count and the partner of the last entry of its list, and the list's room.
Needs = tuple[Array, Array, Array]


@kernel
def by_node(
    members: Array, begins: Array, ends: Array, order: Array, nodes: int
) -> tuple[Array, Array, Array]:
    """Turn each side's lists by centre into offsets, centres and arcs by node."""
    offsets = np.zeros(nodes + 1, np.uint32)
    for member in members:
        offsets[member + 1] += 1
    for node in range(nodes):
        offsets[node + 1] += offsets[node]
    free = offsets[:-1].copy()
    centres = np.empty(len(members), np.uint32)
    arcs = np.empty(len(members), np.uint32)
    for side in range(len(begins)):
        for centre in order:
            for arc in range(begins[side, centre], ends[side, centre]):
                place = free[members[arc]]
                centres[place], arcs[place] = centre, arc
                free[members[arc]] = place + 1
    return offsets, centres, arcs


@kernel
def _reached_by(counts: Array, many: int) -> np.int32:
    """A count that so many reach, or else 1: the least of the largest in as many stretches."""
    least = np.int32(_BARRED - 1)
    for stretch in range(many):
        largest = np.int32(1)
        some = counts[len(counts) * stretch // many : len(counts) * (stretch + 1) // many]
        for place in range(len(some)):
            largest = np.maximum(largest, np.int32(some[place]))
        least = np.minimum(least, largest)
    return least


@kernel
def _is_needed(count: np.int32, enough: np.int32, needs: Needs, source: int, target: int) -> Any:
    """Whether the count is `enough` for the source's list, or enters the target's."""
    return count >= np.minimum(enough, np.int32(needs[0][target] + (source > needs[1][target])))


@kernel
def _sweep_needed(
    source: int, low: Any, high: Any, seen: Array, needs: Needs, pairs: Found, found: np.uint64
) -> np.uint64:
    """Write the needed targets from place `found` on, and return the place after them."""
    _, t, common = pairs
    room = np.int64(needs[2][source])
    enough = _reached_by(seen[low:high], needs[2][source])
    for start in range(low, high, _STRETCH):
        stretch, any_needed = range(np.uint64(start), np.uint64(min(start + _STRETCH, high))), False
        for target in stretch:  # Without branches, so that the processor does many at a time.
            any_needed |= _is_needed(np.int32(seen[target]), enough, needs, source, target)
        if any_needed:
            for target in stretch:
                t[found], common[found], count = target, seen[target], np.int32(seen[target])
                found += np.uint64(_is_needed(count, enough, needs, source, target))
                room -= count >= enough
            if room <= 0:  # Later targets lose ties.
                enough, room = np.int32(enough + 1), np.int64(needs[2][source])
    return found


@kernel
def reach(
    sources: Array,
    fans: Array,
    targets: tuple[int, int],
    lists: tuple[Array, Array, Array],
    opposite: tuple[Array, Array, Array, bool],
    barred: tuple[Array, Array],
    seen: Array,
    pairs: Found,
    weights: tuple[Array, Array, Array, Array] | None,
    needs: Needs | None,
) -> int:
    """Write (s, t, common neighbours) for every t two steps from a source and not barred to it.

    With `onward` set, both ends are on one side and only t > s is visited. `pairs` needs room
    for one more than the number found, which is returned. One step per two-path. A source whose
    `fans` of steps will reach much of the range `targets` only counts, and then sweeps the range.

    `weights` are those of arcs and of centres, scratch, and room for each pair's sum of their
    products. Numba compiles the version without them apart, so it pays nothing.

    `needs` let it leave out pairs that have too few common neighbours for either end's list.
    """
    offsets, centres, arcs = lists
    members, begin, end, onward = opposite
    bars, barred_nodes = barred
    s, t, common = pairs
    if weights is not None:
        of_arc, of_centre, totals, sums = weights
    found, per_step = np.uint64(0), _SWEEP if needs is None else _QUICK_SWEEP
    for source in sources:
        seen[source] = _BARRED
        for bar in range(bars[source], bars[source + 1]):
            seen[barred_nodes[bar]] = _BARRED
        first, sweep = (
            found,
            fans[source] * per_step > targets[1] - targets[0],
        )
        for place in range(offsets[source], offsets[source + 1]):
            centre, own = centres[place], arcs[place]
            later = centres[min(place + 4 * _AHEAD, len(centres) - 1)]
            prefetch(begin, later)
            prefetch(end, later)
            prefetch(members, begin[centres[min(place + 2 * _AHEAD, len(centres) - 1)]])
            start, stop = own if onward else begin[centre], end[centre]
            if sweep:
                for arc in range(start, stop):
                    seen[members[arc]] += 1
            else:
                for arc in range(start, stop):
                    target = members[arc]
                    t[found], count = target, seen[target]
                    found += np.uint64(count == 0)
                    seen[target] = count + 1
            if weights is not None:
                for arc in range(start, stop):
                    totals[members[arc]] += of_centre[centre] * (of_arc[own] * of_arc[arc])
        if sweep:
            low, high = source if onward else np.uint32(targets[0]), np.uint32(targets[1])
            if needs is None:
                for target in range(low, high):
                    t[found], common[found] = target, seen[target]
                    found += np.uint64(np.int32(seen[target]) > 0)
            else:
                found = _sweep_needed(source, low, high, seen, needs, pairs, found)
            seen[targets[0] : targets[1]] = 0
        else:
            for pair in range(first, found):
                common[pair], seen[t[pair]] = seen[t[pair]], 0
            if needs is not None:
                enough = _reached_by(common[first:found], needs[2][source])
                last, found = found, first
                for pair in range(first, last):
                    target, count = t[pair], common[pair]
                    t[found], common[found] = target, count
                    found += np.uint64(_is_needed(np.int32(count), enough, needs, source, target))
        s[first:found] = source
        seen[source] = 0
        for bar in range(bars[source], bars[source + 1]):
            seen[barred_nodes[bar]] = 0
        if weights is not None:
            for pair in range(first, found):
                sums[pair], totals[t[pair]] = totals[t[pair]], 0
            totals[source] = 0
            for bar in range(bars[source], bars[source + 1]):
                totals[barred_nodes[bar]] = 0
    return int(found)


@kernel
def walk(
    s: Array,
    t: Array,
    first_path: Array,
    lists: tuple[Array, Array, Array],
    opposite: tuple[Array, Array, Array, bool],
    cursor: Array,
) -> tuple[Array, Array]:
    """The two arcs of each two-path of the pairs that `reach` wrote, pair by pair."""
    offsets, centres, arcs = lists
    members, begin, end, onward = opposite
    # Place 0 takes the paths to barred nodes, whose cursor stays at 0.
    to_s = np.empty(first_path[-1] + 1, np.uint32)
    to_t = np.empty(first_path[-1] + 1, np.uint32)
    pair = 0
    while pair < len(s):
        source, first = s[pair], pair
        while pair < len(s) and s[pair] == source:
            cursor[t[pair]] = first_path[pair] + 1
            pair += 1
        for place in range(offsets[source], offsets[source + 1]):
            centre, own = centres[place], arcs[place]
            for arc in range(own if onward else begin[centre], end[centre]):
                path = cursor[members[arc]]
                to_s[path], to_t[path] = own, arc
                cursor[members[arc]] = path + (path > 0)
        for target in t[first:pair]:
            cursor[target] = 0
    return to_s[1:], to_t[1:]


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
    """The two-paths of given pairs: how many each has, and their arcs to either end.

    Pairs come grouped by the end with the longer list. That list is marked once and the shorter
    ones are scanned, `room` steps in all, so a hub costs no more than its partners do.
    """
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
def count_triangles(
    longer: Array,
    shorter: Array,
    offsets: Array,
    centres: Array,
    at_node: Array,
    at_centre: Array,
    types: tuple[Array, Array, Array] | None,
) -> None:
    """`meet` for edges, which only adds each triangle to the rows of its nodes and its centre.

    They have one column, unless there are `types`: of each list entry, of each edge, and for any
    three types the column of each corner.
    """
    marks, hits = np.zeros(len(at_centre), np.uint8), np.empty(len(at_centre) + 1, np.uint32)
    edge = 0
    while edge < len(longer):
        node = longer[edge]
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = 1 if types is None else types[0][place]
        while edge < len(longer) and longer[edge] == node:
            _prefetch_list(shorter, edge, offsets, centres)
            other, closed = shorter[edge], np.uint64(0)
            for place in range(offsets[other], offsets[other + 1]):
                hits[closed] = place
                closed += np.uint64(marks[centres[place]] > 0)
            if types is None:
                for hit in range(closed):
                    at_centre[centres[hits[hit]], 0] += 1
                at_node[node, 0] += closed
                at_node[other, 0] += closed
            else:
                for hit in range(closed):
                    centre = centres[hits[hit]]
                    columns = types[2][marks[centre], types[0][hits[hit]], types[1][edge]]
                    at_centre[centre, columns[0]] += 1
                    at_node[node, columns[1]] += 1
                    at_node[other, columns[2]] += 1
            edge += 1
        for place in range(offsets[node], offsets[node + 1]):
            marks[centres[place]] = 0
