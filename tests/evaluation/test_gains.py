import numpy as np
import pytest

from trynext.evaluation.joint_gains import joint_gains
from trynext.evaluation.metrics import RMSE


@pytest.mark.parametrize("group_size", [1, 4])
def test_among_many_equal_candidates_a_clear_winner_is_rare(group_size):
    rng, group = np.random.default_rng(0), np.arange(600) // group_size

    def score():
        return RMSE(np.zeros(len(group)), rng.normal(size=group[-1] + 1)[group])

    runs = (joint_gains(RMSE, [score() for _ in range(8)], score(), group) for _ in range(100))
    assert sum(any(gain.low > 0 for gain in gains) for gains in runs) <= 6


def test_candidates_that_act_alike_count_as_one():
    rng, y, group = np.random.default_rng(0), np.zeros(500), np.arange(500)
    own, other = RMSE(y, rng.normal(size=500)), RMSE(y, 0.8 * rng.normal(size=500))
    (alone,), among_copies = (joint_gains(RMSE, [other] * count, own, group) for count in (1, 8))
    assert 0 < alone.low < 0.2 < alone.high
    assert among_copies[0].low == pytest.approx(alone.low, abs=0.015)
