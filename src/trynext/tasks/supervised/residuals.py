"""The size and shape of a regression's errors."""

from collections.abc import Iterator

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Guide, Points
from trynext.contracts.rows import Rows
from trynext.numerics import scores
from trynext.numerics.intervals import interval

SHOWN_ROWS = 1000
LARGEST_KEPT = 10
BINS, LEAST_ROWS = 10, 20


def shown_rows(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, SHOWN_ROWS)).astype(int)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _shape(residual: Array, predicted: Array, bins: list[Array], unit: Array) -> str:
    if len(bins) < 3:
        return ""
    means = [interval(scores.mean(residual[rows]), unit[rows], len(bins)) for rows in bins]
    clear = [j for j, mean in enumerate(means) if max(mean.low, -mean.high) > 0.05 * residual.std()]
    if clear:
        j = max(clear, key=lambda j: abs(means[j].value))
        words = (
            f" Predictions near {_amount(predicted[bins[j]].mean())} are too "
            f"{'low' if means[j].value > 0 else 'high'} by {_amount(abs(means[j].value))} on average."
        )
    else:
        words = " No range of predictions is clearly too high or too low."
    third = len(bins) // 3
    lowest, highest = (
        np.abs(residual[np.concatenate(part)]).mean() for part in (bins[:third], bins[-third:])
    )
    if 0 < 2 * lowest < highest:
        words += f" Errors are {highest / lowest:.1f} times as large for high predictions as for low ones."
    return words


def residuals(cv: Rows, predicted: Array, target: str) -> Iterator[Exhibit]:
    residual = cv.y - predicted
    half, most = np.quantile(np.abs(residual), [0.5, 0.9])
    caption = (
        f"Half of the CV rows are predicted to within {_amount(half)}, and 90% to within {_amount(most)}."
    )
    # Bins are cut by value: rows that share a prediction would otherwise be parted by their order.
    count = min(BINS, max(len(cv) // LEAST_ROWS, 1))
    place = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    bins = [np.flatnonzero(place == j) for j in np.unique(place)]
    if most > 1e-9 * np.abs(cv.y).max():  # what is left of an exact fit is rounding, and has no shape
        caption += _shape(residual, predicted, bins, cv.unit)
    shown = np.union1d(shown_rows(len(cv)), np.argsort(-np.abs(residual))[:LARGEST_KEPT])
    dots = "CV rows" if len(shown) == len(cv) else "a sample of CV rows, with the largest errors"
    table: dict = {
        "series": [dots] * len(shown) + ["mean"] * len(bins),
        "predicted": np.append(predicted[shown], [predicted[rows].mean() for rows in bins]),
        "residual": np.append(residual[shown], [residual[rows].mean() for rows in bins]),
    }
    chart = Points(
        x="predicted",
        y="residual",
        series="series",
        joined=("mean",),
        guides=(Guide(label="no error", y=0.0),),
        x_label=f"Predicted {target}",
        y_label="Actual minus predicted",
    )
    yield Exhibit("residuals", "Residuals", caption, table, chart)
