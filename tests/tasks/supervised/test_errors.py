from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from trynext.data.readers.frames import from_frame
from trynext.diagnostics.from_predictions.calibration import calibration
from trynext.diagnostics.from_predictions.confusion import confusion_matrix
from trynext.diagnostics.from_predictions.residuals import residuals
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import LOG_LOSS, RMSE
from trynext.features.encoder import rows_from_arrays
from trynext.models.learner import Candidate, Model
from trynext.pipeline.stages import compute
from trynext.report.page import render
from trynext.report.supervised.confusion import confusion_figures, precision_recall_figure
from trynext.selection.scorer import Finalist
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.supervised.outcomes import SupervisedSelection


def calibrated(seed, rows=2000, shift=-1.0):
    rng = np.random.default_rng(seed)
    z = 2 * rng.normal(size=rows) + shift
    chance = 1 / (1 + np.exp(-z))
    cv = rows_from_arrays(z[:, None], rng.random(rows) < chance, 2)
    return Evaluation(cv, np.c_[1 - chance, chance], LOG_LOSS)


def confusion(rows, chances):
    counts = confusion_matrix(Evaluation(rows, chances, LOG_LOSS))
    return confusion_figures(counts, rows.schema.classes, 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_counts_and_class_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y, chances = rng.integers(0, 4, 300), rng.dirichlet(np.ones(5), 300)  # class 4 is absent
    matrix, pairs, by_class = confusion(rows_from_arrays(chances, y, 5), chances)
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
    matrix, *_ = confusion(rows_from_arrays(y[:, None], y, 100), chances)
    assert len(set(matrix.table["actual"])) == 30 and {"98", "99"} <= set(matrix.table["actual"])


def test_the_curve_is_exact_and_marks_both_thresholds():
    cv = calibrated(0)
    chances, (curve,) = cv.predictions, precision_recall_figure(cv)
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
    assert sum(bool(calibration(case).clearly_off) for case in cases) <= 5
    cv = calibrated(0)
    cubes = cv.predictions**3
    assert calibration(replace(cv, predictions=cubes / cubes.sum(axis=1, keepdims=True))).clearly_off


def test_residuals_name_a_bend_and_a_fan_only_where_there_is_one():
    rng = np.random.default_rng(0)
    x, noise = rng.uniform(0, 10, 5000), rng.normal(size=5000)

    def residuals_of(y):
        return residuals(Evaluation(rows_from_arrays(x[:, None], y), x, RMSE))

    plain, bent = residuals_of(x + noise), residuals_of(x + noise + 3 * (x > 9))
    assert plain.has_shape and plain.most_biased is None and plain.growth is None
    worst = bent.bins[bent.most_biased]
    assert 9 < x[worst].mean() < 10 and 2 < bent.values[worst].mean() < 4
    assert residuals_of(x + x * noise).growth > 1


@dataclass(frozen=True)
class Rule(Model):
    """The first number itself, or the class that its sign gives."""

    def predict(self, rows):
        x, classes = rows.numbers[:, 0], len(rows.schema.classes)
        return np.eye(classes)[(x > 0).astype(int)] * 0.7 + 0.3 / classes if classes else x


def figures_of(frame, tmp_path, **overrides):
    settings = Settings().changed({"data.target": "y", "split.folds": 1, **overrides})
    parts = compute("split", Job(settings, {}, tmp_path, table=from_frame(frame)))
    candidate = Candidate("rule", {}, 0, 0)
    finalist = Finalist(candidate, Rule(), Rule().predict(parts.cv))
    selection = SupervisedSelection(
        metric="rmse",
        chosen=candidate,
        candidates=(),
        finalists=(finalist,),
        baseline=finalist,
        cv_rows=parts.cv.row,
        train_predictions=Rule().predict(parts.train),
    )
    outcome = compute("errors", Job(settings, {"split": parts, "select": selection}, tmp_path))
    assert render({"errors": outcome}, "").count("<figure") == len(outcome.figures)
    return {figure.name: figure for figure in outcome.figures}, parts


def test_the_worst_rows_are_cv_rows_in_the_users_own_cells(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "actual": rng.choice(["007", "NA"], 300)})
    frame["y"] = frame.x + rng.normal(size=300)
    figures, parts = figures_of(frame, tmp_path)
    table = figures["worst_rows"].table
    assert table["row"] == (frame.y - frame.x).abs()[parts.cv.row].nlargest(20).index.tolist()
    assert table["actual (input)"] == frame.actual[table["row"]].tolist()
    assert set(figures["fitted_curve"].chart.joined) == {"actual = 007", "actual = NA"}


def test_the_regions_are_the_models_decisions(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"a": rng.normal(size=300), "b": rng.normal(size=300)})
    frame["y"] = np.where(frame.a > 0, "right", "left")
    figure = figures_of(frame, tmp_path, **{"data.positive": "right"})[0]["decision_boundary"]
    chart = figure.chart
    across = np.linspace(*chart.extent[:2], chart.regions.shape[1])
    assert (np.array(chart.region_names)[chart.regions] == np.where(across > 0, "right", "left")).all()
    assert "100% of the dots" in figure.caption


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
    names = figures_of(frame, tmp_path)[0]
    assert "".join(name for name in names if name.startswith(("fitted", "decision"))) == figure
