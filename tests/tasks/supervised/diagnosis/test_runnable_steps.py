"""Steps with overrides: new features, leaving out suspect rows, and the refit on all rows."""

import numpy as np
import pytest
from diagnosed import LINE, diagnosed, diagnosed_in_full, findings, plane, table

SEARCHING = (*LINE, "effort.features=1", "split.folds=4")


def step_with(result, key):
    return next(step for step in result.advice if step.overrides and step.overrides[0].startswith(key))


def test_a_feature_comes_first_with_a_figure_and_gains_what_it_promised():
    frame = table(lambda x, rng: x[:, 0] * x[:, 1] + plane(x, rng), rows=500)
    result = diagnosed(frame, *SEARCHING)
    step = result.advice[0]
    assert step.overrides in (("features.add=['x0 * x1']",), ("features.add=['x1 * x0']",))
    assert step.proven and not step.leak
    figure = next(each for each in result.outcomes["diagnose"].figures if each.name == "new_feature_1")
    assert np.corrcoef(figure.table["feature"], figure.table["value"])[0, 1] > 0.95
    after = diagnosed(frame, *SEARCHING, *step.overrides)
    assert step.low < result.metrics["cv"]["rmse"] - after.metrics["cv"]["rmse"] < step.high
    assert not any(each.proven and "features" in each.overrides[0] for each in after.advice)


def test_the_gain_is_measured_on_rows_that_were_not_searched():
    frame = table(lambda x, rng: x[:, 0] * x[:, 1] + plane(x, rng), rows=400)
    step = diagnosed_in_full(frame, *LINE, "effort.features=1")[1].features
    assert not set(step.search.searched.data.row) & set(step.measured.after.data.row)


def test_a_formula_that_gives_the_target_is_a_likely_leak():
    result = diagnosed(table(lambda x, rng: x[:, 0] * x[:, 1], rows=400), *SEARCHING)
    assert step_with(result, "features.add").leak
    assert set(findings(result, "leak")[0].columns) == {"x0", "x1"}


def test_quick_does_not_search():
    assert diagnosed_in_full(table(plane, rows=200), *LINE)[1].features is None


def test_leaving_out_suspect_rows_is_measured_and_scores_them_still():
    def typos(x, rng):
        return plane(x, rng, 0.1) + 60 * (rng.random(len(x)) < 0.04)

    frame, keys = table(typos, rows=600), (*LINE, "select.lambdas=[0]", "select.widen=false")
    result, found = diagnosed_in_full(frame, *keys)
    (step,) = found.further.measured
    after = diagnosed(frame, *keys, "select.drop_suspects=true")
    assert step.remedy.overrides == {"select.drop_suspects": True}
    assert step.after.score().value == pytest.approx(after.metrics["cv"]["rmse"], rel=0.02)
    clean = frame.y < 30
    errors = [
        (each.model.predict(frame)["prediction"] - frame.y)[clean].abs().mean() for each in (result, after)
    ]
    assert errors[1] < 0.2 < errors[0]


def test_the_refit_on_all_rows_is_a_forecast_and_so_not_proven():
    frame = table(plane, rows=300, width=40)
    step = step_with(diagnosed(frame, *LINE), "select.refit")
    assert step.gain > 0 and not step.proven
    assert diagnosed_in_full(frame, *LINE, *step.overrides)[1].refit is None
