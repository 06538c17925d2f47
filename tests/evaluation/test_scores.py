import numpy as np
import pytest
from sklearn import metrics as reference_metrics

from trynext.evaluation import scores
from trynext.evaluation.intervals import interval, positive_interval, share_interval, standard_error
from trynext.evaluation.metrics import METRICS


def two_classes(seed, rows=200):
    rng = np.random.default_rng(seed)
    p = rng.uniform(0.02, 0.98, rows).round(rng.integers(2, 4))  # rounding makes ties
    return (rng.random(rows) < p).astype(int), np.column_stack([1 - p, p])


@pytest.mark.parametrize("seed", range(10))
def test_metrics_agree_with_scikit_learn(seed):
    y, p = two_classes(seed)
    expected = {
        "log_loss": reference_metrics.log_loss(y, p),
        "error": 1 - reference_metrics.accuracy_score(y, p[:, 1] >= 0.5),
        "f1": reference_metrics.f1_score(y, p[:, 1] >= 0.5),
        "roc_auc": reference_metrics.roc_auc_score(y, p[:, 1]),
        "average_precision": reference_metrics.average_precision_score(y, p[:, 1]),
    }
    assert {name: METRICS[name](y, p).value for name in expected} == pytest.approx(expected)
    assert scores.r2(y, p[:, 1]).value == pytest.approx(reference_metrics.r2_score(y, p[:, 1]))


@pytest.mark.parametrize("seed", range(10))
def test_no_threshold_beats_the_best(seed):
    y, p = two_classes(seed, rows=60)
    actual, score = y == 1, p[:, 1]
    weights = np.where(actual, 0.4, 1.0)
    best = scores.f1(actual, score >= scores.best_threshold(actual, score, weights), weights).value
    assert best == pytest.approx(max(scores.f1(actual, score >= t, weights).value for t in score))


@pytest.mark.parametrize("name", ["log_loss", "error", "f1", "roc_auc", "average_precision"])
def test_influences_give_the_spread_seen_over_fresh_samples(name):
    measured = [METRICS[name](*two_classes(seed)) for seed in range(300)]
    claimed = np.mean([standard_error(score.influence, np.arange(200))[0] for score in measured])
    assert claimed == pytest.approx(np.std([score.value for score in measured]), rel=0.15)


def test_copies_of_rows_do_not_narrow_an_interval():
    losses = np.random.default_rng(0).exponential(size=50)
    once = interval(scores.mean(losses), np.arange(50))
    tenfold = interval(scores.mean(np.repeat(losses, 10)), np.repeat(np.arange(50), 10))
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))


def test_a_perfect_share_of_few_rows_is_not_certain():
    estimate = share_interval(scores.mean(np.ones(20)), np.arange(20), 20)
    assert 0.75 < estimate.low < 0.9
    assert estimate.high == 1


def test_a_loss_from_one_group_has_no_bounds():
    found = positive_interval(scores.mean(np.array([1.0, 2.0, 4.0])), np.zeros(3, int))
    assert (found.low, found.high) == (0, np.inf)
