import pytest

from tpp_spark.events.infer.layout import find_layout
from tpp_spark.events.options import ReadOptions


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("boss,report,since/1,2,2020/2,3,2021", ["boss", "report", "since"], ["1", "2", "2020"]),
        ("source,target/source,pump/pump,sink", ["source", "target"], ["source", "pump"]),
        ("#src,dst,t/1,2,3/2,3,4", ["src", "dst", "t"], ["1", "2", "3"]),
        ("ann,bo,NA/ann,cy,5/cy,bo,6", None, ["ann", "bo", "NA"]),
        ("root,n1/n2,n3/n4,n5", None, ["root", "n1"]),
        ("u v t/r1 1 2 5/r1 2 3 x", None, ["r1", "1", "2", "5"]),
    ],
)
def test_headers_are_told_from_events(text, names, first):
    layout = find_layout(text.split("/"), ReadOptions())
    assert (layout.names, layout.sample[0]) == (names, first)


@pytest.mark.parametrize(("header", "first"), [("yes", ["ann", "bo"]), ("no", ["from", "to"])])
def test_the_header_can_be_stated(header, first):
    top = "boss,report" if header == "yes" else "from,to"
    assert find_layout([top, "ann,bo"], ReadOptions(header=header)).sample[0] == first
