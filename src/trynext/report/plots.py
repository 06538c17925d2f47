"""Line and scatter charts."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from trynext.arrays import Array
from trynext.formatting import number
from trynext.report.canvas import CUBE, FULL, PANEL, blank_axes, number_ticks, to_svg
from trynext.report.figure import Figure, Guide, Histograms, Lines, Points, finite_column, series_of, thinned

COLOURS = (
    "#1f6fb5", "#e07b00", "#11946b", "#c23b6e", "#7a56c2", "#8a6a3d",
    "#38b0d6", "#b5a800", "#d63c2f", "#4d5966", "#7fbf4d", "#e58fc7",
)  # fmt: skip
GUIDE_COLOUR = "#4d5966"
# Lengths of dash and gap. The legend draws the same patterns.
DASHED = (4.0, 2.0)
GUIDE_DASHES = ((1.0, 2.0), (6.0, 3.0), (6.0, 2.0, 1.0, 2.0), (2.5, 2.5))
MOST_POINTS = 2000
MOST_MARKED = 30  # a line of more points than this is drawn without them


@dataclass(frozen=True)
class Key:
    """An entry of the legend: a dot if `dashes` is None, otherwise a line."""

    label: str
    colour: str
    dashes: tuple[float, ...] | None = ()


@dataclass(frozen=True)
class Plot:
    svg: str
    legend: list[Key]


def _on_log_axis(values: Array) -> tuple[Array, float | None]:
    """A log axis has no place for 0, the lambda that many grids start at: it goes a decade below the rest."""
    if not (values == 0).any():
        return values, None
    place = float(values[values > 0].min()) / 10
    return np.where(values == 0, place, values), place


def _guides(axes: Axes, guides: tuple[Guide, ...]) -> list[Key]:
    keys = []
    for guide, dashes in zip(guides, cycle(GUIDE_DASHES)):
        for draw, value in ((axes.axvline, guide.x), (axes.axhline, guide.y)):
            if value is not None and np.isfinite(value):
                draw(value, color=GUIDE_COLOUR, linewidth=0.9, dashes=dashes)
        keys.append(Key(guide.label, GUIDE_COLOUR, dashes))
    return keys


def _finish(axes: Axes, x: Array, legend: list[Key]) -> Plot:
    number_ticks(axes.xaxis, whole=bool((x == np.round(x)).all()))
    number_ticks(axes.yaxis)
    return Plot(to_svg(axes), [key for key in legend if key.label])


def _finish_cube(axes: Any, chart: Points, legend: list[Key]) -> Plot:
    titles = chart.x_label or chart.x, chart.y_label or chart.y, chart.z_label or chart.z
    for letter, axis, title in zip("xyz", (axes.xaxis, axes.yaxis, axes.zaxis), titles, strict=True):
        number_ticks(axis, most=4)
        axis.set_label_text(letter)
        axis.set_pane_color("none")
        legend.append(Key(f"{letter}: {title}", "none", None))
    return Plot(to_svg(axes), [key for key in legend if key.label])


def draw_lines(figure: Figure, chart: Lines) -> Plot:
    x, y = finite_column(figure, chart.x), finite_column(figure, chart.y)
    legend = []
    with blank_axes(figure.name) as axes:
        guides = chart.guides
        if chart.log_x and (x > 0).any():
            axes.set_xscale("log")
            x, zero = _on_log_axis(x)
            if zero:
                guides = tuple(Guide(label=g.label, x=zero if g.x == 0 else g.x, y=g.y) for g in guides)
                legend.append(Key(f"0 is drawn at {number(zero)}", "none", None))
        if chart.log_y and (y > 0).any():
            axes.set_yscale("log")
        for (name, rows), colour in zip(series_of(figure, chart.series).items(), cycle(COLOURS)):
            rows, dashes = thinned(rows, MOST_POINTS), DASHED if name in chart.dashed else ()
            marker = "o" if len(rows) == 1 or (len(rows) <= MOST_MARKED and not dashes) else ""
            size = 6 if len(rows) == 1 else 2.8
            axes.plot(x[rows], y[rows], color=colour, linewidth=1.4, dashes=dashes, marker=marker, ms=size)
            if chart.low and chart.high:
                low, high = finite_column(figure, chart.low)[rows], finite_column(figure, chart.high)[rows]
                axes.fill_between(x[rows], low, high, color=colour, alpha=0.15, linewidth=0)
            legend.append(Key(name, colour, None if len(rows) == 1 else dashes))
        return _finish(axes, x, legend + _guides(axes, guides))


def draw_points(figure: Figure, chart: Points) -> Plot:
    places = np.array([finite_column(figure, column) for column in (chart.x, chart.y, chart.z) if column])
    x = places[0]
    series = series_of(figure, chart.series)
    colours = dict(zip(dict.fromkeys([*chart.region_names, *series]), cycle(COLOURS)))
    share = min(1.0, MOST_POINTS / max(len(x), 1))
    legend = {
        name: Key(name, colour, () if name in chart.joined else None) for name, colour in colours.items()
    }
    with blank_axes(figure.name, CUBE if chart.z else FULL) as axes:
        if chart.regions is not None:
            tints = to_rgba_array([colours[name] for name in chart.region_names], alpha=0.18)
            axes.imshow(
                tints[chart.regions], extent=chart.extent, origin="lower", aspect="auto", interpolation="none"
            )
        # The largest series first, so that it hides none of the small ones.
        for name, rows in sorted(series.items(), key=lambda item: -len(item[1])):
            if name in chart.joined:
                axes.plot(*places[:, rows], color=colours[name], linewidth=1.6, zorder=3)
                continue
            rows = thinned(rows, max(round(share * len(rows)), 100))
            size, alpha = (2.6, 0.55) if len(x) > 300 and len(rows) > 30 else (4.5, 0.9)
            size, layer = (7, 4) if len(rows) == 1 else (size, 2)
            axes.plot(*places[:, rows], "o", color=colours[name], mew=0, ms=size, alpha=alpha, zorder=layer)
        if chart.z:
            return _finish_cube(axes, chart, list(legend.values()))
        if chart.extent:
            axes.axis(chart.extent)
        return _finish(axes, x, [*legend.values(), *_guides(axes, chart.guides)])


def draw_histograms(figure: Figure, chart: Histograms) -> dict[str, str]:
    """Each panel's SVG, by its title."""
    x, y = finite_column(figure, chart.x), finite_column(figure, chart.y)
    panels = {}
    for title, rows in series_of(figure, chart.panel).items():
        with blank_axes(figure.name, PANEL) as axes:
            axes.fill_between(x[rows], y[rows], step="mid", color=COLOURS[0], alpha=0.5, linewidth=0)
            if chart.curve:
                axes.plot(x[rows], finite_column(figure, chart.curve)[rows], color=COLOURS[1], linewidth=1.2)
            axes.set_ylim(bottom=0)
            axes.yaxis.set_visible(False)
            axes.spines.left.set_visible(False)
            number_ticks(axes.xaxis, most=4)
            panels[title] = to_svg(axes)
    return panels
