import pandas as pd
import pyarrow as pa
import pytest

import tpp_spark as tpp
from tpp_spark.errors import InputError


def test_64_bit_integers_stay_exact(read, rows):
    edges = [(-(2**63), 2**63 - 1), (-7, 0), (2**53, 2**53 + 1)]
    assert rows(read("src,dst\n" + "".join(f"{u},{v}\n" for u, v in edges))) == edges


def test_anything_else_stays_as_written(read, rows):
    edges = [
        ("007", "7"),
        (str(2**64), str(2**64 + 1)),
        ("1e3", "1000"),
        ("=1+1", "O'Neil"),
        ("NA", "null"),
        ("a@example.org", "A@example.org"),
        ("f47ac10b-58cc-4372-a567-0e02b2c3d479", "李雷"),
    ]
    assert rows(read("src,dst\n" + "".join(f"{u},{v}\n" for u, v in edges))) == edges


@pytest.mark.parametrize("odd", ["007", "-0", "7.0", str(2**63)])
def test_one_late_id_makes_all_of_them_strings(read, rows, odd, caplog):
    log = read("src,dst\n" + "7,0\n" * 3000 + f"{odd},7\n")
    assert set(rows(log)) == {(odd, "7"), ("7", "0")}
    assert f"'{odd},7'" in caplog.text


def test_the_id_type_can_be_pinned(read, rows):
    assert rows(read("src,dst\n1,2\n", id_type="string")) == [("1", "2")]
    with pytest.raises(InputError, match=r"(?s)not a plain 64-bit integer.*007"):
        read("src,dst\n1,2\n007,3\n", id_type="integer")


@pytest.mark.parametrize("written", ["2.0", "1.23457E+17"])
def test_one_column_written_as_floats_is_refused(read, written):
    with pytest.raises(InputError, match="written as floats"):
        read(f"src,dst\n1,{written}\n")


def test_json_strings_stay_strings(read, rows):
    assert rows(read('{"src": "1", "dst": "2"}\n')) == [("1", "2")]


@pytest.mark.parametrize(
    ("types", "edge", "kept", "kind"),
    [
        (("int32", "int32"), (1, 2), (1, 2), pa.int32()),
        (("uint32", "int8"), (2**32 - 1, 2), (2**32 - 1, 2), pa.int64()),
        (("int64", "string"), (7, "007"), ("7", "007"), pa.large_string()),
        (("int64", "double"), (2**53 + 1, 2.0), (2**53 + 1, 2), pa.int64()),
        (("uint64", "uint64"), (2**64 - 1, 1), (2**64 - 1, 1), pa.decimal128(20)),
        (("uint64", "int64"), (2**64 - 1, -1), (2**64 - 1, -1), pa.decimal128(38)),
        (("binary", "string"), (b"\xff", "a"), ("FF", "a"), pa.large_string()),
    ],
)
def test_typed_ids_get_one_type(rows, types, edge, kept, kind):
    columns = [pa.array([value], own) for value, own in zip(edge, types, strict=True)]
    log = tpp.read_events(pa.table(columns, ["src", "dst"]))
    assert (rows(log), log.id_type) == ([kept], kind)


def test_floats_that_may_have_merged_ids_are_bad_rows(rows):
    edges = [(1.0, 2.0), (2.0**53, 1.0), (1.5, 2.0), (float("nan"), 1.0), (None, 1.0)]
    log = tpp.read_events(pd.DataFrame(edges, columns=["src", "dst"]), skip_bad_rows=True)
    assert (rows(log), log.skipped, log.missing_ends) == ([(1, 2)], 2, 2)


def test_users_and_items_are_kept_apart_unless_asked(read, rows):
    text = "user,item,time\n1,1,5\n1,2,6\n"
    apart, merged = read(text), read(text, sides="one")
    assert (apart.two_sided, rows(apart)) == (
        True,
        [("user:1", "item:1", 5), ("user:1", "item:2", 6)],
    )
    assert (merged.two_sided, rows(merged)) == (False, [(1, 2, 6)])
