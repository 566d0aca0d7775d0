"""Kernels on a list of nodes for each node: sums along them, their best members, their overlap.

Members are codes of the whole network, so scratch space is a small hash table, not an array by
node. A slot holds a position, and is empty if that lies before the current list's first. So
tables are never cleared.
"""

from typing import Any

import numpy as np

from tpp_spark.kernels.jit import Array, kernel, prefetch

#: So many weighted sums are taken at once, as one vector.
LANES = 16

_ONE = np.uint64(1)


@kernel
def _slot(code: np.uint32, mask: np.uint64) -> np.uint64:
    return (np.uint64(code) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)) & mask


@kernel
def _mask_for(entries: np.uint64, slots: Any) -> np.uint64:
    """So sparse that a first probe nearly always settles it, if there are the slots."""
    size = np.uint64(1024)
    while size < np.uint64(16) * entries and size < slots:
        size += size
    return size - _ONE


@kernel
def two_steps(
    codes: Array,
    first: tuple[Array, Array, Array, Array],
    second: tuple[Array, Array, Array],
    marked: tuple[Array, Array],
    table: Array,
    found: tuple[Array, Array, Array, Array],
) -> Array:
    """Where each node gets in two steps: rows of a sparse matrix product. Returns their offsets.

    A node's `first` steps are (offsets, weight, begin, end): each leads to the members
    [begin, end) of `second`, which is (members, levels, the value of each level). `found` gets,
    for each distinct member but the node itself: its code, its summed weight, a position of it
    in `second`, and whether it is in the node's list `marked`.
    """
    offsets, weights, begins, ends = first
    members, levels, values = second
    reached, totals, places, is_marked = found
    bounds, end = np.zeros(len(codes) + 1, np.uint32), _ONE
    table[:] = 0
    for node, own in enumerate(codes):
        start, steps = end, np.uint64(0)
        for step in range(offsets[node], offsets[node + 1]):
            steps += np.uint64(ends[step] - begins[step])
            prefetch(members, begins[step])
            prefetch(levels, begins[step])
        mask = _mask_for(steps, len(table))
        for step in range(offsets[node], offsets[node + 1]):
            weight = weights[step]
            for place in range(begins[step], ends[step]):
                code = members[place]
                if code == own:
                    continue
                slot = _slot(code, mask)
                while (table[slot] >= start) & (reached[table[slot]] != code):
                    slot = (slot + _ONE) & mask
                is_new, totals[end] = table[slot] < start, 0.0
                row = end if is_new else np.uint64(table[slot])
                table[slot], reached[row], places[row] = row, code, place
                totals[row] += weight * values[levels[place]]
                end += np.uint64(is_new)
        is_marked[start:end] = False
        for place in range(marked[0][node], marked[0][node + 1]):
            code = marked[1][place]
            slot = _slot(code, mask)
            while (table[slot] >= start) & (reached[table[slot]] != code):
                slot = (slot + _ONE) & mask
            is_marked[table[slot] if table[slot] >= start else 0] = True
        bounds[node + 1] = end - _ONE
    return bounds


@kernel
def above_cut(values: Array, offsets: Array, room: Array) -> tuple[Array, Array]:
    """Where each segment has its largest values above 0, at most `room`; and how many those are.

    Values that tie at the cut are all left out, so the order within a segment decides nothing.
    """
    longest: Any = 0
    for segment in range(len(room)):
        longest = max(longest, np.int64(offsets[segment + 1] - offsets[segment]))
    spare = np.empty((3, longest + 1), values.dtype)
    kept, counts = np.empty(len(values) + 1, np.uint32), np.empty(len(room), np.uint32)
    end = np.uint64(0)
    for segment in range(len(room)):
        left, rank = values[offsets[segment] : offsets[segment + 1]], np.uint64(room[segment])
        cut, turn, start = values.dtype.type(0), 0, end
        # Quickselect, with no branch on a value: each is written to both sides, and one advances.
        while len(left) > rank:
            one, two, three = left[0], left[len(left) // 2], left[-1]
            pivot = max(min(one, two), min(max(one, two), three))
            above, below = spare[(turn + 1) % 3], spare[(turn + 2) % 3]
            more = fewer = np.uint64(0)
            for value in left:
                above[more] = below[fewer] = value
                more += np.uint64(value > pivot)
                fewer += np.uint64(value < pivot)
            at_least = np.uint64(len(left)) - fewer
            if rank < more:
                left, turn = above[:more], turn + 1
            elif rank >= at_least:
                left, turn, rank = below[:fewer], turn + 2, rank - at_least
            else:
                cut = max(cut, pivot)
                break
        for place in range(offsets[segment], offsets[segment + 1]):
            kept[end] = place
            end += np.uint64(values[place] > cut)
        counts[segment] = end - start
    return kept[:end], counts


@kernel
def first_others(
    ranking: Array, codes: Array, barred: tuple[Array, Array], room: Array
) -> tuple[Array, Array]:
    """For each node, the first `room` of a ranking but for itself and its sorted list `barred`."""
    offsets, members = barred
    chosen, counts, end = np.empty(room.sum(), np.uint32), np.zeros(len(codes), np.uint32), 0
    for node, own in enumerate(codes):
        start, first, last = end, np.int64(offsets[node]), np.int64(offsets[node + 1])
        for code in ranking:
            if end - start == room[node]:
                break
            low, size = first, last - first
            while size > 1:
                half = size // 2
                low += half * (members[low + half] <= code)
                size -= half
            chosen[end] = code
            end += code != own and not (size and members[low] == code)
        counts[node] = end - start
    return chosen[:end], counts


@kernel
def overlap(
    s: Array, t: Array, of_s: tuple[Array, Array], of_t: tuple[Array, Array], most: int
) -> tuple[Array, Array, Array]:
    """For each pair, where the list of s and that of t hold the same node: at `most` in all.

    Lists are (offsets, members). That of s is hashed once for a run of pairs, so a pair costs
    the length of the other alone. Returns the pairs' offsets and the positions in either list.
    """
    (s_offsets, s_members), (t_offsets, t_members) = of_s, of_t
    longest: Any = 0
    for node in s:
        longest = max(longest, np.int64(s_offsets[node + 1] - s_offsets[node]))
    slots = np.int64(_mask_for(np.uint64(longest), max(1 << 15, 2 * longest))) + 1
    table, held = np.zeros(slots, np.uint32), np.empty(slots, np.uint32)
    in_s, in_t = np.empty(most + 1, np.uint32), np.empty(most + 1, np.uint32)
    bounds, end = np.zeros(len(s) + 1, np.uint32), np.uint64(0)
    run, mask = np.uint32(0), _ONE
    for pair, node in enumerate(s):
        if pair == 0 or node != s[pair - 1]:
            run += np.uint32(1)
            mask = _mask_for(np.uint64(s_offsets[node + 1] - s_offsets[node]), slots)
            for place in range(s_offsets[node], s_offsets[node + 1]):
                slot = _slot(s_members[place], mask)
                while table[slot] == run:
                    slot = (slot + _ONE) & mask
                table[slot], held[slot] = run, place
        prefetch(t_offsets, t[min(pair + 8, len(s) - 1)])
        prefetch(t_members, t_offsets[t[min(pair + 4, len(s) - 1)]])
        # First without a branch, the few members whose slot is taken. Then those, in full.
        likely = end
        for place in range(t_offsets[t[pair]], t_offsets[t[pair] + 1]):
            in_t[likely] = place
            likely += np.uint64(table[_slot(t_members[place], mask)] == run)
        for row in range(end, likely):
            code = t_members[in_t[row]]
            slot = _slot(code, mask)
            while table[slot] == run and s_members[held[slot]] != code:
                slot = (slot + _ONE) & mask
            in_s[end], in_t[end] = held[slot], in_t[row]
            end += np.uint64(table[slot] == run)
        bounds[pair + 1] = end
    return bounds, in_s[:end], in_t[:end]


@kernel
def entry_weights(places: Array, levels: Array, channels: Array, factors: Array) -> Array:
    """LANES weights for each of these list entries: products of a factor for each channel."""
    weights = np.ones((len(places), factors.shape[2]), np.float32)
    for row, place in enumerate(places):
        weight = weights[row]
        for number, channel in enumerate(channels):
            factor = factors[number, levels[place, channel]]
            for lane in range(len(weight)):
                weight[lane] *= factor[lane]
    return weights


@kernel
def sums_of_products(one: Array, other: Array, offsets: Array) -> Array:
    """For each lane and segment. In double precision, so that the order of terms doesn't show."""
    sums, total = np.zeros((one.shape[1], len(offsets) - 1), np.float32), np.empty(one.shape[1])
    for segment in range(len(offsets) - 1):
        if offsets[segment] == offsets[segment + 1]:
            continue
        total[:] = 0.0
        for row in range(offsets[segment], offsets[segment + 1]):
            for lane in range(len(total)):
                total[lane] += one[row, lane] * other[row, lane]
        for lane in range(len(total)):
            sums[lane, segment] = total[lane]
    return sums
