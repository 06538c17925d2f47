import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from browsing import server
from small_tables import QUICK, write_customers

from trynext.stages import split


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
