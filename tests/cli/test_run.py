import json
import resource
import signal
import subprocess
import sys

import pandas as pd
import pytest
from small_tables import QUICK, customers, write_customers

FILES = {
    "report.html",
    "metrics.json",
    "selection.json",
    "diagnosis.json",
    "split.csv",
    "suspects.csv",
    "model",
}


def run_words(folder):
    data = write_customers(folder / "c.csv")
    return "run", data, "--target", "left", "--out", "run", "model=logistic", *QUICK


def test_a_run_writes_its_folder_and_predict_gives_its_test_score(cli, tmp_path):
    data = write_customers(tmp_path / "c.csv")
    assert "run/report.html" in cli("run", data, "--target", "left", "--out", "run", *QUICK).out
    run = tmp_path / "run"
    assert {path.name for path in run.iterdir()} >= FILES
    assert {"split", "select", "diagnose", "report"} <= set(json.loads((run / "timings.json").read_text()))

    customers()[["plan", "spend", "visits", "age"]].to_csv("new.csv", index=False)
    cli("predict", run, "new.csv", "--out", "p.csv")
    predictions, test = pd.read_csv("p.csv"), pd.read_csv(run / "split.csv")["part"] == "test"
    assert list(predictions) == ["prediction", "probability_no", "probability_yes"]
    accuracy = (predictions["prediction"] == customers()["left"])[test].mean()
    assert accuracy == pytest.approx(json.loads((run / "metrics.json").read_text())["test"]["accuracy"])
    assert predictions["probability_yes"].corr(customers()["left"] == "yes") > 0.5

    customers().drop(columns="age").to_csv("lacking.csv", index=False)
    assert "age" in cli("predict", run, "lacking.csv", "--out", "p.csv", status=2).err
    assert pd.read_csv("p.csv").equals(predictions)
    assert "overwrite the input" in cli("predict", run, "new.csv", "--out", "new.csv", status=2).err


def test_predict_copies_the_columns_asked_for(cli, tmp_path):
    cli(*run_words(tmp_path))
    (tmp_path / "new.csv").write_text(
        "age,visits,plan,id\n30.5,2,NA,007\n40,3,plus,7\n50,4,plus,Ab\n50,4,plus,ab\n"
    )
    plain = cli("predict", "run", "new.csv").out.splitlines()
    joined = cli("predict", "run", "new.csv", "--with", "id", "--with", "age").out.splitlines()
    copies = ["id,age", "007,30.5", "7,40", "Ab,50", "ab,50"]
    assert joined == [f"{copy},{line}" for copy, line in zip(copies, plain, strict=True)]
    assert "'name'" in cli("predict", "run", "new.csv", "--with", "name", status=2).err


def test_test_rows_influence_no_choice(cli, tmp_path):
    frame = customers().drop(columns="left")
    words = "run", "c.csv", "--target", "spend", "track.enabled=false", "--out"
    frame.to_csv("c.csv", index=False)
    cli(*words, "before")
    test = pd.read_csv("before/split.csv")["part"] == "test"
    frame.loc[test, ["age", "spend"]] *= -10
    frame.loc[test, "plan"] = "unseen"
    frame.to_csv("c.csv", index=False)
    cli(*words, "after")

    def same(name):
        return (tmp_path / "before" / name).read_bytes() == (tmp_path / "after" / name).read_bytes()

    assert not same("metrics.json")
    for name in ("split.csv", "selection.json", "diagnosis.json", "suspects.csv", "model/arrays.npz"):
        assert same(name), name


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_no_result_and_blocks_no_later_run(cli, tmp_path, stop):
    words = run_words(tmp_path)
    with subprocess.Popen(
        [sys.executable, "-m", "trynext", *words],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as process:
        next(line for line in process.stderr if "Scoring" in line)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert "holds no model" in cli("predict", "run", "c.csv", status=2).err
    cli(*words)
    assert {path.name for path in (tmp_path / "run").iterdir()} >= FILES


def test_a_full_disk_loses_neither_a_run_nor_predictions(cli, tmp_path):
    run = run_words(tmp_path)
    predict = "predict", "run", "c.csv", "--out", "p.csv"
    cli(*run)
    cli(*predict)

    def contents():
        return {
            path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size
        }

    before = contents()
    for words in ((*run, "seed=1"), predict):
        ended = subprocess.run(
            [sys.executable, "-B", "-m", "trynext", *words],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        )
        assert ended.returncode == 2 and "File too large" in ended.stderr and "Traceback" not in ended.stderr
        assert contents() == before


def test_names_are_taken_literally(cli, tmp_path):
    target, file = "${oc.env:HOME} (€), <b>" + "x" * 300, "a=b, c${d}.csv"
    customers().drop(columns="left").rename(columns={"spend": target}).to_csv(file, index=False)
    cli("run", file, "--target", target, "model=linear", *QUICK)
    (report,) = tmp_path.glob("runs/*/report.html")
    assert "${oc.env:HOME} (€), &lt;b&gt;" in report.read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "No data was given"),
        (("missing.csv", "--target", "left"), "does not exist"),
        (("c.csv",), "--target"),
        (("c.csv", "--target", "lefft"), "left"),
        (("c.csv", "--target", "left", "metric=rmse"), "does not apply"),
        (("c.csv", "c2.csv", "--target", "left"), "one file"),
        (("c.csv", "--target", "left", "--out", "c.csv"), "is a file"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(cli, tmp_path, words, message):
    write_customers(tmp_path / "c.csv")
    assert message in cli("run", *words, *QUICK, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["c.csv"]


def test_help_loads_no_heavy_library():
    code = "import sys, trynext.cli.main, trynext.cli.run, trynext.cli.predict; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "hydra", "mlflow", "pyarrow"} & set(loaded)
