"""The advice is scripted, so that each rule of the search meets its case. Every other stage is real."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import trynext
from trynext.pipeline import stages
from trynext.pipeline.improve.reproducing import merged
from trynext.settings.overrides import as_overrides
from trynext.tasks.outcomes import Advice, Diagnosis

RATIO, PRODUCT = "ratio = a / [b c]", "product = d * e"
KEYS = ["model=linear", "select.degrees=[1]"]


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    a, b, d, e = rng.uniform(0.3, 3, (4, 300))
    return pd.DataFrame({"a": a, "b c": b, "d": d, "e": e, "y": a / b + d * e + rng.normal(0, 0.1, 300)})


def step(action, gain, overrides, **fields):
    return Advice(action, gain, gain / 2, 2 * gain, as_overrides(overrides), **{"proven": True} | fields)


@pytest.fixture
def script(monkeypatch):
    """Holds the formulas of each run that was scored, and those at which to interrupt the diagnosis."""
    compute, state = stages.compute, {"scored": [], "interrupt": None}

    def scripted(stage, job):
        added = job.settings.features.add
        if stage == "train":
            state["scored"].append(added)
        if stage != "diagnose":
            return compute(stage, job)
        if added == state["interrupt"]:
            raise KeyboardInterrupt
        advice = [
            step("leak", 9, {"features.add": [*added, "leak = a + d"]}, leak=True),
            step("guess", 8, {"features.add": [*added, "guess = a * a"]}, proven=False),
            step("harm", 7, {"select.lambdas": [1e6]}),
            step("reshuffle", 6, {"split.seed": 1}),
            *(
                step(formula, gain, {"features.add": [*added, formula]})
                for formula, gain in ((PRODUCT, 1), (RATIO, 2))
                if formula not in added
            ),
        ]
        return Diagnosis(headline="", evidence="", advice=tuple(advice))

    monkeypatch.setattr(stages, "compute", scripted)
    return state


def check_child_runs():
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{Path('mlflow.db').resolve()}")
    runs = client.search_runs([client.get_experiment_by_name("trynext").experiment_id])
    parent, *children = sorted(runs, key=lambda run: run.data.tags.get("step", ""))
    assert [child.data.tags["mlflow.parentRunId"] for child in children] == [parent.info.run_id] * 3
    assert ["test_rmse" in child.data.metrics for child in children] == [True, False, True]
    assert parent.data.metrics["test_gain"] > 0
    assert {run.info.status for run in runs} == {"FINISHED"}


def test_it_follows_proven_steps_and_its_command_reproduces_the_end(cli, frame, script):
    frame.to_csv("t.csv", index=False)
    printed = cli("improve", "t.csv", "--target", "y", "--out", "end", *KEYS).out
    check_child_runs()
    path = json.loads(Path("end/steps.json").read_text())
    assert [each["action"] for each in path["steps"]] == ["Start", RATIO, PRODUCT]
    reasons = {each["action"]: each["reason"] for each in path["skipped"]}
    assert reasons == {"leak": "leak", "harm": "no_gain", "reshuffle": "not_comparable"}
    assert sorted(script["scored"]) == [(), (RATIO, PRODUCT)]
    start, middle, end = path["steps"]
    assert "test" not in middle
    assert (
        0 < path["test_gain"]["low"] < path["test_gain"]["gain"] == pytest.approx(start["test"] - end["test"])
    )
    params = yaml.safe_load(path["params"])
    assert (params["features"]["add"], params["select"]["refit"]) == ([RATIO, PRODUCT], True)

    assert path["command"] in printed
    cli(*shlex.split(path["command"])[1:], "--out", "again", "track.enabled=false")
    assert trynext.load("again").predict(frame).equals(trynext.load("end").predict(frame))
    assert Path("again/metrics.json").read_text() == Path("end/metrics.json").read_text()


def test_an_interrupt_keeps_the_best_so_far(tmp_path, frame, script):
    script["interrupt"] = (RATIO,)
    with pytest.warns(UserWarning, match="interrupted"):
        result = trynext.improve(frame, "y", overrides=KEYS, out=tmp_path / "end")
    assert (result.path.ending, len(result.steps)) == ("interrupted", 2)
    assert result.test_gain.value > 0
    assert trynext.load(tmp_path / "end").encoder.added.definitions == (RATIO,)
    assert json.loads((tmp_path / "end/diagnosis.json").read_text())["advice"] == []


def test_later_overrides_replace_earlier_ones():
    words = ["seed=1", "model=svm", "+model.c=1", "features.add.r=a", "seed=2", "features.add=[b]"]
    assert merged(words) == ("model=svm", "+model.c=1", "seed=2", "features.add=[b]")
    assert merged([*words, "model=auto"]) == ("seed=2", "features.add=[b]", "model=auto")
