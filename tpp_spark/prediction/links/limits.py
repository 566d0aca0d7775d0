"""Limits on the work of joining all pairs at distance two."""

from __future__ import annotations

from collections import Counter

from tpp_spark.errors import InputError, spelt
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.degrees import degrees_of, hub_limit, paths_through
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.prediction.links.candidates import centres
from tpp_spark.prediction.problem import Problem
from tpp_spark.progress import note, record


def check_sides(is_two_sided: bool) -> None:
    if is_two_sided:
        raise InputError(
            "This log is two-sided, like users and items: no node is both a source and a target. "
            "It has no triangles, and pairs two steps apart are on the same side and never link. "
            "To link those who share an item, read it as a membership table: "
            "`columns='group=ITEM,member=USER,time=TIME'`."
        )


def check_two_paths(problem: Problem, cutoff: Cutoff) -> None:
    degrees = problem.survey(cutoff).degrees
    _check_work(problem, paths_through(degrees, cutoff.max_hub_degree), degrees)


def check_wanted(problem: Problem, snapshot: Snapshot) -> None:
    """The same for the two-paths that start at the wanted nodes alone."""
    limit = problem.settings.max_hub_degree

    def share(block: Block) -> tuple[int, Counter[float]]:
        paths = block.nodes["wanted_neighbours"] * (block.degree - 1)
        return int(paths[centres(block, limit)].sum()), degrees_of(block)

    paths, degrees = zip(*snapshot.parcels.map(share).collect(), strict=True)
    _check_work(problem, sum(paths), sum(degrees, Counter()))


def check_table(problem: Problem, cutoff: Cutoff, columns: int, max_cells: int) -> None:
    """Refuse a table of all pairs that may be too large. Each pair has a two-path."""
    check_two_paths(problem, cutoff)
    degrees = problem.survey(cutoff).degrees
    nodes = degrees.total()
    rows = min(paths_through(degrees, cutoff.max_hub_degree), nodes * (nodes - 1) // 2)
    if (cells := rows * columns) > max_cells:
        fewer = spelt(max_hub_degree=hub_limit(degrees, max_cells // columns))
        raise InputError(
            f"The table could have {rows:,} rows of {columns} columns, about "
            f"{8 * cells / 1e9:,.1f} GB, and the limit is {max_cells:,} cells. Choose fewer "
            f"`methods`, leave hubs out with {fewer}, or raise `max_cells`."
        )


def _check_work(problem: Problem, paths: int, degrees: Counter[float]) -> None:
    record("two_paths", paths)
    if limit := problem.settings.max_hub_degree:
        note(f"Nodes with over {limit:,} neighbours are no common neighbours.")
    if paths > (most := problem.settings.max_two_paths):
        raise InputError(
            f"This would walk {paths:,} two-paths, above the limit of {most:,}; the largest hub "
            f"has {max(degrees):,} neighbours. {spelt(max_hub_degree=hub_limit(degrees, most))} "
            "leaves such hubs out as common neighbours. To do it all the same, raise "
            "`max_two_paths`."
        )
