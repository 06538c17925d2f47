"""A figure as data: a table, and how to chart it. Drawing it comes later, in the report stage."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.scores import Estimate
from trynext.persistence.stored import Stored


@dataclass(frozen=True, kw_only=True)
class Chart(Stored):
    """Fields other than labels name columns of the figure's table."""

    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True, kw_only=True)
class Guide(Stored):
    """A labelled reference line at one value of x, or of y."""

    label: str
    x: float | None = None
    y: float | None = None


@dataclass(frozen=True, kw_only=True)
class Lines(Chart):
    """One line for each value of `series`, with a band from `low` to `high`."""

    x: str
    y: str
    series: str | None = None
    low: str | None = None
    high: str | None = None
    log_x: bool = False
    log_y: bool = False
    dashed: tuple[str, ...] = ()  # values of `series`
    guides: tuple[Guide, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Bars(Chart):
    """Horizontal bars in the table's order, with whiskers from `low` to `high`."""

    label: str
    value: str
    low: str | None = None
    high: str | None = None


@dataclass(frozen=True, kw_only=True)
class Points(Chart):
    """A scatter plot coloured by `series`. Rows whose series is in `joined` are drawn as a line.

    `regions` is a [rows, columns] grid of indices into `region_names`, lowest y first, painted
    behind the points over `extent` (left, right, bottom, top).
    """

    x: str
    y: str
    series: str | None = None
    joined: tuple[str, ...] = ()
    regions: Array | None = None
    region_names: tuple[str, ...] = ()
    extent: tuple[float, float, float, float] | None = None
    guides: tuple[Guide, ...] = ()
    z: str | None = None  # makes it three-dimensional, with nothing joined, no regions and no guides
    z_label: str = ""


@dataclass(frozen=True, kw_only=True)
class Histograms(Chart):
    """A small histogram for each value of `panel`: `y` at the centres `x` of equal bins, under a `curve`."""

    panel: str
    x: str
    y: str
    curve: str | None = None
    columns: int = 2


@dataclass(frozen=True, kw_only=True)
class Heatmap(Chart):
    """One cell for each pair of `x` and `y`, in order of first appearance. Negative values differ in hue."""

    x: str
    y: str
    value: str


@dataclass(frozen=True, kw_only=True)
class Picture(Chart):
    """A uint8 image, [height, width] or [height, width, 3]."""

    pixels: Array


@dataclass(frozen=True)
class Figure(Stored):
    """One figure of the report or, without a chart, one table. It is saved as `tables/<name>.csv`."""

    name: str
    title: str
    caption: str  # what it shows about this data, in a sentence or two
    table: Mapping[str, Array | list[Any]]
    chart: Chart | None = None


def to_list(values: Array | list[Any]) -> list[Any]:
    """As Python's own values."""
    if isinstance(values, np.ndarray):
        return values.tolist()
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def finite_column(figure: Figure, column: str) -> Array:
    """With NaN for whatever has no place on an axis."""
    values = np.array(figure.table[column], float)
    return np.where(np.isfinite(values), values, np.nan)


def series_of(figure: Figure, column: str | None) -> dict[str, Array]:
    """The positions of each series' rows, in order of first appearance."""
    if column is None:
        return {"": np.arange(max(map(len, figure.table.values())))}
    names = np.asarray(figure.table[column]).astype(str)
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names.tolist())}


def thinned(rows: Array, most: int) -> Array:
    """Evenly spaced, with the first and the last."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def interval_columns(estimates: Iterable[Estimate], value: str = "value") -> dict[str, Any]:
    """The columns that `Bars` and `Lines` take for values with intervals."""
    found = list(estimates)
    return {value: [e.value for e in found], "low": [e.low for e in found], "high": [e.high for e in found]}
