"""New rows against a run's training rows, or against a reference."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

import trynext
from trynext.api import SavedModel


def draw(seed, m=1000, main=0.0, idle=0.0, noisy=0.3, slope=3.0):
    """`main` decides y, `idle` does not, and rows of one `kind` are noisier."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"main": rng.normal(20 + main, 1, m), "idle": rng.normal(idle, 1, m)})
    frame["kind"] = np.where(rng.random(m) < noisy, "noisy", "calm")
    return frame.assign(
        y=slope * (frame.main - 20) + rng.normal(size=m) * np.where(frame.kind == "noisy", 3, 1)
    )


@pytest.fixture(scope="module")
def run():
    return trynext.diagnose(draw(0, 2000), "y", "linear", errors={"by": ["kind"]}, select={"degrees": [1]})


def named(result):
    return next((finding.columns for finding in result.findings if finding.kind == "shift"), ())


def test_a_run_gives_the_scores_of_each_group(run):
    rmse = {group["value"]: group["scores"]["rmse"]["value"] for group in run.to_dict()["by"]}
    assert rmse == pytest.approx({"calm": 1, "noisy": 3}, rel=0.15)


def test_rows_like_the_training_rows_raise_no_alarm(run):
    assert trynext.evaluate(draw(1), model=run).findings == ()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run.model.predict(draw(1).query("main > 21"))


def test_columns_rank_by_their_effect_and_not_by_how_far_they_moved(run):
    new = draw(1, main=0.5, idle=2).drop(columns="y")
    assert named(trynext.evaluate(new, model=run)) == ("main", "idle")
    scored = new.assign(p=3 * new.main - 60)
    assert named(trynext.evaluate(scored, "y", predictions="p", reference=draw(2))) == ("main", "idle")


@pytest.mark.parametrize(
    ("keys", "cause", "other"), [({"noisy": 0.8}, "inputs", "relation"), ({"slope": 5}, "relation", "inputs")]
)
def test_a_fall_is_put_down_to_its_cause(run, keys, cause, other):
    change = trynext.evaluate(draw(1, **keys), model=run).to_dict()["shift"]["change"]
    assert change[cause]["low"] > 0.4
    assert abs(change[other]["value"]) < change[cause]["value"] / 4
    assert change["inputs"]["value"] + change["relation"]["value"] == pytest.approx(change["fall"]["value"])


@pytest.mark.parametrize(("slope", "cause"), [(3, "overfitting"), (5, "relation")])
def test_a_reference_that_the_model_learned_from_shows_no_false_change(slope, cause):
    old = draw(0)
    model = DecisionTreeRegressor(min_samples_leaf=2).fit(old[["main", "idle"]], old.y)
    assert (
        trynext.evaluate(draw(1, slope=slope), "y", model, reference=old).to_dict()["shift"]["cause"] == cause
    )


def test_without_labels_the_estimate_follows_the_inputs(run):
    estimate = trynext.evaluate(draw(1, noisy=0.8).drop(columns="y"), model=run).intervals["estimated"][
        "rmse"
    ]
    assert run.metrics["test"]["rmse"] < estimate.low < np.sqrt(0.8 * 9 + 0.2) < estimate.high


def test_another_unit_is_warned_of_even_by_a_model_without_a_summary(run):
    slipped, old = (
        draw(1).eval("main = main / 1000"),
        SavedModel(replace(run.model.predictor, reference=None)),
    )
    for rows in slipped, slipped[:1]:
        with pytest.warns(UserWarning) as caught:
            old.predict(rows)
        assert any("Gross shift" in str(each.message) and "'main'" in str(each.message) for each in caught)
    assert "shift" in [f.kind for f in trynext.evaluate(slipped[:30], model=old).findings if f.urgent]
    assert trynext.evaluate(slipped, model=run).advice[0].low > 50


def test_the_summary_holds_no_rare_cell():
    from trynext.data.readers.frames import from_frame
    from trynext.diagnostics.shift.profile import profile_column

    names = from_frame(pd.DataFrame({"name": ["common"] * 200 + [f"person{k}" for k in range(40)] * 2}))
    assert profile_column("name", names["name"], np.arange(280)).levels == ("common",)
