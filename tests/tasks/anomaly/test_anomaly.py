import numpy as np
import pandas as pd
import pytest
from task_runs import figure, predict, recorded, run_task

from trynext.errors import InputError
from trynext.evaluation.partition import CV, DROPPED, TEST, TRAIN
from trynext.tasks.anomaly import diagnose

LABELS = "data.target=state"


def labelled(columns, anomalies):
    """The first rows are the anomalies."""
    frame = pd.DataFrame(columns)
    return frame.assign(state=np.where(frame.index < anomalies, "faulty", "ok"))


def shifted(m=2000, anomalies=40, shift=3.5, n=3):
    x = np.random.default_rng(0).normal(size=(m, n))
    x[:anomalies, 0] += shift
    return labelled({f"x{j}": column for j, column in enumerate(x.T)}, anomalies)


def servers():
    """A faulty server's load and traffic are each ordinary, but out of step."""
    rng = np.random.default_rng(0)
    traffic = np.exp(rng.normal(3, 0.6, 2000))
    load = traffic * np.exp(rng.normal(0, 0.05, 2000))
    load[:40], traffic[:40] = rng.uniform(25, 35, 40), rng.uniform(12, 16, 40)
    return labelled({"cpu load": load, "net, in": traffic, "heat": rng.normal(60, 5, 2000)}, 40)


def test_the_split_is_the_courses():
    parts = run_task("anomaly", shifted(1020, 20), LABELS, until="split").split.parts
    assert np.bincount(parts[20:]).tolist() == [600, 200, 200]
    assert np.bincount(parts[:20]).tolist() == [0, 10, 10]


@pytest.mark.parametrize("groups", [20, 500])
def test_groups_stay_whole_and_no_anomaly_trains(groups):
    frame = shifted().assign(host=[f"h{row % groups}" for row in range(2000)])
    parts = run_task("anomaly", frame, LABELS, "split.group=host").split.parts
    assert TRAIN not in parts[:40] and {CV, TEST} <= set(parts[:40])
    assert pd.Series(parts)[parts != DROPPED].groupby(frame.host).nunique().max() == 1


def test_epsilon_has_the_best_f1_at_the_files_share_of_anomalies():
    run = run_task("anomaly", shifted(shift=2.5), LABELS)
    score, actual = run.select.cv_scores, run.split.cv.y == 1

    def counts(threshold):
        return np.sum(actual & (score > threshold)), np.sum(~actual & (score > threshold))

    def f1(threshold):
        hits, false = counts(threshold)
        return 2 * hits / (hits + 2.5 * false + 20)

    found, (hits, false) = run.train.metrics["cv"], counts(run.select.threshold)
    assert false > 0 and run.select.threshold not in score
    assert found["f1"] == pytest.approx(max(map(f1, score)))
    assert found["precision"] == pytest.approx(hits / (hits + 2.5 * false))
    assert found["precision_unweighted"] == pytest.approx(hits / (hits + false))


def test_without_labels_the_stated_share_is_flagged():
    frame = shifted(10_000, 0).drop(columns="state")
    run = run_task("anomaly", frame, "anomaly.false_alarm_rate=0.05")
    assert run.train.metrics["cv"]["flagged"] == pytest.approx(0.05)
    assert predict(run, frame)["prediction"].mean() == pytest.approx(0.05, abs=0.012)
    assert run.diagnose.verdict is None


def test_without_labels_a_skewed_feature_is_transformed_and_outliers_lead():
    x = np.random.default_rng(0).lognormal(size=(3000, 2))
    x[:5, 0], x[5:10, 1] = 3000, 1e-4
    run = run_task("anomaly", x)
    assert set(np.argsort(-predict(run, pd.DataFrame(x).add_prefix("x"))["score"])[:10]) == set(range(10))
    assert "x0: log(x)" in figure(run.select, "histograms").table["feature"]


def test_cv_chooses_the_multivariate_model_where_only_a_combination_is_odd():
    run = run_task("anomaly", servers(), LABELS)
    assert run.select.chosen.model == "multivariate_gaussian"
    assert run.train.metrics["test"]["average_precision"] > 0.95
    found = predict(run, servers()[:1])
    assert found["prediction"].tolist() == ["faulty"]
    assert "cpu load" in found["reasons"][0] and "odd beside the rest" in found["reasons"][0]


def test_the_missing_ratio_is_proposed_and_its_override_gives_the_gain():
    run = run_task("anomaly", servers(), LABELS, "model=gaussian")
    advice = run.diagnose.advice[0]
    assert advice.action == "Add the ratio cpu load / net, in"
    again = run_task("anomaly", servers(), LABELS, "model=gaussian", *advice.overrides)
    assert again.select.chosen.cv >= run.select.chosen.cv + advice.gain - 1e-9 > 0.9
    assert predict(again, servers()[:1])["reasons"][0].startswith("cpu load / net, in (high)")


def test_a_thousand_features_stay_in_logs():
    frame = shifted(300, 10, shift=0, n=1000)
    frame.iloc[:10, :100] += 3
    run = run_task("anomaly", frame, LABELS, "anomaly.transforms=[none]", "model=gaussian")
    assert run.select.threshold > 1000
    assert run.train.metrics["test"]["f1"] == 1


def test_what_normal_rows_never_do_is_flagged_and_named():
    frame = shifted(600, 30, shift=0, n=2).assign(errors=0.0, mode="auto")
    frame.loc[:9, "errors"], frame.loc[10:19, "mode"], frame.loc[20:29, "x1"] = 1, "manual", np.nan
    found = predict(run_task("anomaly", frame, LABELS), frame.loc[[0, 10, 20]])
    assert [why.split(";")[0] for why in found["reasons"]] == [
        "errors = 1 (high)",
        "mode is new",
        "x1 is blank",
    ]


def test_later_dates_are_not_strange():
    frame = (
        shifted(3000, 0).drop(columns="state").assign(at=pd.date_range("2020-01-01", periods=3000, freq="D"))
    )
    run = run_task("anomaly", frame, "split.time=at")
    assert run.train.metrics["test"]["flagged"] < 0.03


@pytest.mark.parametrize("alike", [True, False])
def test_a_classifier_wins_only_where_anomalies_are_alike(alike):
    frame = shifted(2500, 120, shift=0, n=3 if alike else 60)
    if alike:
        frame.iloc[:120, :3] = 1 + 0.1 * frame.iloc[:120, :3]
    else:
        frame.iloc[:120, :60] += 14 * np.eye(60)[np.arange(120) % 60]
    with recorded(diagnose) as found:
        diagnosis = run_task("anomaly", frame, LABELS, "anomaly.transforms=[none]").diagnose
    lead = found[0].comparison.lead
    assert lead.low > 0 if alike else lead.high < 0
    assert figure(diagnosis, "supervised")
    assert any("task=classification" in advice.overrides for advice in diagnosis.advice) == alike


def test_test_rows_influence_nothing():
    frame = shifted(800, 60)
    before = run_task("anomaly", frame, LABELS)
    frame.loc[before.split.parts == TEST, ["x0", "x1"]] *= -3
    after = run_task("anomaly", frame, LABELS)
    assert after.train.predictor.log_epsilon == before.train.predictor.log_epsilon
    assert after.diagnose.advice == before.diagnose.advice
    assert after.diagnose.did_not_help == before.diagnose.did_not_help


@pytest.mark.parametrize("anomalies", [1, 2])
def test_one_or_two_anomalies_are_enough_to_run(anomalies):
    run = run_task("anomaly", shifted(200, anomalies, shift=9), LABELS)
    assert ("recall" in run.train.metrics["test"]) == (anomalies == 2)
    assert "Label more anomalies" in [advice.action for advice in run.diagnose.advice]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ((LABELS, "metric=rmse"), "average_precision, f1"),
        (("metric=f1",), "needs labelled anomalies"),
        (("data.target=x0",), "must have two values"),
        ((LABELS, "anomaly.ratios=[[x0,nope]]"), "'nope', which is not a numeric feature"),
    ],
)
def test_refusals(overrides, message):
    with pytest.raises(InputError, match=message):
        run_task("anomaly", shifted(200, 10), *overrides)


def test_the_saved_model_flags_the_rows_that_the_run_listed(cli, tmp_path):
    shifted(500, 20, shift=5, n=2).to_csv(tmp_path / "in.csv", index=False)
    cli("run", "in.csv", "--target", "state", "task=anomaly", "track.enabled=false", "--out", "run")
    cli("predict", "run", "in.csv", "--out", "out.csv")
    predicted, listed = pd.read_csv("out.csv"), pd.read_csv("run/outputs/flagged.csv").sort_values("row")
    assert predicted.index[predicted.prediction == "faulty"].tolist() == listed.row.tolist()
    assert predicted.reasons.dropna().tolist() == listed.reasons.tolist()


@pytest.mark.parametrize("part", [TRAIN, CV, TEST])
def test_a_gross_outlier_in_a_small_unlabelled_table_is_flagged_wherever_it_falls(part):
    frame = shifted(300, 0).drop(columns="state")
    row = np.flatnonzero(run_task("anomaly", frame, until="split").split.parts == part)[0]
    frame.loc[row, "x0"] = 40
    assert predict(run_task("anomaly", frame), frame)["prediction"][row] == 1


def test_too_few_rows_for_the_rate_are_said_to_flag_none_and_the_remedy_works():
    frame = shifted(40, 0).drop(columns="state")
    with recorded(diagnose) as found:
        diagnosis = run_task("anomaly", frame).diagnose
    assert found[0].flagged == 0
    assert predict(run_task("anomaly", frame, *diagnosis.advice[0].overrides), frame)["prediction"].any()


def test_flagged_rows_are_listed_by_their_own_ids():
    frame = shifted(400, 10, shift=6).assign(serial=[f"S{7 * row}" for row in range(400)])
    listing = figure(run_task("anomaly", frame, LABELS, until="train").train, "flagged").table
    assert len(listing["row"]) >= 10 and listing["its serial"] == frame.serial[listing["row"]].tolist()
