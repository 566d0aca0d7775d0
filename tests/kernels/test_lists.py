"""The kernels on lists against sets and dictionaries."""

from collections import Counter

import numpy as np
import pytest

from tpp_spark.graph.lists import LEVELS, Lists, to_levels
from tpp_spark.kernels import lists as kernels
from tpp_spark.kernels.ages import arc_ages
from tpp_spark.kernels.predicting import linear
from tpp_spark.kernels.segments import gather_rows, offsets_of

pytestmark = pytest.mark.parametrize("seed", range(5))


def random_lists(random, nodes=40, longest=300):
    """Sorted, of codes that are far apart, some empty and some long."""
    codes = np.sort(random.choice(2**32, 400, replace=False)).astype(np.uint32)
    sizes = random.choice([0, 1, 5, 30, longest], nodes)
    members = [np.sort(random.choice(codes, size, replace=False)) for size in sizes]
    return Lists.of(sizes, np.concatenate(members)), codes


def plain(lists):
    return [part.tolist() for part in np.split(lists.members, lists.offsets[1:-1])]


def test_the_cut_keeps_whole_groups_of_ties(seed):
    random = np.random.default_rng(seed)
    offsets = offsets_of(random.integers(0, 60, 50))
    values = random.integers(0, 3 + 20 * seed, offsets[-1]).astype(np.float32)
    room = random.integers(0, 40, 50).astype(np.uint32)
    places, counts = kernels.above_cut(values, offsets, room)
    expected = [
        [at for at in range(a, b) if values[at] > 0 and (values[a:b] >= values[at]).sum() <= most]
        for a, b, most in zip(offsets, offsets[1:], room, strict=False)
    ]
    assert [part.tolist() for part in np.split(places, np.cumsum(counts)[:-1])] == expected


def test_two_steps_sum_the_weights_of_all_ways(seed):
    random = np.random.default_rng(seed)
    offers, codes = random_lists(random, longest=60)
    marked = Lists.of(np.full(10, 50), np.concatenate([random.permutation(codes)[:50]] * 10))
    offsets = offsets_of(random.integers(0, 25, 10))
    rows, weights = random.integers(40, size=offsets[-1]), random.random(offsets[-1], np.float32)
    levels = random.integers(256, size=len(offers.members)).astype(np.uint8)
    found = tuple(np.empty(20_000, kind) for kind in ("u4", "f8", "u4", "?"))
    bounds = kernels.two_steps(
        codes[:10],
        (offsets, weights, offers.offsets[rows], offers.offsets[rows + 1]),
        (offers.members, levels, LEVELS),
        (marked.offsets, marked.members),
        np.empty(1024, np.uint32),
        found,
    )
    for node in range(10):
        totals = Counter()
        for step in range(offsets[node], offsets[node + 1]):
            for at in range(offers.offsets[rows[step]], offers.offsets[rows[step] + 1]):
                totals[offers.members[at]] += float(weights[step]) * LEVELS[levels[at]]
        del totals[codes[node]]
        members, sums, places, is_marked = (
            c[bounds[node] + 1 : bounds[node + 1] + 1] for c in found
        )
        assert dict(zip(members, sums, strict=True)) == pytest.approx(dict(totals))
        assert len(members) == len(totals)
        assert (offers.members[places] == members).all()
        assert is_marked.tolist() == [code in plain(marked)[node] for code in members]


def test_first_others_skip_the_node_and_its_list(seed):
    random = np.random.default_rng(seed)
    barred, codes = random_lists(random, longest=395)
    ranking, room = random.permutation(codes), random.integers(0, 12, 40).astype(np.uint32)
    members, sizes = kernels.first_others(
        ranking, codes[:40], (barred.offsets, barred.members), room
    )
    assert plain(Lists.of(sizes, members)) == [
        [code for code in ranking.tolist() if code != own and code not in bars][:most]
        for own, bars, most in zip(codes, plain(barred), room, strict=False)
    ]


def test_overlap_is_intersection(seed):
    one, other = (random_lists(np.random.default_rng(seed), nodes)[0] for nodes in (40, 41))
    s, t = np.random.default_rng(seed).integers(40, size=(2, 200)).astype(np.uint32)
    s[:150].sort()
    lists = (one.offsets, one.members), (other.offsets, other.members)
    offsets, in_s, in_t = kernels.overlap(s, t, *lists, 200 * 300)
    assert (one.members[in_s] == other.members[in_t]).all()
    assert plain(Lists(offsets, one.members[in_s])) == [
        sorted(set(plain(one)[a]) & set(plain(other)[b])) for a, b in zip(s, t, strict=True)
    ]
    owners = one.per_entry(np.arange(40))
    assert (owners[in_s] == np.repeat(s, np.diff(offsets))).all()


def test_weighted_sums(seed):
    random = np.random.default_rng(seed)
    levels, factors = (
        random.integers(256, size=(30, 4), dtype="u1"),
        random.random((2, 256, 8), "f4"),
    )
    offsets = offsets_of(random.integers(0, 4, 20))
    places = random.integers(30, size=offsets[-1], dtype="u4")
    weights = kernels.entry_weights(places, levels, np.array([3, 1]), factors)
    assert weights == pytest.approx(factors[0, levels[places, 3]] * factors[1, levels[places, 1]])
    expected = [part.sum(axis=0) for part in np.split(weights * weights[::-1], offsets[1:-1])]
    found = kernels.sums_of_products(weights, weights[::-1].copy(), offsets)
    assert pytest.approx(np.array(expected), rel=1e-5) == found.T


def test_levels_are_within_a_twentieth(seed):
    values = np.r_[0, np.exp2(np.random.default_rng(seed).uniform(-15, 15, 1000))]
    assert LEVELS[to_levels(values)] == pytest.approx(values, rel=0.045)
    assert to_levels(np.array([1e-30, 1e30])).tolist() == [1, 255]


def test_ages_rows_and_linear_scores(seed):
    random = np.random.default_rng(seed)
    offsets = offsets_of(random.integers(1, 5, 20))
    times = random.integers(100, size=offsets[-1])
    ages = np.split((100 - times) / 8, offsets[1:-1])
    expected = [[a.max(), a.min(), (1 / (1 + 8 * a)).sum()] for a in ages]
    assert pytest.approx(np.array(expected)) == arc_ages(times, offsets, 100, 8).T
    table, rows, out = random.random((9, 3)), random.integers(9, size=20), np.empty((3, 20))
    gather_rows(table, rows, out)
    assert (out == table[rows].T).all()
    mean, slopes = random.random((2, 3))
    assert linear(out, mean, slopes, 2.0) == pytest.approx((out.T - mean) @ slopes + 2)
