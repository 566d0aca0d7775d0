"""The report of `tpp census --period`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tpp_spark.report import charts
from tpp_spark.report.charts import Line, Scale
from tpp_spark.report.numbers import percent
from tpp_spark.report.page import Cell, Page, Panels, Row, Section, Table

PLACES = ("No link (p2)", "Lone link (p1)", "Path end (p3)", "Path centre (p4)", "Triangle (p5)")
GAINS = {"p4": "open paths that it is the centre of", "p5": "triangles"}


def movement_report(summary: Mapping[str, Any], source: str, notes: Sequence[str] = ()) -> Page:
    cutoffs = summary["cutoffs"]
    first, start, end = (cutoffs[at]["as_of"] for at in (0, -2, -1))
    about = (
        "A node holds several triad positions at once, and is counted at the most central of them. "
        f"Rows say where it stood as of {start}, and columns where it stood as of {end}. Those "
        "who had no link before are newcomers."
    )
    risers = [_risers(name, rows) for name, rows in summary["risers"].items()]
    sections = [
        Section("Moves in the latest period", [about, _moves(cutoffs[-1]["moves"])]),
        Section("Who rose most", [Panels(risers)]),
        Section("Positions over time", [_over_time(cutoffs)]),
    ]
    subtitle = f"{source}. {len(cutoffs)} cutoffs from {first} to {end}."
    return Page("Triad positions over time", subtitle, verdict(summary), sections, notes)


def verdict(summary: Mapping[str, Any]) -> list[str]:
    earlier, latest = summary["cutoffs"][-2:]
    newcomers, *known = latest["moves"]
    rose = sum(sum(row[at + 1 :]) for at, row in enumerate(known, 1))
    fell = sum(sum(row[:at]) for at, row in enumerate(known, 1))
    sentences = [
        f"From {earlier['as_of']} to {latest['as_of']}, {rose:,} of {earlier['nodes']:,} nodes "
        f"moved to a more central position{f', and {fell:,} to a less central one' * bool(fell)}."
    ]
    if sum(newcomers):
        sentences.append(f"Of {sum(newcomers):,} newcomers, {newcomers[-1]:,} are in a triangle.")
    for best in summary["risers"]["p4"][:1]:
        sentences.append(
            f"The node {best['id']} rose most: it is the centre of {best['after']:,} open paths, "
            f"up from {best['before']:,}."
        )
    return sentences


def _moves(moves: Sequence[Sequence[int]]) -> Table:
    def cells(counts: Sequence[int]) -> list[Cell]:
        shares = (count / (sum(counts) or 1) for count in counts)
        return [Cell(percent(s), f"{n:,}", shade=s) for s, n in zip(shares, counts, strict=True)]

    rows: list[Row] = [[name, *cells(row)] for name, row in zip(PLACES, moves, strict=True)]
    return Table("Share of the row, and number of nodes", ["From \\ to", *PLACES], rows)


def _risers(position: str, risers: Sequence[Mapping[str, Any]]) -> Table:
    rows: list[Row] = [[str(r["id"]), f"{r['before']:,}", f"{r['after']:,}"] for r in risers]
    return Table(f"By {GAINS[position]} ({position})", ["Node", "Before", "After"], rows)


def _over_time(cutoffs: Sequence[Mapping[str, Any]]) -> Panels:
    pens, places = list(charts.pens(PLACES[1:]).values()), range(len(cutoffs))
    x = Scale("Cutoff", names=[str(one["as_of"]) for one in cutoffs])
    counts, shares = [], []
    for at, pen in enumerate(pens, 1):
        nodes = [sum(row[at] for row in one["moves"]) for one in cutoffs]
        counts.append(Line(pen, places, nodes))
        of_all = [n / (one["nodes"] or 1) for n, one in zip(nodes, cutoffs, strict=True)]
        shares.append(Line(pen, places, of_all))
    panels = [
        charts.lines("Nodes at each position", counts, x, Scale("Nodes")),
        charts.lines("Their share", shares, x, Scale("Share of nodes")),
    ]
    return Panels(panels, pens)
