"""Which column plays which role: as `columns` says, or as the names show."""

import re
from dataclasses import dataclass, replace

from tpp_spark.errors import InputError
from tpp_spark.events.infer import names
from tpp_spark.events.infer.guessing import (
    guess_positions,
    holds_dates,
)
from tpp_spark.events.infer.time_columns import TIME_PARTS, time_beside, with_time_parts
from tpp_spark.events.infer.units import is_number
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet

_USAGE = (
    "`columns='src=NAME,dst=NAME,time=NAME'` by name, `columns='src,dst,time'` by position "
    "(_ skips a column), or `columns='group=NAME,member=NAME,time=NAME'` for a membership table"
)
_ROLE_SETS = ({"src", "dst"}, {"src", "dst", "weight"}, {"group", "member"}, {"member"})


@dataclass(frozen=True)
class Roles:
    """The position of `src` and `dst`, or of `group` and `member`, and perhaps of `time` and
    `weight`.

    Without a `group`, each row lists the members of one. TIME_PARTS may add to the time.
    """

    positions: dict[str, int]
    two_sided: bool
    #: Whether the user named the time.
    is_time_stated: bool = False

    @property
    def ends(self) -> dict[str, int]:
        """The columns that hold nodes."""
        return {r: self.positions[r] for r in ("src", "dst", "member") if r in self.positions}

    def without_time(self) -> "Roles":
        kept = {r: at for r, at in self.positions.items() if r not in ("time", *TIME_PARTS)}
        return replace(self, positions=kept)

    @property
    def is_membership(self) -> bool:
        return "member" in self.positions


def stated_names(columns: str | None) -> list[str]:
    """The column names in a `columns` value; none if it goes by position."""
    return [part.partition("=")[2].strip() for part in (columns or "").split(",") if "=" in part]


def assign_roles(sheet: Sheet, options: ReadOptions, weight: str | None = None) -> Roles:
    """Give the sheet's columns their roles, or ask for `columns`. A model may know the `weight`."""
    if options.time_from_name:  # It is the last column.
        own = replace(sheet, width=sheet.width - 1, names=sheet.names and sheet.names[:-1])
        roles = assign_roles(own, options.model_copy(update={"time_from_name": False}), weight)
        return Roles(roles.without_time().positions | {"time": own.width}, roles.two_sided, True)
    if sheet.width < 2 and "member" not in (options.columns or ""):
        raise InputError(
            "The input has one column, and an event needs two ids. If its fields are separated "
            "by something unusual, name that with `delimiter`."
        )
    positions = _stated(sheet, options.columns) if options.columns else _found(sheet)
    positions = with_time_parts(sheet, positions)
    is_stated = "time" in re.findall(r"(?:^|,) *(\w+)", (options.columns or "").lower())
    if "member" in positions:
        return Roles(positions, False, is_stated)
    if weight in (sheet.names or []) and "weight" not in positions:
        positions["weight"] = _position(sheet, str(weight))
    by_name = names.are_two_sided(sheet.label(positions["src"]), sheet.label(positions["dst"]))
    two_sided = options.sides == "two" if options.sides else by_name or sheet.two_sided
    return Roles(positions, two_sided, is_stated)


def _stated(sheet: Sheet, columns: str) -> dict[str, int]:
    parts = [part.strip() for part in columns.split(",")]
    if len(parts) == 1 and parts[0].lower().replace(" ", "").startswith("weight="):
        return _weighed(sheet, _position(sheet, parts[0].partition("=")[2].strip()))
    if all("=" in part for part in parts):
        pairs = (part.partition("=") for part in parts)
        stated = [(role.strip().lower(), _position(sheet, name.strip())) for role, _, name in pairs]
    else:
        stated = [(role.lower(), at) for at, role in enumerate(parts) if role != "_"]
    positions = dict(stated)
    if set(positions) - {"time"} not in _ROLE_SETS:
        raise InputError(f"Cannot use `columns={columns!r}`. Write {_USAGE}.")
    if len(set(positions.values())) < len(stated):
        raise InputError(f"`columns={columns!r}` uses a role or a column twice.")
    if max(positions.values()) >= sheet.width:
        raise InputError(
            f"`columns={columns!r}` needs more than the input's {sheet.width} columns."
        )
    # Naming only the ends leaves the time to be found; by position, leaving it out means none.
    if "time" not in positions and "=" in columns:
        return positions | time_beside(sheet, list(positions.values()))
    return positions


def _weighed(sheet: Sheet, weight: int) -> dict[str, int]:
    """The roles that are found without help, and the weight."""
    found = _found(sheet)
    if weight in (found["src"], found["dst"]):
        raise InputError(f"'{sheet.label(weight)}' holds ids, not weights. Write {_USAGE}.")
    return {role: at for role, at in found.items() if at != weight} | {"weight": weight}


def unused_weight(sheet: Sheet, positions: dict[str, int]) -> str | None:
    """A value of `columns` that would also read a column that looks like a weight."""
    if "weight" in positions or "src" not in positions or positions.keys() & TIME_PARTS:
        return None
    for at in (at for at in range(sheet.width) if at not in positions.values()):
        if sheet.names and not names.is_weight(sheet.names[at]):
            continue
        values = sheet.values(at) if sheet.holds_text(at) else ["0", "1"]
        if len(set(values)) > 1 and 2 * sum(map(is_number, values)) > len(values):
            roles = positions | {"weight": at}
            if sheet.names:
                return ",".join(f"{role}={sheet.label(at)}" for role, at in roles.items())
            by_place = {at: role for role, at in roles.items()}
            return ",".join(by_place.get(at, "_") for at in range(max(by_place) + 1))
    return None


def _position(sheet: Sheet, name: str) -> int:
    if sheet.names is None:
        raise InputError(
            f"`columns` names '{name}', but the input has no header with that name. Give the "
            "roles by position, as in `columns='src,dst,time'` (_ skips a column)."
        )
    exact = [at for at, other in enumerate(sheet.names) if other == name]
    found = exact or [at for at, n in enumerate(sheet.names) if n.casefold() == name.casefold()]
    if len(found) != 1:
        raise InputError(
            f"`columns` names '{name}', and the input has {len(found) or 'no'} columns of that "
            f"name. Its columns are: {_listed(sheet)}."
        )
    return found[0]


def _found(sheet: Sheet) -> dict[str, int]:
    if sheet.names is None or names.are_placeholders(sheet.names):
        return guess_positions(sheet)
    ends = names.end_columns(sheet.names)
    # "from" and "to" may also bound a period.
    if ends is None or (sheet.types is None and holds_dates(sheet.values(ends[0]))):
        raise InputError(
            f"Cannot tell which of these columns hold the two ends of an event: {_listed(sheet)}. "
            f"Use {_USAGE}."
        )
    return {"src": ends[0], "dst": ends[1]} | time_beside(sheet, list(ends))


def _listed(sheet: Sheet) -> str:
    shown = [repr(sheet.label(at)[:40]) for at in range(min(sheet.width, 20))]
    return ", ".join(shown) + (", ..." if sheet.width > len(shown) else "")
