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
from tpp_spark.kernels.segments import first_places

_BARRED = 1 << 31
# So many targets are swept for the cost of noting one step: writing all, or only those needed.
_SWEEP, _QUICK_SWEEP = 3, 12
# Lists lie anywhere in memory, so each is asked for this many turns before it is read.
_AHEAD = 4
_STRETCH = 128
_ONE, _TWO, _THREE = map(np.uint64, (1, 2, 3))

Found = tuple[Array, Array, Array]
#: By node: the count and the partner of the last entry of its list, and the list's room.
Needs = tuple[Array, Array, Array]


def by_node(
    members: Array, begins: Array, ends: Array, order: Array, nodes: int
) -> tuple[Array, Array, Array]:
    """Turn each side's lists by centre into offsets, centres and arcs by node."""
    offsets = first_places(members, nodes)
    centres, arcs = np.empty(len(members), np.uint32), np.empty(len(members), np.uint32)
    _turn(members, begins, ends, order, (offsets[1:], centres, arcs))
    return offsets, centres, arcs


@kernel
def _turn(members: Array, begins: Array, ends: Array, order: Array, lists: Found) -> None:
    (free, centres, arcs), last = lists, len(members) - 1
    for side in range(len(begins)):
        for centre in order:
            for arc in range(begins[side, centre], ends[side, centre]):
                prefetch(free, members[min(arc + 6 * _AHEAD, last)])
                later = free[members[min(arc + 3 * _AHEAD, last)]]
                prefetch(centres, later)
                prefetch(arcs, later)
                member = members[arc]
                place = free[member]
                centres[place], arcs[place], free[member] = centre, arc, place + 1


@kernel
def _four(values: Array, place: Any) -> tuple[Any, Any, Any, Any]:
    """Loaded together, before any store: see `jit`."""
    at = np.uint64(place)
    return values[at], values[at + _ONE], values[at + _TWO], values[at + _THREE]


@kernel
def _count_each(seen: Array, targets: Array) -> None:
    fours = len(targets) // 4 * 4
    for place in range(0, fours, 4):
        for target in _four(targets, place):
            seen[target] += 1
    for target in targets[fours:]:
        seen[target] += 1


@kernel
def _take(seen: Array, target: Any) -> tuple[Any, Any]:
    count, seen[target] = seen[target], 0
    return target, count


@kernel
def _merge_steps(source: Any, seen: Array, t: Array, common: Array, first: Any, last: Any) -> Any:
    """Turn the steps in `t[first:last]` into their distinct targets and counts. Returns the end."""
    t[last], t[last + _ONE], t[last + _TWO] = source, source, source  # Barred, so it only pads.
    for step in range(first, last, _THREE + _ONE):
        for target in _four(t, step):
            seen[target] += 1
    found = first
    for step in range(first, last, _THREE + _ONE):
        a, b, c, d = _four(t, step)
        for target, count in (_take(seen, a), _take(seen, b), _take(seen, c), _take(seen, d)):
            t[found], common[found] = target, count
            found += np.uint64(np.int32(count) > 0)
    return found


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

    With `onward` set, both ends are on one side and only t > s is visited. It takes a step
    per two-path, and returns the number found. `pairs` needs room for those, and for all `targets`.
    A source whose `fans` of steps will reach much of that range only counts, and then sweeps it.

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
        first, sweep = found, fans[source] * per_step > targets[1] - targets[0]
        for place in range(offsets[source], offsets[source + 1]):
            centre, own = centres[place], arcs[place]
            later = centres[min(place + 4 * _AHEAD, len(centres) - 1)]
            prefetch(begin, later)
            prefetch(end, later)
            prefetch(members, begin[centres[min(place + 2 * _AHEAD, len(centres) - 1)]])
            start, stop = own if onward else begin[centre], end[centre]
            if sweep:
                _count_each(seen, members[start:stop])
            else:
                for arc in range(start, stop):
                    t[found] = target = members[arc]
                    prefetch(seen, target)
                    found += _ONE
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
            found = _merge_steps(source, seen, t, common, first, found)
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
