"""Diagnostics of predictions that were made elsewhere: no split, encoder or model of ours is at hand."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from trynext.data.dataset import Dataset
from trynext.data.readers.frames import from_frame
from trynext.diagnostics.from_predictions.calibration import calibration
from trynext.diagnostics.from_predictions.confusion import confusion_matrix
from trynext.diagnostics.from_predictions.slices import error_slices
from trynext.diagnostics.from_predictions.suspect_labels import suspects
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import LOG_LOSS, RMSE

ROWS, HALF = 4000, 2000
RANDOM = np.random.default_rng(0)
REGIONS = ["east", "north", "south"]
# East is rarest in one half and commonest in the other, so each alone would give it another code.
FRAME = pd.DataFrame(
    {
        "x": RANDOM.normal(size=ROWS),
        "region": np.concatenate(
            [RANDOM.choice(REGIONS, HALF, p=p) for p in ([0.2, 0.5, 0.3], [0.4, 0.25, 0.35])]
        ),
    }
)
X, EAST = FRAME.x.to_numpy(), (FRAME.region == "east").to_numpy()
CHANCE = 1 / (1 + np.exp(-4 * X))
LABELS = (RANDOM.random(ROWS) < CHANCE).astype(np.int64)


def evaluation_of(y, predictions, metric, classes=()):
    row = np.arange(ROWS)
    return Evaluation(Dataset(from_frame(FRAME), tuple(FRAME), y, row, row, classes), predictions, metric)


def of_labels(y):
    return evaluation_of(y, np.c_[1 - CHANCE, CHANCE], LOG_LOSS, ("no", "yes"))


def of_numbers(y):
    return evaluation_of(y, X, RMSE)


NOISE = RANDOM.normal(0, 0.3, ROWS)
GUESSES = np.where(EAST, RANDOM.integers(2, size=ROWS), LABELS)


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        (of_labels(LABELS), of_labels(GUESSES)),
        (of_numbers(X + NOISE), of_numbers(X + NOISE * (1 + 4 * EAST))),
    ],
    ids=["classes", "numbers"],
)
def test_a_planted_slice_is_found_on_one_half_and_confirmed_on_the_other(sound, faulty):
    assert not error_slices(sound[:HALF], sound[HALF:])
    first = error_slices(faulty[:HALF], faulty[HALF:])[0]
    assert first.slice.rule == "region = east"
    np.testing.assert_array_equal(first.inside, EAST[HALF:])
    assert min(first.slice.examples) >= HALF and EAST[list(first.slice.examples)].all()


def test_wrong_labels_and_values_head_the_suspects():
    wrong = np.isin(np.arange(ROWS), np.flatnonzero(np.abs(X) > 2)[::10])
    flipped, mistyped = of_labels(np.where(wrong, X < 0, LABELS)), of_numbers(X + NOISE + 10 * wrong)
    for evaluation in (flipped, mistyped):
        assert set(suspects(evaluation[::-1])["row"][: wrong.sum()]) == set(np.flatnonzero(wrong))


def test_true_probabilities_are_calibrated_until_a_region_is_guessed():
    true = calibration(of_labels(LABELS))
    assert sum(true.rows) == ROWS and not true.clearly_off
    assert {0, len(true.rows) - 1} <= set(calibration(of_labels(GUESSES)).clearly_off)


def test_the_confusion_matrix_is_that_of_scikit_learn():
    expected = metrics.confusion_matrix(GUESSES, CHANCE >= 0.5)
    np.testing.assert_array_equal(confusion_matrix(of_labels(GUESSES)), expected)
