"""One network of a study, read and packed once for all its analyses."""

from __future__ import annotations

from dataclasses import dataclass

from tpp_spark.events.log import EventLog
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.network import Network
from tpp_spark.prediction import checks
from tpp_spark.prediction.problem import Problem
from tpp_spark.prediction.tasks import TASKS
from tpp_spark.study import diffusion
from tpp_spark.study.plan import NetworkPlan


@dataclass(frozen=True)
class Experiment:
    """A problem and the instant at which it is tested."""

    problem: Problem
    as_of: int

    @property
    def cutoff(self) -> Cutoff:
        return self.problem.cutoff(self.as_of)

    @property
    def later(self) -> Cutoff:
        return self.cutoff.at(self.problem.horizon.shift(self.as_of, 1))

    def label(self, cutoff: Cutoff) -> str | int | float:
        return self.problem.axis.label(cutoff.as_of)


def experiments_of(
    plan: NetworkPlan, log: EventLog, seed: int, blocks: int | None
) -> dict[str, Experiment]:
    """`links`, `prominence` and, unless it is skipped, `all_newcomers`.

    What would stop the study hours later stops it here.
    """
    axis, network = log.time_axis, Network.of(log, blocks, lists=1).cached()
    found = {}
    for task, given in (("links", plan.links), ("prominence", plan.prominence)):
        problem = TASKS[task](log, given.settings(task, seed), network)
        as_of = (
            checks.latest_labelled(problem) if given.as_of is None else axis.instant(given.as_of)
        )
        checks.require_labels(problem, as_of)
        checks.require_history(problem, as_of, training=True)
        found[task] = Experiment(problem, as_of)
    prominence = found["prominence"]
    if "all_newcomers" not in plan.skip:
        kept = prominence.problem.changed(keep_prominent=True)
        found["all_newcomers"] = Experiment(kept, prominence.as_of)
    if "spread" not in plan.skip and log.count > diffusion.MAX_EDGES:
        diffusion.refuse_large(prominence.later.snapshot())
    return found
