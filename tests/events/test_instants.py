import random
from datetime import UTC, datetime, timedelta, timezone

import oracle
import pandas as pd
import pytest

import tpp_spark as tpp
from tpp_spark.errors import InputError

NOON, NEXT = "2024-03-10T12:00:00Z", "2024-03-25T02:30:00Z"


def timed(*times):
    return "src;dst;time\n" + "".join(f"{row};-1;{time}\n" for row, time in enumerate(times))


@pytest.fixture
def times(rows):
    return lambda log: [time for _, _, time in rows(log)]


def test_iso_times_are_utc_unless_they_say_otherwise(read, times):
    written = {
        "2024-03-10": "2024-03-10",
        "2024-3-9": "2024-03-09",
        "2024-03-10 02:30:00": "2024-03-10T02:30:00Z",  # no such time in New York
        "2024-03-10T02:30": "2024-03-10T02:30:00Z",
        "2024-03-10 2:30:00": "2024-03-10T02:30:00Z",
        "2024-03-10T12:00:00.5": "2024-03-10T12:00:00.500000Z",
        "2024-03-10T12:00:00.000000999Z": NOON,
        "2024-03-10T12:00Z": NOON,
        "2024-03-10T13:00+01:00": NOON,
        "2024-03-10 13:00:00+01": NOON,
        "2024-03-10 07:00:00 -0500": NOON,
        "2024-03-10 12:00:00 UTC": NOON,
    }
    unreadable = ["2024-02-30", "2024", "2024-03", "12:00:00", "now", "2024-03-10 12:00:00 CST", ""]
    log = read(timed(*written, *unreadable), skip_bad_rows=True)
    assert (times(log), log.skipped) == (list(written.values()), len(unreadable))


def test_random_iso_times_match_the_standard_library(read, rows):
    draw = random.Random(5)
    moments = [
        datetime(1700, 1, 1, tzinfo=timezone(timedelta(minutes=15 * draw.randint(-48, 56))))
        + timedelta(microseconds=draw.randrange(10**16))
        for _ in range(500)
    ]
    log = read(timed(*(moment.isoformat(draw.choice("T ")) for moment in moments)))
    assert [datetime.fromisoformat(time) for _, _, time in rows(log)] == moments


def test_typed_times_ignore_the_session_zone(spark, times):
    typed = {
        "DATE '2024-03-10'": "2024-03-10",
        "TIMESTAMP '2024-03-10 13:00:00+01:00'": NOON,
        "TIMESTAMP_NTZ '2024-03-10 02:30:00.000001'": "2024-03-10T02:30:00.000001Z",
        "1710072000.5BD": "2024-03-10T12:00:00.500000Z",
        "'3/25/2024 2:30 AM'": NEXT,
    }
    with oracle.settings(spark, {"spark.sql.session.timeZone": "America/New_York"}):
        for literal, expected in typed.items():
            frame = spark.sql(f"SELECT 1 AS Src, 2 AS `dst.id`, {literal} AS time")
            assert times(tpp.read_events(frame)) == [expected]


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
def test_pandas_times_are_utc_unless_they_have_a_zone(times, zone):
    moment = pd.Timestamp(NOON).tz_convert(zone)
    assert times(tpp.read_events(pd.DataFrame({"u": [1], "v": [2], "t": [moment]}))) == [NOON]


@pytest.mark.parametrize(
    ("written", "unit", "expected", "end"),
    [
        (("1710072000", "1.7113338e9"), "s", [NOON, NEXT], "2024-03-25T02:30:01Z"),
        (("1710072000.125",), "s", ["2024-03-10T12:00:00.125000Z"], "2024-03-10T12:00:00.126000Z"),
        (("1710072000000", "1711324800000"), "ms", [NOON, "2024-03-25"], "2024-03-25T00:00:01Z"),
        (("1710028800000000",), "us", ["2024-03-10"], "2024-03-11"),
        (("1710071999999999999",), "ns", ["2024-03-10T11:59:59.999999Z"], NOON),
        (("1999", "2004"), "years", ["1999-01-01", "2004-01-01"], "2005-01-01"),
        (("20240310", "20240325"), "dates", ["2024-03-10", "2024-03-25"], "2024-03-26"),
        (("-2", "24"), "steps", [-2, 24], 25),
        (("0.5", "1.25"), "steps", [0.5, 1.25], 1.26),
    ],
)
def test_numbers_find_their_unit_and_tick(read, times, written, unit, expected, end):
    log = read(timed(*written))
    assert (times(log), log.summary()["time_unit"]) == (expected, unit)
    assert log.axis.label(log.default_as_of()) == end


def test_numbers_of_no_plausible_unit_ask(read, times):
    with pytest.raises(InputError, match="--time-unit"):
        read(timed(50_000_000_000))
    assert times(read(timed(50_000_000_000), time_unit="ms")) == ["1971-08-02T16:53:20Z"]
    assert times(read(timed(2004), time_unit="steps")) == [2004]


def test_mixed_units_and_non_numbers_are_bad_rows(read):
    text = timed(*[1710072000] * 5, 1710072000000, "NaN", "1e400", -(2**63))
    with pytest.raises(InputError, match=r"1 with a time in another unit.*3 with a missing"):
        read(text)


@pytest.mark.parametrize(
    "written",
    [
        ("10/03/2024 12:00", "25/03/2024 02:30:00"),
        ("3/10/24 12:00 PM", "3/25/24 2:30 AM"),
        ("10.03.2024 12:00", "25.03.2024 02:30"),
        ("2024/03/10 12:00", "2024/03/25 02:30"),
        ("10 Mar 2024 12:00", "March 25, 2024 2:30 AM"),
        ("Sun, 10 Mar 2024 13:00:00 +0100", "Sun, 24 Mar 2024 21:30:00 -0500"),
    ],
)
def test_spreadsheet_spellings(read, times, written):
    assert times(read(timed(*written))) == [NOON, NEXT]


def test_day_and_month_are_never_guessed(read, times):
    text = timed("01/02/2024", "03/02/2024")
    with pytest.raises(InputError, match=r"01/02/2024.*'%d/%m/%Y' or --time-format '%m/%d/%Y'"):
        read(text)
    assert times(read(text, time_format="dd/MM/yyyy")) == ["2024-02-01", "2024-02-03"]
    with pytest.raises(InputError, match="MM is the month"):
        read(text, time_format="dd/mm/yyyy")


def test_one_late_row_settles_day_and_month(read):
    log = read(timed(*["01/02/2024"] * 3000, "01/13/2024"))
    assert log.first == log.axis.instant(datetime(2024, 1, 2, tzinfo=UTC))


@pytest.mark.parametrize(
    "text",
    [
        "from,to,date,time\n1,2,2024-03-10,12:00\n2,3,2024-03-25,02:30\n",
        "1 2 2024-03-10 12:00:00\n2 3 2024-03-25 02:30:00\n",
    ],
)
def test_a_time_of_day_in_its_own_column_is_kept(read, times, text):
    assert times(read(text)) == [NOON, NEXT]


def test_late_strays_do_not_decide_the_cutoff(read):
    january = [f"2024-01-{day:02}" for day in range(1, 32)]
    log = read(timed("1970-01-01", *january, "2038-01-19"))
    assert [log.axis.label(log.start), log.axis.label(log.end)] == ["2024-01-01", "2024-02-01"]
    assert (log.count, log.summary()["strays"]) == (33, {"early": 1, "late": 1})
    with pytest.raises(InputError, match="as_of='2024-02-01'"):
        log.default_as_of()
