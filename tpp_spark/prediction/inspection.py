"""The shape of a log, and what to run on it next."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any

import numpy as np

from tpp_spark.events.infer.names import says_direction
from tpp_spark.graph.degrees import (
    degrees_of,
    has_two_sides,
    links_of,
    nodes_in_both_roles,
    paths_through,
)
from tpp_spark.graph.history import History
from tpp_spark.graph.network import Network
from tpp_spark.kernels.segments import run_starts
from tpp_spark.progress import step

if TYPE_CHECKING:
    from tpp_spark.events.log import EventLog

HUBS = FIRST_EVENTS = 5
MOST_STRETCHES = 16
#: A log looks directed if this share of its links has events both ways.
_ANSWERED = 0.25


def inspect(log: EventLog, blocks: int | None) -> dict[str, Any]:
    starts = _stretches(log)

    def survey(history: History) -> dict[str, Any]:
        block = history.block()
        largest = np.argsort(-block.degree, kind="stable")[:HUBS]
        hubs = block.degree[largest].tolist(), block.codes[largest], block.ids.take(largest)
        found = {
            "degrees": degrees_of(block),
            "both_roles": nodes_in_both_roles(history),
            "hubs": list(zip(hubs[0], hubs[1].tolist(), hubs[2].to_pylist(), strict=True)),
        }
        if starts:
            found["answered"] = _answered(history)
            arrivals = np.minimum.reduceat(history.times, run_starts(history.places))
            for name, times in (("arrivals", arrivals), ("ends", history.times)):
                stretch = np.searchsorted(starts[1:], times, "right")
                found[name] = np.bincount(stretch, minlength=len(starts))
        return found

    with step("Surveying the network"):
        shares = Network.of(log, blocks, timed=bool(starts)).histories.map(survey).collect()
    degrees: Counter[float] = sum((share["degrees"] for share in shares), Counter())
    links = links_of(degrees)
    hubs = sorted((hub for share in shares for hub in share["hubs"]), key=lambda h: (-h[0], h[1]))
    answered = sum(share.get("answered", 0) for share in shares) / 2 / max(links, 1)
    facts = log.summary() | {
        "first_events": log.first_events(FIRST_EVENTS),
        "nodes": sum(degrees.values()),
        "links": links,
        "repeats": log.count - links,
        "two_sided": log.two_sided or has_two_sides(degrees, sum(s["both_roles"] for s in shares)),
        "hubs": [{"id": node, "degree": degree} for degree, _, node in hubs[:HUBS]],
        "two_paths": paths_through(degrees),
        "arrivals": [
            {
                "from": log.axis and log.axis.label(start),
                "new_nodes": sum(int(share["arrivals"][index]) for share in shares),
                "events": sum(int(share["ends"][index]) for share in shares) // 2,
            }
            for index, start in enumerate(starts)
        ],
    }
    says_so = says_direction(log.columns.get("src", ""))
    facts["looks_directed"] = not facts["two_sided"] and (says_so or answered >= _ANSWERED)
    return facts | {"suggested": _suggestion(log)}


def _answered(history: History) -> int:
    """The arcs with events both ways that began at different times, as a mirrored row doesn't."""
    starts = run_starts(history.events["key"])
    keys, times = history.events["key"][starts], history.times[starts]
    return int(np.count_nonzero((keys[1:] >> 1 == keys[:-1] >> 1) & (times[1:] != times[:-1])))


def _stretches(log: EventLog) -> list[int]:
    """The starts of a few equal stretches of the log. Strays count in the first and the last."""
    if log.axis is None:
        return []
    length = log.end - log.start
    fitting = (log.axis.duration(log.part(n)) for n in (12, 8, 4, 2, 1))
    stride = next(
        d for d in fitting if d.length * MOST_STRETCHES >= length or d.length * 5 > length
    )
    starts = (stride.shift(log.start, index) for index in range(length // stride.length + 1))
    return [start for start in starts if start < log.end]


def _suggestion(log: EventLog) -> dict[str, Any]:
    """A command, and its options by name."""
    if log.axis is None or log.span is None or log.first == log.last:
        return {"command": "census", "options": {}}
    horizon = log.axis.duration(log.part(6))
    options: dict[str, Any] = {"horizon": str(horizon)}
    if log.span.late_strays:
        options["as_of"] = log.axis.label(horizon.shift(log.end, -1))
    return {"command": "evaluate links", "options": options}
