"""The report of `tpp evaluate`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tpp_spark.report import charts, lists, rankings
from tpp_spark.report.charts import Chart, Line, Pen, Scale
from tpp_spark.report.numbers import between, figure, hits, percent
from tpp_spark.report.page import Cell, Page, Panels, Row, Section, Table
from tpp_spark.report.rankings import Fold, aupr_cell, ranked

MOST_CURVES = 5
TITLES = {"links": "Link prediction", "prominence": "Prominence prediction"}

_RANKED = {
    "new": "unlinked pairs within two steps",
    "repeat": "linked pairs",
    "all": "pairs within two steps",
}


def evaluation_report(metrics: Mapping[str, Any], source: str, notes: Sequence[str] = ()) -> Page:
    """The latest fold in full, and the others in brief."""
    task, folds = metrics["task"], metrics["folds"]
    fold = folds[-1]
    sections = [lists.section(folds)] if task == "links" else []
    if fold["verdict"]:
        sections += _rankings(task, [one for one in folds if one["verdict"]])
    settings = ", ".join(f"{k.replace('_', ' ')} {v}" for k, v in metrics["settings"].items())
    subtitle = f"{source}. Cutoff {fold['as_of']}, tested up to {fold['until']}; {settings}."
    return Page(TITLES[task], subtitle, verdict(folds), sections, notes)


def verdict(folds: Sequence[Fold], method: str | None = None) -> list[str]:
    return lists.verdict(folds, method) if "list_verdict" in folds[-1] else _by_aupr(folds)


def _rankings(task: str, folds: Sequence[Fold]) -> list[Section]:
    fold = folds[-1]
    pens = list(charts.pens(ranked(fold)[:MOST_CURVES]).values())
    sections = [_methods(task, folds), _curves(fold, pens), _lifts(fold, pens)]
    if learnt := [name for name in ranked(fold) if "calibration" in fold["methods"][name]]:
        sections.append(_calibration(fold, learnt))
    return [*sections, _folds(folds, pens)] if len(folds) > 1 else sections


def _by_aupr(folds: Sequence[Fold]) -> list[str]:
    fold = folds[-1]
    best, methods, leads = fold["verdict"]["best"], fold["methods"], fold["verdict"]["leads"]
    others = [name for name in ranked(fold) if name != best]
    aupr, rate = methods[best]["aupr"], fold["positive_rate"]

    def lead(name: str) -> str:
        ratio, interval = leads[name]["ratio"], between(leads[name]["interval"])
        return f"{figure(ratio)} times the AUPR of {name} (95% interval {interval})"

    if methods[best]["aupr_interval"][0] <= rate:
        headline = f"No method is clearly better than chance here; {best} scores highest."
    elif not others:
        headline = f"{best} ranks {figure(aupr / rate, 2)} times as well as chance, by AUPR."
    elif leads[others[0]]["interval"][0] > 1:
        headline = f"{best} wins, with {lead(others[0])}."
    else:
        headline = f"No clear winner: {best} has {lead(others[0])}."
    sentences = [
        headline,
        f"The AUPR of {best} is {figure(aupr)} ({between(methods[best]['aupr_interval'])}), where "
        f"chance gives {figure(rate)}. Its top {min(50, fold['candidates'])} hold "
        f"{hits(methods[best]['top_k']['50'])} of the {fold['positives']:,} positives.",
    ]
    index = next((name for name in ranked(fold) if "calibration" not in methods[name]), None)
    if index in others[1:]:
        sentences.append(f"It has {lead(str(index))}, the best method that needs no training.")
    if len(folds) > 1 and others:
        wins = sum(one["verdict"]["best"] == best for one in folds)
        sentences.append(f"It comes first at {wins} of the {len(folds)} cutoffs.")
    return sentences


def _methods(task: str, folds: Sequence[Fold]) -> Section:
    fold = folds[-1]
    own = ["MRR", "Hits@10"] if task == "links" else ["Accuracy"]
    rows: list[Row] = []
    for name in ranked(fold):
        one = fold["methods"][name]
        values = [one["mrr"], one["hits"]["10"]] if task == "links" else [one["accuracy"]]
        is_best = name == fold["verdict"]["best"]
        auc = Cell(figure(one["auc"]), between(one["auc_interval"]))
        top = hits(one["top_k"]["50"])
        rows.append(
            [Cell(name, "", is_best), aupr_cell(one, is_best), auc, top, *map(figure, values)]
        )
    table = Table("Metrics, with 95% intervals", ["Method", "AUPR", "AUC", "Top@50", *own], rows)
    chart = rankings.aupr_chart(
        "AUPR and its interval; the dashed line is chance", fold, ranked(fold)
    )
    counts = f"{fold['positives']:,} ({percent(fold['positive_rate'])})"
    if task == "links":
        about = (
            f"Here all {_RANKED[fold['links']]} are ranked in one list. Of those "
            f"{fold['candidates']:,} pairs, {counts} linked: {percent(fold['coverage'])} of all "
            f"{fold['new_links']:,} that were to be found. A pair that a method gives no score "
            "ranks last. MRR and Hits@10 rank a partner among a node's candidates."
        )
        parts = [about, " ".join(_by_aupr(folds)), Panels([chart, table])]
        return Section("One ranking of all candidates", parts)  # type: ignore[arg-type]
    about = (
        f"Of the {fold['candidates']:,} newcomers, {counts} were prominent at the end. At the "
        f"cutoff {percent(fold['prominent_share'])} of all nodes were: the top fifth and ties."
    )
    return Section("The methods", [about, Panels([chart, table])])


def _curves(fold: Fold, pens: list[Pen]) -> Section:
    panels = [
        rankings.precision_recall("Precision and recall", fold, pens),
        rankings.roc("ROC", fold, pens),
    ]
    shown = [f"The charts show the best {len(pens)} methods."] * (len(pens) < len(fold["methods"]))
    return Section("Curves", [*shown, Panels(panels, [*pens, rankings.CHANCE])])


def _lifts(fold: Fold, pens: list[Pen]) -> Section:
    first = fold["methods"][pens[0].name]
    ks = [k for k in first["top_k"] if int(k) <= fold["candidates"]]
    rows: list[Row] = [
        [name, *(_lift(fold, fold["methods"][name]["top_k"][k], int(k)) for k in ks)]
        for name in ranked(fold)
    ]
    panels: list[Chart | Table] = [rankings.lift("Down the whole ranking", fold, pens)]
    if ks:
        header = ["Method", *(f"Top {int(k):,}" for k in ks)]
        panels.append(Table("At its head", header, rows))
    about = "If you act on the best k candidates, how many times as many hits as by chance?"
    return Section("Lift at k", [about, Panels(panels, [*pens, rankings.CHANCE])])


def _lift(fold: Fold, found: float, k: int) -> Cell:
    times = figure(found / k / fold["positive_rate"], 2)
    return Cell(f"{times}\N{MULTIPLICATION SIGN}", f"{hits(found)} hit{'s' * (found != 1)}")


def _folds(folds: Sequence[Fold], pens: list[Pen]) -> Section:
    places, names = range(len(folds)), ranked(folds[-1])
    drawn = [
        Line(pen, places, [fold["methods"][pen.name]["aupr"] for fold in folds], points=True)
        for pen in pens
    ]
    drawn.append(Line(rankings.CHANCE, places, [fold["positive_rate"] for fold in folds]))
    cutoffs = Scale("Cutoff", names=[str(fold["as_of"]) for fold in folds])
    chart = charts.lines("AUPR at each cutoff", drawn, cutoffs, Scale("AUPR"))
    rows: list[Row] = [
        [
            Cell(str(fold["as_of"]), f"{fold['positives']:,} of {fold['candidates']:,}"),
            figure(fold["positive_rate"]),
            *(aupr_cell(fold["methods"][name], name == fold["verdict"]["best"]) for name in names),
        ]
        for fold in folds
    ]
    table = Table("AUPR, with 95% intervals", ["Cutoff", "Chance", *names], rows)
    return Section("Over time", [Panels([chart, table], [*pens, rankings.CHANCE])])


def _calibration(fold: Fold, learnt: list[str]) -> Section:
    # In the order of all methods, so that each keeps its pen.
    pens = [pen for pen in charts.pens(ranked(fold)).values() if pen.name in learnt][:MOST_CURVES]
    rows: list[Row] = []
    for name in learnt:
        totals = fold["methods"][name]["calibration"]
        expected, observed = totals["expected_positives"], totals["observed_positives"]
        ratio = figure(expected / observed if observed else None)
        rows.append([name, f"{expected:,.0f}", f"{observed:,.0f}", ratio])
    header = ["Method", "Expected", "Observed", "Ratio"]
    panels: list[Chart | Table] = [
        rankings.calibration("Bins of candidates with a positive", fold, pens),
        Table("Positives among the candidates scored", header, rows),
    ]
    about = "Can a score be read as a probability? Below the diagonal, it promises too much."
    return Section("Calibration", [about, Panels(panels, [*pens, rankings.EXACT])])
