"""Conclusions agree with the numbers beside them."""

import numpy as np
import pandas as pd
import pytest
from diagnosed import LINE, LOGIT, diagnosed, diagnosed_in_full, findings, labels, plane, table

from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy
from trynext.report.supervised.advice import in_order
from trynext.report.supervised.verdict import headline
from trynext.tasks.outcomes import Advice

FOLDS = "split.folds=auto"


def figure(result, stage, name):
    return pd.DataFrame(next(each for each in result.outcomes[stage].figures if each.name == name).table)


def test_a_strong_model_is_sent_for_rows_that_cut_its_small_error():
    result = diagnosed(table(lambda x, rng: plane(x, rng, 0.1), 250, 40), *LINE, FOLDS)
    assert result.metrics["test"]["r2"] > 0.95
    assert result.verdict == "high_variance"
    assert result.forecast[1].gain > 0.04 * result.metrics["cv"]["rmse"]


def test_skewed_classes_with_like_train_and_cv_scores_do_not_overfit():
    result = diagnosed(table(lambda x, rng: labels(0.25 * x[:, 0] - 0.8, rng), 1500), *LOGIT, FOLDS)
    assert result.verdict == "good_fit"
    assert not any("more rows" in step.action for step in result.advice)


def test_a_clear_gain_from_features_is_bias():
    _, found = diagnosed_in_full(table(plane, 500), *LINE)
    step, error = Remedy("Add a / b", {}), found.assessment.fit.cv.value
    large, small = (
        found.assessment.with_features(step, Estimate(share * error, 0.001, error)) for share in (0.2, 0.02)
    )
    assert (found.assessment.verdict.name, large.verdict.name) == ("good_fit", "high_bias")
    assert small.verdict.name == "good_fit"
    assert headline(small) != headline(found.assessment)


def test_what_can_be_run_comes_before_what_must_be_collected():
    steps = [Advice("rows", 3, 1, 5), Advice("likely", 2, -1, 5, ("a=1",)), Advice("sure", 1, 1, 1, ("b=1",))]
    assert [step.action for step in in_order(steps)] == ["sure", "likely", "rows"]


@pytest.mark.parametrize("folds", ["split.folds=1", FOLDS])
def test_a_year_of_rows_does_not_count_as_one_row(folds):
    frame = table(plane, 750).assign(year=2019 + np.arange(750) % 5)
    result, found = diagnosed_in_full(frame, *LINE, "split.time=year", folds)
    assert result.verdict == "good_fit"
    assert not findings(result, "baseline")
    assert all(
        fold.train.data.time.max() < fold.cv.data.time.min() for fold in found.assessment.experiment.folds
    )


def test_losing_to_each_stores_mean_is_the_headline():
    rng, (week, store) = np.random.default_rng(0), np.divmod(np.arange(60 * 15), 15)
    dates = pd.Timestamp("2020-01-03") + pd.to_timedelta(7 * week, "D")
    y = rng.normal(100, 20, 15)[store] + rng.normal(0, 4, len(store))
    frame = pd.DataFrame({"date": dates, "store": store, "y": y})
    result, found = diagnosed_in_full(frame, *LINE, "split.time=date", FOLDS)
    assert result.verdict in ("high_bias", "both")
    assert result.headline.startswith("Worse than each store's mean")
    assert found.assessment.naive.best.evaluation.score().value == pytest.approx(4, rel=0.1)
    assert any(step.gain > 8 for step in result.advice if "features.add" in "".join(step.overrides))
    plotted = figure(result, "diagnose", "error_over_time").pivot(
        index="time", columns="forecast", values="score"
    )
    assert (plotted["the model"] > plotted["each store's mean"]).all()


def test_dropping_columns_cures_no_bias_and_dropped_times_are_not_plotted():
    frame = table(plane, 300).assign(
        day=1000 + np.arange(300), idle=np.random.default_rng(1).normal(size=300)
    )
    result, found = diagnosed_in_full(frame, *LINE, "split.time=day", "data.drop=[day]")
    drops = [each for each in found.assessment.fit.remedies if "data.drop" in each.remedy.overrides]
    assert [each.cures for each in drops] == ["variance"]
    assert figure(result, "diagnose", "error_over_time").time.max() < 1000


def test_a_hundred_rows_show_that_a_line_beats_a_constant():
    rng = np.random.default_rng(0)
    x = 5 + rng.exponential(3.5, 97)
    result = diagnosed(pd.DataFrame({"x": x, "y": 1.2 * x + 2.5 * rng.standard_t(5, 97)}), *LINE, FOLDS)
    assert result.verdict != "inconclusive"
    assert not findings(result, "baseline")


def test_training_rows_of_one_class_are_no_good_fit():
    frame = table(plane, 300).assign(day=np.arange(300) // 2)
    frame["y"] = np.where((frame.day < 95) | ((frame.day < 120) & (frame.x0 > 0)), "old", "new")
    result, found = diagnosed_in_full(frame, *LOGIT, "split.time=day", FOLDS)
    assert (result.verdict, found.assessment.verdict.doubt) == ("inconclusive", "one_class")


def test_regularising_less_cannot_win_by_regularising_more():
    frame = table(lambda x, rng: plane(x, rng, 1.5), 150, 60)
    _, found = diagnosed_in_full(frame, *LINE, "select.lambdas=[0.1]")
    chosen = {each.remedy.action: each.finalist.candidate.params for each in found.assessment.fit.remedies}
    assert chosen["Regularise more"]["lambda"] > 0.1
    assert chosen.get("Regularise less", {"lambda": 0})["lambda"] < 0.1


def test_the_equation_gives_the_odds_of_1_though_0_is_rarer():
    frame = table(lambda x, rng: (2 * x[:, 0] + 1 + rng.logistic(size=len(x)) > 0).astype(int), 400, 1)
    result = diagnosed(frame, *LOGIT)
    intercept, slope = figure(result, "train", "coefficients").coefficient
    expected = result.model.predict(frame[["x0"]]).probability_1
    assert (1 / (1 + np.exp(-intercept - slope * frame.x0))).tolist() == pytest.approx(
        expected.tolist(), abs=1e-5
    )
