import sys
from pathlib import Path

from browsing import chromium, server


def test_without_runs_it_says_where_it_looked(cli):
    assert "holds no mlflow.db" in cli("ui", status=2).err


def test_the_ui_lists_a_sweep_and_as_a_server_takes_more_runs(cli, tmp_path, monkeypatch):
    from mlflow import MlflowClient

    Path("t.csv").write_text("x,y\n" + "".join(f"{i % 17}.5,{i * i % 31}.1\n" for i in range(60)))
    job = "run", "t.csv", "--target", "y", "model=linear"
    cli(*job, "-m", "seed=11,12")
    with server([Path(sys.executable).with_name("trynext"), "ui"], tmp_path) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert "MLflow did not" not in cli(*job, "--out", "remote", "track.experiment=remote").err
        client = MlflowClient(address)
        (run,) = client.search_runs([client.get_experiment_by_name("remote").experiment_id])
        assert run.info.status == "FINISHED" and run.info.artifact_uri.startswith("mlflow-artifacts:")
        assert "report.html" in [file.path for file in client.list_artifacts(run.info.run_id)]
        assert client.get_logged_model(run.outputs.model_outputs[0].model_id).status == "READY"

        with chromium() as browser:
            page = browser.new_page()
            page.goto(f"{address}/#/experiments/1/runs")
            for name in ("seed=11", "seed=12"):
                page.get_by_text(name).first.wait_for(timeout=90_000)
