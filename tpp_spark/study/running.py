"""Running a study: train on every network, then test and describe each one.

A network's test pass scores its own models and those of all other networks together.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from tpp_spark.engine.caching import cache_scope, remembering
from tpp_spark.engine.parcels import Engine
from tpp_spark.engine.placement import Placement
from tpp_spark.errors import InputError
from tpp_spark.events.reading import read_events
from tpp_spark.learning.model import Model
from tpp_spark.prediction import checks, evaluate, train
from tpp_spark.prediction.advice import suggesting
from tpp_spark.prediction.methods import DEFAULT, choose
from tpp_spark.prediction.requests import Trial
from tpp_spark.progress import journal, log, step
from tpp_spark.storage import files
from tpp_spark.storage.manifest import as_json
from tpp_spark.study import diffusion, seeding, structure
from tpp_spark.study.claims import judge
from tpp_spark.study.experiments import Experiment, experiments_of
from tpp_spark.study.plan import Plan
from tpp_spark.study.significance import significance

# By network, experiment and method.
Models = dict[str, dict[str, dict[str, Model]]]


def check(plan: Plan) -> None:
    """Refuse what can be refused without Spark."""
    plan.published_figures()
    for name, network in plan.networks.items():
        with _about(name):
            network.links.settings("links", 0)
            network.prominence.settings("prominence", 0)
        if "spread" not in network.skip:
            diffusion.simulators()


def run_study(
    spark: Any, plan: Plan, checkpoint: str, *, seed: int = 0, blocks: int | None = None
) -> dict[str, Any]:
    """The content of results.json, computed in this Spark session.

    Each finished step is kept in the folder `checkpoint`, and not redone.
    """
    engine = Placement("spark", session=spark).engine
    return study(engine, plan, engine.resolve(checkpoint), seed, blocks)


@cache_scope()
def study(
    engine: Engine, plan: Plan, checkpoint: str, seed: int, blocks: int | None
) -> dict[str, Any]:
    check(plan)
    experiments, networks = {}, {}
    for name, network in plan.networks.items():
        with _about(name), step(f"{name}: reading"), journal() as told:
            earlier = len(told.notes)
            events = read_events(engine, network.events, network.reading)
            experiments[name] = experiments_of(network, events, seed, blocks)
        about = {"note": network.note, "same_data": network.same_data}
        networks[name] = about | {"read": events.summary(), "warnings": told.notes[earlier:]}
    steps = _Study(plan, experiments, checkpoint)
    models = {name: steps.train(name) for name in networks}
    for name in networks:
        networks[name] |= steps.analyse(name, models)
    return {
        "title": plan.title,
        "methods": plan.methods.model_dump(),
        "claims": judge(networks),
        "networks": networks,
        "published": plan.published_figures().model_dump(),
    }


@dataclass(frozen=True)
class _Study:
    plan: Plan
    experiments: dict[str, dict[str, Experiment]]
    checkpoint: str

    def train(self, network: str) -> dict[str, dict[str, Model]]:
        def fit(kind: str) -> dict[str, str]:
            experiment = self.experiments[network][kind]
            problem, (own, moving) = experiment.problem, self._methods(network, kind)
            methods = choose(problem.task, own + moving, problem.settings.learner)
            checks.require_snapshot(problem, experiment.cutoff)
            with suggesting(problem, testing=True):
                fitted = train.fit_methods(problem, experiment.as_of, methods)
            return {name: model.to_json() for name, model in fitted.items()}

        models = {}
        with remembering():
            for kind in self.experiments[network]:
                texts = self._step(network, f"training {kind}", partial(fit, kind))
                models[kind] = {name: Model.from_json(text) for name, text in texts.items()}
        return models

    def analyse(self, network: str, models: Models) -> dict[str, Any]:
        experiments = self.experiments[network]
        prominence = experiments["prominence"]
        learnt = {name: m for name, m in models[network]["prominence"].items() if m.predictor}
        analyses = {kind: partial(self._test, network, kind, models) for kind in experiments} | {
            "concentration": partial(structure.concentration, prominence),
            "balance": partial(structure.balance, prominence),
            "closure": partial(structure.closure, experiments["links"]),
            "influence": partial(structure.influence, prominence),
            "significance": partial(significance, prominence),
            "spread": partial(seeding.spread, prominence, learnt),
        }
        with remembering():
            return {
                name: self._step(network, name, analysis)
                for name, analysis in analyses.items()
                if name not in self.plan.networks[network].skip
            }

    def _test(self, network: str, kind: str, models: Models) -> dict[str, Any]:
        """A fold as in metrics.json, with the AUPR of each `transfer` by method and source."""
        experiment, own = self.experiments[network][kind], models[network][kind]
        # No method has a space in its name, so these cannot collide.
        names = {
            (method, source): method if source == network else f"{method} from {source}"
            for method in self._methods(network, kind)[1]
            for source in models
            if kind in models[source]
        }
        tested = own | {name: models[s][kind][method] for (method, s), name in names.items()}
        foreign = [name for (_, source), name in names.items() if source != network]
        with suggesting(experiment.problem, testing=True):
            fold = evaluate.fold(
                experiment.problem, experiment.as_of, {}, tested, Trial(lists=False), foreign
            )
        del fold["verdict"]
        transfer: dict[str, dict[str, float]] = {}
        for (method, source), name in names.items():
            transfer.setdefault(method, {})[source] = fold["methods"][name]["aupr"]
        return fold | {
            "settings": experiment.problem.stored_settings(),
            "methods": {name: fold["methods"][name] for name in own},
            "transfer": transfer,
        }

    def _methods(self, network: str, kind: str) -> list[list[str]]:
        """The methods of an experiment, and those that move to other networks."""
        task = self.experiments[network][kind].problem.task
        own, moving = (getattr(self.plan.methods, name) for name in (task, f"{task}_transfer"))
        # The wider cohort is there to meet the paper's figures, so it needs only its methods.
        unused = {DEFAULT} if kind == "all_newcomers" and own != [DEFAULT] else set()
        return [[name for name in names if name not in unused] for names in (own, moving)]

    def _step(self, network: str, name: str, compute: Callable[[], Any]) -> Any:
        # By place, since a network's name may be any text.
        place = list(self.experiments).index(network)
        path = f"{self.checkpoint}/{place}-{name.replace(' ', '-')}.json"
        if files.is_file(path):
            log.info("%s: %s was done before", network, name)
        else:
            with _about(network), step(f"{network}: {name}"), cache_scope(own=True):
                files.write_text(path, as_json(compute()))
        return json.loads(files.read_bytes(path))


@contextmanager
def _about(network: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{network}: {error}") from None
