"""Limits on the work of joining all pairs at distance two."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from tpp_spark.errors import InputError, spelt
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Block
from tpp_spark.graph.degrees import degrees_of, hub_limit, links_of, paths_through
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.prediction.links.candidates import centres
from tpp_spark.prediction.links.sources import Source
from tpp_spark.prediction.problem import Problem
from tpp_spark.progress import note, record

#: A quick test ranks all pairs at distance two up to so many two-paths, or so many for each link.
_QUICK_PATHS, _QUICK_PATHS_PER_LINK = 10**8, 100


def can_rank_all(problem: Problem, cutoff: Cutoff, is_quick: bool) -> bool:
    """Whether the pairs at distance two can link, and are few enough to visit."""
    if cutoff.links == "repeat":
        return True
    degrees, most = problem.survey(cutoff).degrees, problem.settings.max_two_paths
    if is_quick:
        most = min(most, max(_QUICK_PATHS, _QUICK_PATHS_PER_LINK * links_of(degrees)))
    return not cutoff.two_sided and paths_through(degrees, cutoff.max_hub_degree) <= most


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
    fewer = spelt(max_hub_degree=hub_limit(degrees, max_cells // columns))
    _check_cells(rows, columns, max_cells, f"Choose fewer `methods`, leave hubs out with {fewer}")


def check_lists(
    problem: Problem, cutoff: Cutoff, sources: Sequence[Source], columns: int, max_cells: int
) -> None:
    """The same for a table of the pairs that these sources list."""
    degrees = problem.survey(cutoff).degrees
    rows = degrees.total() * sum(source.quota for source in sources) + 2 * links_of(degrees)
    _check_cells(rows, columns, max_cells, "Use a `window`")


def _check_cells(rows: int, columns: int, max_cells: int, advice: str) -> None:
    if (cells := rows * columns) > max_cells:
        raise InputError(
            f"The table could have {rows:,} rows of {columns} columns, about "
            f"{8 * cells / 1e9:,.1f} GB, and the limit is {max_cells:,} cells. {advice}, or raise "
            "`max_cells`."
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
