"""Which features make a row strange, in words."""

import math

import numpy as np

from trynext.contracts.numerals import number
from trynext.contracts.rows import Rows
from trynext.models.anomaly.density import Density

MOST_REASONS = 3
# After the first, a reason must hold this share of the row's surprise.
LEAST_SHARE = 0.15
# Within this many standard deviations a value is ordinary, and strange only in combination.
ORDINARY = 2.0


def reasons(density: Density, rows: Rows) -> list[str]:
    """For each row, its strangest features, strangest first."""
    surprises, x, names = density.surprises(rows), density.measures(rows), density.names
    z = density.gaussian.standardise(density.transforms(x))
    plain, numeric = rows.numbers.shape[1], x.shape[1]

    def reason(i: int, j: int) -> str:
        if j >= numeric:
            levels, code = rows.layout.categories[j - numeric].levels, rows.codes[i, j - numeric]
            return (
                f"{names[j]} = {levels[code] or '(blank)'} (rare)"
                if code < len(levels)
                else f"{names[j]} is new"
            )
        if math.isnan(x[i, j]):
            return f"{names[j]} is blank"
        side = "high" if z[i, j] > 0 else "low"
        if abs(z[i, j]) < ORDINARY and density.gaussian.whitening is not None:
            side = "odd beside the rest"
        return f"{names[j]} = {number(x[i, j])} ({side})" if j < plain else f"{names[j]} ({side})"

    order = np.argsort(-surprises, axis=1, kind="stable")[:, :MOST_REASONS]
    large = np.take_along_axis(surprises, order, axis=1) > LEAST_SHARE * surprises.sum(axis=1, keepdims=True)
    counts = np.maximum(large.sum(axis=1), 1).tolist()
    return ["; ".join(reason(i, j) for j in order[i, :count].tolist()) for i, count in enumerate(counts)]
