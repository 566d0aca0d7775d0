"""The commands that describe a network, and the one that makes one up."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from tpp_spark.cli import summaries
from tpp_spark.cli.options import (
    AsOf,
    Directed,
    Events,
    Format,
    OutFolder,
    Overwrite,
    Verify,
    Window,
)
from tpp_spark.cli.running import Report
from tpp_spark.errors import InputError
from tpp_spark.events.options import ReadOptions
from tpp_spark.progress import step

if TYPE_CHECKING:
    from tpp_spark.cli.job import Job


def inspect(
    job: "Job",
    events: Events,
    reading: ReadOptions,
    json: Annotated[bool, Option("--json", help="Print JSON in place of tables.")] = False,
) -> Report:
    """Show what was understood of a log, its shape, and what to run next.

    tpp inspect events.csv
    tpp inspect mail.tsv.gz --columns src=from,dst=to,time=sent
    """
    from tpp_spark.prediction import inspection
    from tpp_spark.storage.manifest import as_json

    job.inputs()  # Refuses a missing file before Spark starts.
    facts = inspection.inspect(job.read(reading), job.blocks)
    if json:
        return partial(print, as_json(facts), end="")
    return partial(summaries.inspection, facts, events, reading)


def census(
    job: "Job",
    events: Events,
    out: OutFolder,
    reading: ReadOptions,
    as_of: AsOf = None,
    window: Window = None,
    period: Annotated[
        str | None, Option(metavar="D", help="Count at cutoffs this far apart, and report moves.")
    ] = None,
    directed: Directed = False,
    verify: Verify = False,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Count each node's five triad positions and the network's four kinds of triad.

    tpp census edges.tsv --out out/census
    tpp census events.csv --out out/2024 --as-of 2025-01-01 --window 1y --format csv
    tpp census mail.csv --out out/monthly --directed --period 1mo
    """
    from tpp_spark.events.narrowing import Needed
    from tpp_spark.triads import census as counting

    if verify:
        job.placement.needs_graphframes()
    with job.folder() as result:
        log = job.read(reading, needed=Needed(as_of, window if period is None else None))
        with step("Counting triads"):
            found = counting.census(log, as_of, window, period, directed, verify, job.blocks)
        job.write_table(result, "profiles", found.profiles)
        result.write_json("summary.json", summary := found.summary())
        if period is not None:
            from tpp_spark.report.movement import movement_report

            job.write_report(result, partial(movement_report, summary))
    return partial(summaries.census, summary)


def evolution(
    job: "Job",
    events: Events,
    out: OutFolder,
    period: Annotated[str, Option(metavar="D", help="The time between snapshots, such as 1y.")],
    reading: ReadOptions,
    as_of: AsOf = None,
    window: Window = None,
    directed: Directed = False,
    verify: Verify = False,
    overwrite: Overwrite = False,
) -> Report:
    """Count how triads change from each snapshot to the next: the triad evolution matrix.

    tpp evolution events.csv --out out/evolution --period 1y
    tpp evolution events.csv --out out/recent --period 1mo --window 3mo
    """
    from tpp_spark.report.evolution import evolution_report
    from tpp_spark.triads import evolution as transitions

    if verify:
        job.placement.needs_graphframes()
    with job.folder() as result:
        windows = transitions.evolution(
            job.read(reading), period, as_of, window, directed, verify, job.blocks
        )
        result.write_json("tem.json", {"windows": windows})
        job.write_report(result, partial(evolution_report, windows))
    return partial(summaries.evolution, windows)


def influence(
    job: "Job",
    events: Events,
    out: OutFolder,
    reading: ReadOptions,
    as_of: AsOf = None,
    window: Window = None,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Find whose new links their neighbours copy: link influence per node, pair and event.

    tpp influence events.csv --out out/influence
    """
    from tpp_spark.events.narrowing import Needed
    from tpp_spark.triads import influence as link_influence

    with job.folder() as result:
        log = job.read(reading, needed=Needed(as_of, window))
        tables = link_influence.influence(log, log.interval(as_of, window), job.blocks)
        for name, rows in tables.items():
            job.write_table(result, name, rows)
    return partial(summaries.row_counts, result.rows)


def generate(
    job: "Job",
    out: Annotated[str, Option(metavar="PATH", help="A .csv, .csv.gz or .parquet file.")],
    events: Annotated[int, Option(metavar="N", min=1, help="How many events to write.")],
    seed: Annotated[
        int, Option(metavar="N", min=0, help="The same seed gives the same network.")
    ] = 0,
    format: Annotated[
        Literal["parquet", "csv"] | None,
        Option(
            "--format",
            metavar="parquet|csv",
            help="The form of a PATH whose ending doesn't say; else Parquet.",
        ),
    ] = None,
    overwrite: Overwrite = False,
) -> Report:
    """Write a made-up growing network of src, dst and time.

    tpp generate --out events.csv --events 50000
    tpp generate --out large.parquet --events 100000000 --seed 7
    """
    from tpp_spark.engine import output
    from tpp_spark.events import generator

    write = output.write_csv_file if _is_csv(out, format) else output.write_parquet_file
    with job.file() as draft, step("Generating events"):
        write(generator.generate(job.engine, events, seed), draft, f"{draft}-parts")
    return partial(summaries.row_counts, {"events": events})


def _is_csv(path: str, wanted: str | None) -> bool:
    if path.endswith((".csv", ".gz")):
        implied = "csv"
    else:
        implied = "parquet" if path.endswith(".parquet") else wanted or "parquet"
    if wanted not in (None, implied):
        raise InputError(f"--format {wanted} contradicts the ending of --out. Leave one out.")
    return implied == "csv"
