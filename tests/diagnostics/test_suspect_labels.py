import numpy as np
import pytest
from scipy.special import expit

from trynext.data.dataset import NO_CELLS, Dataset
from trynext.diagnostics.from_predictions.suspect_labels import flipped_share
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import LOG_LOSS


def shares(chance, rows=1000, runs=40):
    """What is reported of labels that are drawn with `chance(x)`, by a model that knows it."""
    found, row = [], np.arange(rows)
    for rng in map(np.random.default_rng, range(runs)):
        x = rng.normal(size=rows)
        y, p = (rng.random(rows) < chance(x)).astype(int), chance(x) + 1e-6 * x
        data = Dataset(NO_CELLS, (), y, row, row, ("no", "yes"))
        found.append(flipped_share(Evaluation(data, np.column_stack([1 - p, p]), LOG_LOSS)))
    return [each.value for each in found if each]


CHANCY = {
    "overlapping classes": lambda x: expit(2 * x),
    "a weak signal": lambda x: expit(0.8 * x),
    "a rare event": lambda x: expit(0.5 * x - 2.5),
    # A flight that leaves on time may yet be late, but one that leaves late cannot be on time.
    "a floor on one side": lambda x: 0.08 + 0.92 * expit(8 * (x - 0.7)),
    # Most men died, and of the women nearly all in the upper classes lived.
    "a few kinds of row": lambda x: np.array([0.13, 0.35, 0.55, 0.96])[np.digitize(x, [0.1, 0.4, 0.85])],
}


def test_chancy_outcomes_are_seldom_called_wrong_labels():
    alarms = {name: len(shares(chance)) for name, chance in CHANCY.items()}
    assert sum(alarms.values()) < 0.025 * 40 * len(CHANCY), alarms


def test_flipped_labels_are_found_and_counted():
    found = shares(lambda x: 0.08 + 0.84 * expit(20 * x))
    assert len(found) >= 34
    assert np.mean(found) == pytest.approx(0.08, abs=0.01)
