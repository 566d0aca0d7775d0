"""What `evaluate`, `train` and `features` can be told. Light, since `tpp --help` imports it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tpp_spark.errors import InputError
from tpp_spark.events.time import Length

MAX_CELLS = 2 * 10**9
Learner = Literal["logistic", "forest", "ridge", "boosted", "blend"]


class TaskSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    horizon: Length = Field(description="How far ahead to predict, such as 30d or 1y.")
    period: Length | None = Field(
        None, description="Prominence: how recently a newcomer arrived. By default, the horizon."
    )
    window: Length | None = Field(
        None, description="Links: ignore events more than this long before the cutoff."
    )
    directed: bool = Field(
        False, description="The first id column holds the sender. Links are then ordered pairs."
    )
    links: Literal["new", "repeat", "all"] | None = Field(
        None, description="Links: predict new ones (the default), repeats of earlier ones, or all."
    )
    categories: str | None = Field(
        None, description="The attributes that are categories although they look like numbers: A,B."
    )
    seed: int = Field(0, ge=0, lt=2**63, description="Fixes sampling, bagging and intervals.")
    learner: Learner | None = Field(
        None, description="In place of each learnt method's own. METHOD:LEARNER sets it for one."
    )
    prominence_by: Literal["degree", "pagerank"] = Field(
        "degree", description="Prominence: the measure whose top fifth is prominent."
    )
    keep_prominent: bool = Field(
        False, description="Prominence: keep newcomers who are prominent already."
    )
    max_hub_degree: int | None = Field(
        None, ge=2, description="Links: leave out common neighbours of a higher degree."
    )
    max_two_paths: int = Field(
        10**11,
        ge=1,
        description="Links: the most paths of two links that a method may visit, if it visits all.",
    )
    max_rows: int = Field(
        400_000, ge=100, le=20_000_000, description="The most training rows that the driver holds."
    )

    @classmethod
    def for_task(cls, task: str, values: dict[str, Any]) -> "TaskSettings":
        """Checked settings. One that the task would ignore is refused."""
        foreign = {
            "links": ("period", "prominence_by", "keep_prominent"),
            "prominence": ("links", "window", "max_hub_degree", "max_two_paths"),
        }
        if task not in foreign:
            raise InputError(f"The task is links or prominence, not '{task}'.")
        try:
            settings = cls(**values)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            raise InputError(f"`{first['loc'][0]}`: {first['msg']}") from None
        for name in settings.model_dump(exclude_defaults=True).keys() & foreign[task]:
            raise InputError(f"`{name}` doesn't apply to {task}; leave it out.")
        return settings


class PredictSettings(TaskSettings):
    horizon: Length | None = Field(  # type: ignore[assignment]
        None,
        description="How far ahead to predict, such as 30d. By default, one that suits the log.",
    )
