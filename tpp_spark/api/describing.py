"""Reading and describing a network: its shape, triads, their evolution, and link influence."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tpp_spark.api.calls import (
    Count,
    DataFrame,
    Events,
    Length,
    Seed,
    Time,
    placement_of,
    public,
    with_log,
)
from tpp_spark.api.results import Census, Evolution, Influence, Movement
from tpp_spark.events import generator
from tpp_spark.events.log import EventLog
from tpp_spark.events.narrowing import Needed
from tpp_spark.events.sources import short_name
from tpp_spark.prediction import inspection
from tpp_spark.progress import notes
from tpp_spark.triads import census as counting
from tpp_spark.triads import evolution as transitions
from tpp_spark.triads import influence as link_influence


@public
def read_events(source: Events, *, spark: Any = None, **options: Any) -> EventLog:
    """Read a log once, for several later calls. Options such as `columns` say how.

    With a SparkSession first, as in `read_events(spark, path)`, the log stays on Spark.

    >>> read_events(pd.DataFrame({"from": ["ann", "bo"], "to": ["bo", "cy"], "day": [1, 2]}))
    EventLog(2 events (src=from, dst=to, time=day); string ids; plain steps from 1 to 2)
    """
    return with_log(
        lambda log: replace(log, release=lambda: None), source, options | {"spark": spark}
    )


@public
def generate(events: Count, seed: Seed = 0, *, spark: Any = None, **options: Any) -> DataFrame:
    """`src`, `dst` and `time` of a made-up social network, over the years 2020 to 2023.

    It has arrivals, preferential attachment, triadic closure, repeats and fading activity. With
    a SparkSession first, as in `generate(spark, 1000)`, it is a Spark DataFrame.

    >>> generate(1000).shape
    (1000, 3)
    """
    placement = placement_of(spark=spark, **options)
    return placement.run(
        lambda: placement.engine.dataframe(generator.generate(placement.engine, events, seed))
    )


@public
def inspect(events: Events, *, blocks: Count | None = None, **options: Any) -> dict[str, Any]:
    """What was understood of the log, its size and hubs, and a suggested next command.

    >>> inspect(five_nodes)["hubs"][0]
    {'id': 2, 'degree': 3}
    """
    return with_log(lambda log: inspection.inspect(log, blocks), events, options)


@public
def census(
    events: Events,
    *,
    as_of: Time = None,
    window: Length | None = None,
    period: Length | None = None,
    directed: bool = False,
    verify: bool = False,
    blocks: Count | None = None,
    **options: Any,
) -> Census:
    """Each node's triad position profile, and the network's triad counts.

    The snapshot has the events before `as_of`, within `window` if that is given. For m links it
    takes at most m^1.5 steps. `verify` recounts with a GraphFrames motif join, which is far slower.
    `period` counts at cutoffs so far apart, and `directed` counts the 16 directed triads.

    >>> found = census(five_nodes)
    >>> found.profiles.head(3)
       id  degree  p1  p2  p3  p4  p5
    0   0       2   3   1   1   0   1
    1   1       2   3   1   1   0   1
    2   2       3   2   0   1   2   1
    >>> found.summary["triads"]
    [0, 6, 3, 1]
    >>> census(five_nodes, directed=True).summary["triads"]["030T"]
    1
    """

    def work(log: EventLog) -> Census:
        found = counting.census(log, as_of, window, period, directed, verify, blocks)
        profiles, told = log.engine.dataframe(found.profiles), notes()
        if period is None:
            return Census(profiles, found.summary)
        summary = found.summary()

        def page() -> Any:
            from tpp_spark.report.movement import movement_report

            return movement_report(summary, short_name(events), told)

        return Movement(profiles, lambda: summary, log.engine, page)

    needed = Needed(as_of, window if period is None else None)
    return with_log(work, events, options, graphframes=verify, needed=needed)


@public
def evolution(
    events: Events,
    *,
    period: Length,
    as_of: Time = None,
    window: Length | None = None,
    directed: bool = False,
    verify: bool = False,
    blocks: Count | None = None,
    **options: Any,
) -> Evolution:
    """The triad evolution matrix of each `period`, stepping back from `as_of`.

    Snapshots are cumulative; with `window` they hold only recent events, so links also dissolve.
    Up to 30 periods cost about as much as one census. `directed` gives the 16 directed triads.

    >>> evolution(five_nodes, period=1).windows[-1]["counts"][2]  # An open path has closed.
    [0, 0, 0, 1]
    """

    def work(log: EventLog) -> Evolution:
        windows = transitions.evolution(log, period, as_of, window, directed, verify, blocks)
        told = notes()

        def page() -> Any:
            from tpp_spark.report.evolution import evolution_report

            return evolution_report(windows, short_name(events), told)

        return Evolution(log.engine, page, windows)

    return with_log(work, events, options, graphframes=verify)


@public
def influence(
    events: Events,
    *,
    as_of: Time = None,
    window: Length | None = None,
    blocks: Count | None = None,
    **options: Any,
) -> Influence:
    """Link influence: whose new links their neighbours copy, sooner than they usually do.

    >>> list(influence(generate(2000)).events.columns)
    ['u', 'v', 'w', 'led', 'followed']
    """

    def work(log: EventLog) -> Influence:
        tables = link_influence.influence(log, log.interval(as_of, window), blocks)
        return Influence(**{name: log.engine.dataframe(rows) for name, rows in tables.items()})

    return with_log(work, events, options, needed=Needed(as_of, window))


@public
def snapshot(
    events: Events, *, as_of: Time = None, window: Length | None = None, **options: Any
) -> Any:
    """The snapshot as a GraphFrame, with each link once, as `src` < `dst`."""

    def work(log: EventLog) -> Any:
        from tpp_spark.triads.verify import snapshot_graph

        return snapshot_graph(log, log.interval(as_of, window))

    return with_log(work, events, options, graphframes=True)
