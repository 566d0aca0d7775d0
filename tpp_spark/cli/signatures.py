"""Settings models as command-line options, so that each setting is declared once."""

import inspect
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from tpp_spark.cli.flags import flag
from tpp_spark.errors import InputError
from tpp_spark.events.time import TimeAxis

DURATIONS = ("horizon", "period", "window")
_METAVARS = {bool: None, int: "N", float: "X", str: "TEXT", list[str]: "KEY=VALUE"}


def parameter(
    name: str, annotation: Any, default: Any = inspect.Parameter.empty
) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default
    )


def as_options(model: type[BaseModel], panel: str | None) -> list[inspect.Parameter]:
    """One Typer option per field of `model`, shown in the help under the heading `panel`."""
    return [_option(name, field, panel) for name, field in model.model_fields.items()]


def validated(model: type[BaseModel], values: Mapping[str, Any]) -> BaseModel:
    """`model` filled from the values of its options."""
    given = {name: values[name] for name in model.model_fields if values[name] is not None}
    try:
        return model(**given)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        where = f"{flag(str(first['loc'][0]))}: " if first["loc"] else ""
        raise InputError(where + first["msg"].removeprefix("Value error, ")) from None


def check_times(values: Mapping[str, Any]) -> None:
    """Refuse times and durations that fit no time axis, before the log's own is known."""
    calendar, steps = TimeAxis("calendar"), TimeAxis("steps")
    for name in ("as_of", *DURATIONS):
        if (value := values.get(name)) is None:
            continue
        try:
            number = float(value)
        except ValueError:
            parse: Callable[[str], object] = (
                calendar.duration if name in DURATIONS else calendar.instant
            )
            parse(value)
        else:
            if name in DURATIONS and not number > 0:
                steps.duration(value)


def _option(name: str, field: FieldInfo, panel: str | None) -> inspect.Parameter:
    is_union = get_origin(field.annotation) in (Union, UnionType)
    kinds = [kind for kind in get_args(field.annotation) if kind is not NoneType]
    kind: Any = (kinds[0] if len(kinds) == 1 else str) if is_union else field.annotation
    if kind not in _METAVARS and get_origin(kind) is not Literal:
        kind = str  # The model converts it.
    choices = "|".join(map(str, get_args(kind))) if get_origin(kind) is Literal else None
    metavar = "D" if name in DURATIONS else choices or _METAVARS[kind]
    option = typer.Option(help=field.description, metavar=metavar, rich_help_panel=panel)
    if field.is_required():
        return parameter(name, Annotated[kind, option])
    return parameter(name, Annotated[kind | None, option], field.default)
