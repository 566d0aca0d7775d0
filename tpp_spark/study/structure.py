"""The paper's descriptions of a network: Figures 1, 4 and 5, and Table 2."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from tpp_spark.feature_sets.measuring import measure
from tpp_spark.feature_sets.node.pagerank import PAGERANK
from tpp_spark.graph.blocks import Block, Columns
from tpp_spark.graph.degrees import histogram
from tpp_spark.graph.slices import Reads
from tpp_spark.graph.snapshot import Snapshot
from tpp_spark.graph.tiles import Tile
from tpp_spark.kernels.jit import Array
from tpp_spark.kernels.segments import offsets_of
from tpp_spark.prediction.prominence.cohort import with_prominence
from tpp_spark.study.experiments import Experiment
from tpp_spark.triads.evolution import transitions
from tpp_spark.triads.influence import FIRSTS, first_contacts, influences_in
from tpp_spark.triads.positions import profiled

PATTERNS = ("1XX", "0XX", "X1X", "X0X", "XX1", "XX0", "11X", "00X", "10X", "01X")


def concentration(experiment: Experiment) -> dict[str, Any]:
    """Figure 1: the share of all degree, and of all PageRank, in the top 0%, 1%... of nodes."""
    snapshot = measure(experiment.cutoff, [PAGERANK]).cached()
    shares = {by: top_shares(histogram(snapshot, by)) for by in ("degree", "pagerank")}
    top_fifth = {by: curve[20] for by, curve in shares.items()}
    return {"as_of": experiment.label(experiment.cutoff), "top_fifth": top_fifth, "shares": shares}


def top_shares(values: Counter[float]) -> list[float]:
    value, count = np.array([(0, 0), *sorted(values.items(), reverse=True)]).T
    nodes, held = np.cumsum(count), np.cumsum(value * count)
    return np.interp(np.arange(101) / 100, nodes / nodes[-1], held / held[-1]).tolist()


def balance(experiment: Experiment) -> dict[str, Any]:
    """Figure 4: the balance rate among the nodes that end up prominent, and among the others."""
    later = with_prominence(experiment.later, experiment.problem.settings.prominence_by)
    before = _labelled(experiment.cutoff.snapshot(), later)
    return {
        "before": {"as_of": experiment.label(experiment.cutoff)} | _balance_by_group(before),
        "after": {"as_of": experiment.label(experiment.later)} | _balance_by_group(later),
    }


def _labelled(snapshot: Snapshot, later: Snapshot) -> Snapshot:
    """With the node column `prominent` of the later snapshot."""
    labels = later.parcels.map(lambda b: {"node": b.codes, "prominent": b.nodes["prominent"]})
    return snapshot.with_credits(labels)


def _balance_by_group(snapshot: Snapshot) -> dict[str, Any]:
    """Without the links between the groups, one census serves both."""

    def within_groups(block: Block, far: Columns) -> Block:
        kept = far["prominent"] == block.per_arc(block.nodes["prominent"])
        degree = block.sum(kept).astype(np.int64)
        apart = replace(block, offsets=offsets_of(degree), neighbours=block.neighbours[kept])
        return apart.with_nodes(degree=degree)

    def totals(block: Block) -> Array:
        groups = block.nodes["prominent"], ~block.nodes["prominent"]
        return np.array([[block.nodes[p][group].sum() for p in ("p4", "p5")] for group in groups])

    profiles = profiled(snapshot.with_neighbours(["prominent"], within_groups))
    counts = np.sum(profiles.parcels.map(totals).collect(), axis=0).tolist()
    rates = (_share(corners, paths + corners) for paths, corners in counts)
    return dict(zip(("prominent", "others"), rates, strict=True))


def closure(experiment: Experiment) -> dict[str, Any]:
    """Figure 5: closing rates over the horizon before the cutoff, and positions 3 and 4 at it."""
    now = experiment.cutoff
    before = now.at(now.clock.recent)
    (window,) = transitions(now.network, [(now.since, one.as_of) for one in (before, now)])

    def counts(block: Block) -> list[int]:
        ends, centres = (block.nodes[position] > 0 for position in ("p3", "p4"))
        return [int(np.count_nonzero(mask)) for mask in (ends, centres, ends & centres)]

    shares = profiled(now.snapshot()).parcels.map(counts).collect()
    ends, centres, both = np.sum(shares, axis=0).tolist()
    return {
        "start": experiment.label(before),
        "end": experiment.label(now),
        "counts": window.counts,
        "one_edge_closes": window.matrix[1][3],
        "open_path_closes": window.matrix[2][3],
        "p3_given_p4": _share(both, centres),
        "p4_given_p3": _share(both, ends),
    }


def influence(experiment: Experiment) -> dict[str, Any]:
    """Table 2: the whole log's influence events, by whether u, v and w end up prominent."""
    problem = experiment.problem
    last = experiment.cutoff.at(problem.log.last + 1)
    prominent = with_prominence(last, problem.settings.prominence_by)

    def count(tile: Tile) -> Array:
        counts, at_arc = np.zeros((2, 2, 2), np.int64), tile.nodes["prominent"][tile.members]
        for found in influences_in(tile):
            to_u, to_v = found.to_u[found.paths], found.to_v[found.paths]
            roles = at_arc[to_u], at_arc[to_v], tile.centres["prominent"][tile.centre_of[to_u]]
            np.add.at(counts, tuple(role.astype(int) for role in roles), 1)
        return counts

    whole = _labelled(problem.network.snapshot(readings=[first_contacts]), prominent)
    tiles = whole.tiles(FIRSTS | Reads(ends=("prominent",), centres=("prominent",)))
    counts = tiles.map(count).reduce(np.add)

    def matching(pattern: str) -> int:
        return int(counts[tuple(slice(2) if mark == "X" else int(mark) for mark in pattern)].sum())

    return {"events": int(counts.sum()), "patterns": {one: matching(one) for one in PATTERNS}}


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
