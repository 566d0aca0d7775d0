"""Where a method's candidate pairs come from. A model names its sources."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from tpp_spark.errors import InputError
from tpp_spark.prediction.links.candidates import Candidates
from tpp_spark.prediction.links.shortlist import with_shortlist


@dataclass(frozen=True)
class Source(ABC):
    name: ClassVar[str]

    @abstractmethod
    def attach(self, candidates: Candidates, at_least: int) -> Candidates:
        """Add rows to the pair table LISTED: for each node, `at_least` so many if it can."""

    def stored(self) -> dict[str, Any]:
        return {"name": self.name} | asdict(self)


@dataclass(frozen=True)
class FirstStage(Source):
    """Each node's best partners at distance two, by a cheap score."""

    name = "first_stage"

    def attach(self, candidates: Candidates, at_least: int) -> Candidates:
        return with_shortlist(candidates, at_least)


def with_sources(candidates: Candidates, sources: tuple[Source, ...], k: int = 0) -> Candidates:
    for source in sources:
        candidates = source.attach(candidates, k)
    return candidates


def stored_source(stored: Mapping[str, Any]) -> Source:
    if stored != {"name": FirstStage.name}:
        raise InputError(
            f"This model takes candidates from {stored}, which this tpp-spark doesn't know; a "
            "newer one made it. Upgrade tpp-spark, or train again."
        )
    return FirstStage()
