"""Settings as the command line spells them: `as_of='2024-01-01'` is --as-of 2024-01-01."""

import ast
import re
import shlex

#: The settings that some command has an option for.
OPTIONS: set[str] = set()

_SETTING = re.compile(r"""`(\w+)(?:=('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|[\w.+-]+))?`""")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def words_for(name: str, value: object) -> str:
    if value is True:
        return flag(name)
    # A format's percent signs are special in a crontab and on Windows, if not in a shell.
    quoted = shlex.quote(text := str(value))
    return f"{flag(name)} " + (f"'{text}'" if "%" in text and quoted == text else quoted)


def as_flags(message: str) -> str:
    def respelt(found: re.Match[str]) -> str:
        if found[1] not in OPTIONS:
            return found[0]
        try:
            return (
                flag(found[1])
                if found[2] is None
                else words_for(found[1], ast.literal_eval(found[2]))
            )
        except (ValueError, SyntaxError):  # The user's own text, which happens to look like this.
            return found[0]

    return _SETTING.sub(respelt, message)
