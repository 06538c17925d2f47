import numpy as np
import pandas as pd
import pytest
from diagnosed import LINE, LOGIT, diagnosed, diagnosed_in_full, findings, labels, plane, saddle, table


def test_a_sum_that_gives_away_the_target_is_named_with_the_run_without_it():
    frame = table(plane, 500)
    frame["part"] = np.random.default_rng(1).normal(size=len(frame))
    frame["the rest"] = frame.y - frame.part
    result, found = diagnosed_in_full(frame, *LINE)
    (leak,) = findings(result, "leak")
    assert leak.urgent and set(leak.columns) == {"part", "the rest"}
    assert "leak" in result.headline
    without = diagnosed(frame, *LINE, *result.advice[0].overrides)
    assert found.assessment.fit.is_exact
    assert found.leak.without.fit.cv.value == pytest.approx(without.metrics["cv"]["rmse"])
    assert found.leak.without.verdict.name == without.verdict and without.headline in leak.message
    assert not findings(without, "leak")


def test_a_category_that_nearly_repeats_the_label_is_a_leak():
    frame = table(lambda x, rng: labels(plane(x, rng), rng))
    noisy = np.random.default_rng(1).random(len(frame)) < 0.02
    frame["status"] = np.where((frame.y == "yes") ^ noisy, "closed", "open")
    assert findings(diagnosed(frame, *LOGIT), "leak")[0].columns == ("status",)


def test_identifiers_and_copies_are_reported_and_copies_stay_together():
    frame = table(plane, 400)
    frame = pd.concat([frame, frame[:100]], ignore_index=True).assign(key=[f"K-{k:05}" for k in range(500)])
    result = diagnosed(frame, *LINE)
    assert findings(result, "identifier")[0].columns == ("key",)
    assert findings(result, "duplicates")
    parts = result.outcomes["split"].parts
    assert (parts[:100] == parts[400:]).all()


def test_accuracy_on_skewed_classes_stands_beside_the_majority():
    frame = table(lambda x, rng: labels(plane(x, rng, 0) - 1.6, rng))
    result = diagnosed(frame, *LOGIT)
    majority = 1 - result.outcomes["split"].cv.y.mean()
    assert f"'no' is right on {majority:.1%}" in findings(result, "skew")[0].message


def grouped():
    group = np.random.default_rng(1).permutation(800) // 8
    frame = table(lambda x, rng: plane(x, rng, 0.2) + 1.5 * rng.normal(size=100)[group])
    return frame.assign(patient=[f"P{k}" for k in group])


def drifting():
    frame = table(lambda x, rng: plane(x, rng) + 0.1 * rng.normal(size=len(x)).cumsum())
    return frame.assign(day=pd.date_range("2020-01-01", periods=len(frame)))


@pytest.mark.parametrize(
    ("frame", "kind", "key", "column"),
    [(grouped(), "groups", "split.group", "patient"), (drifting(), "time_order", "split.time", "day")],
)
def test_dependent_rows_are_reported_until_the_split_respects_them(frame, kind, key, column):
    result = diagnosed(frame, *LINE)
    (finding,) = findings(result, kind)
    assert (f"{key}={column}",) in [step.overrides for step in result.advice]
    assert finding.columns == (column,) and key in finding.message
    assert not findings(diagnosed(frame, *LINE, f"{key}={column}"), kind)


def test_a_rising_target_is_drift_and_not_overfitting():
    frame = table(lambda x, rng: saddle(x, rng) + np.linspace(0, 3, len(x)) ** 2 / 2)
    frame["day"] = pd.date_range("2020-01-01", periods=len(frame))
    result, found = diagnosed_in_full(frame, *LINE, "split.time=day", "data.drop=[day]")
    assert findings(result, "drift") and found.drift.predicted < found.drift.actual
    assert result.verdict not in ("high_variance", "both")


@pytest.mark.parametrize(
    ("file", "target", "model", "kind", "columns"),
    [
        ("bikeshare", "count", LINE, "leak", {"casual", "registered"}),
        ("telco_churn", "Churn", LOGIT, "identifier", {"customerID"}),
    ],
)
def test_real_traps_are_found_and_no_others(reference, file, target, model, kind, columns):
    frame = pd.read_csv(reference / "tables" / f"{file}.csv", nrows=1500).rename(columns={target: "y"})
    alarms = [each for each in diagnosed(frame, *model).findings if each.kind in ("leak", "identifier")]
    assert {(each.kind, column) for each in alarms for column in each.columns} == {(kind, c) for c in columns}
