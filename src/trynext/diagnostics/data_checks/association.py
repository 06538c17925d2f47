"""Quick measures of what each column says about the target, without fitting the user's model."""

from collections.abc import Callable, Iterator

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import RowSet
from trynext.data.features import Features
from trynext.features.design import dense, dense_names
from trynext.settings.thresholds.data_checks import LeakLimits

MOST_ROWS = 4000
MOST_DENSE_COLUMNS = 500
COARSE_BINS = 8


def targets(rows: RowSet) -> Array:
    """[m, outputs]: the value, or a flag for each class."""
    y, classes = rows.data.y, len(rows.data.classes)
    return 1.0 * (y[:, None] == np.arange(classes)) if classes else y[:, None]


def features(rows: Features) -> Iterator[tuple[str, bool, Callable[[Features], Array]]]:
    """For each number and category: the user's column, whether it is ordered, and how to get its values."""
    for j, number in enumerate(rows.schema.numbers):
        yield number.column, True, lambda rows, j=j: rows.numbers[:, j]  # type: ignore[misc]
    for j, category in enumerate(rows.schema.categories):
        yield category.column, False, lambda rows, j=j: rows.codes[:, j]  # type: ignore[misc]


def bins(x: Array, count: int) -> Array:
    """Codes of up to `count` bins of equal size, or of each value if there are no more; then blanks."""
    present = np.sort(x[~np.isnan(x)])
    edges = np.unique(present)
    if len(edges) > count:
        edges = np.unique(present[(np.arange(1, count + 1) * len(present)) // count - 1])
    return np.where(np.isnan(x), len(edges), np.searchsorted(edges, x))


def _sums(codes: Array, y: Array, width: int) -> tuple[Array, Array]:
    sums = np.column_stack([np.bincount(codes, column, width) for column in y.T])
    return sums, np.bincount(codes, minlength=width)


def predict_from_one(x: Array, y: Array, new: Array, ordered: bool) -> Array:
    """The mean of `y` at each new value of one feature: by level, or along a line through fine bins."""
    overall = y.mean(axis=0)
    if not ordered:
        sums, counts = _sums(x, y - overall, max(x.max(), new.max()) + 1)
        return overall + (sums / np.maximum(counts, 1)[:, None])[new]
    blank = np.isnan(x)
    predicted = np.tile(y[blank].mean(axis=0) if blank.any() else overall, (len(new), 1))
    if not blank.all():
        codes = bins(x[~blank], max(len(x) // 5, 2))
        sums, counts = _sums(codes, np.column_stack([x, y])[~blank], codes.max() + 1)
        knots, *means = (sums[counts > 0] / counts[counts > 0, None]).T
        known = ~np.isnan(new)
        predicted[known] = np.column_stack([np.interp(new[known], knots, mean) for mean in means])
    return predicted


def strengths(rows: Features) -> dict[str, float]:
    """For each column, a z-score of how much the target's mean differs between its bins or levels."""
    rows = rows[:MOST_ROWS]
    y = targets(rows)
    y = (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-300)
    found = {vocabulary.column: np.inf for vocabulary in rows.schema.vocabularies}
    for column, ordered, values in features(rows):
        codes = bins(values(rows), COARSE_BINS) if ordered else values(rows)
        sums, counts = _sums(codes, y, codes.max() + 1)
        freedom = max(int(np.count_nonzero(counts)) - 1, 1) * max(y.shape[1] - 1, 1)
        chi2 = (sums**2 / np.maximum(counts, 1)[:, None]).sum() * max(y.shape[1] - 1, 1) / y.shape[1]
        z = ((chi2 / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) * (4.5 * freedom) ** 0.5  # Wilson-Hilferty
        found[column] = max(found.get(column, -np.inf), float(z))
    return found


def _forward_selection(x: Array, y: Array) -> list[int]:
    """Columns of `x` that least squares takes on in turn, while each gains more than the best of noise."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    gram, cross, left = x.T @ x, x.T @ y, float((y**2).sum())
    negligible, chosen = 1e-9 * np.diag(gram) + 1e-300, list[int]()
    while len(chosen) < min(len(x) / 3, 100):
        spread = np.diag(gram)
        gains = np.where(spread > negligible, (cross**2).sum(axis=1) / np.maximum(spread, negligible), 0)
        j = int(gains.argmax())
        outputs = max(y.shape[1] - 1, 1)
        if gains[j] <= (left / (len(x) - len(chosen))) * (1 + 2 * np.log(x.shape[1]) / outputs**0.5) + 1e-300:
            break
        chosen.append(j)
        slope, left = gram[:, j] / gram[j, j], max(left - float(gains[j]), 1e-12 * left)
        gram, cross = gram - np.outer(slope, gram[j]), cross - np.outer(slope, cross[j])
    return chosen


def weak_columns(train: Features) -> list[str]:
    """Columns that say nothing clear about the target, alone or beside the others in a linear model."""
    rows, names = train[:MOST_ROWS], dense_names(train.schema)
    strength = strengths(rows)
    useful = {column for column, z in strength.items() if z > LeakLimits.CLEAR_Z}
    if 0 < len(names) <= MOST_DENSE_COLUMNS or 0 < len(names) * len(rows) <= 10**6:
        useful |= {names[j][1] for j in _forward_selection(dense(rows, clip=True), targets(rows))}
    return [column for column in strength if column not in useful] if useful else []
