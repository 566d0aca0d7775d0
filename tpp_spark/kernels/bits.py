"""Sets of small numbers as bits, 64 to a word, so that millions fit the processor's cache."""

import numpy as np

from tpp_spark.kernels.jit import Array, kernel

_ONE, _WORD = np.uint64(1), np.uint64(64)


@kernel
def _ones(word: np.uint64) -> np.uint64:
    """How many bits are set. The compiler knows this formula, and makes it one instruction."""
    word -= (word >> _ONE) & np.uint64(0x5555555555555555)
    pairs = np.uint64(0x3333333333333333)
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel
def _list_members(words: Array, members: Array) -> None:
    found = np.uint64(0)
    for place, word in enumerate(words):
        while word:
            members[found] = 64 * place + np.int64(_ones(~word & (word - _ONE)))
            word, found = word & (word - _ONE), found + _ONE


def true_rows(mask: Array) -> Array:
    """`np.flatnonzero`, with a step for each true row instead of each row."""
    words, rows = np.zeros(len(mask) // 64 + 1, "<u8"), np.empty(np.count_nonzero(mask), np.intp)
    words.view(np.uint8)[: -(-len(mask) // 8)] = np.packbits(mask, bitorder="little")
    _list_members(words, rows)
    return rows


@kernel
def _add(words: Array, values: Array, low: int) -> None:
    for value in values:
        bit = np.uint64(value - low)
        words[bit // _WORD] |= _ONE << bit % _WORD


@kernel
def _ones_before(words: Array) -> Array:
    before = np.zeros(len(words) + 1, np.uint32)
    for place, word in enumerate(words):
        before[place + 1] = before[place] + _ones(word)
    return before


@kernel
def _rank(words: Array, before: Array, values: Array, low: int, ranks: Array) -> None:
    for row, value in enumerate(values):
        place, bit = divmod(np.uint64(value - low), _WORD)
        ranks[row] = before[place] + _ones(words[place] & ((_ONE << bit) - _ONE))


def dense_ranks(parts: list[Array], low: int, high: int) -> tuple[Array, Array]:
    """`np.unique` with its inverse, for integers from `low` to `high`, which are close together."""
    words, ends = np.zeros((high - low) // 64 + 1, np.uint64), np.cumsum(list(map(len, parts)))
    for values in parts:
        _add(words, values, low)
    before, ranks = _ones_before(words), np.empty(ends[-1], np.int32)
    for values, end in zip(parts, ends, strict=True):
        _rank(words, before, values, low, ranks[end - len(values) : end])
    distinct = np.empty(before[-1], np.intp)
    _list_members(words, distinct)
    return distinct + low, ranks
