"""A prediction problem: a log, its settings, and what a task must be able to do with them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from tpp_spark.engine.parcels import Parcels, Rows
from tpp_spark.errors import InputError
from tpp_spark.events.attributes import read_attributes
from tpp_spark.events.log import EventLog
from tpp_spark.events.narrowing import Needed
from tpp_spark.events.time import Duration, Interval, TimeAxis
from tpp_spark.feature_sets.attributes.table import Attributes
from tpp_spark.feature_sets.measuring import Cutoff
from tpp_spark.graph.blocks import Columns
from tpp_spark.graph.degrees import Survey
from tpp_spark.graph.network import Network
from tpp_spark.kernels.jit import Array
from tpp_spark.prediction.coverage import Coverage
from tpp_spark.prediction.methods import Method, Names, attributes_of, choose
from tpp_spark.prediction.requests import Request, Trial
from tpp_spark.prediction.scorer import Scorer
from tpp_spark.prediction.settings import TaskSettings
from tpp_spark.progress import step

if TYPE_CHECKING:
    from tpp_spark.learning.model import Model


class OneClass(InputError):
    """The candidates at a cutoff are all positive or all negative, or there are none."""


def by_class(counts: Parcels[Array]) -> dict[bool, int]:
    """The totals of counts of negatives and positives."""
    return dict(zip((False, True), counts.reduce(np.add).tolist(), strict=True))


@dataclass(frozen=True)
class Problem(ABC):
    """`Links` and `Prominence` fill in the abstract methods; all else is shared."""

    log: EventLog
    settings: TaskSettings
    network: Network
    attributes: Attributes | None = None
    _coverages: dict[tuple[Duration, int], Coverage] = field(default_factory=dict)
    _surveys: dict[Interval, Survey] = field(default_factory=dict)

    task: ClassVar[Literal["links", "prominence"]]
    #: The name of the table that `score` writes, and its default `top_k`.
    table: ClassVar[str]
    top_k: ClassVar[int | None]
    #: Whether positives are so rare that training samples the negatives down.
    undersamples: ClassVar[bool]
    #: Whether tiles hold lists of partners, so that blocks must be smaller.
    lists_pairs: ClassVar[bool]

    @classmethod
    def of(
        cls,
        log: EventLog,
        settings: TaskSettings,
        blocks: int | None,
        until: int | None = None,
        has_sources: bool = True,
    ) -> Self:
        """Nothing runs until a snapshot is used."""
        axis, since = log.time_axis, None
        if until is not None:
            since, _ = Needed(None, settings.window).before(until, axis)
            ends = (time for bin in log.bins for time in (bin.first, bin.last))
            # If the window is empty, the events before it tell when the feed stopped.
            since = since if since is not None and any(since <= t < until for t in ends) else None
        lists = cls.lists_pairs * (1 if has_sources else 0.25)
        network = Network.of(log, blocks, since=since, until=until, weighted=True, lists=lists)
        return cls(log, settings, network.cached())

    def whole(self) -> Self:
        """With all the events that were read, to look for settings that work."""
        return self.of(self.log, self.settings, None)

    def with_attributes(self, source: Any, model: Model | None = None) -> Self:
        """All the table's columns, or else those that this model has learnt from."""
        if source is None:
            return self
        categories = [name.strip() for name in (self.settings.categories or "").split(",") if name]
        wanted = attributes_of(Scorer.of(model).method) if model else None
        if model and not wanted:
            raise InputError("The model learnt from no attributes, so leave `attributes` out.")
        table = read_attributes(self.log, source, categories, wanted)
        return replace(self, attributes=Attributes.of(table, self.network))

    @property
    @abstractmethod
    def stride(self) -> Duration:
        """From one fold or training cutoff to the next."""

    @property
    @abstractmethod
    def history_needed(self) -> str:
        """What `has_candidates` asks for, in words."""

    @abstractmethod
    def has_candidates(self, as_of: int, start: int) -> bool:
        """Whether events from `start` on reach far enough back to give candidates."""

    @abstractmethod
    def variants(self, length: str) -> list[dict[str, Any]]:
        """Settings to try, plainest first, for a horizon of this length."""

    @abstractmethod
    def check(self, survey: Survey) -> None:
        """Refuse a snapshot that doesn't suit the task."""

    @abstractmethod
    def baselines(self, cutoff: Cutoff) -> list[str]:
        """What `predict` tests its method against."""

    @abstractmethod
    def suited(self, method: Method, cutoff: Cutoff) -> Method:
        """The method with the features of whatever else the log holds."""

    @abstractmethod
    def class_counts(self, cutoff: Cutoff) -> dict[bool, int]: ...

    @abstractmethod
    def sample(self, cutoff: Cutoff, methods: Sequence[Method], most: int) -> Columns:
        """Up to so many labelled candidates: `features`, `label` and `weight`."""

    @abstractmethod
    def unlabelled(self, cutoff: Cutoff, methods: Sequence[Method], most: int) -> Array:
        """The features of up to so many candidates, a row each."""

    @abstractmethod
    def test(self, cutoff: Cutoff, scorers: dict[str, Scorer], trial: Trial) -> dict[str, Any]:
        """One fold of metrics.json. All methods share the passes."""

    @abstractmethod
    def score(self, cutoff: Cutoff, scorer: Scorer, request: Request) -> Rows: ...

    @abstractmethod
    def feature_table(
        self, cutoff: Cutoff, methods: Sequence[Method], labelled: bool, max_cells: int
    ) -> Rows: ...

    @property
    def learner(self) -> str | None:
        """In place of each learnt method's own."""
        return self.settings.learner

    def misfit(self, method: Method, cutoff: Cutoff) -> str | None:
        """Why the method can't serve here, if so."""
        return None

    def affordable(self, methods: dict[str, Method], cutoff: Cutoff) -> dict[str, Method]:
        """Those of the default methods that the snapshot is not too large for."""
        return methods

    def methods(self, names: Names, cutoff: Cutoff) -> dict[str, Method]:
        """The methods of these names, as they suit the log. Of "all", those that do."""
        chosen = {}
        for name, method in choose(self.task, names, self.learner).items():
            if not (cause := self.misfit(method, cutoff)):
                chosen[name] = self.suited(method, cutoff)
            elif names not in (None, "all", ["all"]):
                raise InputError(f"'{name}' {cause}")
        return chosen

    def method(self, name: str, cutoff: Cutoff) -> dict[str, Method]:
        if len(choose(self.task, name)) > 1:
            raise InputError("A model is of one method. `evaluate` compares several.")
        chosen = self.methods(name, cutoff)
        if self.attributes and not attributes_of(*chosen.values()):
            raise InputError(f"'{name}' uses no attributes. Use temporal, or leave them out.")
        return chosen

    def check_model(self, name: str, model: Model, cutoff: Cutoff) -> None:
        if model.task != self.task:
            raise InputError(f"The model '{name}' predicts {model.task}, not {self.task}.")
        if model.training.weight and not self.log.is_weighted:
            raise InputError(
                f"The model '{name}' learnt from the weights in '{model.training.weight}', and "
                "this log has no such column. Name one with `columns='weight=NAME'`."
            )
        needed = attributes_of(Scorer.of(model).method)
        if not needed.items() <= (self.attributes.kinds if self.attributes else {}).items():
            raise InputError(
                f"The model '{name}' learnt from the attributes {', '.join(needed)}. Give a table "
                "of them with `attributes`."
            )

    @property
    def axis(self) -> TimeAxis:
        return self.log.time_axis

    @cached_property
    def horizon(self) -> Duration:
        return self.axis.duration(self.settings.horizon)

    @cached_property
    def period(self) -> Duration:
        given = self.settings.period
        return self.horizon if given is None else self.axis.duration(given)

    @cached_property
    def window(self) -> Duration | None:
        return None if self.settings.window is None else self.axis.duration(self.settings.window)

    def changed(self, **settings: Any) -> Self:
        return replace(self, settings=self.settings.model_copy(update=settings))

    def stored_settings(self) -> dict[str, Any]:
        """What differs from the defaults, with durations as text that suits any log."""
        given = self.settings.model_dump(exclude_defaults=True)
        lengths = [name for name in ("horizon", "period", "window") if name in given]
        return given | {name: str(getattr(self, name)) for name in lengths}

    def cutoff(self, as_of: int) -> Cutoff:
        since = self.window.shift(as_of, -1) if self.window else None
        settings = self.settings
        return Cutoff(
            self.network,
            as_of,
            self.horizon,
            since,
            settings.max_hub_degree,
            settings.seed,
            directed=settings.directed,
            links=settings.links or "new",
            attributes=self.attributes,
        )

    def survey(self, cutoff: Cutoff) -> Survey:
        if (key := (cutoff.since, cutoff.as_of)) not in self._surveys:
            with step("Packing the network"):
                self._surveys[key] = Survey.of(self.network, key, self.log.two_sided)
        return self._surveys[key]

    def coverage(self, until: int) -> Coverage:
        if (key := (self.horizon, until)) not in self._coverages:
            self._coverages[key] = Coverage.of(self.network, self.axis, self.horizon, until)
        return self._coverages[key]

    def labelled_cutoffs(self, until: int) -> Iterator[int]:
        """Cutoffs a stride apart, latest first, whose horizon ends by `until` and is covered."""
        if until <= self.log.first:
            return
        coverage, latest, back = self.coverage(until), self.horizon.shift(until, -1), 0
        while (cutoff := self.stride.shift(latest, -back)) > coverage.span.start:
            if outage := coverage.gap_in(cutoff):
                latest, back = self.horizon.shift(outage.start, -1), 0
            else:
                yield cutoff
                back += 1

    def training_cutoffs(self, as_of: int, most: int) -> list[Cutoff]:
        """Up to `most` cutoffs to learn from, latest first. Later events don't choose them."""
        now = self.cutoff(as_of)

        def has_history(time: int) -> bool:
            start = self.coverage(as_of).span.start
            return self.has_candidates(time, start if now.since is None else max(start, now.since))

        usable = takewhile(has_history, self.labelled_cutoffs(as_of))
        return [now.at(time) for time in islice(usable, most)]
