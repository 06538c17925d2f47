"""Predictions that exist: their scores, their faults, and the input that is refused."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

import trynext


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


@pytest.fixture(scope="module")
def rows():
    """`p` is the true chance of `flag`, and `fit` the true mean of `y`."""
    rng, m = np.random.default_rng(0), 1500
    frame = pd.DataFrame({"a": rng.normal(size=m), "b": rng.normal(size=m), "shop": rng.choice([*"uvwx"], m)})
    frame["p"], frame["fit"] = sigmoid(2 * frame.a - 1), 3 * frame.a
    return frame.assign(flag=1 * (rng.random(m) < frame.p), y=frame.fit + rng.normal(size=m))


def of_flag(rows, predictions, **keys):
    return trynext.evaluate(rows[["a", "b", "shop", "flag"]], "flag", predictions=predictions, **keys)


def test_the_command_scores_compares_and_breaks_down(cli, rows, tmp_path):
    table = rows.drop(columns=["y", "fit"]).assign(
        sure=sigmoid(6 * rows.a - 3), w=1 + (rows.b > 0) * 3, secret="hush" + rows.index.astype(str)
    )
    table.to_csv("t.csv", index=False)
    words = "--prediction sure --prediction p errors.by=[shop] data.weight=w data.drop=[secret]"
    cli("evaluate", "t.csv", "--target", "flag", *words.split(), "--out", "out", "track.enabled=false")
    scores, found = (
        json.loads((tmp_path / "out" / f"{n}.json").read_text()) for n in ("metrics", "diagnosis")
    )
    losses = [metrics.log_loss(table.flag, table[name], sample_weight=table.w) for name in ("sure", "p")]
    assert scores["test"]["log_loss"] == pytest.approx(losses[0])
    assert scores["baseline"]["roc_auc"] == pytest.approx(0.5)
    (pair,) = found["comparison"]
    assert 0 < pair["low"] < pair["gain"] == pytest.approx(losses[0] - losses[1])
    recalibration = next(step for step in found["advice"] if step["action"].startswith("Recalibrate"))
    assert recalibration["gain"] == pytest.approx(pair["gain"], rel=0.1)
    own = table[(table.shop == "u") & (table.flag == 0)]
    rate = next(group for group in found["by"] if group["value"] == "u")["scores"]["false_positive_rate"]
    assert rate["low"] < rate["value"] == pytest.approx(np.average(own.sure >= 0.5, weights=own.w))
    assert not any(b"hush" in path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())


def test_true_probabilities_need_no_correction(rows):
    result = of_flag(rows, rows.p)
    assert (result.advice, result.slices, result.findings) == ((), (), ())


def test_a_cost_moves_the_threshold_and_the_override_brings_the_gain(rows):
    keys = {"decision": {"miss_cost": 5}}
    result = of_flag(rows, rows.p, **keys)
    step = result.advice[0]
    assert float(step.overrides[0].removeprefix("select.threshold=")) == pytest.approx(1 / 6, abs=1e-3)
    moved = of_flag(rows, rows.p, overrides=step.overrides, **keys)
    fall = result.metrics["test"]["miss_cost_5"] - moved.metrics["test"]["miss_cost_5"]
    assert 0 < step.low < fall < step.high


def test_a_fitted_model_is_scored_as_it_is_and_its_missing_column_is_named(rows):
    frame = rows[["a", "b", "shop"]].assign(y=rows.y + 2 * rows.b)
    model = LinearRegression().fit(rows[["a"]], -rows.y)
    result = trynext.evaluate(frame, "y", model)
    assert result.metrics["test"]["r2"] == pytest.approx(model.score(frame[["a"]], frame.y))
    assert [finding.kind for finding in result.findings if finding.urgent] == ["baseline"]
    signal = next(figure for figure in result.outcomes["diagnose"].figures if figure.name == "left_signal")
    assert signal.table["column"][0] == "b"


def test_diagnose_says_that_it_refits(rows):
    model = LinearRegression().fit(rows[["a"]], rows.y)
    with pytest.warns(UserWarning, match="trynext.evaluate"):
        trynext.diagnose(rows[["a", "y"]][:20], "y", model, curves={"points": 2}, diagnose={"effort": 0.01})


def test_a_word_on_which_a_text_classifier_fails_is_the_first_slice():
    rng, m = np.random.default_rng(0), 800
    good, negated = rng.random(m) < 0.5, rng.random(m) < 0.12
    fillers = rng.choice([a + b for a in "pqrstuvw" for b in "aeiou"], (m, 4))
    texts = [
        f"{' '.join(f)} {'not ' * int(n)}{'good' if g else 'bad'}"
        for f, g, n in zip(fillers, good, negated, strict=True)
    ]
    frame = pd.DataFrame({"text": texts, "mood": np.where(good ^ negated, "glad", "sad")})
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(
        frame.text[~negated], frame.mood[~negated]
    )
    first = trynext.evaluate(frame, "mood", model).slices[0]
    assert (first.rule, first.rows) == ("text contains 'not'", negated.sum())


def test_labels_and_a_probability_for_each_class_give_one_accuracy():
    rng = np.random.default_rng(0)
    chances, names = rng.dirichlet([1, 1, 1], 30), np.array(["ant", "bee", "cat"])
    frame = pd.DataFrame({"y": rng.choice(names, 30), "said": np.char.upper(names[chances.argmax(axis=1)])})
    frame[["p_cat", "p_bee", "p_ant"]] = chances[:, ::-1]
    ways = "said", "p_*", ["p_ant", "p_bee", "p_cat"], chances
    found = [trynext.evaluate(frame, "y", predictions=way).metrics["test"] for way in ways]
    assert {each["accuracy"] for each in found} == {np.mean(frame.y == frame.said.str.lower())}
    assert "log_loss" not in found[0]
    assert [each["log_loss"] for each in found[1:]] == pytest.approx([metrics.log_loss(frame.y, chances)] * 3)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([0.5] * 5, "5 values, and the table has 6 rows"),
        ([0.1, 0.2, 1.3, 0.4, 0.5, 0.6], "outside 0 to 1 in 1 row, such as 1.3"),
        (["0", "1", "0", "maybe", "0", "1"], "maybe"),
        ([0, 1, 0, 2, 0, 1], "unknown label '2'"),
        ([0.1, np.nan, 0.3, 0.4, 0.5, 0.6], "blank or infinite in 1 row"),
        (np.full((6, 2), 0.7), "add up to 1.4"),
        ("flag", "is the target"),
    ],
)
def test_bad_predictions_are_refused(predictions, message):
    frame = pd.DataFrame({"x": range(6), "flag": [0, 1] * 3})
    with pytest.raises(trynext.InputError, match=message):
        trynext.evaluate(frame, "flag", predictions=predictions)
