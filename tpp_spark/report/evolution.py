"""The report of `tpp evolution`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from tpp_spark.report import charts
from tpp_spark.report.charts import Line, Scale
from tpp_spark.report.numbers import figure, percent
from tpp_spark.report.page import Cell, Page, Panels, Row, Section, Table
from tpp_spark.triads.evolution import Transitions

# One window of tem.json.
Window = Mapping[str, Any]

TRIADS = ("No edge", "One edge", "Open path", "Triangle")
# Beyond this many windows, points would merge into a band.
MOST_POINTS = 40
COMMONEST = "The commonest changes of open paths and triangles in the latest window"
_NAMING = (
    "A type's three digits count its mutual, one-way and absent pairs. In type D the one-way links "
    "point down from one node or towards the mutual pair, and in type U the other way. C is a "
    "chain or cycle, and T is transitive."
)


def evolution_report(windows: Sequence[Window], source: str, notes: Sequence[str] = ()) -> Page:
    given, windows = windows[-1], list(map(undirected, windows))
    last = windows[-1]
    subtitle = (
        f"{source}. {len(windows)} window{'s' * (len(windows) > 1)} from {windows[0]['start']} "
        f"to {last['end']}."
    )
    about = (
        f"Every triple of the {last['nodes']:,} nodes as of {last['start']}, by what it was then "
        f"(rows) and what it had become by {last['end']} (columns). Each row sums to 100%; "
        "the tint follows the logarithm of the share."
    )
    sections = [
        Section("The latest matrix", [about, _matrix(given)]),
        Section("Closing rates over time", [_rates(windows), _history(windows)]),
    ]
    if "types" in given:
        rows: list[Row] = [[a, b, f"{n:,}", percent(s)] for a, b, n, s in commonest_changes(given)]
        changes = Table(COMMONEST, ["From", "To", "Triples", "Share"], rows)
        sections.insert(0, Section("Directed triads", [_NAMING, changes]))
    return Page("Triad evolution", subtitle, verdict(windows), sections, notes)


def undirected(window: Window) -> Window:
    """With each directed type counted by its number of links."""
    if "types" not in window:
        return window
    links = [3 - int(name[2]) for name in window["types"]]
    counts = [[0] * 4 for _ in range(4)]
    for i, row in zip(links, window["counts"], strict=True):
        for j, count in zip(links, row, strict=True):
            counts[i][j] += count
    found = Transitions(window["nodes"], counts)
    rates = {"matrix": found.matrix, "likelihood": found.likelihood}
    return {"start": window["start"], "end": window["end"]} | vars(found) | rates


def commonest_changes(window: Window) -> list[tuple[str, str, int, float]]:
    """From a type to another, the triples, and their share. Only of triads that hang together."""
    names, counts = window["types"], window["counts"]
    changes = [
        (before, after, counts[i][j], window["matrix"][i][j])
        for i, before in enumerate(names)
        for j, after in enumerate(names)
        if i != j and counts[i][j] and before[2] < "2"
    ]
    return sorted(changes, key=lambda change: -change[2])[:10]


def verdict(windows: Sequence[Window]) -> list[str]:
    last = windows[-1]
    lone, path = (last["matrix"][triad][3] for triad in (1, 2))
    if not path:
        sentences = ["No open path closed into a triangle in the latest window."]
    else:
        compared = (
            f", {figure(path / lone)} times the rate of triples with one edge" if lone else ""
        )
        sentences = [
            f"{percent(path)} of open paths closed into triangles in the latest window{compared}."
        ]
    if len(windows) > 1:
        rates = [one["matrix"][2][3] for one in windows]
        faster = sum(one["matrix"][2][3] > one["matrix"][1][3] for one in windows)
        sentences.append(
            f"Open paths closed faster than triples with one edge in {faster} of the "
            f"{len(windows)} windows, at rates from {percent(min(rates))} to {percent(max(rates))}."
        )
    if opened := sum(last["matrix"][3][:3]):
        sentences.append(f"{percent(opened)} of triangles lost an edge in the latest window.")
    return sentences


def _matrix(window: Window) -> Table:
    least = min((share for row in window["matrix"] for share in row if share), default=1)

    def cell(share: float, count: int) -> Cell:
        shade = 1 - math.log(share) / math.log(least / 10) if share else 0
        # Rounding must not claim that all triples stayed, when some did not.
        text = ">99.9%" if 0.9995 <= share < 1 else percent(share)
        return Cell(text, f"{count:,}", shade=shade)

    names = window.get("types", TRIADS)
    rows = zip(names, window["matrix"], window["counts"], strict=True)
    cells: list[Row] = [[name, *map(cell, shares, counts)] for name, shares, counts in rows]
    return Table("Share of the row, and number of triples", ["From \\ to", *names], cells)


def _rates(windows: Sequence[Window]) -> Panels:
    pens = charts.pens(f"from {TRIADS[triad].lower()}" for triad in (2, 1, 0))
    places, points = range(len(windows)), len(windows) <= MOST_POINTS
    x = Scale("End of the window", names=[str(one["end"]) for one in windows])
    closing, linking = [], []
    # Collocation element 3 is the two ends of an open path.
    for pen, triad, element in zip(pens.values(), (2, 1, 0), (3, 1, 0), strict=True):
        closing.append(Line(pen, places, [w["matrix"][triad][3] for w in windows], points=points))
        linking.append(
            Line(pen, places, [w["likelihood"][element] for w in windows], points=points)
        )
    panels = [
        charts.lines("Open paths that closed", closing[:1], x, Scale("Share of open paths")),
        charts.lines("Triples that became triangles", closing, x, Scale("Share", log=True)),
        charts.lines("Unlinked pairs that linked", linking, x, Scale("Likelihood", log=True)),
    ]
    return Panels(panels, list(pens.values()))


def _history(windows: Sequence[Window]) -> Table:
    rows: list[Row] = [
        [
            Cell(str(one["end"]), f"from {one['start']}"),
            f"{one['nodes']:,}",
            *(Cell(percent(one["matrix"][i][3]), f"{one['counts'][i][3]:,}") for i in (2, 1, 0)),
        ]
        for one in reversed(windows)
    ]
    header = ["Window", "Nodes", *(f"From {TRIADS[triad].lower()}" for triad in (2, 1, 0))]
    return Table("Triples that became triangles, latest window first", header, rows)
