"""`predict --interval` and `--explain`."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from task_runs import run_task

import trynext
from trynext.api import SavedModel, prepared_run
from trynext.data.readers.frames import from_frame
from trynext.features.encoder import rows_from_arrays
from trynext.models.conformal.intervals import calibrate_intervals
from trynext.models.explanation import contributions, typical_rows
from trynext.persistence.model_folder import save_model
from trynext.pipeline.stage_table import TABLE_STAGES


def table(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.normal(size=rows), "b": rng.random(rows), "city": rng.choice([*"xyz"], rows)}
    )
    noise = (0.1 + frame.b) * rng.normal(size=rows)
    return frame.assign(y=3 * frame.a + 4 * (frame.city == "z") + noise)


def fitted(task, frame, *keys):
    return SavedModel(run_task(task, frame, "data.target=y", *keys, until="train").train.predictor)


@pytest.fixture(scope="module")
def model():
    return fitted("regression", table(4000, 0), "model=linear", "select.degrees=[1]", "split.folds=4")


def test_intervals_cover_in_each_third_of_the_noise(model):
    new = table(9000, 1)
    found = model.predict(new, interval=0.9)
    covered = new.y.between(found.low, found.high).groupby(pd.qcut(new.b, 3), observed=True).mean()
    assert covered.between(0.87, 0.93).all()
    half = model.predict(new, interval=0.5)
    assert new.y.between(half.low, half.high).mean() == pytest.approx(0.5, abs=0.03)


def test_intervals_follow_the_weights_and_stay_even_where_the_noise_is():
    rng = np.random.default_rng(0)
    heavy = rng.random(4000) < 0.5
    rows = rows_from_arrays(rng.normal(size=(4000, 3)), rng.normal(size=4000) * np.where(heavy, 1, 10))
    rows = replace(rows, data=replace(rows.data, weight=np.where(heavy, 2.0, 1e-6)))
    low, high = calibrate_intervals(rows, np.zeros(4000)).around(rows, np.zeros(4000), 0.9)
    assert np.quantile(high - low, [0.05, 0.95]) == pytest.approx(2 * 1.645, rel=0.15)


def test_the_effects_of_a_linear_model_are_its_terms(model):
    new = pd.DataFrame({"a": [2.0, 0.1], "b": 0.5, "city": ["x", "z"]})
    found = model.predict(new, explain=True)
    assert found[["reason_1", "reason_2"]].to_numpy().tolist() == [["a", "city"], ["city", "a"]]
    assert found.effect_1.tolist() == pytest.approx([6, 8 / 3], abs=0.2)
    pd.testing.assert_frame_equal(model.predict(new[1:], explain=True), found[1:])


def test_interacting_columns_share_the_credit():
    typical = typical_rows(rows_from_arrays(np.tile([[-1.0], [1.0]], (50, 3))).data, ["x0", "x1", "x2"])
    row = from_frame(pd.DataFrame({"x0": [10.0], "x1": 10.0, "x2": 10.0}))
    names, effects = contributions(
        lambda cells: (cells["x0"].values * cells["x1"].values)[:, None], row, typical, np.zeros(1, int)
    )
    assert dict(zip(names, effects[0], strict=True)) == pytest.approx({"x0": 50, "x1": 50, "x2": 0}, abs=5)
    assert effects.sum() == pytest.approx(100 - np.mean(typical.numbers["x0"] * typical.numbers["x1"]))


def test_text_and_classes_are_explained_and_no_text_is_kept():
    rng = np.random.default_rng(0)
    y = rng.choice(["red", "green", "blue"], 150)
    frame = pd.DataFrame(
        {"note": [f"it looks {c} in lamp{k}" for k, c in enumerate(y)], "n": rng.random(150)}
    )
    model = fitted("classification", frame.assign(y=y), "model=logistic", "data.keep=[note]")
    found = model.predict(frame, explain=True)
    assert (found.reason_1 == "note").all()
    assert (found.effect_1 > 0).all()
    assert "lamp" not in " ".join(model.typical.texts["note"])
    with pytest.raises(trynext.InputError, match="classes"):
        model.predict(frame, interval=0.9)


@pytest.mark.parametrize("family", ["boosted_trees", "neural_network", "svm", LinearRegression()], ids=str)
def test_every_family_has_both(family, tmp_path):
    keys = {"select": {"widen": False}}
    run = prepared_run(table(100, 0).drop(columns="city"), "y", family, None, (), False, keys)
    for stage in TABLE_STAGES[:3]:
        run.outcomes[stage.name] = run.compute(stage, tmp_path)
    model = SavedModel(run.outcomes["train"].predictor)
    found = model.predict(pd.DataFrame({"a": [2.0], "b": 0.5}), interval=0.8, explain=True)
    assert found.reason_1[0] == "a"
    assert found.low[0] < found.prediction[0] < found.high[0]


def test_the_command_line_gives_what_python_does(model, cli, tmp_path):
    save_model(model.predictor, tmp_path / "run" / "model")
    table(5, 1).to_csv("new.csv", index=False)
    cli("predict", "run", "new.csv", "--interval", "0.9", "--explain", "--out", "out.csv")
    expected = model.predict("new.csv", interval=0.9, explain=True)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected, check_dtype=False)
    for level in ("90", "nan", "0.99999"):
        cli("predict", "run", "new.csv", "--interval", level, status=2)


def test_a_model_from_before_says_what_to_do(model):
    old = SavedModel(replace(model.predictor, intervals=None, typical=None))
    for asked in ({"interval": 0.9}, {"explain": True}):
        with pytest.raises(trynext.InputError, match="trynext run"):
            old.predict(table(3, 0), **asked)
