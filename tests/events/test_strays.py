import pytest

from tpp_spark.events.strays import find_span
from tpp_spark.events.tally import Bin
from tpp_spark.events.time import DAY


def days(numbers, count=100):
    return [Bin(day * DAY, day * DAY, count) for day in numbers]


def span_in_days(bins):
    span = find_span(bins, DAY)
    return span.start // DAY, span.end // DAY, span.early_strays, span.late_strays


def test_strays_at_both_ends_are_left_out():
    bins = days([-1000, -680], 1) + days(range(900)) + days([1470, 1471, 1475], 3)
    assert span_in_days(bins) == (0, 900, 2, 9)


def test_strays_around_a_short_log_are_left_out():
    bins = days([-18_000], 1) + days(range(4), 10) + days([20_000], 1)
    assert span_in_days(bins) == (0, 4, 1, 1)


def test_a_scatter_of_late_dates_is_left_out():
    assert span_in_days(days(range(900)) + days(range(1470, 1540, 7), 1)) == (0, 900, 0, 10)


@pytest.mark.parametrize("pace", [4, 40, 4000])
def test_future_dates_right_after_the_end_are_left_out(pace):
    bins = days(range(900), pace) + days(range(901, 960, 3), 1)
    assert span_in_days(bins) == (0, 900, 0, 20)


def test_scattered_junk_dates_are_left_out():
    assert span_in_days(days(range(-12_000, 0, 1000), 1) + days(range(300))) == (0, 300, 12, 0)


@pytest.mark.parametrize(
    "bins",
    [
        pytest.param(days(range(-360, 0, 30), 1) + days(range(300)), id="slow start"),
        pytest.param([days([d], 1 + 999 // 2 ** (d // 30))[0] for d in range(400)], id="fading"),
        pytest.param(days(range(300)) + days(range(300, 330), 5), id="collapse"),
        pytest.param(days(range(50)) + days([50], 10**6) + days(range(51, 60)), id="burst"),
        pytest.param([days([d], 100 if d % 7 < 4 else 1)[0] for d in range(70)], id="thin weekend"),
        pytest.param(days(range(300)) + days(range(370, 373)), id="summer gap"),
        pytest.param(days(d for d in range(70) if d % 7 < 5) + days([70], 1), id="weekend"),
        pytest.param(days([0], 1) + days(range(30, 900, 30), 5000), id="thin first month"),
        pytest.param(days([0], 1) + days([1], 5000) + days([2], 1), id="three ticks"),
        pytest.param(days([0], 1) + days([9000], 1), id="two events"),
    ],
)
def test_real_rhythms_are_not_stray(bins):
    assert span_in_days(bins) == (bins[0].first // DAY, bins[-1].last // DAY + 1, 0, 0)


def test_the_start_does_not_move_as_the_log_grows():
    bins = days([-700], 2) + days(range(20), 5) + days(range(200, 2000), 10_000)
    assert {span_in_days(bins[:size])[0] for size in (21, 500, len(bins))} == {0}
