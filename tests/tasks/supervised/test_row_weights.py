from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_runs import composed, predict, run_task

from trynext.errors import InputError
from trynext.features.encoder import rows_from_arrays
from trynext.models.constant import Constant
from trynext.models.linear.learners import LinearRegression, LogisticRegression
from trynext.pipeline.stages import compute
from trynext.tasks.job import Job


@pytest.mark.parametrize(
    ("learner", "classes", "columns", "keys"),
    [
        (LinearRegression, 0, 3, ()),
        (LinearRegression, 0, 400, ()),  # more features than rows
        (LinearRegression, 0, 3, ("linear.penalty=l1",)),
        (LogisticRegression, 2, 3, ()),
        (LogisticRegression, 3, 3, ()),
        (LogisticRegression, 3, 3, ("linear.multiclass=softmax",)),
        (LogisticRegression, 2, 3, ("optimizer.method=lbfgs",)),
        (Constant, 0, 3, ()),
        (Constant, 3, 3, ()),
    ],
)
def test_a_weight_counts_as_that_many_copies(learner, classes, columns, keys):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, columns))
    y = x[:, 0] + rng.normal(size=90)
    rows = rows_from_arrays(x, np.digitize(y, [-0.5, 0.5][: classes - 1]) if classes else y, classes)
    counts = np.where(y > 0, 4, 1)
    weighted = replace(rows, data=replace(rows.data, weight=1.0 * counts))
    fit, params = learner(composed(*keys)).fit_one, {"degree": 1, "lambda": 2.0}
    found, copied, plain = (
        fit(each, params).predict(rows) for each in (weighted, rows[np.repeat(np.arange(90), counts)], rows)
    )
    assert np.abs(found - copied).max() < 0.1 * np.abs(plain - copied).max()


def two_lines(rows):
    """Heavy rows have a slope of 1 and light ones of -1, so the weighted slope is 0.8."""
    rng = np.random.default_rng(0)
    x, heavy = rng.normal(size=rows), rng.random(rows) < 0.5
    return pd.DataFrame({"x": x, "w": np.where(heavy, 900, 100), "y": np.where(heavy, x, -x)})


@pytest.mark.parametrize(
    "keys",
    [(), ("optimizer.method=sgd",), ("engine=stream", "stream.sample_rows=1000", "stream.all_rows=true")],
)
def test_weights_reach_the_fit_and_the_scores(tmp_path, keys):
    frame = two_lines(3000)
    frame.to_csv(tmp_path / "t.csv", index=False)
    grid = "model=linear", "select.degrees=[1]", "select.lambdas=[0]"
    settings = composed(f"data.path={tmp_path}/t.csv", "data.target=y", "data.weight=w", *grid, *keys)
    outcomes = {}
    for stage in ("split", "select", "train"):
        outcomes[stage] = compute(stage, Job(settings, dict(outcomes), tmp_path))
    run = pd.Series(outcomes)
    assert [format.name for format in run.train.predictor.formats] == ["x"]
    predicted, test = predict(run, frame)["prediction"], outcomes["split"].parts == 2
    assert np.polyfit(frame.x, predicted, 1)[0] == pytest.approx(0.8, abs=0.06)
    y, weight = frame.y[test], frame.w[test]
    squared = np.average((predicted[test] - y) ** 2, weights=weight)
    spread = np.average((y - np.average(y, weights=weight)) ** 2, weights=weight)
    assert run.train.metrics["test"]["rmse"] == pytest.approx(squared**0.5)
    assert run.train.metrics["test"]["r2"] == pytest.approx(1 - squared / spread)


def test_rows_of_weight_0_are_left_out():
    frame = two_lines(100).assign(w=np.arange(100) % 4)
    split = run_task("regression", frame, "data.target=y", "data.weight=w", until="split").split
    assert ((split.parts == 3) == (frame.w == 0)).all()


@pytest.mark.parametrize(("cell", "message"), [(-1, "-1"), (np.nan, "a blank"), ("many", "not numbers")])
def test_bad_weights_are_refused(cell, message):
    frame = two_lines(40).assign(w=[cell, 2] * 20)
    with pytest.raises(InputError, match=message):
        run_task("regression", frame, "data.target=y", "data.weight=w", until="split")
