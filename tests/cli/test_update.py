import json
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from large_tables import stages

from trynext.models.online import rate_search
from trynext.persistence.model_folder import load_model, save_model
from trynext.pipeline import updating
from trynext.tasks.supervised.online import RunningCost

UNTRACKED = "track.enabled=false"


def offers(m, seed, slope=-1.0):
    random = np.random.default_rng(seed)
    price, route = random.uniform(5, 15, m).round(2), random.choice(["near", "far"], m)
    taken = slope * (price - 10) + (route == "far") + random.logistic(size=m) > 1
    return pd.DataFrame({"price": price, "route": route, "taken": np.where(taken, "yes", "no")})


def trained(folder, model, **keys):
    offers(600, 0).to_csv(folder / "old.csv", index=False)
    keys = {"data__target": "taken", "select__degrees": [1], "select__lambdas": [1.0], **keys}
    save_model(
        stages(folder / "old.csv", folder, model=model, **keys)["train"].predictor, folder / "run/model"
    )
    return folder / "run"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("offers"), "logistic")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def metrics(folder):
    return json.loads((folder / "metrics.json").read_bytes())["stream"]


def test_it_follows_drift_and_leaves_the_original(cli, run, tmp_path):
    before = contents(run)
    offers(3000, 1, slope=1.0).to_csv("new.csv", index=False)
    assert "3,000 rows" in cli("update", run, "new.csv", "--out", "next", UNTRACKED).out
    assert contents(run) == before
    assert metrics(tmp_path / "next")["recent_cost"] < metrics(tmp_path / "next")["recent_original_cost"] / 3
    cli("predict", "next", "new.csv", "--out", "predicted.csv")
    assert (pd.read_csv("predicted.csv").prediction == pd.read_csv("new.csv").taken).mean() > 0.8
    cli("update", "next", "new.csv", "--out", "later", "--rate", 0.01, UNTRACKED)
    assert set(pd.read_csv("later/running_cost.csv").rate.round(9)) == {0.01}


def test_malformed_rows_are_counted_and_change_nothing(cli, run, tmp_path):
    lines = offers(400, 1).to_csv(index=False).encode().splitlines()
    bad = [
        b"9,near",
        b"cheap,near,yes",
        b"9,near,yes,4",
        b"9,near,",
        b"9,far,maybe",
        b"1e300,far,no",
        b'9,"far,no',
    ]
    (tmp_path / "clean.csv").write_bytes(b"\n".join(lines))
    for number, line in enumerate(bad):
        lines.insert(100 + 40 * number, line)
    (tmp_path / "dirty.csv").write_bytes(b"\n".join(lines))
    cli("update", run, "clean.csv", "--out", "clean", UNTRACKED)
    told = cli("update", run, "dirty.csv", "--out", "dirty", UNTRACKED).err
    assert "Skipped 7 rows: 4 malformed, 1 with a blank 'taken'" in told
    assert metrics(tmp_path / "dirty") == pytest.approx(metrics(tmp_path / "clean") | {"skipped": 7})
    assert np.array_equal(*(load_model(tmp_path / name).model.theta for name in ("clean", "dirty")))


def test_many_blocks_on_threads_learn_what_one_block_does(cli, run, tmp_path, monkeypatch):
    offers(9000, 1, slope=0.5).to_csv("new.csv", index=False)
    cli("update", run, "new.csv", "--out", "one", UNTRACKED)
    monkeypatch.setattr(rate_search, "BLOCK_VALUES", 1)
    cli("update", run, "new.csv", "--out", "many", UNTRACKED)
    assert metrics(tmp_path / "many") == pytest.approx(metrics(tmp_path / "one"))
    assert np.array_equal(*(load_model(tmp_path / name).model.theta for name in ("one", "many")))


def test_the_running_cost_goes_to_mlflow_once_for_each_window(cli, run, tmp_path):
    offers(450, 1).to_csv("new.csv", index=False)
    assert "did not record" not in cli("update", run, "new.csv", "--out", "next").err
    with closing(sqlite3.connect("mlflow.db")) as store:
        history = store.execute("SELECT step, value FROM metrics WHERE key = 'cost' ORDER BY step").fetchall()
        assert store.execute("SELECT status FROM runs").fetchall() == [("FINISHED",)]
    assert [step for step, _ in history] == [100, 200, 300, 400, 450]
    assert [value for _, value in history] == pytest.approx(pd.read_csv("next/running_cost.csv").cost)


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("price,route,taken\n9,far,no", ["--out", "{run}"], "original run"),
        ("price,route,taken\n9,far,no", ["--out", "{run}/model/x"], "original run"),
        ("price,route,taken\n9,far,no", ["--out", "next", "--rate", "2"], "--rate"),
        ("price,route,taken\n9,far,no", ["--out", "next", "model=svm"], "does not apply"),
        ("price,route\n9,far", ["--out", "next"], "'taken'"),
        ("price,route,taken\n9,far,maybe", ["--out", "next"], "no row to learn from"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(cli, run, tmp_path, rows, arguments, message):
    (tmp_path / "new.csv").write_text(rows)
    arguments = [argument.format(run=run) for argument in arguments]
    assert message in cli("update", run, "new.csv", *arguments, UNTRACKED, status=2).err
    assert not (tmp_path / "next").exists()


def test_other_families_are_refused(cli, tmp_path):
    run = trained(tmp_path, "boosted_trees", trees__rounds=5)
    assert "model=logistic" in cli("update", run, "old.csv", "--out", "next", UNTRACKED, status=2).err


def test_ctrl_c_saves_what_was_learned(cli, run, tmp_path, monkeypatch):
    def then_interrupted(*arguments, real=updating.read_chunks, **options):
        yield from 2 * list(real(*arguments, **options))
        raise KeyboardInterrupt

    monkeypatch.setattr(updating, "read_chunks", then_interrupted)
    offers(150, 1).to_csv("new.csv", index=False)
    assert "Stopped, and saved" in cli("update", run, "new.csv", "--out", "next", UNTRACKED, status=130).out
    assert metrics(tmp_path / "next")["rows"] == 300


def test_an_idle_pipe_is_checkpointed_and_a_kill_leaves_a_whole_model(cli, run, tmp_path):
    code = "import sys; from trynext.cli.main import main; main(sys.argv[1:])"
    command = [
        sys.executable,
        "-c",
        code,
        "update",
        run,
        "-",
        "--out",
        "live",
        "--checkpoint",
        "0.05",
        UNTRACKED,
    ]
    lines = offers(500, 1).to_csv(index=False).splitlines(keepends=True)
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as process:
        for start, stop in [(0, 201), (201, 501)]:
            print(*lines[start:stop], sep="", end="", file=process.stdin, flush=True)
            while (
                not (tmp_path / "live/running_cost.csv").exists()
                or pd.read_csv("live/running_cost.csv").rows.max() < stop - 1
            ):
                assert process.poll() is None
                time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    (tmp_path / "new.csv").write_text("".join(lines))
    cli("update", run, "new.csv", "--out", "whole", UNTRACKED)
    assert np.array_equal(*(load_model(tmp_path / name).model.theta for name in ("live", "whole")))


def test_the_running_cost_keeps_few_points():
    cost = RunningCost()
    for _ in range(200):
        cost.add(np.ones((3, 9973)))
    ends, means = cost.points()
    assert len(ends) < 500
    assert ends[-1] == 200 * 9973
    assert (means == 1).all()
