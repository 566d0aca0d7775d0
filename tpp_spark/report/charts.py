"""Small charts as SVG, sized to be read on a phone.

Margins are fixed and ticks are few, since layout passes and ticks are what Matplotlib is slow at.
"""

from __future__ import annotations

import io
import math
import warnings
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from tpp_spark.report.numbers import tick

# Okabe and Ito's colours. Dashes tell the lines apart without any colour at all.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#1c2430", "#56b4e9")
DASHES = ((), (4, 1.5), (1, 1), (5, 1.2, 1, 1.2), (2.2, 1.6), (7, 2))
GREY = "#8a93a0"
WIDTH, HEIGHT = 3.4, 2.7

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tpp",
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 5,
}


@dataclass(frozen=True)
class Pen:
    name: str
    colour: str
    dashes: tuple[float, ...] = ()


def pens(names: Iterable[str]) -> dict[str, Pen]:
    return {
        name: Pen(name, COLOURS[place % len(COLOURS)], DASHES[place % len(DASHES)])
        for place, name in enumerate(names)
    }


def reference(name: str) -> Pen:
    return Pen(name, GREY, (1, 2))


@dataclass(frozen=True)
class Line:
    pen: Pen
    x: Sequence[float]
    y: Sequence[float | None]
    errors: Sequence[float] | None = None
    points: bool = False


@dataclass(frozen=True)
class Scale:
    """An axis. With `names`, its values are places in that list."""

    label: str
    log: bool = False
    limits: tuple[float | None, float | None] = (0, None)
    names: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    description: str
    svg: str

    @property
    def uri(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(self.svg.encode()).decode()


def lines(title: str, drawn: Iterable[Line], x: Scale, y: Scale) -> Chart:
    """A value that is missing, or that a logarithmic axis cannot show, leaves a gap."""
    with canvas(WIDTH, HEIGHT) as figure:
        axes = figure.add_axes((0.215, 0.18, 0.735, 0.78))
        for place, line in enumerate(drawn):
            ys = [
                math.nan if value is None or (y.log and value <= 0) else value for value in line.y
            ]
            dashes, colour = line.pen.dashes, line.pen.colour
            axes.plot(
                line.x,
                ys,
                color=colour,
                linestyle=(0, dashes) if dashes else "-",
                linewidth=1.7,
                marker="o" if line.points else "",
                markersize=3.5,
                clip_on=False,
                zorder=3 - place / 100,
            )
            if line.errors:
                low, high = np.subtract(ys, line.errors), np.add(ys, line.errors)
                axes.fill_between(line.x, low, high, color=colour, alpha=0.25, linewidth=0)
        _scale(axes, "x", x)
        _scale(axes, "y", y)
        axes.xaxis.set_label_coords(0.5, -0.135)
        axes.yaxis.set_label_coords(-0.225, 0.5)
        return Chart(title, f"{title}: {y.label} against {x.label}", svg_of(figure))


def intervals(
    title: str, values: Mapping[str, Sequence[float]], label: str, chance: float | None
) -> Chart:
    """A bar for each name's (value, low, high), and a line at the value of chance."""
    height = 0.6 + 0.26 * len(values)
    left = min(0.1 + 0.021 * max(map(len, values)), 0.5)
    with canvas(WIDTH, height) as figure:
        axes = figure.add_axes((left, 0.5 / height, 0.94 - left, 1 - 0.55 / height))
        draw_intervals(axes, values, label, chance)
        return Chart(title, f"{title}: {label} of each method", svg_of(figure))


def draw_intervals(
    axes: Axes, values: Mapping[str, Sequence[float]], label: str, chance: float | None
) -> None:
    middles, lows, highs = zip(*values.values(), strict=True)
    places = range(len(values))
    colours = [COLOURS[0] if value == max(middles) else "#b4d5ea" for value in middles]
    axes.barh(places, middles, 0.68, color=colours)
    axes.hlines(places, lows, highs, color=COLOURS[5], linewidth=1.2)
    if chance is not None:
        axes.axvline(chance, color=COLOURS[1], linestyle=(0, (2, 1.5)), linewidth=1.3)
    axes.set_yticks(places, list(values))
    axes.set_ylim(len(values) - 0.5, -0.5)
    _scale(axes, "x", Scale(label))


@contextmanager
def canvas(width: float, height: float) -> Iterator[Figure]:
    with rc_context(_STYLE), warnings.catch_warnings():
        # The browser sets the text, in its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height))


def svg_of(figure: Figure) -> str:
    text = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=unsigned)
    svg = text.getvalue()
    return svg[svg.index("<svg") :].replace("'DejaVu Sans'", "Helvetica, Arial")


def _scale(axes: Axes, which: str, scale: Scale) -> None:
    axis: Axis = getattr(axes, f"{which}axis")
    axis.set_label_text(scale.label)
    axis.grid(True)
    if scale.names:
        last = len(scale.names) - 1
        most = 2 if max(map(len, scale.names)) > 8 else 3
        places = sorted({round(last * step / (most - 1)) for step in range(most)})
        axis.set_ticks(places, [scale.names[place] for place in places])
        if last:
            axis.get_ticklabels()[0].set_horizontalalignment("left")
            axis.get_ticklabels()[-1].set_horizontalalignment("right")
        return
    # With no value to show, there is no logarithm to take.
    if scale.log and 0 < axis.get_data_interval()[1] < math.inf:
        axes.set(**{f"{which}scale": "log"})
        low, high = axis.get_view_interval()
        steps = (1.0,) if high > 100 * low else (1.0, 2.0, 5.0) if high > 5 * low else None
        axis.set_major_locator(
            ticker.LogLocator(subs=steps, numticks=6) if steps else ticker.MaxNLocator(4)
        )
        axis.set_minor_locator(ticker.NullLocator())
    else:
        axes.set(**{f"{which}lim": scale.limits})
        axis.set_major_locator(
            ticker.MaxNLocator(5 if which == "y" else 4, steps=[1, 2, 2.5, 5, 10])
        )
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick(value)))
