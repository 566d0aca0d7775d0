"""The commands that evaluate, train and apply models."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tpp_spark.cli import summaries
from tpp_spark.cli.options import (
    AsOf,
    Attributes,
    Events,
    Exclude,
    Explain,
    Format,
    Method,
    Methods,
    Nodes,
    OtherNetwork,
    OutFolder,
    Overwrite,
    Task,
    TopK,
)
from tpp_spark.cli.running import Report
from tpp_spark.errors import InputError
from tpp_spark.events.options import ReadOptions
from tpp_spark.prediction.settings import MAX_CELLS, PredictSettings, TaskSettings
from tpp_spark.progress import step

if TYPE_CHECKING:
    from tpp_spark.cli.job import Job
    from tpp_spark.engine.parcels import Rows
    from tpp_spark.storage.result_folder import Result


def predict(
    job: "Job",
    task: Task,
    events: Events,
    out: OutFolder,
    settings: PredictSettings,
    reading: ReadOptions,
    method: Method = "temporal",
    as_of: AsOf = None,
    attributes: Attributes = None,
    top_k: TopK = None,
    nodes: Nodes = None,
    exclude: Exclude = None,
    explain: Explain = False,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Go from a log to predictions: pick a horizon, test on the latest window, train and score.

    tpp predict links events.csv --out out/links
    tpp predict prominence events.csv --out out/stars --horizon 1y --format csv
    """
    from tpp_spark.prediction import predict as predicting
    from tpp_spark.prediction.requests import Request
    from tpp_spark.prediction.tasks import TASKS

    given = _prepared(job, task, method, settings)
    with job.folder() as result:
        log = job.read(reading)
        request = Request.read(log, top_k, explain, nodes, exclude)
        found = predicting.predict(task, log, given, method, as_of, request, job.blocks, attributes)
        best = _write_scores(job, result, TASKS[task].table, found.rows)
        result.write_text("model.json", found.model.to_json())
        _write_evaluation(job, result, found.metrics)
    return partial(summaries.prediction, best, found.model, found.metrics)


def evaluate(
    job: "Job",
    task: Task,
    events: Events,
    out: OutFolder,
    settings: TaskSettings,
    reading: ReadOptions,
    methods: Methods = None,
    model: Annotated[
        list[str] | None, Option(metavar="NAME=PATH", help="Also test this model; repeatable.")
    ] = None,
    predictions: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=PATH",
            help="Also test this table of src, dst, score, or result folder of score; repeatable.",
        ),
    ] = None,
    other_network: OtherNetwork = False,
    top_k: Annotated[
        int | None,
        Option(metavar="K", min=1, help="Links: the length of the lists; by default, 10."),
    ] = None,
    folds: Annotated[
        int, Option(metavar="N", min=1, help="Repeat at this many rolling cutoffs.")
    ] = 1,
    as_of: AsOf = None,
    attributes: Attributes = None,
    overwrite: Overwrite = False,
) -> Report:
    """Compare methods: train on what is known at a cutoff, and test on the horizon after it.

    tpp evaluate links events.csv --out out/links --horizon 30d
    tpp evaluate prominence events.csv --out out/stars --horizon 1y --methods degree,tpp --folds 3
    tpp evaluate links events.csv --out out/may --horizon 1mo --predictions ours=out/2025-05-01
    """
    from tpp_spark.prediction import evaluate as evaluating
    from tpp_spark.prediction.tasks import problem_of

    given = _prepared(job, task, methods, settings)
    tables = job.named("predictions", predictions)
    models = job.models(job.named("model", model))
    with job.folder() as result:
        problem = problem_of(task, job.read(reading), given, job.blocks).with_attributes(attributes)
        metrics = evaluating.evaluate(
            problem, methods, as_of, folds, models, other_network, tables, top_k
        )
        _write_evaluation(job, result, metrics)
    return partial(summaries.evaluation, metrics)


def train(
    job: "Job",
    task: Task,
    events: Events,
    out: Annotated[str, Option(metavar="MODEL", help="The JSON file for the model.")],
    settings: TaskSettings,
    reading: ReadOptions,
    method: Method = "temporal",
    as_of: AsOf = None,
    attributes: Attributes = None,
    overwrite: Overwrite = False,
) -> Report:
    """Fit a model on what is known at a cutoff, and save it as one JSON file.

    tpp train links events.csv --out model.json --horizon 30d
    tpp train prominence events.csv --out stars.json --horizon 1y --method tpp+
    """
    from tpp_spark.events.narrowing import Needed
    from tpp_spark.prediction import train as training
    from tpp_spark.prediction.tasks import problem_of
    from tpp_spark.storage import files

    given = _prepared(job, task, method, settings)
    with job.file(is_ours=_is_model) as draft:
        log = job.read(reading, needed=Needed(as_of, settings.window))
        problem = problem_of(task, log, given, job.blocks, log.cutoff(as_of))
        model = training.train(problem.with_attributes(attributes), method, as_of)
        files.write_text(draft, model.to_json())
    return partial(summaries.model, model)


def score(
    job: "Job",
    model: Annotated[str, Argument(metavar="MODEL", help="A file that `tpp train` wrote.")],
    events: Events,
    out: OutFolder,
    reading: ReadOptions,
    as_of: AsOf = None,
    attributes: Attributes = None,
    top_k: TopK = None,
    nodes: Nodes = None,
    exclude: Exclude = None,
    pairs: Annotated[
        str | None, Option(metavar="FILE", help="Score this table of src, dst in place of lists.")
    ] = None,
    explain: Explain = False,
    other_network: OtherNetwork = False,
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
    tpp score model.json events.csv --out out/given --pairs pairs.csv
    """
    from tpp_spark.events.narrowing import Needed
    from tpp_spark.prediction import score as scoring
    from tpp_spark.prediction.requests import Request
    from tpp_spark.prediction.tasks import TASKS

    (fitted,) = job.models({"model": model}).values()
    if top_k == TASKS[fitted.task].top_k:
        job.options["top_k"] = None  # Stating the default makes no other result.
    limits = {"max_hub_degree": max_hub_degree, "max_two_paths": max_two_paths}
    with job.folder() as result:
        log = job.read(
            reading, fitted.training.weight, Needed(as_of, fitted.settings.get("window"))
        )
        problem = scoring.problem_for(fitted, log, as_of, job.blocks, **limits)
        problem = problem.with_attributes(attributes, fitted)
        request = Request.read(log, top_k, explain, nodes, exclude, pairs)
        rows = scoring.score(problem, fitted, log.cutoff(as_of), request, other_network)
        return _write_scores(job, result, "pairs" if pairs else problem.table, rows)


def features(
    job: "Job",
    task: Task,
    events: Events,
    out: OutFolder,
    settings: TaskSettings,
    reading: ReadOptions,
    methods: Methods = None,
    as_of: AsOf = None,
    attributes: Attributes = None,
    max_cells: Annotated[
        int, Option(metavar="N", min=1, help="Refuse a table that may have more cells than this.")
    ] = MAX_CELLS,
    format: Format = "parquet",
    overwrite: Overwrite = False,
) -> Report:
    """Write the candidates' features and labels, for a model of your own.

    tpp features links events.csv --out out/pairs --horizon 30d --methods tem,aa
    """
    from tpp_spark.prediction.score import feature_table
    from tpp_spark.prediction.tasks import problem_of

    given = _prepared(job, task, methods, settings)
    with job.folder() as result:
        problem = problem_of(task, job.read(reading), given, job.blocks).with_attributes(attributes)
        job.write_table(result, "features", feature_table(problem, methods, as_of, max_cells))
    return partial(summaries.row_counts, result.rows)


def _prepared(job: "Job", task: str, methods: str | None, settings: TaskSettings) -> dict[str, Any]:
    """The settings that were given. They and the methods are checked before any engine starts."""
    from tpp_spark.prediction.tasks import needs_graphframes

    given = settings.model_dump(exclude_defaults=True)
    if needs_graphframes(task, methods, **given):
        job.placement.needs_graphframes()
    return given


def _write_scores(job: "Job", result: "Result", table: str, rows: "Rows") -> Report:
    stored = job.write_table(result, table, rows)
    ids = [name for name in ("src", "dst", "id") if name in rows.schema.names]
    with step("Picking the best"):
        best = stored.first(2 * summaries.SHOWN_ROWS, ["-score", *ids], [*ids, "score"])
    return partial(summaries.scores, ids, best.to_pylist(), stored.count)


def _write_evaluation(job: "Job", result: "Result", metrics: dict[str, Any]) -> None:
    from tpp_spark.report.evaluation import evaluation_report

    result.write_json("metrics.json", metrics)
    job.write_report(result, partial(evaluation_report, metrics))


def _is_model(path: str) -> bool:
    from tpp_spark.prediction.scorer import read_model

    with suppress(InputError):
        return read_model(path) is not None
    return False
