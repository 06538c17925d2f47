"""Matplotlib axes as inline SVG.

Only marks and numbers are drawn here. Legends and axis titles are the page's own text, where the
browser wraps long names and finds a font for any script.
"""

import io
import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator, MaxNLocator, NullLocator

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "text.usetex": False,
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.size": 8.5,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "axes.edgecolor": "#9aa3ad",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e7eaee",
    "grid.linewidth": 0.6,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.labelcolor": "#56606b",
    "ytick.labelcolor": "#56606b",
}
_SUFFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"))
# Matplotlib's settings are global, and callers may draw in several threads.
_drawing = threading.Lock()


@dataclass(frozen=True)
class AxesShape:
    inches: tuple[float, float]
    box: tuple[float, float, float, float]  # left, bottom, width and height, as shares of the figure
    projection: str | None = None


FULL = AxesShape((4.4, 2.6), (0.11, 0.085, 0.86, 0.885))
PANEL = AxesShape((2.2, 0.95), (0.05, 0.23, 0.9, 0.75))
CUBE = AxesShape((4.4, 3.3), (0.0, 0.07, 0.95, 0.95), "3d")


@contextmanager
def blank_axes(name: str, shape: AxesShape = FULL) -> Iterator[Axes]:
    """Margins are fixed, because measuring labels to fit them costs more than the drawing."""
    with _drawing, matplotlib.rc_context(_STYLE | {"svg.hashsalt": name}):
        yield Figure(figsize=shape.inches).add_axes(shape.box, projection=shape.projection)


def _tick_values(low: float, high: float, log: bool, most: int) -> Sequence[float]:
    if log and high >= 8 * low:
        first, stop = math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1
        steps = (1, 2, 5) if high < 200 * low else (1,)
        powers = range(first, stop, math.ceil((stop - first) / 8))
        return [step * 10.0**power for power in powers for step in steps]
    return MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)


def tick_labels(values: list[float]) -> list[str]:
    """The shortest spellings that tell the ticks apart."""
    size = max(map(abs, values), default=0)

    def spell(value: float, digits: int) -> str:
        unit, suffix = next(
            (pair for pair in _SUFFIXES if 1e4 <= size < 1e12 and abs(value) >= pair[0]), (1, "")
        )
        return re.sub(r"e\+?(-?)0?", r"e\1", f"{value / unit + 0.0:.{digits}g}") + suffix

    spellings = ([spell(value, digits) for value in values] for digits in range(4, 18))
    return next(labels for labels in spellings if len(set(labels)) == len(labels))


def number_ticks(axis: Axis, most: int = 6, whole: bool = False) -> None:
    """Fixed once, since Matplotlib would otherwise ask its locators again at every step of drawing."""
    low, high = axis.get_view_interval()
    candidates = _tick_values(low, high, axis.get_scale() == "log", most)
    values = [v for v in map(float, candidates) if low <= v <= high and (v.is_integer() or not whole)]
    axis.set_major_locator(FixedLocator(values))
    axis.set_major_formatter(FixedFormatter(tick_labels(values)))
    axis.set_minor_locator(NullLocator())


def to_svg(axes: Axes) -> str:
    # With positions given, Matplotlib does not measure every tick to place titles that are empty.
    axes.set_title("", y=1)
    axes.xaxis.set_label_coords(0, 0)
    axes.yaxis.set_label_coords(0, 0)
    file = io.StringIO()
    figure = axes.get_figure(root=True)
    assert figure is not None
    FigureCanvasSVG(figure).print_svg(file, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = file.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # these ids repeat in every figure
    return re.sub(r"<style.*?</style>|\s*\n\s*", " ", svg, flags=re.DOTALL)
