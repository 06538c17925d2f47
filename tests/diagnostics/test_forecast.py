import numpy as np
import pytest

from trynext.diagnostics.by_refitting.curve import CurvePoint, curve_sizes, summarise
from trynext.diagnostics.by_refitting.forecast import extrapolate, no_forecast_reason
from trynext.evaluation.scores import Estimate, Score
from trynext.report.learning_curve import learning_curve_figure

SIZES = curve_sizes(4000, 8, 10, 2 / 3)


def curve_of(loss, sizes=SIZES, noise=0.002, seed=0, rows=1000, group=None, higher_is_better=False):
    """Three draws at each size, whose means miss `loss(size)` by about `noise`."""
    rng, points = np.random.default_rng(seed), []
    for size in sizes:
        influence = noise * rows**0.5 * rng.normal(size=rows)
        value = loss(size) + influence.mean()
        scores = [Score(1 - value if higher_is_better else value, influence - influence.mean())] * 3
        points.append(CurvePoint(size, [Estimate(0.1, 0.09, 0.11)] * 3, scores))
    return summarise(points, np.arange(rows) if group is None else group, higher_is_better)


def power_law(size):
    return 0.3 + 5 * size**-0.5


def test_sizes_ascend_to_the_total_and_skip_what_is_impossible():
    assert curve_sizes(1600, 5, 10) == [100, 200, 400, 800, 1600]
    assert curve_sizes(15, 8, 8) == [8, 15]
    assert curve_sizes(1, 8, 5) == [1]


@pytest.mark.parametrize("exponent", [0.25, 0.5, 1.0])
def test_the_forecast_follows_a_power_law(exponent):
    def loss(size):
        return 0.3 + 0.1 * (size / 4000) ** -exponent

    for step in extrapolate(curve_of(loss)).forecasts():
        true = loss(4000) - loss(4000 * step.factor)
        assert step.low < true < step.high
        assert step.gain == pytest.approx(true, rel=0.35)


def test_a_flat_curve_promises_nothing():
    gain = extrapolate(curve_of(lambda size: 0.4)).gain(4)
    assert gain.low < 0 < gain.high < 0.02


def test_no_gain_exceeds_the_loss():
    assert extrapolate(curve_of(lambda size: 400 / size)).gain(64).high <= 0.11


@pytest.mark.parametrize(
    ("curve", "reason"),
    [
        (curve_of(power_law, sizes=[2000, 4000]), "few_points"),
        (curve_of(power_law, rows=8), "few_points"),
        (curve_of(lambda size: 0.3 + size / 20_000), "rising"),
        (curve_of(lambda size: 0.6 if size < 2500 else 0.2), "failed_back_test"),
        (curve_of(power_law, noise=0.12), "noisy"),
        (curve_of(lambda size: 0.0, noise=0), "exact"),
        (curve_of(lambda size: np.nan if size < 300 else 0.3), "unscored"),
    ],
)
def test_an_ill_behaved_curve_is_declined(curve, reason):
    assert extrapolate(curve) is None
    assert no_forecast_reason(curve) == reason


def test_rows_needed_bracket_the_truth_or_are_out_of_reach():
    extrapolation = extrapolate(curve_of(power_law))
    needed = extrapolation.factors_needed(power_law(4000) - power_law(6000))
    assert 1 < needed.low < 1.5 < needed.high < np.inf
    assert extrapolation.factors_needed(0.35).low == np.inf


def test_rows_of_one_group_count_once():
    influence = np.repeat(np.random.default_rng(0).normal(size=50), 20)
    points = [CurvePoint(100, [Estimate(0, 0, 0)], [Score(1.0, influence - influence.mean())])]
    apart, together = (
        summarise(points, group).cv_margin[0] for group in (np.arange(1000), np.arange(1000) // 20)
    )
    assert together / apart == pytest.approx(20**0.5, rel=0.05)


@pytest.mark.parametrize("higher_is_better", [False, True])
def test_the_figure_draws_the_forecast_on_from_the_last_point(higher_is_better):
    curve = curve_of(power_law, higher_is_better=higher_is_better)
    table = learning_curve_figure(curve, "F1", extrapolate(curve)).table
    ahead, cv = (np.array(table["series"]) == name for name in ("CV forecast", "CV"))
    assert table["rows"][ahead].tolist() == [4000, 8000, 16000]
    assert table["value"][ahead][0] == table["value"][cv][-1]
    assert ((np.diff(table["value"][ahead]) > 0) == higher_is_better).all()
    assert (table["low"] <= table["value"]).all() and (table["value"] <= table["high"]).all()
