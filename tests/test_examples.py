"""A model, a metric and a task from outside the package work through the command line, and are saved."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
MAPE = "relative_error:MAPE"


@pytest.fixture
def project(cli, monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(300, 2)), columns=["a", "b"])
    frame.assign(y=np.exp(3 * frame.a + frame.b)).to_csv("rows.csv", index=False)
    cli("init", "project", "rows.csv", "--target", "y")
    shutil.copytree(ROOT / "examples", "project", dirs_exist_ok=True)
    monkeypatch.chdir("project")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return pd.read_csv("../rows.csv")


def result(name):
    return json.loads(Path("run", name).read_text())


def predicted(file):
    """By a new process, which has imported nothing of the project."""
    command = [sys.executable, "-m", "trynext", "predict", "run", file, "--out", "p.csv"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2 and "--trust" in refused.stderr
    subprocess.run([*command, "--trust"], check=True)
    return pd.read_csv("p.csv")


def test_a_model_is_chosen_by_the_users_metric_and_loads_again(cli, project):
    cli("run", "model=nearest_neighbours", f"metric={MAPE}", "track.enabled=false", "--out", "run")
    selection = result("selection.json")
    assert selection["metric"] == MAPE and selection["chosen"]["model"] == "nearest_neighbours"
    test = pd.read_csv("run/split.csv").part == "test"
    errors = (predicted("../rows.csv").prediction / project.y - 1).abs()
    assert result("metrics.json")["test"][MAPE] == pytest.approx(errors[test].mean())


def test_a_task_runs_every_stage_and_loads_again(cli, project):
    cli("run", "task=ranges:TASK", "track.enabled=false", "--out", "run")
    assert result("diagnosis.json")["headline"] in Path("run/report.html").read_text()
    pd.DataFrame({"a": [0.5, 9], "b": [0.5, 0.5]}).to_csv("new.csv", index=False)
    assert predicted("new.csv").outside.tolist() == [False, True]


def test_a_missing_stage_is_an_error(cli, project):
    Path("lacking.py").write_text(Path("ranges.py").read_text().replace('"curves": None,', ""))
    assert "curves" in cli("run", "task=lacking:TASK", "--out", "run", status=2).err
    assert not Path("run").exists()
