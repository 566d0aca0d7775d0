"""The command that runs the paper's analyses."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tpp_spark.cli import terminal
from tpp_spark.cli.options import OutFolder, Overwrite
from tpp_spark.cli.running import Report
from tpp_spark.progress import step

if TYPE_CHECKING:
    from tpp_spark.cli.job import Job


def study(
    job: "Job",
    plan: Annotated[
        str, Argument(metavar="CONFIG", help="A TOML file that lists networks and their cutoffs.")
    ],
    out: OutFolder,
    data: Annotated[
        str | None,
        Option(metavar="DIR", help="The folder of the networks' files. By default, CONFIG's own."),
    ] = None,
    seed: Annotated[
        int, Option(metavar="N", min=0, help="Fixes sampling, bagging, intervals and spread.")
    ] = 0,
    overwrite: Overwrite = False,
) -> Report:
    """Run every analysis of the paper on some networks. An interrupted study resumes.

    tpp study conf/paper.toml --data data --out out/paper
    """
    from tpp_spark.storage import files
    from tpp_spark.study import running
    from tpp_spark.study.plan import Plan
    from tpp_spark.study.report import links_figure, study_report

    job.sources["plan"] = plan
    if not files.is_local(
        plan
    ):  # Spark must know of the jar as it starts, and can reach nothing yet.
        job.placement.needs_graphframes()
        plan = job.engine.resolve(plan)
    running.check(checked := Plan.load(plan, data))
    if checked.needs_graphframes:
        job.placement.needs_graphframes()
    job.sources |= {f"network {name}": one.events for name, one in checked.networks.items()}
    if checked.published:
        job.sources["published"] = checked.published
    with job.folder() as result:
        results = running.study(job.engine, checked, result.checkpoint, seed, job.blocks)
        result.write_json("results.json", results)
        with step("Drawing the report"):
            result.write_text("report.html", study_report(results).html())
            result.write_text("links.svg", links_figure(results))
    return partial(_show_claims, results)


def _show_claims(results: dict[str, Any]) -> None:
    rows = [[one["source"], one["claim"], one["verdict"]] for one in results["claims"]]
    terminal.table("The paper's claims on these networks", ["where", "claim", "verdict"], rows)
