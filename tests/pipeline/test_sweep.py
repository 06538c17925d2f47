import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from browsing import server
from omegaconf import OmegaConf
from small_tables import QUICK, write_customers

from trynext.pipeline.hydra import sweep
from trynext.pipeline.hydra.multirun import maximises
from trynext.tasks.supervised import split


def metrics(folder):
    return json.loads((folder / "metrics.json").read_text())


@pytest.fixture
def request_words(tmp_path):
    return "run", write_customers(tmp_path / "c.csv", "spend"), "--target", "spend", "model=linear", *QUICK


def test_a_sweep_shares_stages_ranks_on_cv_and_equals_single_runs(cli, tmp_path, request_words, monkeypatch):
    splits, run_split = [], split.run
    monkeypatch.setattr(split, "run", lambda job: splits.append(job) or run_split(job))
    swept = ("select.widen=false", "select.lambdas=[3000],[0],[0.001]")
    ended = cli(*request_words, "-m", *swept, "--out", "sweep")
    assert len(splits) == 1

    table = pd.read_csv(tmp_path / "sweep" / "comparison.csv")
    assert table["job"].iloc[-1] == 0
    assert table["against the best"].iloc[-1].startswith("worse")
    assert table["cv"].tolist() == pytest.approx(
        [metrics(tmp_path / f"sweep/{n}")["cv"]["rmse"] for n in table["job"]]
    )
    assert "select.lambdas=[3000]" in ended.out

    cli(*request_words, "select.widen=false", "select.lambdas=[0]", "--out", "single")
    assert metrics(tmp_path / "single") == metrics(tmp_path / "sweep" / "1")


def test_a_failing_job_is_named_and_the_others_finish(cli, tmp_path, request_words):
    ended = cli(*request_words, "-m", "data.drop=[nope],[age]", "--out", "sweep", status=2)
    assert "job 0" in ended.err
    assert "nope" in ended.err
    assert (tmp_path / "sweep" / "1" / "report.html").exists()
    assert "not empty" in cli(*request_words, "-m", "seed=1,2", "--out", "sweep", status=2).err


def compared(cli, tmp_path, *words):
    cli(*words, "-m", "--out", "sweep")
    return pd.read_csv(tmp_path / "sweep/comparison.csv")


@pytest.fixture
def blobs(tmp_path):
    points = np.random.default_rng(0).normal(size=(150, 3)) + 12 * np.eye(3).repeat(50, axis=0)
    pd.DataFrame(points, columns=[*"abc"]).to_csv(tmp_path / "blobs.csv", index=False)
    return "run", "blobs.csv", "track.enabled=false", "clustering.starts=5"


def test_numbers_of_clusters_are_ranked_by_silhouette(cli, tmp_path, blobs):
    table = compared(cli, tmp_path, *blobs, "task=clustering", "select.clusters=[12],[3]")
    assert table[["job", "metric"]].to_numpy().tolist() == [[1, "silhouette"], [0, "silhouette"]]


@pytest.mark.parametrize(
    "words",
    [
        ("task=pca", "pca.components=1,2"),
        ("task=anomaly", "data.drop=[],[a]"),
        ("model=linear", "select.degrees=[1]", "data.target=a,b"),
    ],
)
def test_scores_of_different_things_are_not_ranked(cli, tmp_path, blobs, words):
    table = compared(cli, tmp_path, *blobs, *words)
    assert table["group"].tolist() == [0, 1] and "best" not in table["against the best"].tolist()


def test_a_sweeper_that_minimises_gets_the_negative_of_auc_and_infinity_for_a_failure(
    cli, tmp_path, monkeypatch
):
    returned, run_job = [], sweep._Jobs.run
    monkeypatch.setattr(sweep._Jobs, "run", lambda *given: returned.append(run_job(*given)))
    words = "run", write_customers(tmp_path / "c.csv"), "--target", "left", "model=logistic", *QUICK
    cli(*words, "metric=roc_auc", "-m", "data.drop=[],[nope]", "--out", "sweep", status=2)
    assert returned == pytest.approx([-metrics(tmp_path / "sweep/0")["cv"]["roc_auc"], np.inf])


@pytest.mark.parametrize("direction", ["minimize", "maximize"])
def test_the_sweepers_direction_is_read(direction):
    assert maximises(OmegaConf.create({"direction": direction})) == (direction == "maximize")


def test_launchers_run_jobs_in_parallel_and_record_each_on_a_server(tmp_path, request_words):
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"]
    with server(command, tmp_path, MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false") as address:
        for launcher in ("joblib", "submitit_local"):
            check_launcher(tmp_path, request_words, address, launcher)


def check_launcher(tmp_path, request_words, address, launcher):
    from mlflow import MlflowClient

    words = [*request_words, "track.enabled=true", f"track.experiment={launcher}", "--out", launcher]
    subprocess.run(
        [sys.executable, "-m", "trynext", *words, "-m", "split.seed=1,2", f"hydra/launcher={launcher}"],
        cwd=tmp_path,
        env={**os.environ, "MLFLOW_TRACKING_URI": address},
        check=True,
    )
    client = MlflowClient(address)
    runs = client.search_runs([client.get_experiment_by_name(launcher).experiment_id])
    recorded = {run.data.params["split.seed"]: run.data.metrics["cv_rmse"] for run in runs}
    assert recorded == {str(n + 1): metrics(tmp_path / launcher / str(n))["cv"]["rmse"] for n in range(2)}
