"""Whether predicted probabilities can be taken at their word."""

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit, Lines
from trynext.contracts.rows import Rows
from trynext.numerics import scores
from trynext.numerics.intervals import interval, share_interval

BINS = 10
LEAST_ROWS = 20  # in a bin
NEGLIGIBLE = 0.02  # a gap between the promised and the observed share


def _bins(chance: Array) -> list[Array]:
    """The rows in each tenth of the range. A thin tenth joins its neighbour."""
    order = np.argsort(chance, kind="stable")
    cuts = [0]
    for cut in np.searchsorted(chance[order], np.arange(1, BINS) / BINS).tolist():
        if cuts[-1] + LEAST_ROWS <= cut <= len(chance) - LEAST_ROWS:
            cuts.append(cut)
    return np.split(order, cuts[1:])


def _is_off(came_true: Array, chance: Array, unit: Array, tries: int) -> bool:
    gap = interval(scores.mean(came_true - chance), unit, tries)
    # A bin with few events shows little spread, so the spread that the model promises is a floor.
    floor = 3 * np.sqrt(np.sum(chance * (1 - chance))) / len(chance)
    return (gap.low > 0 or gap.high < 0) and abs(gap.value) > max(floor, NEGLIGIBLE)


def calibration(cv: Rows, probabilities: Array) -> Exhibit:
    if len(cv.layout.classes) == 2:
        chance, came_true, event = probabilities[:, 1], cv.y == 1, repr(cv.layout.classes[1])
    else:
        chance, came_true = probabilities.max(axis=1), probabilities.argmax(axis=1) == cv.y
        event = "the likeliest class"
    chance, bins = chance.astype(np.float64), _bins(chance)
    promised = [float(chance[rows].mean()) for rows in bins]
    observed = [share_interval(scores.mean(came_true[rows]), cv.unit[rows], len(rows)) for rows in bins]
    gaps = np.abs(np.subtract(promised, [share.value for share in observed]))
    off = [
        j for j, rows in enumerate(bins) if _is_off(came_true[rows], chance[rows], cv.unit[rows], len(bins))
    ]
    caption = (
        f"Predicted chances lie {np.average(gaps, weights=list(map(len, bins))):.1%} from the observed "
        "shares, on average. "
    )
    if off:
        j = max(off, key=gaps.__getitem__)
        caption += (
            f"Where the model gives {event} about {promised[j]:.0%}, it is so in {observed[j].value:.0%} "
            "of rows, so do not take the probabilities at their word."
        )
    else:
        caption += "No range of probability is clearly off."
    table: dict = {
        "series": ["model"] * len(bins) + ["perfect"] * 2,
        "predicted": [*promised, 0.0, 1.0],
        "observed": [share.value for share in observed] + [0.0, 1.0],
        "low": [share.low for share in observed] + [0.0, 1.0],
        "high": [share.high for share in observed] + [0.0, 1.0],
        "rows": [*map(len, bins), 0, 0],
    }
    chart = Lines(
        x="predicted",
        y="observed",
        series="series",
        low="low",
        high="high",
        dashed=("perfect",),
        x_label=f"Predicted chance of {event}",
        y_label="Observed share of CV rows",
    )
    return Exhibit("calibration", "Calibration", caption, table, chart)
