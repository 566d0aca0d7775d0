import oracle
import pytest
from oracle import collect

import tpp_spark as tpp
from tpp_spark.triads.evolution import Transitions


@pytest.mark.parametrize(
    ("blocks", "steps", "period", "window"),
    [(1, 10, 3, None), (2, 40, 1, 9), (5, 10, 2, 3), (2, 10, 4, 2)],
)
def test_transitions_equal_brute_force(session, blocks, steps, period, window):
    events = oracle.random_events(blocks, nodes=18, steps=steps)
    found = tpp.evolution(
        oracle.frame(session, events), period=period, window=window, blocks=blocks
    )
    start = min(time for u, v, time in events if u != v)
    assert [one["start"] for one in found.windows] == [*range(steps - period, start, -period)][::-1]
    for one in found.windows:
        earlier, later = (
            oracle.graph(events, t, t - (window or 99)) for t in (one["start"], one["end"])
        )
        assert one["end"] == one["start"] + period
        assert (one["nodes"], one["counts"]) == (len(earlier), oracle.transitions(earlier, later))
    cells = [count for one in found.windows for row in one["counts"] for count in row]
    assert [row["count"] for row in collect(found.table)] == cells


def test_the_motif_join_agrees_where_links_dissolve(spark):
    events = oracle.frame(spark, oracle.random_events(4))
    (only,) = tpp.evolution(events, period=4, as_of=8, window=5, verify=True).windows
    assert only["counts"][3][1] > 0


def test_likelihoods_follow_equation_3_and_an_empty_row_stays_zero():
    found = Transitions(9, [[4, 3, 2, 1], [0, 2, 1, 1], [0, 0, 3, 1], [0, 0, 0, 0]])
    assert found.matrix[3] == [0, 0, 0, 0]
    assert found.likelihood == pytest.approx([0.1 + 0.4 / 3 + 0.1, 0.375, 0.375, 0.25])


@pytest.mark.parametrize(("period", "cause"), [(50, "Too little history"), (0.001, "limit is")])
def test_a_period_that_does_not_fit_gets_a_suggestion(session, period, cause):
    with pytest.raises(tpp.InputError, match=f"{cause}.*Try `period="):
        tpp.evolution(oracle.frame(session, oracle.random_events(0)), period=period)
