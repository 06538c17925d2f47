from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_runs import composed, predict, run_task

from trynext.data.dataset import NO_CELLS, Dataset
from trynext.errors import InputError
from trynext.evaluation.decision_metrics import decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import standard_error
from trynext.evaluation.metrics import LOG_LOSS, find_metric
from trynext.selection.decision import cheapest_threshold, promise
from trynext.settings.decision import Decision

PROMISES = Decision("precision", 0.7), Decision("recall", 0.8), Decision("share", 0.1)


def calibrated(rows, seed, spread=2.0):
    rng = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(2 - spread * rng.normal(size=rows)))
    data = Dataset(NO_CELLS, (), 1 * (rng.random(rows) < p), np.arange(rows), np.arange(rows), ("no", "yes"))
    return Evaluation(data, np.column_stack([1 - p, p]), LOG_LOSS)


def test_a_cost_sets_the_threshold_and_follows_a_model_that_is_miscalibrated():
    rows = calibrated(5000, 0)
    assert cheapest_threshold(rows, 5) == 1 / 6
    p = rows.predictions[:, 1] ** 0.25
    found = cheapest_threshold(replace(rows, predictions=np.column_stack([1 - p, p])), 5)
    assert found**4 == pytest.approx(1 / 6, abs=0.05)


@pytest.mark.parametrize("decision", PROMISES, ids=str)
def test_a_promise_holds_on_new_rows_with_little_to_spare(decision):
    p, spare = calibrated(50_000, 1000).predictions[:, 1], []
    for seed in range(60):
        flagged = p >= promise(calibrated(2000, seed), decision).threshold
        reached = {"precision": p[flagged].mean(), "recall": p @ flagged / p.sum(), "share": flagged.mean()}
        spare.append((reached[decision.key] - decision.value) * (-1 if decision.key == "share" else 1))
    assert np.mean(np.array(spare) >= 0) >= 0.93
    assert np.mean(spare) < 0.08


def test_a_promise_allows_for_groups_and_can_be_out_of_reach():
    rows = calibrated(600, 0)
    copied, decision = rows[np.repeat(np.arange(600), 20)], Decision("recall", 0.8)
    assert promise(copied, decision).threshold == pytest.approx(promise(rows, decision).threshold, abs=0.01)
    assert not promise(calibrated(600, 0, spread=0.1), Decision("precision", 0.9)).is_kept


@pytest.mark.parametrize("decision", PROMISES, ids=str)
def test_the_standard_error_is_the_spread_of_the_score(decision):
    metric = find_metric(decision_metric(decision).name)
    found = [calibrated(2000, seed).score(metric) for seed in range(80)]
    errors = [standard_error(score.influence, np.arange(2000))[0] for score in found]
    assert np.median(errors) == pytest.approx(np.std([score.value for score in found]), rel=0.3)


@pytest.fixture(scope="module")
def frame():
    rows = calibrated(800, 0)
    return pd.DataFrame({"x": np.log(rows.predictions[:, 1] / rows.predictions[:, 0]), "y": rows.y})


def test_a_run_speaks_in_costs(frame):
    keys = "data.target=y", "model=logistic", "decision.miss_cost=5", "split.folds=4", "select.degrees=[1]"
    run = run_task("classification", frame, *keys, until="train")
    assert run.select.metric == "miss_cost_5"
    assert run.select.baseline.candidate.cv == pytest.approx(1 - frame.y.mean(), abs=0.01)  # flag every row
    test = frame[run.split.parts == 2]
    flagged = predict(run, test)["prediction"] == "1"
    cost = np.where(test.y, 5 * ~flagged, flagged).mean()
    assert run.train.metrics["test"]["miss_cost_5"] == pytest.approx(cost)
    assert run.train.predictor.threshold == 1 / 6


def test_a_promise_outlasts_a_refit_that_makes_the_model_surer(frame):
    grid = "select.degrees=[1]", "select.lambdas=[1000]", "split.folds=4"
    run = run_task(
        "classification", frame, "data.target=y", "model=logistic", "decision.share=0.1", *grid, until="train"
    )
    assert run.train.predictor.threshold > run.select.threshold
    assert 0.06 < np.mean(predict(run, frame)["prediction"] == "1") <= 0.1


def test_a_promise_out_of_reach_is_urgent(frame):
    keys = "data.target=y", "model=logistic", "decision.precision=0.99", "select.degrees=[1]"
    [finding] = run_task("classification", frame, *keys, until="select").select.findings
    assert (finding.kind, finding.urgent) == ("decision", True)


def test_decisions_that_cannot_apply_are_refused(frame):
    with pytest.raises(InputError, match="Keep one"):
        composed("decision.recall=0.9", "decision.share=0.1")
    with pytest.raises(InputError, match="two classes"):
        run_task("regression", frame, "data.target=x", "decision.miss_cost=5", until="select")
