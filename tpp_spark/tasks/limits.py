"""Refusals that come before the work: too many two-paths, or a log with two sides."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from tpp_spark.graph.blocks import Block
from tpp_spark.graph.history import History
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.measures.features import Cutoff
from tpp_spark.measures.work import degrees_of, links_of, paths_through
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import note, record, step
from tpp_spark.tasks.links.candidates import centres
from tpp_spark.tasks.problem import Problem

if TYPE_CHECKING:
    from tpp_spark.events.log import EventLog

# Fewer links can fall on two sides by chance.
_TWO_SIDED_LINKS = 20
_TWO_SIDED = (
    "This log is two-sided, like users and items: no node is both a source and a target. It has "
    "no triangles, and pairs two steps apart are on the same side and never link."
)


def check(problem: Problem, cutoff: Cutoff, *, whole: bool = True) -> Counter[float]:
    """The degrees of a usable snapshot. Without `whole`, the caller checks the work."""
    since, as_of = cutoff.since, cutoff.as_of

    def survey(history: History) -> tuple[Counter[float], int]:
        history = history.between(since, as_of)
        return degrees_of(history.block()), nodes_in_both_roles(history)

    with step("Packing the network"):
        shares, both_roles = zip(*cutoff.network.histories.map(survey).collect(), strict=True)
    degrees: Counter[float] = sum(shares, Counter())
    if not degrees:
        raise InputError(
            f"There are no events in the window before {problem.axis.label(as_of)}. Use a wider "
            "--window or another --as-of."
        )
    record("snapshot", {"nodes": sum(degrees.values()), "edges": links_of(degrees)})
    if problem.task == "links" and whole:
        _check_work(problem, paths_through(degrees, cutoff.max_hub_degree), degrees)
    if is_two_sided(problem.log, degrees, sum(both_roles)):
        if problem.task == "prominence":
            note(f"{_TWO_SIDED} Prominence ranks both sides together.")
            return degrees
        raise InputError(
            f"{_TWO_SIDED} To link those who share an item, read it as a membership table: "
            "--columns group=ITEM,member=USER,time=TIME."
        )
    return degrees


def check_table(problem: Problem, degrees: Counter[float], columns: int, max_cells: int) -> None:
    """Refuse a table of all pairs that may be too large. Each pair has a two-path."""
    nodes = sum(degrees.values())
    rows = min(paths_through(degrees, problem.settings.max_hub_degree), nodes * (nodes - 1) // 2)
    if (cells := rows * (columns + 3)) > max_cells:
        limit = hub_limit(degrees, max_cells // (columns + 3))
        raise InputError(
            f"The table could have {rows:,} rows of {columns + 3} columns, about "
            f"{8 * cells / 1e9:,.1f} GB, and the limit is {max_cells:,} cells. Choose fewer "
            f"--methods, leave hubs out with --max-hub-degree {limit}, or raise --max-cells."
        )


def nodes_in_both_roles(history: History) -> int:
    roles = np.zeros((2, len(history.ids)), np.bool_)
    roles[history.sent.view(np.int8), history.places] = True
    return int(np.count_nonzero(roles.all(axis=0)))


def is_two_sided(log: EventLog, degrees: Counter[float], both_roles: int) -> bool:
    """A single star has two sides too, but says nothing about kinds of node."""
    links = links_of(degrees)
    return log.two_sided or (not both_roles and links >= _TWO_SIDED_LINKS and max(degrees) < links)


def hub_limit(degrees: Counter[float], most: int) -> int:
    """A round --max-hub-degree that leaves at most so many two-paths."""
    steps = (digit * 10**power for power in range(9, -1, -1) for digit in (5, 2, 1))
    fitting = (d for d in steps if d < max(degrees) and paths_through(degrees, d) <= most)
    return max(next(fitting, 2), 2)


def check_wanted(problem: Problem, snapshot: Snapshot) -> None:
    """The limit on work, for the two-paths that start at the wanted nodes alone."""
    limit = problem.settings.max_hub_degree

    def share(block: Block) -> tuple[int, Counter[float]]:
        paths = block.nodes["wanted_neighbours"] * (block.degree - 1)
        return int(paths[centres(block, limit)].sum()), degrees_of(block)

    paths, degrees = zip(*snapshot.parcels.map(share).collect(), strict=True)
    _check_work(problem, sum(paths), sum(degrees, Counter()))


def _check_work(problem: Problem, paths: int, degrees: Counter[float]) -> None:
    record("two_paths", paths)
    if paths <= (most := problem.settings.max_two_paths):
        return
    raise InputError(
        f"This would walk {paths:,} two-paths, above the limit of {most:,}; the largest hub has "
        f"{max(degrees):,} neighbours. --max-hub-degree {hub_limit(degrees, most)} leaves such "
        "hubs out as common neighbours. To do it all the same, raise --max-two-paths."
    )
