"""Kernels against their obvious twins. Those of the self-join are in graph/test_tiles.py."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

from tpp_spark.errors import InputError
from tpp_spark.kernels import arcs, bits, hashing, ranking, segments
from tpp_spark.kernels.ages import arc_rhythms
from tpp_spark.kernels.influence import influences

seeds = pytest.mark.parametrize("seed", range(8))


@seeds
def test_segments(seed):
    random = np.random.default_rng(seed)
    keys = random.integers(9, size=60 * seed).astype(np.uint32)
    values = random.integers(-50, 50, len(keys))
    order, offsets = segments.group(keys, 12)
    assert order.tolist() == np.argsort(keys, kind="stable").tolist()
    parts = [values[keys == key].tolist() for key in range(12)]
    assert segments.sums(values[order], offsets).tolist() == [sum(part) for part in parts]
    assert segments.maxima(values[order], offsets).tolist() == [max(p, default=0) for p in parts]
    halves = np.unique(np.r_[offsets[::2], len(keys)])
    assert segments.prefix_offsets(keys[order].astype(np.int64), 1).tolist() == halves.tolist()
    within = segments.within(offsets, np.array([2, 5, 11]))
    assert values[order][within].tolist() == parts[2] + parts[5]
    in_runs = [place for part in parts for place in range(len(part))]
    assert segments.places_in_runs(keys[order]).tolist() == in_runs
    known = sorted(set(parts[0]))
    places = [known.index(value) if value in known else -1 for value in values]
    assert segments.places_in(np.array(known), values).tolist() == places
    tied = values[order]
    segments.sort_ties(keys[order].astype(np.int64), tied)
    assert tied.tolist() == [value for part in parts for value in sorted(part)]


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 1000])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_true_rows(size, share):
    mask = (np.random.default_rng(size).random(2 * size) < share)[::2]
    assert bits.true_rows(mask).tolist() == [row for row in range(size) if mask[row]]


@seeds
@pytest.mark.parametrize("low", [0, -70, -(2**63), 2**63 - 64 * 8])
def test_dense_ranks(seed, low):
    random, span = np.random.default_rng(seed), max(64 * seed, 1)
    parts = [low + random.integers(span, size=size) for size in (90, 0, 7)]
    distinct, ranks = bits.dense_ranks(parts, low, low + span - 1)
    assert distinct.tolist() == sorted(set(np.concatenate(parts).tolist()))
    assert distinct[ranks].tolist() == np.concatenate(parts).tolist()


@seeds
@pytest.mark.parametrize("ordered", [True, False])
def test_runs_keep_their_best_with_ties_by_partner(seed, ordered):
    random = np.random.default_rng(seed)
    nodes = np.repeat(np.arange(6, dtype=np.uint32), random.permutation([0, 1, 9, 40, 150, 600]))
    room = random.permutation([0, 1, 3, 20, 70, 900]).astype(np.uint32)
    partners, scores = random.permutation(800).astype(np.uint32), random.integers(9, size=800) / 2
    rows = sorted(zip(nodes, partners, scores, strict=True), key=lambda row: (-row[2], row[1]))
    best = [row for n in range(6) for row in [r for r in rows if r[0] == n][: room[n]]]
    found = list(zip(*ranking.best_in_runs(nodes, partners, scores, room, ordered), strict=True))
    assert found == best if ordered else sorted(found) == sorted(best)


def test_short_runs_of_every_length_are_ranked():
    random = np.random.default_rng(0)
    nodes = np.repeat(np.arange(40, dtype=np.uint32), np.arange(40))
    partners, scores = random.permutation(780).astype(np.uint32), random.integers(4, size=780) / 2
    rows = sorted(zip(nodes, partners, scores, strict=True), key=lambda row: (-row[2], row[1]))
    best = [row for n in range(40) for row in [r for r in rows if r[0] == n][:10]]
    found = ranking.best_in_runs(nodes, partners, scores, np.full(40, 10, np.uint32), True)
    assert list(zip(*found, strict=True)) == best


@seeds
def test_scores_are_placed_among_marks(seed):
    random = np.random.default_rng(seed)
    marks = [np.unique(random.integers(20, size=size)).astype(float) for size in (0, 1, 9)]
    groups, scores = random.integers(3, size=300).astype(np.uint32), random.integers(22, size=300)
    offsets = segments.offsets_of(np.array([len(own) for own in marks]))
    tally = np.zeros((offsets[-1], 2), np.int64)
    ranking.place_among(groups, scores.astype(float), offsets, np.concatenate(marks), tally)
    assert tally.tolist() == [
        [
            sum((groups == g) & (mark < scores) & (scores < above)),
            sum((groups == g) & (scores == mark)),
        ]
        for g, own in enumerate(marks)
        for mark, above in zip(own, [*own[1:], np.inf], strict=False)
    ]


@seeds
def test_delays_are_compared_exactly_where_their_sum_overflows(seed):
    delays = 3 * 10**18 + np.random.default_rng(seed).integers(3, size=7)
    offsets, led = np.array([0, 7], np.uint32), np.ones(7, np.int64)
    found, sigma = influences(np.zeros(1, np.int64), offsets, led, led + delays)
    mean = Fraction(sum(delays.tolist()), 7)
    assert found.tolist() == [delay < mean for delay in delays.tolist()]
    assert sigma[0] == pytest.approx(float(mean))


def test_draws_of_neighbouring_ids_are_uniform_and_follow_the_seed():
    texts = [str(number).encode() for number in range(20_000)]
    offsets = segments.offsets_of(np.array([len(text) for text in texts])).astype(np.int64)
    hashes = hashing.hash_texts(np.frombuffer(b"".join(texts), np.uint8).copy(), offsets)
    one, other = hashing.draws(hashes, 0), hashing.draws(hashes, 1)
    assert len(set(hashes)) == len(texts)
    assert np.histogram(one, 10, (0, 1))[0] == pytest.approx(2000, abs=200)
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03


def test_kernels_travel_by_name_so_that_workers_use_the_cache():
    assert len(pickle.dumps(segments.sums)) < 100


@seeds
def test_arc_rhythms(seed):
    random = np.random.default_rng(seed)
    offsets = segments.offsets_of(random.integers(9, size=30))
    times, counted = random.integers(800, size=offsets[-1]), random.random(offsets[-1]) < 0.7
    found = arc_rhythms(times, counted, offsets, 800, 64)
    for row, first, last in zip(found, offsets, offsets[1:], strict=False):
        ages = (800 - times[first:last][counted[first:last]]) / 64
        faded = [len(ages), sum(1 / (1 + 8 * ages))]
        halved = [sum(0.5 ** (ages / half_life)) for half_life in (0.25, 1, 4)]
        spells = [
            len(set(np.ceil(ages[ages <= most] * parts)))
            for most, parts in ((1, 8), (8, 8), (8, 1))
        ]
        ends = [min(ages, default=0), max(ages, default=0)]
        assert row == pytest.approx([*faded, *halved, *ends, *spells], rel=1e-5)


def test_offsets_refuse_to_wrap():
    assert segments.offsets_of(np.array([2**31, 2**31 - 1], np.uint32))[-1] == 2**32 - 1
    with pytest.raises(InputError, match="more `blocks`"):
        segments.offsets_of(np.array([2**31, 2**31], np.uint32))


@pytest.mark.parametrize("seed", range(5))
def test_distinct_arcs_and_their_orientation(seed):
    random = np.random.default_rng(seed)
    events = sorted(random.integers([9, 6, 2], size=(10 * seed, 3)).tolist())
    top = 2**31 - 6  # The highest codes must not spill into the node's bits.
    keys = np.array([node << 32 | (top + other) << 1 | sent for node, other, sent in events], int)
    offsets, neighbours = arcs.distinct_arcs(keys, 10)
    lists = [sorted({top + other for at, other, _ in events if at == node}) for node in range(10)]
    assert [some.tolist() for some in np.split(neighbours, offsets[1:-1])] == lists

    codes, far = np.arange(top - 2, top + 8, dtype=np.uint32), random.integers(5, size=offsets[-1])
    own = [(len(some), code) for some, code in zip(lists, codes, strict=True) for _ in some]
    expected = [(d, other) < mine for d, other, mine in zip(far, neighbours, own, strict=True)]
    assert arcs.lead_down(offsets, codes, neighbours, far).tolist() == expected
