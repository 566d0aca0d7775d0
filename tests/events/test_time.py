import calendar
import pickle
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tpp_spark.errors import InputError
from tpp_spark.events.time import DAY, SECOND, STEP, TimeAxis

DATES = TimeAxis("calendar")
SECONDS = TimeAxis("calendar", "s")
MILLIS = TimeAxis("calendar", "ms")
YEARS = TimeAxis("calendar", "years")
STEPS = TimeAxis("steps")
Y2K = 946_684_800 * SECOND

seeded = settings(derandomize=True, database=None, deadline=None)
moments = st.datetimes(datetime(1000, 1, 1), datetime(9000, 1, 1))


@pytest.mark.parametrize(
    ("axis", "value", "instant"),
    [
        (DATES, "2000-01-01", Y2K),
        (DATES, "2000-01-01 01:00+01:00", Y2K),
        (DATES, date(2000, 1, 1), Y2K),
        (DATES, datetime(2000, 1, 1), Y2K),
        (SECONDS, "2000-01-01T00:00:00Z", Y2K),
        (SECONDS, "946684800.25", Y2K + 250_000),
        (MILLIS, 9.466848e11, Y2K),
        (TimeAxis("calendar", "ns"), 946_684_799_999_999_999, Y2K - 1),
        (YEARS, 2000, Y2K),
        (STEPS, "24", 24 * STEP),
        (STEPS, 0.29, 290_000),
        (STEPS, -3, -3 * STEP),
    ],
)
def test_instants(axis, value, instant):
    assert axis.instant(value) == instant


@pytest.mark.parametrize(
    ("axis", "value", "text"),
    [
        (DATES, "12mo", "1y"),
        (DATES, "1.5y", "18mo"),
        (DATES, "2w", "14d"),
        (DATES, "36 Hours", "36h"),
        (DATES, timedelta(minutes=90), "90min"),
        (SECONDS, 86400, "1d"),
        (MILLIS, "1500", "1500ms"),
        (YEARS, 1, "1y"),
        (STEPS, 100, "100"),
        (STEPS, "0.5", "0.5"),
    ],
)
def test_durations_have_a_canonical_text(axis, value, text):
    assert str(axis.duration(value)) == text


@pytest.mark.parametrize(
    ("parse", "value", "message"),
    [
        (STEPS.instant, "2000-01-01", "time_unit"),
        (STEPS.duration, "1y", "plain steps"),
        (DATES.instant, "01/02/2024", "ISO"),
        (DATES.instant, 24, "ISO"),
        (DATES.instant, "946684800", "ISO"),
        (DATES.instant, "1001011200", "ISO"),
        (SECONDS.instant, 946_684_800_000, "out of range"),
        (DATES.duration, 1, "number and a unit"),
        (DATES.duration, "6m", "6mo"),
        (DATES.duration, "1.5mo", "whole number of months"),
        (DATES.duration, "-1d", "positive"),
        (STEPS.duration, 0, "positive"),
        (STEPS.duration, float("nan"), "not a duration"),
    ],
)
def test_misfits_are_explained(parse, value, message):
    with pytest.raises(InputError, match=message):
        parse(value)


@seeded
@given(moments, st.integers(-14 * 60, 14 * 60))
def test_iso_text_matches_the_standard_library(moment, offset):
    zoned = moment.replace(tzinfo=timezone(timedelta(minutes=offset)))
    instant = calendar.timegm(zoned.utctimetuple()) * SECOND + moment.microsecond
    assert DATES.instant(zoned.isoformat()) == instant
    assert MILLIS.instant(DATES.label(instant)) == instant


@seeded
@given(st.integers(-(10**14), 10**14))
def test_step_labels_read_back(instant):
    assert STEPS.instant(STEPS.label(instant)) == instant


@seeded
@given(st.integers(1, 10**5), st.sampled_from(["y", "mo", "w", "d", "h", "min", "s", "ms", "us"]))
def test_duration_text_reads_back_on_any_calendar(amount, unit):
    duration = DATES.duration(f"{amount}{unit}")
    assert all(axis.duration(str(duration)) == duration for axis in (SECONDS, MILLIS, YEARS))


@seeded
@given(moments, st.integers(1, 30), st.integers(-20, 20))
def test_months_count_from_the_anchor(moment, months, times):
    year, month = divmod(moment.year * 12 + moment.month - 1 + months * times, 12)
    day = min(moment.day, calendar.monthrange(year, month + 1)[1])
    expected = moment.replace(year=year, month=month + 1, day=day, tzinfo=UTC)
    shifted = DATES.duration(f"{months}mo").shift(DATES.instant(moment), times)
    assert shifted == DATES.instant(expected)


@seeded
@given(
    st.sampled_from([DATES, SECONDS, YEARS, STEPS]), st.text("0123456789-+:.eTZWdymo ", max_size=14)
)
def test_any_text_parses_or_is_explained(axis, text):
    for parse, show in ((axis.instant, axis.label), (axis.duration, str)):
        try:
            value = parse(text)
        except InputError as error:
            message = str(error)
        else:
            message = text
            assert parse(show(value)) == value
        assert text in message


@seeded
@given(st.sampled_from([DATES, STEPS]), st.integers(SECOND, 5000 * DAY))
def test_suggested_durations_fit(axis, length):
    assert length / 10 <= axis.duration(axis.span_text(length)).length <= length


def test_shifting_off_the_calendar_is_explained():
    with pytest.raises(InputError, match="shorter"):
        DATES.duration("5000y").shift(Y2K, -1)


def test_axes_and_durations_travel_to_workers():
    travelling = (SECONDS, SECONDS.duration("1mo"))
    assert pickle.loads(pickle.dumps(travelling)) == travelling
