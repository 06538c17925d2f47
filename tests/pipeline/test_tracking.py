import json
import os
import shutil
import socket
import subprocess
import sys
import time
from importlib import metadata
from pathlib import Path

import pytest
from browsing import free_port
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import AWKWARD_NAMES, outcomes_named

from trynext.pipeline.launch import track
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.entry import entry_of
from trynext.pipeline.mlflow.live import live
from trynext.pipeline.mlflow.messages import Store
from trynext.pipeline.runner import Run
from trynext.report.figure import Figure, Lines
from trynext.settings import Settings, TrackSettings
from trynext.tasks.outcomes import Outcome


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "é 50%20 off?"
    (folder / "run").mkdir(parents=True)
    (folder / "run/report.html").write_text("<p>")
    monkeypatch.chdir(folder)
    for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID", "DVC_ROOT"):
        monkeypatch.delenv(variable, raising=False)
    return folder


def client():
    from mlflow import MlflowClient

    return MlflowClient(tracking.current_store().address)


def record(outcomes=None, **overrides):
    chosen = Settings().changed(overrides)
    return tracking.submit(entry_of(chosen, outcomes or {}, Path("run"), "a run", {"data_hash": "abc"}, 3600))


def history(run_id, key):
    return [(metric.step, metric.value) for metric in client().get_metric_history(run_id, key)]


def test_a_run_holds_settings_scores_curves_tags_and_the_report(project):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "start"], check=True)
    (project / "run/private.json").write_text("{}")
    curves = (
        Figure("learning", "", "", {"m": [10, 100], "e": [0.5, 0.4]}, Lines(x="m", y="e")),
        Figure("validation", "", "", {"lambda": [0.1, 1, 3], "e": [2, 1, None]}, Lines(x="lambda", y="e")),
        Figure("ceiling", "", "", {"perfect": ["none", "detection"], "value": [0.5, 0.75]}),
    )
    run_id = record(outcomes_named("age") | {"curves": Outcome(figures=curves)}, **{"split.seed": 7})

    run = client().get_run(run_id)
    assert (run.info.status, run.info.run_name) == ("FINISHED", "a run")
    assert run.info.end_time - run.info.start_time >= 3600_000
    assert run.data.params["split.seed"] == "7" and run.data.params["chosen.lambda"] == "0.1"
    assert run.data.metrics["cv_log_loss"] == 0.33 and run.data.metrics["test_cost"] == 0.35
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    expected = {"data_hash": "abc", "verdict": "high_bias", "mlflow.source.git.commit": commit}
    assert expected.items() <= run.data.tags.items()
    assert history(run_id, "learning/e") == [(10, 0.5), (100, 0.4)]
    assert history(run_id, "validation/e") == [(0, 2), (1, 1)]
    assert history(run_id, "validation/lambda") == [(0, 0.1), (1, 1)]
    artifacts = project / "mlruns" / run_id / "artifacts"
    assert sorted(path.name for path in artifacts.iterdir()) == ["parameters.json", "report.html", "tables"]
    assert json.loads((artifacts / "tables/ceiling.json").read_text())["data"][1] == ["detection", 0.75]
    assert [path.name for path in project.parent.iterdir()] == [project.name]


def test_awkward_names_and_a_long_parameter_lose_nothing(project):
    columns = [f"column {i}" for i in range(1000)]
    for name in AWKWARD_NAMES:
        run_id = record(outcomes_named(name), **{"data.drop": columns, "data.target": name})
        run = client().get_run(run_id)
        assert run.data.params["data.target"] == name and len(run.data.params["data.drop"]) == 6000
        assert sorted(value for key, value in run.data.metrics.items() if key.startswith("lines/")) == [
            0.25,
            2,
        ]
    whole = json.loads(Path("mlruns", run_id, "artifacts/parameters.json").read_bytes())
    assert json.loads(whole["params"]["data.drop"]) == columns


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.text() | st.text("./_a@#", max_size=4) | st.text("ab", min_size=1).map(lambda s: s * 300)))
def test_any_keys_become_distinct_valid_ones(keys):
    from mlflow.utils.validation import _validate_metric

    from trynext.pipeline.mlflow.writer import safe_keys

    safe = safe_keys({key: key for key in keys})
    assert set(safe.values()) == keys
    for key in safe:
        _validate_metric(key, 0.0, 0, 0)


def test_a_live_run_grows_and_is_closed_on_an_interrupt(project):
    with pytest.raises(KeyboardInterrupt), live(TrackSettings(), "update", {"rate": "0.1"}, {}) as run:
        for rows in (100, 200, 300):
            run.add_curves({"cost (running)": [(rows, 1 / rows)]})
        raise KeyboardInterrupt
    (logged,) = client().search_runs(["1"])
    assert logged.info.status == "FINISHED" and logged.data.params == {"rate": "0.1"}
    assert history(logged.info.run_id, "cost _running_") == [(100, 1 / 100), (200, 1 / 200), (300, 1 / 300)]


def test_a_live_run_tells_of_a_failure_only_at_its_end(project):
    record()
    client().delete_experiment("1")
    went_on = False
    with (
        pytest.raises(tracking.TrackingError, match="deleted"),
        live(TrackSettings(), "update", {}, {}) as run,
    ):
        run.add_curves({"cost": [(1, 1.0)]})
        went_on = True
    assert went_on


KILLED_JOB = """
import os
from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow import messages
print(tracking.submit(messages.Entry("trynext", "job", status="RUNNING")), end="", flush=True)
os.kill(os.getpid(), 9)
"""


def test_the_run_of_a_killed_job_is_closed(project):
    run_id = subprocess.run([sys.executable, "-c", KILLED_JOB], capture_output=True, text=True).stdout
    for _ in range(300):
        if (status := client().get_run(run_id).info.status) != "RUNNING":
            break
        time.sleep(0.1)
    assert status == "KILLED"


def test_a_run_that_fails_halfway_is_closed(project):
    (project / "run/metrics.json").mkdir()
    with pytest.raises(tracking.TrackingError, match=r"metrics\.json"):
        record()
    assert [run.info.status for run in client().search_runs(["1"])] == ["FAILED"]


def test_a_deleted_experiment_is_named_with_the_remedy(project):
    record()
    client().delete_experiment("1")
    with pytest.raises(tracking.TrackingError, match=r"track\.experiment"):
        record()


def test_a_queued_experiment_records_in_the_real_project(project, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert (tmp_path / "mlruns" / record() / "artifacts/report.html").is_file()
    assert (tmp_path / "mlflow.db").is_file() and list(project.iterdir()) == [project / "run"]


def test_nothing_is_written_when_tracking_is_off(project):
    assert track(Run(Settings(track=TrackSettings(enabled=False))), Path("run"), "a run", {})
    assert list(project.iterdir()) == [project / "run"]


JOB = """
import sys
from pathlib import Path
from trynext.settings import Settings
from trynext.pipeline.runner import Run
from trynext.pipeline.launch import track
track(Run(Settings()), Path("run"), "job", {})
assert "mlflow" not in sys.modules
"""


def test_parallel_jobs_share_a_new_database(project):
    (project / "sqlalchemy.py").write_text("raise SystemExit('a module of the user')")
    jobs = [subprocess.Popen([sys.executable, "-c", JOB]) for _ in range(3)]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert [run.info.status for run in client().search_runs(["1"])] == ["FINISHED"] * 3


def test_a_server_that_refuses_costs_no_result(cli):
    Path("t.csv").write_text("x,y\n" + "".join(f"{i % 17}.5,{i * i % 31}.1\n" for i in range(60)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{free_port()}")
        ended = cli("run", "t.csv", "--target", "y", "--out", "run", "model=linear")
    assert "MLflow did not record" in ended.err and "127.0.0.1" in ended.err
    assert Path("run/report.html").is_file() and not Path("mlflow.db").exists()


def test_a_server_that_never_answers_is_asked_once_and_given_up(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        uri = f"http://127.0.0.1:{silent.getsockname()[1]}"
        environment = os.environ | {"MLFLOW_TRACKING_URI": uri}
        job = subprocess.run([sys.executable, "-c", JOB], env=environment, capture_output=True, text=True)
        assert "timed out" in job.stderr
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_mlflows_variables_choose_the_experiment_unless_the_setting_does(project, monkeypatch):
    def experiment(**overrides):
        run_id = record(**overrides)
        return client().get_experiment(client().get_run(run_id).info.experiment_id).name

    assert experiment() == "trynext"
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "churn")
    assert (experiment(), experiment(**{"track.experiment": "trynext"})) == ("churn", "trynext")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "1")
    with pytest.raises(tracking.TrackingError, match="MLFLOW_EXPERIMENT_ID"):
        record()
    monkeypatch.delenv("MLFLOW_EXPERIMENT_NAME")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "2")
    assert experiment() == "churn"


@pytest.mark.parametrize(
    ("uri", "is_server"),
    [
        *((uri, True) for uri in ("azureml://a/b", "arn:aws:sagemaker:a", "https://a", "databricks")),
        *((uri, False) for uri in ("", "postgresql+psycopg2://a/b", "file:///a", "a/b", "C:/a")),
    ],
)
def test_a_server_chooses_where_artifacts_go(uri, is_server):
    assert (Store("/project", uri).artifacts is None) == is_server


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_artifacts_follow_the_folder(project, cli, tmp_path, monkeypatch, transfer):
    monkeypatch.chdir(project)
    Path("t.csv").write_text("x,y\n" + "".join(f"{i % 17}.5,{i * i % 31}.1\n" for i in range(60)))
    cli("run", "t.csv", "--target", "y", "model=linear", "select.degrees=[1]")
    (first,) = client().search_runs(["1"])
    model_id = first.outputs.model_outputs[0].model_id
    new = Path(transfer(project, tmp_path / "new place"))
    before = sorted(project.rglob("*"))
    monkeypatch.chdir(new)
    second = record()
    assert sorted(project.rglob("*")) == before
    for run_id in (first.info.run_id, second):
        uri = client().get_run(run_id).info.artifact_uri
        assert uri == (new / "mlruns" / run_id / "artifacts").as_uri()
    assert client().get_logged_model(model_id).artifact_location.startswith(new.as_uri())
    assert "MLmodel" in [file.path for file in client().list_logged_model_artifacts(model_id)]


@pytest.mark.parametrize(("uri", "package"), [("azureml://", "azureml-mlflow"), ("arn:", "sagemaker-mlflow")])
def test_an_address_that_needs_a_plugin_names_it(tmp_path, uri, package):
    from trynext.pipeline.mlflow.store import connect

    with pytest.raises(Exception, match=package):
        connect(Store(str(tmp_path), uri))


@pytest.mark.parametrize("origin", [None, '{"url": "file:///wheels/trynext.whl"}'])
def test_a_model_never_requires_trynext_by_bare_name(tmp_path, origin):
    from trynext.pipeline.mlflow.writer import requirements

    (tmp_path / "METADATA").write_text(metadata.distribution("trynext").read_text("METADATA"))
    if origin:
        (tmp_path / "direct_url.json").write_text(origin)
    needed, code = requirements(metadata.PathDistribution(tmp_path), "[ocr]")
    own = [line for line in needed if line.startswith("trynext")]
    if origin:
        assert (own, code) == (["trynext[ocr] @ file:///wheels/trynext.whl"], None)
    else:
        assert not own and Path(code[0], "pipeline/serving.py").is_file()
        assert any(line.startswith("jax") for line in needed) and "pytest" not in needed
