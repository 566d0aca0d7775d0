"""A study's TOML file: its networks, their cutoffs, and the methods to compare."""

from __future__ import annotations

import posixpath
import tomllib
from datetime import date, datetime
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from tpp_spark.errors import InputError
from tpp_spark.events.options import ReadOptions
from tpp_spark.prediction.methods import choose
from tpp_spark.prediction.settings import TaskSettings
from tpp_spark.prediction.tasks import needs_graphframes
from tpp_spark.storage import files
from tpp_spark.storage.files import TABLE

Analysis = Literal[
    "concentration", "balance", "closure", "significance", "influence", "spread", "all_newcomers"
]
# By network and then by column, as in the paper's tables.
Rows = dict[str, dict[str, float]]
Document = TypeVar("Document", bound=BaseModel)


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class TaskPlan(TaskSettings):
    as_of: str | int | float | datetime | date | None = None

    @property
    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True, exclude={"as_of"})

    def settings(self, task: str, seed: int) -> TaskSettings:
        return TaskSettings.for_task(task, {"seed": seed} | self.given)


class NetworkPlan(_Strict):
    events: str
    links: TaskPlan
    prominence: TaskPlan
    reading: ReadOptions = ReadOptions()
    note: str = ""
    same_data: bool = False
    skip: list[Analysis] = []


class MethodsPlan(_Strict):
    """Those of a `_transfer` list are also tested on every other network."""

    links: list[str] = ["temporal", "tem+", "tem", "hplp", "aa", "cn", "pa"]
    links_transfer: list[str] = ["temporal", "tem-", "tem", "hplp:logistic"]
    prominence: list[str] = ["temporal", "tpp+", "tpp", "baseline", "degree"]
    prominence_transfer: list[str] = ["temporal", "tpp+", "tpp", "baseline"]

    @field_validator("*")
    @classmethod
    def _known(cls, names: list[str], field: Any) -> list[str]:
        task, _, optional = field.field_name.partition("_")
        return list(choose(task, names)) if names or not optional else []


class Published(_Strict):
    """Figures to show beside ours. A transfer table is by method, source and target."""

    concentration: Rows = {}
    significance: dict[str, float] = {}
    influence: Rows = {}
    links: Rows = {}
    links_transfer: dict[str, Rows] = {}
    prominence: dict[str, Rows] = {}
    prominence_transfer: dict[str, Rows] = {}


class Plan(_Strict):
    title: str = "Triad position profiles on your networks"
    published: str | None = None
    methods: MethodsPlan = MethodsPlan()
    networks: dict[str, NetworkPlan] = Field(min_length=1)

    @classmethod
    def load(cls, path: str, data: str | None = None) -> Plan:
        """With whole paths: events lie in `data`, or like `published` beside the file."""
        plan, folder = _read(path, cls), posixpath.dirname(files.display(path)) or "."
        networks = {
            name: one.model_copy(update={"events": _within(data or folder, one.events)})
            for name, one in plan.networks.items()
        }
        published = plan.published and _within(folder, plan.published)
        return plan.model_copy(update={"networks": networks, "published": published})

    @property
    def needs_graphframes(self) -> bool:
        methods = self.methods.prominence + self.methods.prominence_transfer
        return any(
            needs_graphframes("prominence", methods, **one.prominence.given)
            or not {"concentration", "significance"} <= set(one.skip)
            for one in self.networks.values()
        )

    def published_figures(self) -> Published:
        return _read(self.published, Published) if self.published else Published()


def _within(folder: str, path: str) -> str:
    is_whole = path.startswith(("/", "~", TABLE)) or "://" in path
    return path if is_whole else f"{folder.rstrip('/')}/{path}"


def _read(path: str, kind: type[Document]) -> Document:
    content = files.read_bytes(path)
    try:
        return kind(**tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as invalid:
        # A misspelt key also leaves the right one missing, and says more.
        first = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        cause = {"extra_forbidden": "no such setting", "missing": "this is required"}.get(
            first["type"], first["msg"].removeprefix("Value error, ")
        )
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"{files.display(path)}: {where}: {cause}") from None
    except ValueError as error:
        raise InputError(f"Cannot read {files.display(path)} as TOML: {error}") from None
