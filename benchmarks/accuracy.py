"""Evaluate every method on the public networks, and print the tables of docs/results.md.

    python benchmarks/accuracy.py DATA [direction] [repeats] [links] [prominence]

docs/paper.md says where the files in DATA come from. The last two tables take long, so their
finished evaluations are kept and reused.
"""

import json
import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import tpp_spark as tpp
from tpp_spark.engine.spark.session import start_session

OUT = Path("out/benchmarks/accuracy")
# The file, the cutoff and the horizon.
LINKS = {
    "Condmat": ("condmat.csv.gz", "2000-01-01", "1y"),
    "DBLP": ("dblp.csv.gz", 24, 1),
    "Enron": ("enron.csv.gz", "2001-10-01", "3mo"),
    "Facebook": ("facebook-wall.csv.gz", "2008-10-01", "3mo"),
    "CollegeMsg": ("native/CollegeMsg.txt.gz", "2004-06-07", "14d"),
    "Bitcoin OTC": ("native/soc-sign-bitcoinotc.csv.gz", "2013-07-01", "6mo"),
}
WITH_DIGG = LINKS | {"Digg": ("native/out.munmun_digg_reply.gz", "2008-11-09", "3d")}
DIRECTED = ["CollegeMsg", "Bitcoin OTC"]
# The same, then the period and the number of folds. Condmat has history for one such fold.
PROMINENCE = {
    "Condmat": ("condmat.csv.gz", "1999-01-01", "2y", "1y", 1),
    "Condmat, 1y": ("condmat.csv.gz", "2000-01-01", "1y", "1y", 2),
    "DBLP": ("dblp.csv.gz", 20, 5, 1, 3),
    "Enron": ("enron.csv.gz", "2001-10-01", "6mo", "1mo", 3),
    "Facebook": ("facebook-wall.csv.gz", "2008-01-01", "1y", "1mo", 3),
}


def folds_of(task: str, data: Path, name: str, file: str, *values: object) -> list[dict]:
    path = OUT / f"{task}-{name}.json"
    if not path.exists():
        settings = dict(zip(("as_of", "horizon", "period", "folds"), values, strict=False))
        with tpp.cache_scope():
            spark = start_session(with_graphframes=True, log_file=OUT / "spark.log")
            log = tpp.read_events(spark, str(data / file))
            path.write_text(json.dumps(tpp.evaluate(task, log, methods="all", **settings).metrics))
    return json.loads(path.read_text())["folds"]


def show(folds: dict[str, dict]) -> None:
    """A row per fold: the base rate, then AUPR and its interval with the best in bold."""
    methods = list(next(iter(folds.values()))["methods"])
    print(f"\n| | Positive rate | {' | '.join(f'`{name}`' for name in methods)} |")
    print("|---" * (len(methods) + 2) + "|")
    for name, fold in folds.items():
        digits = 4 if fold["positive_rate"] < 0.02 else 3
        cells = [name, f"{fold['positive_rate']:.{digits}f}"]
        for method, found in fold["methods"].items():
            aupr, low, high = (f"{x:.{digits}f}" for x in (found["aupr"], *found["aupr_interval"]))
            bold = "**" * (method == fold["verdict"]["best"])
            cells.append(f"{bold}{aupr}{bold} ({low}, {high})".replace("0.", "."))
        print(f"| {' | '.join(cells)} |")
    auprs = [{m: found["aupr"] for m, found in fold["methods"].items()} for fold in folds.values()]
    others = [method for method in methods if method != "temporal"]
    for rival, among in {"the best other": others, **{name: [name] for name in others}}.items():
        ratio = geometric_mean(row["temporal"] / max(map(row.get, among)) for row in auprs)
        print(f"temporal over {rival}: {ratio:.2f}x")


def ranking(task: str, networks: dict[str, tuple], data: Path) -> None:
    show(
        {
            f"{name}, {fold['as_of']}": fold
            for name, settings in networks.items()
            for fold in folds_of(task, data, name, *settings)
        }
    )


def direction(data: Path) -> None:
    """Hits among the new directed links, also for the lists of a model that ignores direction."""
    print("\n| | To find | `popular` | `temporal`, undirected | `temporal --directed` |")
    print("|---" * 5 + "|")
    for name in DIRECTED:
        file, as_of, horizon = LINKS[name]
        log, when = tpp.read_events(data / file), {"as_of": as_of, "horizon": horizon}
        given = {"undirected": tpp.score(tpp.train("links", log, **when), log, as_of=as_of)}
        (fold,) = tpp.evaluate(
            "links", log, methods=["popular", "temporal"], predictions=given, directed=True, **when
        ).metrics["folds"]
        lists = [fold["methods"][method]["lists"] for method in ("popular", *given, "temporal")]
        counts = [round(lists[-1]["hits"] / lists[-1]["recall"]), *(one["hits"] for one in lists)]
        print(f"| {name} | {' | '.join(f'{count:,}' for count in counts)} |")


def repeats(data: Path) -> None:
    """AUPR over all linked pairs. The Facebook file has no repeats."""
    found, methods = {}, ["recent", "temporal"]
    for name, (file, as_of, horizon) in WITH_DIGG.items():
        if name != "Facebook":
            (found[name],) = tpp.evaluate(
                "links", data / file, as_of=as_of, horizon=horizon, methods=methods, links="repeat"
            ).metrics["folds"]
    print(f"\n| | {' | '.join(found)} |\n{'|---' * (len(found) + 1)}|")
    for method in methods:
        cells = (f"{fold['methods'][method]['aupr']:.3f}"[1:] for fold in found.values())
        print(f"| `{method}` | {' | '.join(cells)} |")


TABLES = {
    "direction": direction,
    "repeats": repeats,
    "links": partial(ranking, "links", LINKS),
    "prominence": partial(ranking, "prominence", PROMINENCE),
}

if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    for table in sys.argv[2:] or TABLES:
        TABLES[table](Path(sys.argv[1]))
