"""Evaluating, training and applying models, for the tasks "links" and "prominence".

`settings` are the commands' options: `horizon`, `window`, `seed`, `columns`, `engine`...
"""

from __future__ import annotations

from typing import Any

from pydantic import InstanceOf

from tpp_spark.api.calls import (
    Count,
    DataFrame,
    Events,
    Path,
    Time,
    public,
    split_options,
    with_log,
)
from tpp_spark.api.results import Evaluation, Prediction
from tpp_spark.engine.placement import storage_uri
from tpp_spark.events.log import EventLog
from tpp_spark.events.narrowing import Needed
from tpp_spark.events.sources import short_name
from tpp_spark.learning.model import Model
from tpp_spark.prediction import evaluate as evaluating
from tpp_spark.prediction import predict as predicting
from tpp_spark.prediction import score as scoring
from tpp_spark.prediction import tasks
from tpp_spark.prediction import train as training
from tpp_spark.prediction.methods import DEFAULT
from tpp_spark.prediction.requests import Request
from tpp_spark.prediction.scorer import read_model
from tpp_spark.prediction.settings import MAX_CELLS
from tpp_spark.progress import notes
from tpp_spark.storage import files

Names = str | list[str] | None
ModelOrPath = InstanceOf[Model] | Path


@public
def predict(
    task: str,
    events: Events,
    *,
    method: str = DEFAULT,
    as_of: Time = None,
    top_k: Count | None = None,
    nodes: Any = None,
    exclude: Any = None,
    explain: bool = False,
    attributes: Any = None,
    blocks: Count | None = None,
    **settings: Any,
) -> Prediction:
    """Test a method on the latest complete window, train it on all events, and score.

    Without a `horizon`, it picks one that suits the log.

    >>> found = predict("links", generate(3000))
    >>> found.model.settings
    {'horizon': '3mo'}
    >>> list(found.scores.columns)
    ['src', 'dst', 'score', 'rank']
    """
    settings, options = split_options(settings)

    def work(log: EventLog) -> Prediction:
        request = Request.read(log, top_k, explain, nodes, exclude)
        found = predicting.predict(task, log, settings, method, as_of, request, blocks, attributes)
        evaluation = _evaluation(log, events, found.metrics)
        return Prediction(log.engine.dataframe(found.rows), found.model, evaluation)

    graphframes = tasks.needs_graphframes(task, method, **settings)
    return with_log(work, events, options, attributes, nodes, exclude, graphframes=graphframes)


@public
def evaluate(
    task: str,
    events: Events,
    *,
    methods: Names = None,
    models: dict[str, ModelOrPath] | None = None,
    predictions: dict[str, Any] | None = None,
    other_network: bool | list[str] = False,
    top_k: Count | None = None,
    as_of: Time = None,
    folds: Count = 1,
    attributes: Any = None,
    blocks: Count | None = None,
    **settings: Any,
) -> Evaluation:
    """Train `methods` on what is known at `as_of`, and test them on the horizon after it.

    `models` are tested beside them, under the settings given here. They must have been trained
    by the cutoff, unless they are from an `other_network`: true for all, or a list of names.
    `predictions` are tables of `src`, `dst` and `score`, or result folders of `score`. Links are
    judged by each node's `top_k` partners. `folds` repeats this at rolling cutoffs up to `as_of`.

    >>> found = evaluate("links", generate(3000), horizon="6mo", methods=["cn", "tem"])
    >>> found.table.method.tolist()
    ['cn', 'tem']
    """
    settings, options = split_options(settings)
    loaded = {name: _model(model) for name, model in (models or {}).items()}

    def work(log: EventLog) -> Evaluation:
        problem = tasks.problem_of(task, log, settings, blocks).with_attributes(attributes)
        metrics = evaluating.evaluate(
            problem, methods, as_of, folds, loaded, other_network, predictions, top_k
        )
        return _evaluation(log, events, metrics)

    graphframes = tasks.needs_graphframes(task, methods, **settings)
    graphframes |= any(map(tasks.needs_graphframes, loaded.values()))
    return with_log(
        work, events, options, attributes, *(predictions or {}).values(), graphframes=graphframes
    )


@public
def train(
    task: str,
    events: Events,
    *,
    method: str = DEFAULT,
    as_of: Time = None,
    attributes: Any = None,
    blocks: Count | None = None,
    **settings: Any,
) -> Model:
    """Fit a method on what is known at `as_of`, by default the end of the log.

    >>> train("links", generate(3000), horizon="6mo", method="tem", as_of="2023-07-01")
    Model(links, tem, as of 2023-07-01)
    """
    settings, options = split_options(settings)

    def work(log: EventLog) -> Model:
        problem = tasks.problem_of(task, log, settings, blocks, log.cutoff(as_of))
        return training.train(problem.with_attributes(attributes), method, as_of)

    needed = Needed(as_of, settings.get("window"))
    graphframes = tasks.needs_graphframes(task, method, **settings)
    return with_log(work, events, options, attributes, graphframes=graphframes, needed=needed)


@public
def score(
    model: ModelOrPath,
    events: Events,
    *,
    as_of: Time = None,
    top_k: Count | None = None,
    nodes: Any = None,
    exclude: Any = None,
    pairs: Any = None,
    explain: bool = False,
    other_network: bool = False,
    max_hub_degree: int | None = None,
    max_two_paths: int | None = None,
    attributes: Any = None,
    blocks: Count | None = None,
    **options: Any,
) -> DataFrame:
    """Predict from the events before `as_of`, for all nodes or the ids in `nodes`.

    A link model gives each node's best `top_k` partners, by default 10. A prominence model gives
    the newcomers as `id`, `score` and `rank`. `explain` adds why.

    No list holds a pair of the table `exclude`. With the table `pairs`, only those are scored.

    >>> score(train("links", five_nodes, method="cn", horizon=1), five_nodes, nodes=[3])
       src  dst  score  rank
    0    3    0    1.0     1
    1    3    1    1.0     2
    """
    fitted, limits = (
        _model(model),
        {"max_hub_degree": max_hub_degree, "max_two_paths": max_two_paths},
    )

    def work(log: EventLog) -> DataFrame:
        problem = scoring.problem_for(fitted, log, as_of, blocks, **limits)
        problem = problem.with_attributes(attributes, fitted)
        request = Request.read(log, top_k, explain, nodes, exclude, pairs)
        rows = scoring.score(problem, fitted, log.cutoff(as_of), request, other_network)
        return log.engine.dataframe(rows)

    graphframes = tasks.needs_graphframes(fitted)
    return with_log(
        work,
        events,
        options,
        attributes,
        nodes,
        exclude,
        pairs,
        graphframes=graphframes,
        weight=fitted.training.weight,
        needed=Needed(as_of, fitted.settings.get("window")),
    )


@public
def features(
    task: str,
    events: Events,
    *,
    methods: Names = None,
    as_of: Time = None,
    max_cells: Count = MAX_CELLS,
    attributes: Any = None,
    blocks: Count | None = None,
    **settings: Any,
) -> DataFrame:
    """Every candidate with its `label` and the features of `methods`, for a model of your own.

    `as_of` defaults to the latest cutoff with labels. At the end of the log, labels are null.

    >>> features("links", five_nodes, methods="cn,pa", horizon=1)
       src  dst  label   cn   pa
    0    1    2   True  1.0  1.0
    """
    settings, options = split_options(settings)

    def work(log: EventLog) -> DataFrame:
        problem = tasks.problem_of(task, log, settings, blocks).with_attributes(attributes)
        return log.engine.dataframe(scoring.feature_table(problem, methods, as_of, max_cells))

    graphframes = tasks.needs_graphframes(task, methods, **settings)
    return with_log(work, events, options, attributes, graphframes=graphframes)


@public
def save_model(model: InstanceOf[Model], path: Path) -> None:
    """Write a model as one JSON file."""
    files.write_text(storage_uri(path), model.to_json())


@public
def load_model(path: Path) -> Model:
    """Read a model file. It is plain data: nothing in it is ever run."""
    return read_model(storage_uri(path))


@public
def needs_graphframes(
    task: InstanceOf[Model] | str, methods: Names = None, **settings: Any
) -> bool:
    """Whether this work, or scoring with this model, needs Spark started with the jar.

    >>> needs_graphframes("prominence", "baseline"), needs_graphframes("links")
    (True, False)
    """
    return tasks.needs_graphframes(task, methods, **split_options(settings)[0])


def _model(model: Any) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def _evaluation(log: EventLog, events: Events, metrics: dict[str, Any]) -> Evaluation:
    told, source = notes(), short_name(events)

    def page() -> Any:
        from tpp_spark.report.evaluation import evaluation_report

        return evaluation_report(metrics, source, told)

    return Evaluation(log.engine, page, metrics)
