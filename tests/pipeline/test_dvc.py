"""A project made by `trynext init`, driven by the real DVC."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from small_tables import QUICK, write_customers

SETTINGS = ("model=logistic", *QUICK)
AFTER_SPLIT = ["select", "train", "curves", "errors", "diagnose", "report", "track"]


class Project:
    def __init__(self, folder):
        self.folder = folder
        people = {
            f"GIT_{role}_{key}": "trynext" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")
        }
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = {**os.environ, **people, "PATH": path, "DVC_NO_ANALYTICS": "1"}
        self.environment.pop("MLFLOW_TRACKING_URI", None)

    def __call__(self, *command, fails=False):
        ended = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert bool(ended.returncode) == fails, ended.stdout + ended.stderr
        return ended.stdout + (ended.stderr if fails else "")

    def reran(self):
        return set(re.findall(r"Running stage '(\w+)'", self("dvc", "repro"))) - {"config"}

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new, 1))

    def metrics(self):
        return json.loads((self.folder / "reports/metrics.json").read_text())


@pytest.fixture
def project(cli, tmp_path):
    cli("init", "my project", write_customers(tmp_path / "c.csv"), "--target", "left", *SETTINGS)
    return Project(tmp_path / "my project")


def test_repro_reruns_what_an_edit_affects_and_nothing_else(project, cli, tmp_path):
    assert project.reran() == {"split", *AFTER_SPLIT}
    cli("run", "c.csv", "--target", "left", *SETTINGS, "--out", "direct")
    for name in ("metrics.json", "selection.json", "diagnosis.json", "split.csv"):
        assert (project.folder / "reports" / name).read_text() == (tmp_path / "direct" / name).read_text()

    project.edit("conf/model/svm.yaml", "_target_", "# a comment\n_target_")
    assert project.reran() == set()
    project.edit("params.yaml", "goal: null", "goal: 0.01")
    assert project.reran() == {"diagnose", "report", "track"}

    project.edit("params.yaml", "target: left", "target: gone")
    assert "gone" in project("dvc", "repro", fails=True)
    assert (project.folder / "reports/report.html").exists()

    project.edit("params.yaml", "target: gone", "target: left")
    project.edit("conf/model/logistic.yaml", "_target_", "unheard_of: 1\n_target_")
    write_customers(project.folder / "data/c.csv", rows=310)
    project("dvc", "repro", "config")
    assert {"split", "select"} <= set(json.loads(project("dvc", "status", "--json")))


def test_experiments_and_a_remote(project, tmp_path):
    edited = write_customers(project.folder / "data/c.csv", rows=310).read_text()
    project("dvc", "repro")
    project("dvc", "remote", "add", "--default", "local", str(tmp_path / "remote"))
    project("git", "add", "-A")
    project("git", "commit", "-m", "First run")
    assert "data/c.csv" not in project("git", "ls-files").splitlines()
    project("dvc", "push")
    shutil.rmtree(project.folder / ".dvc/cache")
    shutil.rmtree(project.folder / "reports/model")
    (project.folder / "data/c.csv").unlink()
    project("dvc", "pull")
    assert (project.folder / "data/c.csv").read_text() == edited
    assert (project.folder / "reports/model/model.json").exists()

    first = project.metrics()
    project(
        "dvc", "exp", "run", "--temp", "--name", "blind", "-S", "data.drop=[age]", "-S", "track.enabled=true"
    )
    assert project.metrics() == first
    assert (project.folder / "mlflow.db").exists()
    assert list((project.folder / "mlruns").rglob("report.html"))
    assert "blind" in project("dvc", "exp", "show", "--csv")
    change = json.loads(project("dvc", "metrics", "diff", "--json", "HEAD", "blind"))
    assert change["reports/metrics.json"]["cv.log_loss"]["diff"] > 0
    (curve,) = json.loads(project("dvc", "plots", "show", "--json"))["data"]["Learning curve"]
    assert {point["field"] for point in curve["content"]["data"]["values"]} == {"train", "CV"}


def test_a_stage_of_the_users_runs_first_and_keeps_its_keys_in_params_yaml(project):
    command = "head -n ${cut.lines} data/c.csv > data/f.csv"
    project.edit("params.yaml", "path: data/c.csv", "path: data/f.csv")
    project.edit("params.yaml", "\ndata:", "\ncut: {lines: 201}\ndata:")
    project("dvc", "stage", "add", "-n", "cut", "-d", "data/c.csv", "-o", "data/f.csv", command)
    project("dvc", "repro", "split")
    assert len((project.folder / "reports/split.csv").read_text().splitlines()) == 201


def test_a_dvc_yaml_without_the_data_works_and_is_told_what_to_add(project, cli, monkeypatch):
    monkeypatch.chdir(project.folder)
    assert cli("stage", "config", "tables").err == ""
    project.edit("dvc.yaml", 'deps: [conf, "${data.path}"]', "deps: [conf]")
    assert '"${data.path}"' in cli("stage", "config", "tables").err
    cli("stage", "split")
    assert (project.folder / "reports/split.csv").exists()


def test_init_overwrites_nothing(project, cli):
    project.edit("params.yaml", "seed: 0", "seed: 7")
    assert "already exists" in cli("init", "my project", "c.csv", "--target", "left", status=2).err
    assert "seed: 7" in (project.folder / "params.yaml").read_text()
