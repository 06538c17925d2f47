import numpy as np
import pandas as pd
import pytest
from made_up import settings_for

from trynext.data.dataset import Dataset
from trynext.data.readers.frames import from_frame
from trynext.diagnostics.by_refitting.refitter import Refitter
from trynext.evaluation.metrics import RMSE
from trynext.evaluation.splitters import splitter_for
from trynext.models.learner import Learner, Model
from trynext.models.with_features import WithFeatures

ROWS = 120


class Echo(Model):
    """Its number as its encoder scales it, or NaN at a level that the encoder knows."""

    def predict(self, rows):
        (number,), (category,) = rows.schema.numbers, rows.schema.categories
        is_new = rows.codes[:, 0] == len(category.levels)
        return np.where(is_new, (rows.numbers[:, 0] - number.mean) / number.scale, np.nan)


class EchoLearner(Learner):
    def fit(self, train, grid, sizes):
        return [[Echo() for _ in sizes] for _ in grid]


@pytest.mark.parametrize("by_time", [False, True])
def test_a_folds_features_are_fitted_on_its_training_rows_alone(by_time):
    row = np.arange(ROWS)
    # Each block has its own mean and spread, and each group its own level.
    x, group = np.exp(row / 30), row // 10
    table = from_frame(pd.DataFrame({"x": x, "shop": [f"shop {k}" for k in group]}))
    data = Dataset(table, ("x", "shop"), x, row, group, time=-row if by_time else None)
    settings = settings_for("linear")
    found = Refitter(WithFeatures(EchoLearner(settings), settings), {}, data, data[:0], RMSE).out_of_fold(4)

    expected = {}
    for fold in splitter_for(data, 4).folds(data):
        seen = x[fold.train]
        expected |= {k: (x[k] - seen.mean()) / seen.std(ddof=1) for k in fold.held_out.tolist()}
    assert len(expected) == (80 if by_time else ROWS)
    assert dict(zip(found.data.row.tolist(), found.predictions, strict=True)) == pytest.approx(expected)
