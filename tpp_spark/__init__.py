"""Link and prominence prediction, on a laptop or on Spark, with triad position profiles.

The names of `tpp_spark.api` are available here. They load on first use, so that `tpp --help`
and Spark's workers import only what they need.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tpp_spark.api import *  # noqa: F403

__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    private = name.startswith("_") and name != "__all__"
    if private or find_spec(f"{__name__}.{name}"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("tpp_spark.api"), name)


def __dir__() -> list[str]:
    return [*globals(), *__getattr__("__all__")]
