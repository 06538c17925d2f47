"""Signals, and MLflow servers that freeze or are too old."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest
from small_tables import write_customers

from trynext.pipeline.mlflow import tracking
from trynext.pipeline.mlflow.messages import Entry

REQUEST = ("run", "c.csv", "--target", "spend", "model=linear", "select.degrees=[1]", "--out", "out")


class Mlflow2(BaseHTTPRequestHandler):
    """Keeps runs' statuses and has no logged models. It never answers the endpoint `server.frozen_at`."""

    def answer(self):
        server, path = self.server, self.path.partition("?")[0]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.endswith(server.frozen_at):
            server.frozen.set()
            server.closing.wait()
            return
        if path.endswith("runs/create"):
            server.statuses.append("RUNNING")
        elif path.endswith("runs/update"):
            server.statuses[int(json.loads(body)["run_id"])] = json.loads(body)["status"]
        info = {"run_id": str(len(server.statuses) - 1), "artifact_uri": server.artifacts}
        reply = {"experiment": {"experiment_id": "1", "lifecycle_stage": "active"}, "run": {"info": info}}
        known = "logged-models" not in path
        self.send_response(200 if known else 404)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode() if known else b"<h1>Not Found</h1>")

    do_GET = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def server(cli, tmp_path, monkeypatch):
    write_customers(tmp_path / "c.csv", "spend", rows=100)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mlflow2) as server:
        server.statuses, server.artifacts, server.frozen_at = [], (tmp_path / "artifacts").as_uri(), ()
        server.frozen, server.closing = threading.Event(), threading.Event()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.closing.set()
        server.shutdown()
        tracking.stop()


def test_mlflow_2_gets_all_but_the_model(cli, server, tmp_path):
    err = cli(*REQUEST).err
    assert "MLflow 3" in err and "Not Found" not in err
    assert server.statuses == ["FINISHED"] and (tmp_path / "artifacts/report.html").exists()


def test_results_come_first_and_an_interrupt_leaves_no_open_run_or_stale_receipt(cli, server):
    def interrupt():
        if server.frozen.wait(120):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    server.frozen_at = "log-batch"
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    threading.Thread(target=interrupt, daemon=True).start()
    try:
        assert "report.html" in cli(*REQUEST, status=130).out
    finally:
        signal.signal(signal.SIGINT, before)
    assert server.statuses == ["KILLED"]
    server.frozen_at = ()
    assert tracking.submit(Entry("trynext", "next")) == "1"


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_sigterm_ends_a_parallel_sweep_with_its_processes_and_runs(server):
    server.frozen_at = "log-batch"
    words = "-m", "seed=range(40)", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2"
    with psutil.Popen([sys.executable, "-m", "trynext", *REQUEST, *words], stderr=subprocess.PIPE) as sweep:
        server.frozen.wait(120)
        started = sweep.children(recursive=True)
        os.kill(sweep.pid, signal.SIGTERM)
        err = sweep.communicate(timeout=30)[1]
    psutil.wait_procs(list(filter(alive, started)), timeout=5)
    assert sweep.returncode == 128 + signal.SIGTERM and b"Traceback" not in err
    assert len(started) > 2 and not any(map(alive, started))
    assert server.statuses == ["KILLED"]
