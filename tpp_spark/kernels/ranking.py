"""Each node's best partners, and where scores fall among known ones.

Of two equal scores the smaller partner is the better. Loops write unconditionally and advance a
cursor by 0 or 1, because no processor can predict which of two scores is the higher.
"""

from typing import Any

import numpy as np

from tpp_spark.kernels.jit import Array, kernel

_ONE, _TWO, _THREE, _FEW = map(np.uint64, (1, 2, 3, 32))


@kernel
def _beats(score: float, partner: float, other: float, other_partner: float) -> bool:
    return (score > other) | ((score == other) & (partner < other_partner))


@kernel
def _partition(scores: Array, partners: Array, low: np.uint64, high: np.uint64) -> np.uint64:
    """Move a pivot to its rank in [low, high), with the better rows before it, and say where."""
    last = high - _ONE
    # Rows often come sorted, or as sorted runs, so a hash picks the pivot.
    pivot = low + (np.uint64(partners[low]) * np.uint64(0x9E3779B1) >> np.uint64(16)) % (high - low)
    score, partner = scores[pivot], partners[pivot]
    scores[pivot], partners[pivot] = scores[last], partners[last]
    split = low
    for row in range(low, last):
        value, offered = scores[row], partners[row]
        scores[row], partners[row] = scores[split], partners[split]
        scores[split], partners[split] = value, offered
        split += np.uint64(_beats(value, offered, score, partner))
    scores[last], partners[last] = scores[split], partners[split]
    scores[split], partners[split] = score, partner
    return split


@kernel
def _select(scores: Array, partners: Array, low: np.uint64, high: np.uint64, at: np.uint64) -> None:
    """Quickselect: give row `at` its rank in [low, high)."""
    while low + _ONE < high:
        split = _partition(scores, partners, low, high)
        low, high = (split + _ONE if split <= at else low), (split if split >= at else high)


@kernel
def _sort(scores: Array, partners: Array, low: np.uint64, high: np.uint64, stack: Array) -> None:
    """Quicksort, best first. The longer part waits, so `stack` needs 64 rows at most."""
    waiting = 0
    while True:
        while high - low > 12:
            split = _partition(scores, partners, low, high)
            if split - low < high - split:
                stack[waiting, 0], stack[waiting, 1], high = split + _ONE, high, split
            else:
                stack[waiting, 0], stack[waiting, 1], low = low, split, split + _ONE
            waiting += 1
        for row in range(low + _ONE, high):
            score, partner, place = scores[row], partners[row], np.uint64(row)
            while place > low and _beats(
                score, partner, scores[place - _ONE], partners[place - _ONE]
            ):
                scores[place], partners[place] = scores[place - _ONE], partners[place - _ONE]
                place -= _ONE
            scores[place], partners[place] = score, partner
        if not waiting:
            return
        waiting -= 1
        low, high = stack[waiting, 0], stack[waiting, 1]


@kernel
def _sort_few(
    offered: Array, values: Array, start: Any, stop: Any, partners: Array, scores: Array, first: Any
) -> None:
    """Copy rows [start, stop) to their ranks from `first` on. A rank is how many rows beat one."""
    last = stop - _ONE
    for row in range(start, stop, _THREE + _ONE):  # Four at a time; the last may come again.
        a, b, c, d = row, min(row + _ONE, last), min(row + _TWO, last), min(row + _THREE, last)
        four = (values[a], values[b], values[c], values[d])
        theirs = (offered[a], offered[b], offered[c], offered[d])
        w = x = y = z = first
        for other in range(start, stop):
            score, partner = values[other], offered[other]
            w += np.uint64(_beats(score, partner, four[0], theirs[0]))
            x += np.uint64(_beats(score, partner, four[1], theirs[1]))
            y += np.uint64(_beats(score, partner, four[2], theirs[2]))
            z += np.uint64(_beats(score, partner, four[3], theirs[3]))
        scores[w], scores[x], scores[y], scores[z] = four
        partners[w], partners[x], partners[y], partners[z] = theirs


@kernel
def best_in_runs(
    nodes: Array, offered: Array, values: Array, room: Array, ordered: bool
) -> tuple[Array, Array, Array]:
    """Of each node's run of (node, partner, score), the best `room[node]`; if `ordered`, sorted.

    Rows pile up to twice the room and are then cut back, which sets a floor for the next ones.
    No pair may come twice, and no score may be NaN.
    """
    kept, partners, scores = np.empty_like(nodes), np.empty_like(offered), np.empty(len(nodes))
    stack = np.empty((64, 2), np.uint64)
    row, first, rows = np.uint64(0), np.uint64(0), np.uint64(len(nodes))
    while row < rows:
        node, end, floor, floor_partner = nodes[row], first, -np.inf, 0xFFFFFFFF
        full = first + np.uint64(room[node])
        if row + _FEW >= rows or nodes[row + _FEW] != node:
            stop = row + _ONE
            while stop < rows and nodes[stop] == node:
                stop += _ONE
            _sort_few(offered, values, row, stop, partners, scores, first)
            end, row = min(full, first + stop - row), stop
            kept[first:end], first = node, end
            continue
        brim = full + np.uint64(room[node]) + np.uint64(8)
        while row < rows and nodes[row] == node:
            if values[row] >= floor:
                partners[end], scores[end] = offered[row], values[row]
                end += np.uint64(_beats(values[row], offered[row], floor, floor_partner))
                if end == brim:
                    _select(scores, partners, first, end, full)
                    end, floor, floor_partner = full, scores[full], partners[full]
            row += _ONE
        if end > full:
            _select(scores, partners, first, end, full)
            end = full
        if ordered:
            _sort(scores, partners, first, end, stack)
        kept[first:end] = node
        first = end
    return kept[:first].copy(), partners[:first].copy(), scores[:first].copy()


@kernel
def above_floors(nodes: Array, offered: Array, values: Array, floors: Array) -> Array:
    """The rows that beat their node's score and partner, which are the two rows of `floors`."""
    rows, found = np.empty(len(nodes), np.uint32), np.uint64(0)
    for row, node in enumerate(nodes):
        if values[row] >= floors[0, node]:  # Seldom, once the lists have filled.
            rows[found] = row
            found += np.uint64(_beats(values[row], offered[row], floors[0, node], floors[1, node]))
    return rows[:found]


@kernel
def place_among(groups: Array, scores: Array, offsets: Array, marks: Array, tally: Array) -> None:
    """Count each score at the highest of its group's ascending `marks` that it reaches.

    `tally[mark]` counts the scores (above, equal to) that mark and below the next.
    """
    for index in range(len(scores)):
        low, score = np.int64(offsets[groups[index]]), scores[index]
        size = np.int64(offsets[groups[index] + 1]) - low
        if size == 0 or score < marks[low]:
            continue
        while size > 1:
            half = size // 2
            low += half * (marks[low + half] <= score)
            size -= half
        tally[low, np.int64(marks[low] == score)] += 1
