"""Which column plays which role: as `columns` says, or as the names show."""

from dataclasses import dataclass

import pyarrow as pa

from tpp_spark.errors import InputError, spelt
from tpp_spark.events.infer import names
from tpp_spark.events.infer.guessing import (
    calendar_columns,
    guess_positions,
    holds_dates,
    is_time_of_day,
)
from tpp_spark.events.infer.units import is_number
from tpp_spark.events.options import ReadOptions
from tpp_spark.events.sheet import Sheet

_USAGE = (
    "`columns='src=NAME,dst=NAME,time=NAME'` by name, `columns='src,dst,time'` by position "
    "(_ skips a column), or `columns='group=NAME,member=NAME,time=NAME'` for a membership table"
)
_ROLE_SETS = ({"src", "dst"}, {"src", "dst", "weight"}, {"group", "member"})


@dataclass(frozen=True)
class Roles:
    """The position of `src` and `dst`, or of `group` and `member`, and perhaps of `time` and
    `weight`.

    `clock` is the time of day where it has a column of its own beside the date.
    """

    positions: dict[str, int]
    two_sided: bool

    @property
    def is_membership(self) -> bool:
        return "group" in self.positions


def stated_names(columns: str | None) -> list[str]:
    """The column names in a `columns` value; none if it goes by position."""
    return [part.partition("=")[2].strip() for part in (columns or "").split(",") if "=" in part]


def assign_roles(sheet: Sheet, options: ReadOptions, weight: str | None = None) -> Roles:
    """Give the sheet's columns their roles, or ask for `columns`. A model may know the `weight`."""
    if sheet.width < 2:
        raise InputError(
            "The input has one column, and an event needs two ids. If its fields are separated "
            "by something unusual, name that with `delimiter`."
        )
    positions = _stated(sheet, options.columns) if options.columns else _found(sheet)
    positions = _with_clock(sheet, positions)
    if "group" in positions:
        return Roles(positions, two_sided=False)
    if weight in (sheet.names or []) and "weight" not in positions:
        positions["weight"] = _position(sheet, str(weight))
    by_name = names.are_two_sided(sheet.label(positions["src"]), sheet.label(positions["dst"]))
    return Roles(positions, options.sides == "two" or (by_name and options.sides is None))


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
        return positions | _time_beside(sheet, list(positions.values()))
    return positions


def _weighed(sheet: Sheet, weight: int) -> dict[str, int]:
    """The roles that are found without help, and the weight."""
    found = _found(sheet)
    if weight in (found["src"], found["dst"]):
        raise InputError(f"'{sheet.label(weight)}' holds ids, not weights. Write {_USAGE}.")
    return {role: at for role, at in found.items() if at != weight} | {"weight": weight}


def unused_weight(sheet: Sheet, positions: dict[str, int]) -> str | None:
    """A value of `columns` that would also read a column that looks like a weight."""
    if "weight" in positions or "src" not in positions or "clock" in positions:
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
    return {"src": ends[0], "dst": ends[1]} | _time_beside(sheet, list(ends))


def _time_beside(sheet: Sheet, taken: list[int]) -> dict[str, int]:
    """The time column among those not taken, by name or else by content; perhaps none."""
    free = [at for at in range(sheet.width) if at not in taken]
    found = [free[at] for at in names.time_columns([sheet.label(at) for at in free])]
    if not found and sheet.types:
        kinds = sheet.types
        found = [
            at for at in free if pa.types.is_timestamp(kinds[at]) or pa.types.is_date(kinds[at])
        ]
    if not found and free:
        found = calendar_columns(sheet, free)
    if len(found) > 1:
        src, dst, time = (sheet.label(at) for at in (*taken[:2], found[0]))
        raise InputError(
            f"The time could be in {' or '.join(sheet.label(at) for at in found)}. Say which, "
            f"for example with {spelt(columns=f'src={src},dst={dst},time={time}')}"
        )
    return {"time": found[0]} if found else {}


def _with_clock(sheet: Sheet, positions: dict[str, int]) -> dict[str, int]:
    """Pair a column of dates with its column of times of day, whichever was taken for the time."""
    if "time" not in positions:
        return positions
    time = positions["time"]
    free = [at for at in range(sheet.width) if at not in positions.values()]

    def holds_clock(at: int) -> bool:
        values = sheet.values(at) if sheet.holds_text(at) else []
        return bool(values) and all(map(is_time_of_day, values))

    dates = [free[at] for at in names.time_columns([sheet.label(at) for at in free])]
    if len(dates) == 1 and holds_clock(time):
        return positions | {"time": dates[0], "clock": time}
    # A named column of 00:03:20 may be a call's length, so only an unnamed one is joined.
    unnamed = time + 1 in free and not (sheet.names and sheet.names[time + 1])
    if unnamed and holds_clock(time + 1):
        values = sheet.values(time)
        if not any(":" in value or value.replace(".", "", 1).isdigit() for value in values):
            return positions | {"clock": time + 1}
    return positions


def _listed(sheet: Sheet) -> str:
    shown = [repr(sheet.label(at)[:40]) for at in range(min(sheet.width, 20))]
    return ", ".join(shown) + (", ..." if sheet.width > len(shown) else "")
