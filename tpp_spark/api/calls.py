"""What every public function does first: check its arguments, choose the engine, read the log."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Annotated, Any, Literal, ParamSpec, TypeAlias, TypeVar

from pydantic import ConfigDict, Field, SkipValidation, ValidationError, validate_call

from tpp_spark.engine.caching import call_scope
from tpp_spark.engine.placement import Placement
from tpp_spark.errors import InputError
from tpp_spark.events import time
from tpp_spark.events.log import EventLog
from tpp_spark.events.narrowing import EVERYTHING, Needed
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.reading import read_events
from tpp_spark.progress import journal, step

P = ParamSpec("P")
T = TypeVar("T")

#: A path, a pandas or Spark DataFrame, an Arrow table, a GraphFrame, or what `read_events` gave.
Events = Any
#: A pandas DataFrame from this process, or a Spark DataFrame from Spark.
DataFrame = Any
Path = str | os.PathLike
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**63)]
# The log's time axis checks these.
Time = SkipValidation[time.Time | None]
Length: TypeAlias = SkipValidation[time.Length]

_RUNNING = {"engine", "threads", "spark"}


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Check a function's arguments against its annotations, and leave nothing cached after it."""
    names = list(inspect.signature(function).parameters)
    checked = cache(
        lambda: validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
    )

    @wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        if "spark" in names and arguments and _is_session(arguments[0]):
            keywords["spark"], arguments = arguments[0], arguments[1:]  # type: ignore[assignment]
        try:
            with call_scope(), journal():
                return checked()(*arguments, **keywords)
        except ValidationError as invalid:
            raise _refusal(invalid, names) from None

    return call


@validate_call
def placement_of(
    engine: Literal["in-process", "spark"] | None = None,
    threads: Count | None = None,
    spark: Any = None,
) -> Placement:
    placement = Placement(engine, threads, session=spark)
    if spark is not None:
        if not _is_session(spark):
            raise InputError(f"`spark` is a SparkSession, not a {type(spark).__name__}.")
        placement.needs_spark("it was given a Spark session")
    return placement


def with_log(
    work: Callable[[EventLog], T],
    events: Events,
    options: dict[str, Any],
    *tables: Any,
    graphframes: bool = False,
    weight: str | None = None,
    needed: Needed = EVERYTHING,
) -> T:
    """Do the work on the log. `options` may choose the engine and say how to read the events."""
    options = dict(options)
    running = {name: options.pop(name) for name in options.keys() & _RUNNING}
    placement, reading = placement_of(**running), ReadOptions(**options)
    # By attribute, so that GraphFrames needn't be imported.
    events = events.edges if hasattr(type(events), "triplets") else events
    if isinstance(events, EventLog):
        for name in options:
            raise InputError(f"This log has been read already, so give `{name}` to read_events.")
        placement.continues(events.engine)
    for source in (events, *tables):
        placement.reads(source)
    if graphframes:
        placement.needs_graphframes()

    def attempt() -> T:
        engine = placement.engine
        if isinstance(events, EventLog):
            return work(events if events.engine is engine else events.on(engine))
        with step("Reading events"):
            log = read_events(engine, events, reading, weight, needed)
        return work(log)

    return placement.run(attempt)


def split_options(keywords: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The task's settings, and the options of `with_log`."""
    names = {*_RUNNING, *ReadOptions.model_fields}
    options = {name: value for name, value in keywords.items() if name in names}
    return {name: value for name, value in keywords.items() if name not in names}, options


def _is_session(value: Any) -> bool:
    return hasattr(type(value), "createDataFrame")


def _refusal(invalid: ValidationError, names: list[str]) -> InputError:
    first = invalid.errors()[0]
    where = first["loc"][0]
    name = names[min(where, len(names) - 1)] if isinstance(where, int) else where
    cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
    return InputError(f"`{name}`: {cause}")
