"""The top of the study's report: the verdict, the claims and the networks."""

from __future__ import annotations

from collections import Counter, defaultdict

from tpp_spark.report.numbers import MISSING, listed
from tpp_spark.report.page import Cell, Page, Row, Section, Table
from tpp_spark.report.rankings import ranked
from tpp_spark.study.report import prediction, structure
from tpp_spark.study.report.results import Results, having

VERDICTS = {"holds": "Holds", "in part": "In part", "doesn't": "Doesn't hold"}
PAPER = "Yang, Dong and Chawla, Microscopic Evolution of Social Networks by Triad Position Profile"


def study_report(results: Results) -> Page:
    parts = [
        _claims,
        prediction.links,
        prediction.prominence,
        prediction.spread,
        prediction.prominence_transfer,
        prediction.links_transfer,
        structure.concentration,
        structure.balance,
        structure.closure,
        structure.significance,
        structure.influence,
        _networks,
    ]
    sections = [section for part in parts if (section := part(results))]
    subtitle = f"The analyses of {PAPER} (arXiv 1310.1525), on {listed(results['networks'])}."
    notes = [f"{name}: {one}" for name, told in having(results, "warnings").items() for one in told]
    return Page(results["title"], subtitle, _verdict(results), sections, _caveats(results) + notes)


def _verdict(results: Results) -> list[str]:
    counts = Counter(claim["verdict"] for claim in results["claims"])
    held, partly, failed = (counts[verdict] for verdict in VERDICTS)
    where = f"{held} hold and {failed} do not"
    if len(results["networks"]) > 1:
        where = f"{held} hold on every network, {partly} on some and {failed} on none"
    sentences = [f"Of the paper's {counts.total()} claims tested here, {where}."]
    for task, what in (("links", "new links"), ("prominence", "future prominence")):
        wins = defaultdict(list)
        for network, fold in having(results, task).items():
            wins[ranked(fold)[0]].append(network)
        winners = "; ".join(f"{method} on {listed(names)}" for method, names in wins.items())
        sentences.append(f"The highest AUPR for {what}: {winners}.")
    return sentences


def _caveats(results: Results) -> list[str]:
    same = [name for name, one in results["networks"].items() if one["same_data"]]
    if not any(results["published"].values()) or len(same) == len(results["networks"]):
        return []
    which = f"Only {listed(same)}" if same else "No network here"
    return [
        f"{which} is the paper's own data. Where the data differs, compare the order of the "
        "methods with the paper's, and not their values."
    ]


def _claims(results: Results) -> Section | None:
    def finding(found: Results | None) -> Cell:
        if found is None:
            return Cell(MISSING)
        mark = "\N{CHECK MARK} yes" if found["holds"] else "\N{BALLOT X} no"
        return Cell(mark, found["evidence"], shade=0.3 * found["holds"])

    rows: list[Row] = [
        [
            Cell(claim["claim"], claim["source"]),
            Cell(VERDICTS[claim["verdict"]], strong=True),
            *(finding(claim["networks"].get(name)) for name in results["networks"]),
        ]
        for claim in results["claims"]
    ]
    about = (
        "A claim holds if it is true on every network that tests it, and in part if on some. "
        "Estimates are compared as they are: where 95% intervals overlap, the order may be chance."
    )
    table = Table("", ["Claim", "Verdict", *results["networks"]], rows, prose=True)
    return Section("The claims", [about, table]) if rows else None


def _networks(results: Results) -> Section:
    def test(fold: Results) -> Cell:
        cases = f"{fold['positives']:,} positives of {fold['candidates']:,}"
        return Cell(f"{fold['as_of']} to {fold['until']}", cases)

    rows: list[Row] = [
        [
            Cell(name, one["note"]),
            f"{one['read']['events']:,}",
            test(one["links"]),
            test(one["prominence"]),
        ]
        for name, one in results["networks"].items()
    ]
    header = ["Network", "Events", "Link test", "Prominence test"]
    about = "Every model is trained on what was known at the start of its own network's test."
    return Section("The networks", [about, Table("", header, rows, prose=True)])
