"""What people call the columns of an event log."""

import re
from collections.abc import Sequence

_SOURCES = "src source from sender origin caller calling u head tail follower actor payer rater"
_TARGETS = (
    "dst dest destination target tgt to recipient recipients receiver receivers callee called v i "
    "tail head followee payee ratee"
)
_USERS = "user customer buyer shopper visitor viewer listener reader reviewer member author"
_ITEMS = "item product movie sku asin song track artist book video article business page ad"
#: Words that may stand beside a role's name without changing it, as in FromNodeId.
_FILLERS = {"id", "ids", "idx", "index", "node", "vertex", "name", "key", "uid"}
_PEOPLE = {"user", "account", "address", "addr", "email", "ip", "person", "author", "number"}
_WEIGHTS = {"weight", "amount", "value", "count", "rating", "score", "stars", "quantity", "price"}
_NO_NODES = {"date", "time", "year", "valid", "port", "type", "label", "weight", "amount"}
_ORDINALS = (("1", "2"), ("0", "1"), ("a", "b"), ("i", "j"), ("x", "y"), ("left", "right"))

#: Names for the time column. A later rank counts only if no earlier one is there.
_TIME_RANKS = (
    r"time|timestamp|ts|t|datetime|(event|unix|epoch)(time|timestamp|ts)|epoch|unix|when",
    r"date|dt|sent|created|(sent|created|occurred|event|creation)(at|on|date|time|utc)",
    r"step|timestep|tick|period|round|snapshot|year|month|week|day|.*(timestamp|datetime)",
    r"onset|(start|begin|started)(at|date|time)?|relationshipdate(utc)?",
)


def words(name: str) -> list[str]:
    """The words of a name in lower case: FromNodeId and from_node_id give the same three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _core(name: str) -> str:
    """A name without its fillers, whether or not they are written apart."""
    fillers = "|".join(sorted(_FILLERS))
    return re.sub(f"(?<=..)({fillers})+$", "", "".join(w for w in words(name) if w not in _FILLERS))


def _called(names: Sequence[str], choices: str) -> list[int]:
    """The positions of the columns with one of these names, perhaps as in from_address."""
    exact = [at for at, name in enumerate(names) if _core(name) in choices.split()]
    stems = ["".join(w for w in words(name) if w not in _FILLERS | _PEOPLE) for name in names]
    return exact or [at for at, stem in enumerate(stems) if stem in choices.split()]


def end_columns(names: Sequence[str]) -> tuple[int, int] | None:
    """The two columns that hold the ends of an event, if their names leave no doubt."""
    for first, second in ((_SOURCES, _TARGETS), (_USERS, _ITEMS)):
        pairs = [(a, b) for a in _called(names, first) for b in _called(names, second) if a != b]
        if pairs:
            return pairs[0] if len({frozenset(pair) for pair in pairs}) == 1 else None
    spelt = [words(name) for name in names]
    if qualified := _qualified_ends(spelt):
        return qualified[0] if len(set(map(frozenset, qualified))) == 1 else None
    twins = [
        (at, spelt.index([*name[:-1], second]))
        for at, name in enumerate(spelt)
        for first, second in _ORDINALS
        if name[-1:] == [first] and [*name[:-1], second] in spelt
        if name[:-1] not in ([], ["c"], ["col"], ["column"], ["v"], ["f"]) or first.isalpha()
    ]
    if len(twins) != 1:
        return None
    # In home,away,score1,score2 the twins are not the ends, and only their place shows it.
    before = [name for name in names[: min(twins[0])] if _core(name) and not time_columns([name])]
    return twins[0] if not before or set(spelt[twins[0][0]]) & (_PEOPLE | _FILLERS) else None


def _qualified_ends(spelt: list[list[str]]) -> list[tuple[int, int]]:
    """Columns that differ only in their role's word, as source_forum and target_forum do."""
    return [
        (at, spelt.index(other))
        for at, name in enumerate(spelt)
        for place, word in enumerate(name)
        if word in _SOURCES.split() and _NO_NODES.isdisjoint(name)
        for target in _TARGETS.split()
        if target != word and (other := [*name[:place], target, *name[place + 1 :]]) in spelt
    ]


def says_date(name: str) -> bool:
    return bool(re.search("date|datum|fecha|sent|created", name.lower()))


def says_steps(name: str) -> bool:
    return bool(re.fullmatch(r"t|.*(step|tick|round|snapshot|period|second|frame).*", name.lower()))


def time_columns(names: Sequence[str]) -> list[int]:
    """The columns with the best claim, by name, to hold the time."""
    spelt = [re.sub(r"(?<=....)(ms|millis|seconds|secs|ns)$", "", "".join(words(n))) for n in names]
    ranks = ([at for at, n in enumerate(spelt) if re.fullmatch(rank, n)] for rank in _TIME_RANKS)
    return next(filter(None, ranks), [])


def is_weight(name: str) -> bool:
    return not _WEIGHTS.isdisjoint(words(name))


def says_direction(source: str) -> bool:
    """Whether a column of this name can only hold the one who acts."""
    return bool(_called([source], "from sender caller calling follower payer actor"))


def are_two_sided(first: str, second: str) -> bool:
    """Whether the names say that one column holds users and the other things."""
    return bool(_called([first, second], _USERS) and _called([first, second], _ITEMS))


def are_placeholders(names: Sequence[str]) -> bool:
    """Whether a tool made these names up, as Spark does with _c0 and _1."""
    return all(re.fullmatch(r"(_?c|_|col|column|V|f)?_?\d+", name) for name in names)


def is_node_column(name: str) -> bool:
    """Whether `name` is a likely header of a list of nodes."""
    return bool(words(name)) and set(words(name)) <= _FILLERS | _PEOPLE | {"src", "nodes", "users"}
