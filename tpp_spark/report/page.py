"""A report as plain data, and its one self-contained HTML file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from tpp_spark import __version__
from tpp_spark.report.charts import Chart, Pen


@dataclass(frozen=True)
class Cell:
    """`aside` goes below in small print. `shade`, from 0 to 1, tints the cell."""

    text: str
    aside: str = ""
    strong: bool = False
    shade: float = 0.0


Row = list[Cell | str]


@dataclass(frozen=True)
class Table:
    """The first cell of a row is its heading. `prose` aligns cells left and lets them wrap."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Row]
    prose: bool = False


@dataclass(frozen=True)
class Panels:
    """Charts or small tables, side by side as far as the screen allows, under one legend."""

    panels: Sequence[Chart | Table]
    legend: Sequence[Pen] = ()


Part = str | Table | Panels


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part]


@dataclass(frozen=True)
class Page:
    """`verdict` opens the page: its first sentence is the headline."""

    title: str
    subtitle: str
    verdict: Sequence[str]
    sections: Sequence[Section]
    notes: Sequence[str] = ()

    def html(self) -> str:
        here = files(__package__)
        environment = Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        environment.tests |= {
            "table": lambda part: isinstance(part, Table),
            "panels": lambda part: isinstance(part, Panels),
        }
        template = environment.from_string((here / "page.html").read_text("utf-8"))
        style = (here / "page.css").read_text("utf-8")
        return template.render(page=self, style=style, version=__version__)
