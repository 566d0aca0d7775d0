"""Finding things in results.json."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

Results = Mapping[str, Any]


def having(results: Results, analysis: str) -> dict[str, Any]:
    """An analysis by network, without the networks that skipped it."""
    return {name: one[analysis] for name, one in results["networks"].items() if analysis in one}


def paper(results: Results, *path: str, show: Callable[[float], str] = "{:.3f}".format) -> str:
    """The published figure as an aside, or nothing."""
    found = results["published"]
    for key in path:
        if (found := found.get(key)) is None:
            return ""
    return f"paper {show(found)}"
