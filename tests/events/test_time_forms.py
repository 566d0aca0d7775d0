"""Times as other programs write them."""

import io

import pandas as pd
import pytest

import tpp_spark as tpp
from tpp_spark.errors import InputError


@pytest.mark.parametrize(
    "date",
    [
        "Tue, 5 Mar 2024 07:30:00 -0700 (MST)",
        "Tue, 05 Mar 2024 14:30:00 GMT",
        "5 Mar 2024 09:30 EST",
        "Tue Mar 5 15:30:00 2024 +0100",
        "Tue Mar 05 14:30:00 +0000 2024",
        "Tue Mar  5 06:30:00 PST 2024",
        "Tue Mar 05 2024 15:30:00 GMT+0100 (Central European Standard Time)",
        "Tuesday, March 5, 2024 2:30 PM",
        "2024-03-05 15:30:00+01",
        "2024-03-05 15:30:00.0000000 +01:00",
        "2024-03-05 14:30:00,000",
        "2024-03-05 15:30:00 CET",
        "2024-03-05-14.30.00.000000",
        "Mar  5 2024  2:30PM",
        "Mar  5 2024  2:30:00:000PM",
        "05-MAR-24 02.30.00.000000000 PM",
        "05-MAR-24 03.30.00.000000 PM +01:00",
        "45356.604166667",
    ],
)
def test_dates_as_programs_print_them(read, rows, date):
    assert rows(read(f"from\tto\tdate\n1\t2\t{date}\n")) == [(1, 2, "2024-03-05T14:30:00Z")]


def test_numbers_that_may_be_serial_dates_ask(read, rows):
    text = "from,to,time\n1,2,45356\n"
    with pytest.raises(InputError, match="--time-unit serial"):
        read(text)
    assert rows(read(text, time_unit="serial")) == [(1, 2, "2024-03-05")]
    assert rows(read(text.replace("time", "step"))) == [(1, 2, 45356)]


@pytest.mark.parametrize(
    ("names", "cells", "time"),
    [
        ("Day,Month,Year", "5,3,2024", "2024-03-05"),
        ("year,month", "2024,3", "2024-03-01"),
        ("year,month,day", "2024,Mar,5", "2024-03-05"),
        ("year,month,day,hour,minute", "2024,3,5,14,30", "2024-03-05T14:30:00Z"),
        ("year,month,day,time", "2024,3,5,14:30", "2024-03-05T14:30:00Z"),
    ],
)
def test_a_time_in_several_columns(read, rows, names, cells, time):
    text = f"src,dst,{names}\n1,2,{cells}\n"
    assert (
        rows(read(text)) == rows(tpp.read_events(pd.read_csv(io.StringIO(text)))) == [(1, 2, time)]
    )


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["calls_2024-01.csv", "calls_2024-02.csv"], ["2024-01-01", "2024-02-01"]),
        (["v2_20240131.txt", "v2_20240201.txt"], ["2024-01-31", "2024-02-01"]),
        (["2024/01/31/part-0", "2024/02/01/part-0"], ["2024-01-31", "2024-02-01"]),
        (["Jan2024.csv", "2024_february.csv"], ["2024-01-01", "2024-02-01"]),
        (["wave1.txt", "wave02.txt"], [1, 2]),
    ],
)
def test_the_time_in_a_files_name(tmp_path, rows, session, names, times):
    for node, name in enumerate(names):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{node} 9\n")
    log = tpp.read_events(tmp_path, time_from_name=True, spark=session)
    assert rows(log) == [(0, 9, times[0]), (1, 9, times[1])]
    with pytest.raises(InputError, match="time_from_name"):
        tpp.evolution(tmp_path, period=1)


@pytest.mark.parametrize(
    "text", ["month,order_date\n1,2,3,2024-03-05", "date,time\n1,2,20240305,093000"]
)
def test_a_count_does_not_win_over_a_date(read, text):
    with pytest.raises(InputError, match="The time could be in"):
        read(f"from,to,{text}\n")
