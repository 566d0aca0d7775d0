"""The model file: one JSON document of plain data. docs/models.md describes the format."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import from_json

from tpp_spark.errors import InputError
from tpp_spark.learning.calibration import Calibration
from tpp_spark.learning.predictors import Predictor

FORMAT = "tpp-spark model"
FORMAT_VERSION = 2

Label = str | int | float


@dataclass(frozen=True)
class Recipe:
    """One feature set, as it was when the model was trained."""

    name: str
    version: int
    columns: list[str]


@dataclass(frozen=True)
class Training:
    """When the model's knowledge ends, and what it learnt from. Nothing here tells of an id."""

    as_of: Label
    instant: int
    time_axis: Literal["calendar", "steps"]
    rows: int
    positives: int
    #: The start and end of each window that gave labels, latest first.
    label_windows: list[list[Label]]
    two_sided: bool = False
    #: The name of the column of weights, if the log had one.
    weight: str | None = None
    #: Each feature's share in moving the scores of the training rows.
    reliance: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """A method fitted as of one cutoff. A classic index has no `predictor`."""

    __pydantic_config__ = ConfigDict(allow_inf_nan=False)

    task: Literal["links", "prominence"]
    method: str
    features: list[Recipe]
    settings: dict[str, str | int | float | bool]
    training: Training
    predictor: Predictor | None
    calibration: Calibration | None = None
    #: Where a link model's candidates come from: each source's `name` and settings.
    sources: list[dict[str, str | int]] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"Model({self.task}, {self.method}, as of {self.training.as_of})"

    def to_json(self) -> str:
        body = {"format": FORMAT, "format_version": FORMAT_VERSION} | asdict(self)
        sealed = body | {"checksum": _checksum(body)}
        return json.dumps(sealed, allow_nan=False, separators=(",", ":")) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Model:
        try:
            body = from_json(text)  # Unlike json.loads, it stops at 200 levels of nesting.
        except ValueError:
            raise InputError(
                "This is not a tpp-spark model, or it is damaged: it is not whole JSON, or is "
                "nested too deeply. `tpp train` writes one."
            ) from None
        if not isinstance(body, dict) or body.get("format") != FORMAT:
            raise InputError("This is JSON but not a tpp-spark model. `tpp train` writes one.")
        version = body.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise InputError(
                f"This model has format version {version}, newer than the {FORMAT_VERSION} that "
                "this tpp-spark reads. Upgrade tpp-spark, or train again."
            )
        try:
            if body.pop("checksum", None) != _checksum(body):
                raise ValueError("its checksum doesn't match its content")
            model = TypeAdapter(cls).validate_python(
                _from_version_1(body) if version == 1 else body
            )
            if model.calibration:
                model.calibration.check()
            if model.predictor:
                model.predictor.check(sum(len(recipe.columns) for recipe in model.features))
        except ValueError as error:
            invalid = isinstance(error, ValidationError)
            cause = "a field is missing or of the wrong kind" if invalid else error
            raise InputError(
                f"This model is damaged: {cause}. Restore it or train again."
            ) from None
        return model


def _from_version_1(body: dict[str, Any]) -> dict[str, Any]:
    """Its `sketch` of events is left behind, as is any field that `Model` doesn't have."""
    training = body.get("training")
    is_listing = body.get("task") == "links" and str(body.get("method")).startswith("temporal")
    return body | {
        "training": isinstance(training, dict) and training | {"label_windows": []},
        "sources": [{"name": "first_stage"}] * is_listing,
    }


def _checksum(body: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
