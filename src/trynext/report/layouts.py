"""Figures that the browser lays out: tables, bars, heatmaps and pictures. Their labels wrap as text."""

import base64
import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from trynext.formatting import number
from trynext.report import wording
from trynext.report.figure import Bars, Figure, Heatmap, Picture, to_list

# The page shows this much of a table; its file under tables/ holds it all.
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 200, 30, 400
MOST_BARS, MOST_HEAT_LABELS = 30, 40


def _omitted(*counts: tuple[int, int, str]) -> str:
    cut = [f"{shown:,} of {total:,} {what}" for shown, total, what in counts if total > shown]
    return f"The first {' and '.join(cut)} are shown." if cut else ""


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    styles: list[str]  # for each column: number, short or prose
    rows: list[tuple[str, ...]]
    omitted: str

    @property
    def wide(self) -> bool:
        widths = [min(max(map(len, column), default=0), 40) for column in zip(*self.rows, strict=True)]
        return sum(max(width, 6) + 3 for width in widths) > 72


def _texts(column: list[Any]) -> list[str]:
    if all(isinstance(value, float) for value in column):
        return wording.aligned(column)
    return [wording.shorten(wording.cell(value), MOST_CHARACTERS) for value in column]


def lay_out_table(figure: Figure, chart: None = None) -> Grid:
    names = list(figure.table)[:MOST_COLUMNS]
    values = [to_list(figure.table[name][:MOST_ROWS]) for name in names]
    texts = list(map(_texts, values))

    def style(column: list[Any], cells: list[str]) -> str:
        if all(type(value) in (int, float, type(None)) for value in column):
            return "number"
        return "prose" if max(map(len, cells)) > 28 else "short"

    total = max(map(len, figure.table.values()), default=0)
    omitted = _omitted((MOST_ROWS, total, "rows"), (MOST_COLUMNS, len(figure.table), "columns"))
    headers = [wording.shorten(name, 60) for name in names]
    return Grid(headers, list(map(style, values, texts)), list(zip(*texts, strict=True)), omitted)


@dataclass(frozen=True)
class Bar:
    """Extents are the left edge and the width, in percent of the track."""

    label: str
    value: str
    negative: bool
    extent: tuple[float, float]
    whisker: tuple[float, float] | None


@dataclass(frozen=True)
class BarList:
    bars: list[Bar]
    zero: float
    omitted: str


def lay_out_bars(figure: Figure, chart: Bars) -> BarList:
    columns = [chart.value, chart.low or chart.value, chart.high or chart.value]
    numbers = np.array([figure.table[column][:MOST_BARS] for column in columns], float)
    finite = numbers[np.isfinite(numbers)]
    left, right = finite.min(initial=0), finite.max(initial=0)

    def extent(*ends: float) -> tuple[float, float]:
        start, stop = 100 * (np.clip(np.sort(np.nan_to_num(ends)), left, right) - left) / (right - left or 1)
        return round(float(start), 2), round(float(stop - start), 2)

    labels = to_list(figure.table[chart.label])
    texts = wording.aligned(numbers[0].tolist())
    bars = [
        Bar(
            wording.shorten(wording.cell(label), 90),
            text,
            value < 0,
            extent(0, value),
            extent(low, high) if low < high else None,
        )
        for label, text, (value, low, high) in zip(labels, texts, numbers.T.tolist(), strict=False)
    ]
    return BarList(bars, extent(0, 0)[0], _omitted((MOST_BARS, len(labels), "bars")))


@dataclass(frozen=True)
class Shades:
    columns: list[str]
    rows: list[tuple[str, list[tuple[str, float]]]]  # a label, then each cell's text and depth, -1 to 1
    omitted: str


def lay_out_heatmap(figure: Figure, chart: Heatmap) -> Shades:
    xs, ys = (to_list(figure.table[column]) for column in (chart.x, chart.y))
    values = np.array(figure.table[chart.value], float)
    finite = values[np.isfinite(values)]
    counts = bool((finite == finite.round()).all())
    signed = bool((finite < 0).any())
    zero = 0 if counts or signed else finite.min()  # scores over a grid differ little, far from 0
    depths = np.clip(np.nan_to_num(values - zero) / (np.abs(finite - zero).max(initial=0) or 1), -1, 1)
    if counts and not signed:  # the square root keeps a few mistakes visible beside a heavy diagonal
        depths = np.sqrt(depths)
    texts = [number(round(v, 2) if signed and abs(finite).max() > 0.2 else v) for v in values.tolist()]
    shaded = zip(texts, depths.round(2).tolist(), strict=True)
    cells = dict(zip(zip(xs, ys, strict=True), shaded, strict=True))
    columns, rows = list(dict.fromkeys(xs)), list(dict.fromkeys(ys))
    omitted = _omitted((MOST_HEAT_LABELS, len(rows), "rows"), (MOST_HEAT_LABELS, len(columns), "columns"))
    columns, rows = columns[:MOST_HEAT_LABELS], rows[:MOST_HEAT_LABELS]

    def label(value: Any) -> str:
        return wording.shorten(wording.cell(value), 30)

    lines = [(label(y), [cells.get((x, y), ("", 0.0)) for x in columns]) for y in rows]
    return Shades(list(map(label, columns)), lines, omitted)


@dataclass(frozen=True)
class Image:
    address: str
    wide: bool


def lay_out_picture(figure: Figure, chart: Picture) -> Image:
    from PIL.Image import fromarray

    height, width = chart.pixels.shape[:2]
    kind = "jpeg" if chart.pixels.size > 300_000 else "png"  # photos would make a page of many megabytes
    file = io.BytesIO()
    fromarray(chart.pixels).save(file, kind, quality=85)
    address = f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
    return Image(address, wide=width > 700 and width > height)
