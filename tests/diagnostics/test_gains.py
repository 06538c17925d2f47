import numpy as np
import pytest

from trynext.diagnostics.gains import joint_gains
from trynext.numerics.metrics import METRICS

RMSE = METRICS["rmse"]


@pytest.mark.parametrize("group_size", [1, 4])
def test_among_many_equal_rivals_a_clear_winner_is_rare(group_size):
    rng, unit = np.random.default_rng(0), np.arange(600) // group_size

    def score():
        return RMSE(np.zeros(len(unit)), rng.normal(size=unit[-1] + 1)[unit])

    runs = (joint_gains(RMSE, [score() for _ in range(8)], score(), unit) for _ in range(100))
    assert sum(any(gain.low > 0 for gain in gains) for gains in runs) <= 6


def test_rivals_that_act_alike_count_as_one():
    rng, y, unit = np.random.default_rng(0), np.zeros(500), np.arange(500)
    own, rival = RMSE(y, rng.normal(size=500)), RMSE(y, 0.8 * rng.normal(size=500))
    (alone,), among_copies = (joint_gains(RMSE, [rival] * count, own, unit) for count in (1, 8))
    assert 0 < alone.low < 0.2 < alone.high
    assert among_copies[0].low == pytest.approx(alone.low, abs=0.015)
