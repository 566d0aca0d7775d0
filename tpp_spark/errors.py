"""The ways in which a run stops early without a fault of its own.

A message names a setting as Python does, in backticks: `as_of`, or `horizon='30d'`. The command
line shows those as --as-of and --horizon 30d.
"""


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the fix; the command line exits 2."""


class TooLarge(InputError):
    """The work doesn't fit in this process's memory. Unless it must stay here, Spark takes it."""


class AlreadyDone(Exception):
    """The output already holds the result of these settings on this input; exit 0."""


def spelt(**settings: object) -> str:
    """Settings with their values, for a message."""
    return " ".join(f"`{name}={value!r}`" for name, value in settings.items())
