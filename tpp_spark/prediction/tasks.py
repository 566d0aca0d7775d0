"""The two tasks, by name."""

from typing import Any

from tpp_spark.events.log import EventLog
from tpp_spark.feature_sets.node.pagerank import PAGERANK
from tpp_spark.learning.model import Model
from tpp_spark.prediction.links.task import Links
from tpp_spark.prediction.methods import Names, choose, features_of
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.prominence.task import Prominence
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.prediction.settings import TaskSettings

TASKS: dict[str, type[Problem]] = {"links": Links, "prominence": Prominence}


def problem_of(
    task: str,
    log: EventLog,
    settings: dict[str, Any],
    blocks: int | None,
    until: int | None = None,
    has_sources: bool = True,
) -> Problem:
    """With `until`, it holds only the events that this one cutoff needs."""
    checked = TaskSettings.for_task(task, settings)
    return TASKS[task].of(log, checked, blocks, until, has_sources)


def needs_graphframes(task: str | Model, methods: Names = None, **settings: Any) -> bool:
    """Whether this work, or scoring with this model, calls GraphFrames for PageRank."""
    if isinstance(task, Model):
        used, settings = [Scorer.of(task).method], task.settings
    else:
        TaskSettings.for_task(task, settings | {"horizon": 1})
        used = list(choose(task, methods).values())
    return PAGERANK in features_of(used) or settings.get("prominence_by") == "pagerank"
