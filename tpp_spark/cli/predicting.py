"""The commands that evaluate, train and apply models."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tpp_spark.cli import summaries
from tpp_spark.cli.options import AsOf, Events, Format, Methods, OutFolder, Overwrite, Task
from tpp_spark.cli.running import Report
from tpp_spark.events.options import ReadOptions
from tpp_spark.runtime.errors import InputError
from tpp_spark.runtime.progress import step
from tpp_spark.tasks.settings import MAX_CELLS, TaskSettings

if TYPE_CHECKING:
    from tpp_spark.cli.job import Job


def evaluate(
    job: "Job",
    task: Task,
    events: Events,
    out: OutFolder,
    settings: TaskSettings,
    reading: ReadOptions,
    methods: Methods = None,
    folds: Annotated[
        int, Option(metavar="N", min=1, help="Repeat at this many rolling cutoffs.")
    ] = 1,
    as_of: AsOf = None,
    overwrite: Overwrite = False,
) -> Report:
    """Compare methods: train on what is known at a cutoff, and test on the horizon after it.

    tpp evaluate links events.csv --out out/links --horizon 30d
    tpp evaluate prominence events.csv --out out/stars --horizon 1y --methods degree,tpp --folds 3
    """
    from tpp_spark import api
    from tpp_spark.report.evaluation import evaluation_report

    names, given = _names(methods), settings.model_dump(exclude_defaults=True)
    job.with_graphframes = api.needs_graphframes(task, names, **given)
    with job.folder() as result:
        log = job.read(reading)
        found = api.evaluate(
            task, log, methods=names, folds=folds, as_of=as_of, blocks=job.blocks, **given
        )
        result.write_json("metrics.json", found.metrics)
        job.write_report(result, partial(evaluation_report, found.metrics))
    return partial(summaries.evaluation, found.metrics)


def train(
    job: "Job",
    task: Task,
    events: Events,
    out: Annotated[str, Option(metavar="MODEL", help="The JSON file for the model.")],
    settings: TaskSettings,
    reading: ReadOptions,
    method: Annotated[str, Option(metavar="NAME", help="The method to train.")] = "temporal",
    as_of: AsOf = None,
    overwrite: Overwrite = False,
) -> Report:
    """Fit a model on what is known at a cutoff, and save it as one JSON file.

    tpp train links events.csv --out model.json --horizon 30d
    tpp train prominence events.csv --out stars.json --horizon 1y --method tpp+
    """
    from tpp_spark import api

    given = settings.model_dump(exclude_defaults=True)
    job.with_graphframes = api.needs_graphframes(task, [method], **given)
    with job.file(is_ours=_is_model) as draft:
        log = job.read(reading)
        model = api.train(task, log, method=method, as_of=as_of, blocks=job.blocks, **given)
        api.save_model(model, draft)
    return partial(summaries.model, model)


def score(
    job: "Job",
    model: Annotated[str, Argument(metavar="MODEL", help="A file that `tpp train` wrote.")],
    events: Events,
    out: OutFolder,
    reading: ReadOptions,
    as_of: AsOf = None,
    top_k: Annotated[
        int | None,
        Option(
            metavar="K",
            min=1,
            help="How many partners each node gets (by default, 10), or how many newcomers are "
            "listed (by default, all).",
        ),
    ] = None,
    nodes: Annotated[
        str | None, Option(metavar="FILE", help="Score only these nodes, one id per line.")
    ] = None,
    explain: Annotated[
        bool, Option(help="Add the common neighbours and features that contributed most.")
    ] = False,
    other_network: Annotated[
        bool, Option(help="The model was trained on another network: adapt its scales to this one.")
    ] = False,
    max_hub_degree: Annotated[
        int | None,
        Option(
            metavar="N",
            min=2,
            help="Leave out common neighbours of a higher degree. By default, as the model says.",
        ),
    ] = None,
    max_two_paths: Annotated[
        int | None,
        Option(
            metavar="N", min=1, help="Refuse more work than this. By default, as the model says."
        ),
    ] = None,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Predict with a model: each node's likeliest new partners, or its chance of prominence.

    tpp score model.json events.csv --out out/today
    tpp score model.json events.csv --out out/few --nodes ids.txt --top-k 50 --format csv
    """
    from tpp_spark import api
    from tpp_spark.events.reading import read_nodes

    if ":" not in model:  # Spark must know of the jar as it starts, and can reach nothing yet.
        with suppress(InputError):
            job.with_graphframes = api.needs_graphframes(api.load_model(model))
    with job.folder() as result:
        fitted = api.load_model(model)
        log = job.read(reading)
        scores = api.score(
            fitted,
            log,
            as_of=as_of,
            top_k=top_k,
            nodes=read_nodes(job.spark, nodes, log) if nodes else None,
            explain=explain,
            other_network=other_network,
            max_hub_degree=max_hub_degree,
            max_two_paths=max_two_paths,
            blocks=job.blocks,
        )
        is_links = fitted.task == "links"
        name, order = ("links", ["src", "rank"]) if is_links else ("nodes", ["rank", "id"])
        stored = result.write_table(name, scores, order)
        with step("Picking the best"):
            best = stored.orderBy(stored["score"].desc(), *order).head(2 * summaries.SHOWN_ROWS)
    return partial(summaries.predictions, best, result.rows[name])


def features(
    job: "Job",
    task: Task,
    events: Events,
    out: OutFolder,
    settings: TaskSettings,
    reading: ReadOptions,
    methods: Methods = None,
    as_of: AsOf = None,
    max_cells: Annotated[
        int, Option(metavar="N", min=1, help="Refuse a table that may have more cells than this.")
    ] = MAX_CELLS,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Write the candidates' features and labels, for a model of your own.

    tpp features links events.csv --out out/pairs --horizon 30d --methods tem,aa
    """
    from tpp_spark import api

    names, given = _names(methods), settings.model_dump(exclude_defaults=True)
    job.with_graphframes = api.needs_graphframes(task, names, **given)
    with job.folder() as result:
        log = job.read(reading)
        table = api.features(
            task, log, methods=names, as_of=as_of, max_cells=max_cells, blocks=job.blocks, **given
        )
        result.write_table("features", table, ["src", "dst"] if task == "links" else ["id"])
    return partial(summaries.row_counts, result.rows)


def _names(methods: str | None) -> list[str] | None:
    return None if methods is None else [name.strip() for name in methods.split(",")]


def _is_model(path: str) -> bool:
    from tpp_spark import api

    with suppress(InputError):
        return api.load_model(path) is not None
    return False
