"""The short tables that show a command's result."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tpp_spark.cli.flags import words_for
from tpp_spark.cli.terminal import say, shown, table
from tpp_spark.events.options import ReadOptions

if TYPE_CHECKING:
    from tpp_spark.learning.model import Model

SHOWN_ROWS = 10
_SHOWN_FEATURES = 6

_TRIADS = ("no edge", "one edge", "open path", "triangle")


def row_counts(rows: Mapping[str, int]) -> None:
    table("Rows", ["", ""], rows.items())


def census(summary: Mapping[str, Any]) -> None:
    size = f"{summary['nodes']:,} nodes and {summary['edges']:,} edges"
    triads = summary["triads"]
    counts = triads.items() if "reciprocity" in summary else zip(_TRIADS, triads, strict=True)
    table(f"Triads among {size}", ["kind", "count"], counts)
    say(f"\nBalance rate {shown(summary['balance_rate'])}")
    if "reciprocity" in summary:
        say(f"Reciprocity {shown(summary['reciprocity'])}")
    if "cutoffs" in summary:
        from tpp_spark.report.movement import verdict

        say("\n" + "\n".join(verdict(summary)))


def evolution(windows: Sequence[Mapping[str, Any]]) -> None:
    from tpp_spark.report.evolution import COMMONEST, commonest_changes, undirected

    if "types" in windows[-1]:
        table(COMMONEST, ["from", "to", "triples", "share"], commonest_changes(windows[-1]))
    latest = list(map(undirected, windows[-SHOWN_ROWS:]))
    table(
        f"How triads closed, in the last {len(latest)} of {len(windows)} windows",
        ["start", "end", "nodes", "one edge to triangle", "open path to triangle"],
        [
            [
                str(one["start"]),
                str(one["end"]),
                one["nodes"],
                *(one["matrix"][i][3] for i in (1, 2)),
            ]
            for one in latest
        ],
    )


def evaluation(metrics: Mapping[str, Any]) -> None:
    for fold in metrics["folds"]:
        if "list_verdict" in fold:
            _lists(fold)
        if not fold["verdict"]:
            continue
        ranked = sorted(fold["methods"].items(), key=lambda item: -item[1]["aupr"])
        table(
            f"As of {fold['as_of']}: {fold['positives']:,} positives among {fold['candidates']:,} "
            f"candidates, a rate of {shown(fold['positive_rate'])}",
            ["method", "AUPR", "95% interval", "AUC", "hits in top 50"],
            [
                [
                    name,
                    one["aupr"],
                    " to ".join(map(shown, one["aupr_interval"])),
                    one["auc"],
                    one["top_k"]["50"],
                ]
                for name, one in ranked
            ],
        )
        if "coverage" in fold:
            say(f"Candidates hold {fold['coverage']:.0%} of {fold['new_links']:,} links to find.")


def _lists(fold: Mapping[str, Any]) -> None:
    from tpp_spark.report import lists

    methods = lists.by_recall(fold)
    k = next(iter(methods.values()))["k"]
    table(
        f"Lists of {k} partners, from {fold['as_of']} to {fold['until']}",
        ["method", "true in 100", "hits", "recall", "95% interval", "full lists"],
        [
            [
                name,
                100 * one["precision"],
                one["hits"],
                one["recall"],
                " to ".join(map(shown, one["recall_interval"])),
                f"{one['full']:.0%}",
            ]
            for name, one in methods.items()
        ],
    )
    say("\n".join(lists.verdict([fold])))


def scores(ids: Sequence[str], best: Sequence[Mapping[str, Any]], total: int) -> None:
    """The highest scores. A pair that both of its ends ranked is shown once."""
    once = {frozenset(row[name] for name in ids): row for row in reversed(best)}
    top = [row for row in best if row is once[frozenset(row[name] for name in ids)]][:SHOWN_ROWS]
    rows = [[*(str(row[name]) for name in ids), row["score"]] for row in top]
    table(f"The highest scores of {total:,} rows", [*ids, "score"], rows)


def prediction(best: Callable[[], None], fitted: "Model", metrics: Mapping[str, Any]) -> None:
    from tpp_spark.report.evaluation import verdict

    best()
    fold = metrics["folds"][-1]
    say(f"\nThese are for the {fitted.settings['horizon']} from {fitted.training.as_of}.")
    say(f"\nHow well it did from {fold['as_of']} to {fold['until']}", "bold")
    say("\n".join(verdict(metrics["folds"], fitted.method)))
    _reliance(fitted)


def model(fitted: "Model") -> None:
    training = fitted.training
    facts = {"method": fitted.method, "as of": str(training.as_of)} | fitted.settings
    if fitted.predictor:
        facts["features"] = sum(len(recipe.columns) for recipe in fitted.features)
        facts |= {"training rows": training.rows, "positives": training.positives}
        facts["labels from"] = ", ".join(
            f"{start} to {end}" for start, end in training.label_windows
        )
    table(
        f"A model of {fitted.task}", ["", ""], [(name, shown(fact)) for name, fact in facts.items()]
    )
    _reliance(fitted)


def _reliance(fitted: "Model") -> None:
    from tpp_spark.prediction.scorer import Scorer

    described = Scorer.of(fitted).descriptions
    most = sorted(fitted.training.reliance.items(), key=lambda item: -item[1])[:_SHOWN_FEATURES]
    if most:
        rows = [(described[name], f"{share:.0%}") for name, share in most]
        table("What the model relies on most", ["feature", "share"], rows)


def inspection(facts: Mapping[str, Any], events: str, reading: ReadOptions) -> None:
    counts = {
        "events": facts["events"],
        "nodes": facts["nodes"],
        "links": facts["links"],
        "repeated events": facts["repeats"],
        "self-loops dropped": facts["self_loops"],
        "two-paths": facts["two_paths"],
    }
    first = facts["first_events"]
    table(
        "The first events, as understood",
        list(first[0]),
        [list(map(str, e.values())) for e in first],
    )
    table("Size", ["", ""], counts.items())
    hubs = [(str(hub["id"]), hub["degree"]) for hub in facts["hubs"]]
    table("Largest hubs", ["id", "degree"], hubs)
    if stretches := facts["arrivals"]:
        most = max(one["new_nodes"] for one in stretches)
        rows = [
            (
                str(one["from"]),
                one["events"],
                one["new_nodes"],
                "#" * round(20 * one["new_nodes"] / most),
            )
            for one in stretches
        ]
        table("Over time", ["from", "events", "new nodes", ""], rows)
    if facts["two_sided"]:
        say("\nThis log is two-sided, like users and items: partners are on the other side.")
    if not stretches:
        say("\nNo times were found. Name their column with --columns, or say --time-from-name.")
    if facts["looks_directed"]:
        say("\nThis log looks directed. If its first column is the sender, add --directed.")
    if columns := facts.get("columns_with_weight"):
        say(f"\nA column looks like a weight. To use it, add {words_for('columns', columns)}")
    command = facts["suggested"]["command"].split()
    options = facts["suggested"]["options"] | reading.model_dump(exclude_defaults=True)
    words = ["tpp", *command, events, "--out", f"out/{command[0]}"]
    say("\nNext", "bold")
    say(" ".join([shlex.join(words), *(words_for(*option) for option in options.items())]))
