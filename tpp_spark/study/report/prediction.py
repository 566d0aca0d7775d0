"""The sections that compare methods: Tables 4, 6, 7 and 8, and Figures 9 and 12."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tpp_spark.report import charts, rankings
from tpp_spark.report.charts import Line, Scale
from tpp_spark.report.numbers import between, figure, hits
from tpp_spark.report.page import Cell, Panels, Part, Row, Section, Table
from tpp_spark.report.rankings import ranked
from tpp_spark.study.report.results import Results, having, paper

COHORTS = {
    "prominence": "Newcomers who are not yet prominent, as the paper defines the problem.",
    "all_newcomers": "All newcomers, even those prominent already, whom the paper seems to keep.",
}
METRICS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "aupr": ("AUPR", lambda method: method["aupr"]),
    "auc": ("AUC", lambda method: method["auc"]),
    "top_50": ("Top@50", lambda method: method["top_k"]["50"]),
    "accuracy": ("Accuracy", lambda method: method["accuracy"]),
}
# Those of Figure 12, and ours.
CURVES = ("temporal", "tem", "hplp", "pa")
FIGURE_COLUMNS = 4


def links(results: Results) -> Section:
    folds, names = having(results, "links"), results["methods"]["links"]

    def cell(network: str, name: str) -> Cell:
        fold = folds[network]
        method, published = fold["methods"][name], paper(results, "links", network, name)
        aside = f"{between(method['aupr_interval'])}\n{published}".strip()
        return Cell(figure(method["aupr"]), aside, name == ranked(fold, names)[0])

    rows: list[Row] = [[name, *(cell(network, name) for network in folds)] for name in names]
    rows.append(["chance", *(figure(fold["positive_rate"]) for fold in folds.values())])
    drawn = [name for name in CURVES if name in names] or names[: len(CURVES)]
    pens = list(charts.pens(drawn).values())
    legend = [*pens, rankings.CHANCE]
    return Section(
        "New links (Table 6, Figure 12)",
        [
            "Which pairs two steps apart link within the horizon? Every such pair is tested. Black "
            "lines are 95% intervals, and the dashed line is chance.",
            Panels([rankings.aupr_chart(network, fold, names) for network, fold in folds.items()]),
            Table("AUPR, with 95% intervals", ["Method", *folds], rows),
            Panels([rankings.precision_recall(n, fold, pens) for n, fold in folds.items()], legend),
            Panels([rankings.roc(network, fold, pens) for network, fold in folds.items()]),
        ],
    )


def links_figure(results: Results) -> str:
    """Table 6 as one SVG picture."""
    folds, names = having(results, "links"), results["methods"]["links"]
    columns = min(len(folds), FIGURE_COLUMNS)
    rows = -(-len(folds) // columns)
    with charts.canvas(1 + 2.2 * columns, 0.3 + rows * (0.9 + 0.24 * len(names))) as picture:
        picture.set_layout_engine("constrained")
        for place, (network, fold) in enumerate(folds.items()):
            axes = picture.add_subplot(rows, columns, place + 1, title=network)
            bars = rankings.aupr_bars(fold, names)
            charts.draw_intervals(axes, bars, "AUPR", fold["positive_rate"])
            axes.tick_params(labelleft=place % columns == 0)
        picture.supxlabel("New links. Black: 95% interval. Dashed: chance.", fontsize=10)
        return charts.svg_of(picture)


def prominence(results: Results) -> Section:
    parts: list[Part] = []
    for kind, about in COHORTS.items():
        if folds := having(results, kind):
            tables = [_cohort_table(results, kind, name, fold) for name, fold in folds.items()]
            parts += [about, Panels(tables)]
    return Section("Future prominence (Table 4)", parts)


def _cohort_table(results: Results, kind: str, network: str, fold: Results) -> Table:
    def cell(name: str, metric: str) -> Cell:
        method = fold["methods"][name]
        show: Any = hits if metric == "top_50" else figure
        asides = [between(method["aupr_interval"])] * (metric == "aupr")
        if kind == "all_newcomers":
            asides.append(paper(results, "prominence", network, name, metric, show=show))
        is_best = metric == "aupr" and name == ranked(fold)[0]
        return Cell(show(METRICS[metric][1](method)), "\n".join(asides).strip(), is_best)

    rows: list[Row] = [
        [name, *(cell(name, metric) for metric in METRICS)] for name in fold["methods"]
    ]
    caption = (
        f"{network}: {fold['positives']:,} of {fold['candidates']:,} are prominent in the end, so "
        f"chance is {figure(fold['positive_rate'])}"
    )
    return Table(caption, ["Method", *(title for title, _ in METRICS.values())], rows)


def spread(results: Results) -> Section | None:
    if not (found := having(results, "spread")):
        return None
    first = next(iter(found.values()))
    pens = charts.pens(next(iter(first["models"].values())))
    parts: list[Part] = [
        "Each method picks its best newcomers as seeds, and influence spreads from them through "
        f"the network as it is a horizon later. Lines are means of {first['trials']:,} "
        "simulations, and bands one standard error of those; they say nothing of other cohorts."
    ]
    for model in first["models"]:
        panels = []
        for network, one in found.items():
            drawn = [
                Line(pens[name], one["seeds"], curve["spread"], curve["standard_error"])
                for name, curve in one["models"][model].items()
            ]
            title = f"{network}, {model.replace('_', ' ')}"
            panels.append(charts.lines(title, drawn, Scale("Seeds"), Scale("Nodes reached")))
        parts.append(Panels(panels, list(pens.values()) if len(parts) == 1 else []))
    return Section("Spread (Figure 9)", parts)


def prominence_transfer(results: Results) -> Section | None:
    parts: list[Part] = []
    for kind, about in COHORTS.items():
        published = "prominence_transfer" if kind == "all_newcomers" else ""
        if tables := _transfer_tables(results, kind, published):
            parts += [about, Panels(tables)]
    return Section("Prominence across networks (Table 7)", [_MOVING, *parts]) if parts else None


def links_transfer(results: Results) -> Section | None:
    tables = _transfer_tables(results, "links", "links_transfer")
    return Section("Links across networks (Table 8)", [_MOVING, Panels(tables)]) if tables else None


_MOVING = (
    "AUPR of a model trained on the row's network and tested on the column's. The tint is deepest "
    "for the best that any of the methods does on that column."
)


def _transfer_tables(results: Results, kind: str, published: str) -> list[Table]:
    folds = having(results, kind)
    if len(folds) < 2:
        return []

    def cell(method: str, source: str, target: str) -> Cell:
        tested, chance = folds[target]["transfer"], folds[target]["positive_rate"]
        aupr, best = tested[method][source], max(max(one.values()) for one in tested.values())
        shade = (aupr - chance) / (best - chance) if aupr > chance else 0
        aside = paper(results, published, method, source, target)
        return Cell(figure(aupr), aside, source == target, 0.7 * shade)

    return [
        Table(
            method,
            ["Trained on", *folds],
            [[source, *(cell(method, source, target) for target in folds)] for source in folds],
        )
        for method in next(iter(folds.values()))["transfer"]
    ]
