import numpy as np
import pytest
from diagnosed import LINE, LOGIT, diagnosed, diagnosed_in_full, findings, labels, plane, saddle, table

from trynext.errors import InputError

LOOSE = ("select.lambdas=[0.01]", "select.widen=false")


def factors_for_goal(found):
    """How many times the rows it would take to reach diagnose.goal."""
    return found.assessment.extrapolation.factors_needed(found.assessment.fit.shortfall.value)


def few_that_count(x, rng):
    return plane(x[:, :3], rng)


def bent_and_wide(x, rng):
    return np.abs(x[:, 0]) + 0.5 * x[:, 1] + 0.2 * rng.normal(size=len(x))


FAULTS = {
    "straight": ("high_bias", table(saddle), LINE),
    "classes": ("high_bias", table(lambda x, rng: labels(saddle(x, rng), rng)), LOGIT),
    "penalised": ("high_bias", table(plane), (*LINE, "select.lambdas=[3000]", "select.widen=false")),
    "stunted": ("high_bias", table(saddle), ("model=boosted_trees", "trees.rounds=4")),
    "idle columns": ("high_variance", table(few_that_count, 300, 90), (*LINE, *LOOSE)),
    "bent and wide": ("both", table(bent_and_wide, 400, 70), (*LINE, *LOOSE)),
}


@pytest.mark.parametrize(("verdict", "frame", "overrides"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_its_remedy_gains_what_was_promised(verdict, frame, overrides):
    before = diagnosed(frame, *overrides)
    assert before.verdict == verdict
    step = next(step for step in before.advice if step.overrides)
    after = diagnosed(frame, *overrides, *step.overrides)
    metric = before.outcomes["select"].metric
    assert before.metrics["cv"][metric] - after.metrics["cv"][metric] == pytest.approx(step.gain)
    assert after.metrics["test"][metric] < before.metrics["test"][metric]
    assert ("accuracy" in step.detail) == (metric == "log_loss")


@pytest.mark.parametrize(
    ("target", "model"), [(plane, LINE), (lambda x, rng: labels(plane(x, rng, 0), rng), LOGIT)]
)
def test_a_right_model_is_left_alone(target, model):
    result = diagnosed(table(target, 1200), *model)
    assert result.verdict == "good_fit"
    assert not (result.slices or result.findings or any(step.overrides for step in result.advice))
    assert len(result.outcomes["diagnose"].did_not_help) >= 3


def test_noise_has_no_signal_and_no_forecast():
    result = diagnosed(table(lambda x, rng: rng.normal(size=len(x))))
    assert result.verdict == "no_signal"
    assert findings(result, "baseline")
    assert not (result.forecast or result.slices or len(result.suspects))


def test_a_handful_of_rows_is_inconclusive():
    result = diagnosed(table(lambda x, rng: np.resize(list("abcd"), len(x)), 25))
    assert result.verdict == "inconclusive"
    assert not any(step.overrides for step in result.advice)


def test_a_booster_that_memorises_with_a_flat_curve_is_not_sent_for_rows():
    from sklearn.ensemble import GradientBoostingRegressor

    frame = table(lambda x, rng: 2.0 * (x[:, 0] > 0) + 0.6 * rng.normal(size=len(x)), 1200, 2)
    booster = GradientBoostingRegressor(n_estimators=4, learning_rate=1, max_depth=None, random_state=0)
    result = diagnosed(frame, model=booster)
    assert result.metrics["train"]["rmse"] < 0.01
    assert result.advice[0].overrides
    assert not any("more rows" in step.action for step in result.advice)


def test_the_tolerance_decides_what_is_a_fault():
    frame = table(lambda x, rng: plane(x, rng) + 0.25 * x[:, 0] ** 2, 1500)
    verdicts = [diagnosed(frame, *LINE, f"diagnose.tolerance={share}").verdict for share in (0.05, 0.5)]
    assert verdicts == ["high_bias", "good_fit"]


def test_the_forecast_covers_what_least_squares_gains_and_the_rows_that_a_goal_needs():
    width, noise = 60, 0.5

    def expected_rmse(rows):
        return noise * (1 + width / (rows - width - 1)) ** 0.5

    frame = table(plane, 400, width)
    now = diagnosed(frame, *LINE).metrics["cv"]["rmse"]
    gain = expected_rmse(240) - expected_rmse(480)
    result, found = diagnosed_in_full(frame, *LINE, f"diagnose.goal={now - gain}")
    assert result.verdict == "high_variance"
    assert [step.factor for step in result.forecast] == [2, 4]
    for step in result.forecast:
        assert step.low < expected_rmse(240) - expected_rmse(240 * step.factor) < step.high
    assert 1 < factors_for_goal(found).value < np.inf


def test_a_goal_below_the_noise_is_out_of_reach():
    result, found = diagnosed_in_full(table(plane), *LINE, "diagnose.goal=0.2")
    assert result.verdict == "high_bias"
    assert factors_for_goal(found).low == np.inf
    assert "features" in result.advice[0].action


def test_a_goal_outside_the_metric_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        diagnosed(table(lambda x, rng: labels(x[:, 0], rng), 100), *LOGIT, "metric=f1", "diagnose.goal=90")


def test_a_threshold_that_spoils_f1_is_moved():
    frame = table(lambda x, rng: labels(plane(x, rng, 0) - 1, rng), 1200)
    result = diagnosed(frame, *LOGIT, "metric=f1", "select.threshold=0.95")
    assert ("select.threshold=f1",) in [step.overrides for step in result.advice]
