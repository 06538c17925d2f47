import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from trynext.contracts.job import Job
from trynext.contracts.learner import Model
from trynext.contracts.outcomes import Candidate
from trynext.contracts.settings import Settings
from trynext.features.encoder import rows_from_arrays
from trynext.report.page import render
from trynext.tables.frames import from_frame
from trynext.tasks.supervised import errors, split
from trynext.tasks.supervised.calibration import calibration
from trynext.tasks.supervised.confusion import confusion, precision_recall
from trynext.tasks.supervised.outcomes import Finalist, SupervisedSelection
from trynext.tasks.supervised.residuals import residuals


def calibrated(seed, rows=2000, shift=-1.0):
    rng = np.random.default_rng(seed)
    z = 2 * rng.normal(size=rows) + shift
    chance = 1 / (1 + np.exp(-z))
    return rows_from_arrays(z[:, None], rng.random(rows) < chance, 2), np.c_[1 - chance, chance]


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_class_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y, chances = rng.integers(0, 4, 300), rng.dirichlet(np.ones(5), 300)  # class 4 is absent
    matrix, pairs, by_class = confusion(rows_from_arrays(chances, y, 5), chances, 0.5)
    expected = metrics.confusion_matrix(y, chances.argmax(axis=1), labels=range(5))
    assert matrix.table["rows"].tolist() == expected.ravel().tolist()
    assert pairs.table["rows"].sum() == 300 - expected.trace()
    order = list(map(int, by_class.table["class"]))
    assert order[-1] == 4
    assert by_class.table["F1"][:4] == pytest.approx(
        metrics.f1_score(y, chances.argmax(axis=1), labels=order[:4], average=None)
    )


def test_of_many_classes_the_matrix_shows_those_with_mistakes():
    y = np.arange(100)
    chances = np.eye(100)[np.where(y == 99, 98, y)]
    matrix, *_ = confusion(rows_from_arrays(y[:, None], y, 100), chances, 0.5)
    assert len(set(matrix.table["actual"])) == 30 and {"98", "99"} <= set(matrix.table["actual"])


def test_the_curve_is_exact_and_marks_both_thresholds():
    cv, chances = calibrated(0)
    (curve,) = precision_recall(cv, chances, 0.5)
    table = pd.DataFrame(curve.table)
    for point in table.iloc[[0, 50, -3, -2, -1]].itertuples():
        flagged = chances[:, 1] >= point.threshold
        assert point.precision == pytest.approx(metrics.precision_score(cv.y, flagged))
        assert point.recall == pytest.approx(metrics.recall_score(cv.y, flagged))
    precision, recall, _ = metrics.precision_recall_curve(cv.y, chances[:, 1])
    used, best = table.iloc[-2], table.iloc[-1]
    assert used.series == "threshold 0.5 (in use)" and "best CV F1" in best.series
    assert 2 / (1 / best.precision + 1 / best.recall) == pytest.approx(
        max(2 * precision * recall / (precision + recall))
    )


def test_true_probabilities_are_seldom_called_off_and_overconfident_ones_are():
    cases = [calibrated(seed, rows, shift) for seed in range(25) for rows in (100, 2000) for shift in (0, -5)]
    assert sum("do not take" in calibration(*case).caption for case in cases) <= 5
    cv, chances = calibrated(0)
    assert "do not take" in calibration(cv, chances**3 / (chances**3).sum(axis=1, keepdims=True)).caption


def test_residuals_name_a_bend_and_a_fan_only_where_there_is_one():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(0, 10, 5000), rng.normal(size=5000)

    def caption(y):
        return next(residuals(rows_from_arrays(x[:, None], y), x, "y")).caption

    assert "No range" in caption(x + noise) and "times" not in caption(x + noise)
    assert re.search(r"near 9\.\d+ are too low by [23]\.\d", caption(x + noise + 3 * (x > 9)))
    assert "times as large" in caption(x + x * noise)


@dataclass(frozen=True)
class Rule(Model):
    """The first number itself, or the class that its sign gives."""

    def predict(self, rows):
        x, classes = rows.numbers[:, 0], len(rows.layout.classes)
        return np.eye(classes)[(x > 0).astype(int)] * 0.7 + 0.3 / classes if classes else x


def exhibits_of(frame, tmp_path, **overrides):
    settings = Settings().changed({"data.target": "y", **overrides})
    parts = split.run(Job(settings, {}, tmp_path, table=from_frame(frame)))
    candidate = Candidate("rule", {}, 0, 0)
    finalist = Finalist(candidate, Rule(), Rule().predict(parts.cv))
    selection = SupervisedSelection(
        metric="rmse",
        chosen=candidate,
        candidates=(),
        finalists=(finalist,),
        baseline=finalist,
        threshold=0.5,
    )
    outcome = errors.run(Job(settings, {"split": parts, "select": selection}, tmp_path))
    assert render({"errors": outcome}, "").count("<figure") == len(outcome.exhibits)
    return {exhibit.name: exhibit for exhibit in outcome.exhibits}, parts


def test_the_worst_rows_are_cv_rows_in_the_users_own_cells(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "actual": rng.choice(["007", "NA"], 300)})
    frame["y"] = frame.x + rng.normal(size=300)
    exhibits, parts = exhibits_of(frame, tmp_path)
    table = exhibits["worst_rows"].table
    assert table["row"] == (frame.y - frame.x).abs()[parts.cv.row].nlargest(20).index.tolist()
    assert table["actual (input)"] == frame.actual[table["row"]].tolist()
    assert set(exhibits["fitted_curve"].chart.joined) == {"actual = 007", "actual = NA"}


def test_the_regions_are_the_models_decisions(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=300), "b": rng.normal(size=300)})
    frame["y"] = np.where(frame.a > 0, "right", "left")
    exhibit = exhibits_of(frame, tmp_path, **{"data.positive": "right"})[0]["decision_boundary"]
    chart = exhibit.chart
    across = np.linspace(*chart.extent[:2], chart.regions.shape[1])
    assert (np.array(chart.region_names)[chart.regions] == np.where(across > 0, "right", "left")).all()
    assert "100% of the dots" in exhibit.caption


@pytest.mark.parametrize(
    ("features", "classes", "figure"),
    [
        (1, 0, "fitted_curve"),
        (1, 2, "fitted_curve"),
        (1, 3, "fitted_curve"),
        (2, 0, "fitted_surface"),
        (3, 2, ""),
    ],
)
def test_the_hypothesis_is_drawn_for_one_or_two_features(tmp_path, features, classes, figure):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, features)), columns=list("abc")[:features])
    frame["y"] = rng.choice(list("pqr")[:classes], 60) if classes else rng.normal(size=60)
    names = exhibits_of(frame, tmp_path)[0]
    assert "".join(name for name in names if name.startswith(("fitted", "decision"))) == figure
