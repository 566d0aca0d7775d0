"""The sections that describe the networks: Figures 1, 4 and 5, and Tables 1 and 2."""

from __future__ import annotations

from tpp_spark.report import charts
from tpp_spark.report.charts import Line, Scale
from tpp_spark.report.numbers import figure, percent
from tpp_spark.report.page import Cell, Panels, Part, Row, Section, Table
from tpp_spark.study.report.results import Results, having, paper

MEASURES = {"degree": "degree", "pagerank": "PageRank"}
GROUPS = {"prominent": "prominent in the end", "others": "the others"}


def concentration(results: Results) -> Section | None:
    if not (found := having(results, "concentration")):
        return None
    pens, equal = charts.pens(found), charts.reference("equal shares")
    panels = []
    for by, name in MEASURES.items():
        drawn = [
            Line(pens[network], range(101), [100 * share for share in one["shares"][by]])
            for network, one in found.items()
        ]
        x, y = Scale("Top % of nodes", limits=(0, 100)), Scale(f"% of all {name}", limits=(0, 100))
        panels.append(charts.lines(f"By {name}", [*drawn, Line(equal, [0, 100], [0, 100])], x, y))
    rows: list[Row] = [
        [
            Cell(network, f"as of {one['as_of']}"),
            *(
                Cell(
                    percent(share),
                    paper(results, "concentration", network, by, show="{:.0%}".format),
                )
                for by, share in one["top_fifth"].items()
            ),
        ]
        for network, one in found.items()
    ]
    table = Table("The top fifth's share", ["Network", "Degree", "PageRank"], rows)
    return Section("Concentration (Figure 1)", [Panels([*panels, table], [*pens.values(), equal])])


def balance(results: Results) -> Section | None:
    if not (found := having(results, "balance")):
        return None
    pens, panels = charts.pens(GROUPS.values()), []
    for network, one in found.items():
        times = one["before"], one["after"]
        drawn = [
            Line(pens[name], [0, 1], [time[group] for time in times], points=True)
            for group, name in GROUPS.items()
        ]
        x = Scale("Snapshot", names=[str(time["as_of"]) for time in times])
        panels.append(charts.lines(network, drawn, x, Scale("Balance rate")))
    about = (
        "The balance rate is the share of two-paths that are closed. It is taken within the nodes "
        "that are prominent in the later snapshot, and within the others. A group without "
        "two-paths has no rate."
    )
    return Section("Balance (Figure 4)", [about, Panels(panels, list(pens.values()))])


def closure(results: Results) -> Section | None:
    if not (found := having(results, "closure")):
        return None
    rows: list[Row] = [
        [
            Cell(network, f"{one['start']} to {one['end']}"),
            Cell(figure(one["one_edge_closes"]), f"{one['counts'][1][3]:,} triples"),
            Cell(figure(one["open_path_closes"]), f"{one['counts'][2][3]:,} triples"),
            figure(one["p3_given_p4"]),
            figure(one["p4_given_p3"]),
        ]
        for network, one in found.items()
    ]
    header = ["Network", "One edge to triangle", "Open path to triangle", "Prob(3|4)", "Prob(4|3)"]
    about = (
        "The share of triples that became triangles within one horizon. Prob(3|4) is the share of "
        "the centres of open paths (position 4) that are also the end of one (position 3)."
    )
    rates = {name: [one["one_edge_closes"], one["open_path_closes"]] for name, one in found.items()}
    given = {name: [one["p3_given_p4"], one["p4_given_p3"]] for name, one in found.items()}
    pens = charts.pens(found)

    def chart(title: str, values: Results, x: Scale, y: Scale) -> charts.Chart:
        drawn = [Line(pens[name], [0, 1], pair, points=True) for name, pair in values.items()]
        return charts.lines(title, drawn, x, y)

    triples = Scale("Triple at the start", names=["One edge", "Open path"])
    panels = [
        chart("Closing rate", rates, triples, Scale("Share that closed", log=True)),
        chart(
            "Positions 3 and 4",
            given,
            Scale("Condition", names=header[3:]),
            Scale("Share of nodes"),
        ),
    ]
    parts: list[Part] = [about, Panels(panels, list(pens.values())), Table("", header, rows)]
    return Section("Closure (Figure 5)", parts)


def significance(results: Results) -> Section | None:
    if not (found := having(results, "significance")):
        return None
    published = results["published"]["significance"]

    def cell(test: Results) -> Cell:
        return Cell(figure(test["p"], 2), f"Holm {figure(test['holm'], 2)}", test["holm"] < 0.05)

    rows: list[Row] = [
        [
            name,
            *(cell(one["features"][name]) for one in found.values()),
            *[figure(published.get(name), 2)] * bool(published),
        ]
        for name in next(iter(found.values()))["features"]
    ]
    about = (
        "The p-value of a likelihood-ratio test of each feature alone against future prominence, "
        "among newcomers not yet prominent. Bold is below 0.05 after Holm's adjustment. A feature "
        "that is the same for the whole cohort gets 1."
    ) + " The paper names neither its test nor its network." * bool(published)
    header = ["Feature", *found, *["Paper"] * bool(published)]
    return Section("Significance (Table 1)", [about, Table("", header, rows)])


def influence(results: Results) -> Section | None:
    if not (found := having(results, "influence")):
        return None

    def cell(network: str, pattern: str) -> Cell:
        aside = paper(results, "influence", network, pattern, show="{:,.0f}".format)
        return Cell(f"{found[network]['patterns'][pattern]:,}", aside)

    patterns = next(iter(found.values()))["patterns"]
    rows: list[Row] = [["All", *(f"{one['events']:,}" for one in found.values())]]
    for pattern in patterns:
        rows.append([pattern, *(cell(network, pattern) for network in found)])
    about = (
        "In an influence event, u meets w, and its neighbour v follows sooner than usual. A "
        "pattern says whether u, v and w are prominent at the end of the log (1), not (0), or "
        "either (X)."
    )
    table = Table("", ["Pattern", *found], rows)
    return Section("Link influence (Table 2)", [about, table])
