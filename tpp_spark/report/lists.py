"""How each node's list of partners fared, in words and in a chart."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tpp_spark.report import charts
from tpp_spark.report.numbers import between, figure, percent
from tpp_spark.report.page import Cell, Panels, Row, Section, Table
from tpp_spark.report.rankings import Fold

_PARTNERS = {"new": "new partners", "repeat": "repeat partners", "all": "partners"}


def by_recall(fold: Fold) -> dict[str, Mapping[str, Any]]:
    """Each method's `lists`, best first."""
    lists = {name: method["lists"] for name, method in fold["methods"].items()}
    return dict(sorted(lists.items(), key=lambda item: -item[1]["hits"]))


def came_true(lists: Mapping[str, Any]) -> str:
    """Such as "of 100 suggestions, 4 came true", out of as many as it takes to find one."""
    rate = lists["precision"]
    out_of = next((n for n in (100, 1000, 10_000) if n * rate >= 1), 100_000 if rate else 100)
    return f"of {out_of:,} suggestions, {figure(rate * out_of, 2)} came true"


def verdict(folds: Sequence[Fold], method: str | None = None) -> list[str]:
    """Of this method, or else of the best."""
    fold, others = folds[-1], by_recall(folds[-1])
    best, leads = fold["list_verdict"]["best"], fold["list_verdict"]["leads"]
    lists = others.pop(method := method or best)
    sentences = [
        f"With {method}, {came_true(lists)}.",
        f"Its lists of {lists['k']} partners found {lists['hits']:,} of the "
        f"{fold['list_positives']:,} {_PARTNERS[fold['links']]} ({percent(lists['recall'])}) that "
        "known nodes went on to have.",
    ]

    def lead(over: str) -> str:
        ratio, (low, _) = leads[over]["ratio"], leads[over]["difference_interval"]
        many = f"{figure(ratio)} times as many as" if ratio else "more than"
        return f"{many} {over}{'' if low > 0 else ', which could be chance'}"

    if method != best:
        sentences.append(f"{best} found {lead(method)}.")
    elif lists["hits"]:  # Against the runner-up, and the baseline that anyone could build.
        rivals = dict.fromkeys([*list(others)[:1], *{"popular"} & others.keys()])
        sentences += [f"That is {lead(name)}." for name in rivals]
    if len(folds) > 1 and others:
        wins = sum(one["list_verdict"]["best"] == method for one in folds)
        sentences.append(f"It comes first at {wins} of the {len(folds)} cutoffs.")
    return sentences


def section(folds: Sequence[Fold]) -> Section:
    fold = folds[-1]
    methods, best = by_recall(fold), fold["list_verdict"]["best"]
    k = methods[best]["k"]
    rows: list[Row] = [
        [
            Cell(name, "", name == best),
            _recall(lists, name == best),
            figure(100 * lists["precision"], 2),
            f"{lists['hits']:,}",
            f"{lists['expected_hits']:,.0f}" if "expected_hits" in lists else "",
            percent(lists["full"]),
        ]
        for name, lists in methods.items()
    ]
    header = ["Method", "Recall", "True in 100", "Hits", "Expected", "Full lists"]
    bars = {name: [one["recall"], *one["recall_interval"]] for name, one in methods.items()}
    parts: list[str | Table | Panels] = [
        f"Each of the {fold['known_nodes']:,} nodes known at the cutoff got up to {k} suggestions. "
        f"They then had {fold['list_positives']:,} {_PARTNERS[fold['links']]} among each other. "
        "Recall is the share of those that a list had named; longer bars are better. Expected is "
        "the sum of a model's own probabilities.",
        Panels(
            [
                charts.intervals(f"Recall at {k} and its interval", bars, "Recall", None),
                Table("The lists, with 95% intervals", header, rows),
            ]
        ),
    ]
    if len(folds) > 1:
        rows = [
            [
                str(one["as_of"]),
                *(
                    _recall(one["methods"][name]["lists"], name == one["list_verdict"]["best"])
                    for name in methods
                ),
            ]
            for one in folds
        ]
        parts.append(Table("Recall at each cutoff", ["Cutoff", *methods], rows))
    return Section("Each node's list", parts)


def _recall(lists: Mapping[str, Any], strong: bool) -> Cell:
    return Cell(figure(lists["recall"]), between(lists["recall_interval"]), strong)
