import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.study import diffusion

# Two adjacent hubs and a lesser one apart; and, later, a square.
HUBS = [("a", f"a{i}", 0) for i in range(5)] + [("b", f"b{i}", 0) for i in range(4)]
HUBS += [("a", "b", 0)] + [("c", f"c{i}", 0) for i in range(4)]
SQUARE = [("w", "x", 1), ("x", "y", 1), ("y", "z", 1), ("z", "w", 1)]


@pytest.fixture(scope="module")
def log(session):
    return tpp.read_events(oracle.frame(session, HUBS + SQUARE))


def test_degree_discount_passes_over_a_seeds_neighbour(log):
    seeds = tpp.degree_discount(log, 3)
    assert [tuple(row) for row in collect(seeds)] == [("a", 1), ("c", 2), ("b", 3)]
    assert [row.id for row in collect(tpp.degree_discount(log, 5, among=["c", "b"]))] == ["b", "c"]
    # Leaves always follow their hub; b follows a one time in five, and brings four more.
    one, two = collect(tpp.spread(log, seeds, model="weighted_cascade", sizes=[1, 2]))
    assert one.spread == pytest.approx(7, abs=0.25)
    assert two.spread == pytest.approx(12, abs=0.25)
    assert one.standard_error == pytest.approx(2 / 1000**0.5, rel=0.1)


@pytest.mark.parametrize(("model", "reach"), [("linear_threshold", 4), ("weighted_cascade", 3.5)])
def test_thresholds_add_up_where_cascades_try_apart(log, model, reach):
    (row,) = collect(tpp.spread(log, ["w", "y"], model=model, trials=4000))
    assert (row.seeds, row.spread) == (2, pytest.approx(reach, abs=0.05))


def test_refusals(log, monkeypatch):
    with pytest.raises(tpp.InputError, match="'w' has no link"):
        tpp.spread(log, ["w"], as_of=1)
    with pytest.raises(tpp.InputError, match="linear_threshold or weighted_cascade"):
        tpp.spread(log, ["w"], model="lt")
    monkeypatch.setattr(diffusion, "MAX_EDGES", 17)
    with pytest.raises(tpp.InputError, match="at most 17 links; this has 18"):
        tpp.degree_discount(log, 1)
