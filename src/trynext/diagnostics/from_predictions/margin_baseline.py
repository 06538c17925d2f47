"""The error that any classifier makes near the boundary between classes, which is no fault of a slice."""

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features
from trynext.features.design import dense, dense_names

MOST_DENSE_COLUMNS = 300
FITTED_ROWS = 4000
ROWS_PER_KNOT, MOST_KNOTS = 100, 40


def _place(log_odds: Array) -> Array:
    """How far rows lie from the boundary: signed for two classes, else the winner's lead."""
    if log_odds.shape[1] == 2:
        return log_odds[:, 1] - log_odds[:, 0]
    return np.diff(np.sort(log_odds, axis=1)[:, -2:])[:, 0]


def expected_losses(
    seen: Features, probabilities: Array, losses: Array, unseen: Features
) -> tuple[Array, Array]:
    """The mean loss at each row's distance from a flat boundary, for `seen` and for `unseen` rows.

    The boundary is the plane that best follows `probabilities`, which with `losses` belong to `seen`.
    """
    if not 0 < len(dense_names(seen.schema)) <= min(MOST_DENSE_COLUMNS, len(seen) / 3):
        return np.zeros(len(seen)), np.zeros(len(unseen))
    x = dense(seen[:FITTED_ROWS], clip=True)
    x -= x.mean(axis=0)
    log_p = np.log(np.maximum(probabilities[:FITTED_ROWS], 1e-9))
    weights = np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ log_p)
    shift = (log_p - dense(seen[:FITTED_ROWS], clip=True) @ weights).mean(axis=0)
    places = [_place(dense(rows, np.float32, clip=True) @ weights + shift) for rows in (seen, unseen)]
    bins = np.array_split(np.argsort(places[0]), int(np.clip(len(seen) // ROWS_PER_KNOT, 5, MOST_KNOTS)))
    knots, means = ([values[members].mean() for members in bins] for values in (places[0], losses))
    return np.interp(places[0], knots, means), np.interp(places[1], knots, means)
