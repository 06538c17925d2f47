"""Training and CV rows for timing linear fits. Each name gives a function that makes them."""

from functools import partial

import numpy as np
from sklearn.datasets import make_classification, make_friedman1

from benchmarks.inputs import score_tables
from trynext.features.encoder import rows_from_arrays


def _parts(x, y, classes):
    whole, rows = rows_from_arrays(x, y, classes), len(y)
    return whole[: rows * 6 // 10], whole[rows * 6 // 10 : rows * 8 // 10]


def _friedman(rows):
    return _parts(*make_friedman1(rows, n_features=8, noise=1.0, random_state=rows), 0)


def _clusters(rows):
    options = {"n_features": 8, "n_informative": 6, "n_redundant": 0, "flip_y": 0.05}
    return _parts(*make_classification(rows, random_state=rows, **options), 2)


def _planes(rows, columns, classes, noise=1.0, spoil=np.asarray):
    """A linear truth on correlated columns, which `spoil` then changes."""
    generator = np.random.default_rng(rows)
    x = generator.normal(size=(rows, columns))
    x += x[:, :4] @ generator.normal(size=(4, columns)) / 2
    z = x @ generator.normal(size=(columns, classes or 1)) * 2 / columns**0.5
    z += noise * generator.gumbel(size=z.shape)
    return _parts(spoil(x), z.argmax(axis=1) if classes else z[:, 0], classes)


def _with_copies(x):
    return np.column_stack([x, x[:, :2], np.ones(len(x))])


def _from_file(problems, name):
    split = next(problem for problem in problems() if problem.name == name).prepared()[1]
    return split.train, split.cv


def _files(problems, *names):
    return {name: partial(_from_file, problems, name) for name in names}


ORDINARY = {
    **{f"friedman_{rows}": partial(_friedman, rows) for rows in (5_000, 50_000, 400_000)},
    **{f"clusters_{rows}": partial(_clusters, rows) for rows in (5_000, 50_000, 400_000)},
    **_files(score_tables.reference, "california_housing", "bikeshare", "telco_churn", "mammography"),
    **_files(score_tables.demos, "adult"),
    **_files(score_tables.unseen, "randhie", "default"),
}
AWKWARD = {
    "square_values": partial(_planes, 3334, 2000, 0),
    "copied_columns": partial(_planes, 10_000, 5, 0, spoil=_with_copies),
    "huge_mean": partial(_planes, 10_000, 8, 0, spoil=partial(np.add, 1e9)),
    "square_classes": partial(_planes, 3334, 2000, 2),
    "100_classes": partial(_planes, 10_000, 30, 100),
    "separable": partial(_planes, 10_000, 8, 2, noise=0),
    **_files(score_tables.reference, "letter", "sms_spam"),
}
