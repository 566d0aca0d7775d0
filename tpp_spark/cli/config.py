"""Settings from a TOML file, as the defaults of a command's options."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer

from tpp_spark.cli import terminal
from tpp_spark.errors import InputError


def _apply(context: typer.Context, path: Path | None) -> Path | None:
    if path is not None:
        group: Any = context.find_root().command
        known = {
            name: {option.name for option in command.params} - {"config"}
            for name, command in group.commands.items()
        }
        context.default_map = settings_for(str(context.info_name), _read(path), known)
    return path


Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Take settings from this TOML file; flags win.",
        rich_help_panel="Running",
        callback=_apply,
        is_eager=True,
    ),
]


def settings_for(
    command: str, document: Mapping[str, Any], known: Mapping[str, Collection[str]]
) -> dict[str, Any]:
    """The settings of `command`: the document's top level, and over it the table of that name."""
    sections = {name: document[name] for name in known if isinstance(document.get(name), dict)}
    rest = {key: value for key, value in document.items() if key not in sections}
    shared = _checked(rest, {name for names in known.values() for name in names}, "")
    own = {name: _checked(table, known[name], f" in [{name}]") for name, table in sections.items()}
    if unused := [name for name in shared if name not in known[command]]:
        terminal.note(f"`tpp {command}` does not use {', '.join(unused)} of the --config file.")
    settings = shared | own.get(command, {})
    settings["conf"] = shared.get("conf", []) + own.get(command, {}).get("conf", [])
    return {name: value for name, value in settings.items() if name in known[command]}


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read --config {path} as TOML: {error}") from None


def _checked(table: Mapping[str, Any], names: Collection[str], where: str) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name not in names:
            near = "".join(f" Did you mean '{one}'?" for one in get_close_matches(name, names, 1))
            raise InputError(f"The --config file has an unknown setting '{key}'{where}.{near}")
        settings[name] = list(_pairs(value)) if name == "conf" else _as_typed(value)
    return settings


def _as_typed(value: Any) -> str:
    """A TOML value as it would be typed after its flag."""
    if isinstance(value, dict):
        return ",".join(_pairs(value))
    if isinstance(value, list):
        return ",".join(map(_as_typed, value))
    if isinstance(value, bool):
        return str(value).lower()
    return value.isoformat() if isinstance(value, date) else str(value)


def _pairs(value: Any, prefix: str = "") -> Iterator[str]:
    if not isinstance(value, dict):
        yield from map(str, value if isinstance(value, list) else [value])
        return
    for key, inner in value.items():
        if isinstance(inner, dict):  # TOML nests a.b = 1 unless the key is quoted.
            yield from _pairs(inner, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_as_typed(inner)}"
