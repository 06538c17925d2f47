import io
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import trynext
from trynext.data.readers.reading import read_table
from trynext.settings.reading import ReadSettings

QUICK = {"select": {"degrees": [1], "lambdas": [0.01]}}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    rng, out = np.random.default_rng(0), tmp_path_factory.mktemp("applying") / "run"
    n, share = rng.integers(1, 100, 80), rng.integers(10, 60, 80)
    grade = rng.choice(["Good", "Average"], 80)
    frame = pd.DataFrame({"grade": grade, "n": n, "share": [f"{each}%" for each in share]})
    frame["y"] = n + 2 * share + 10 * (grade == "Good") + rng.normal(0, 0.1, 80)
    trynext.diagnose(frame, "y", "linear", out=out, **QUICK)
    return out


@pytest.fixture
def run(cli, trained):
    shutil.copytree(trained, "run")
    Path("parts").mkdir()
    Path("parts/a.csv").write_text("grade,n,share\nGood,5,30%\n")
    return "run"


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("parts", "parts/a.csv"),
        ("parts", "soft.csv"),
        ("linked", "parts/a.csv"),
        ("hard.csv", "parts/a.csv"),
        ("parts/a.csv", "absent/../parts/a.csv"),
        ("~/parts/a.csv", "parts/a.csv"),
        ("-", "parts/a.csv"),
        ("parts", "run/model/arrays.npz"),
    ],
)
def test_predict_writes_over_nothing_that_it_reads(cli, run, monkeypatch, source, out):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    os.link("parts/a.csv", "hard.csv")
    Path("soft.csv").symlink_to("parts/a.csv")
    Path("linked").mkdir()
    Path("linked/year=1").symlink_to("../parts")
    before = Path(out).resolve().read_bytes()
    with Path("parts/a.csv").open() as redirected:
        monkeypatch.setattr(sys, "stdin", redirected)
        assert "--out" in cli("predict", run, source, "--out", out, status=2).err
    assert Path(out).resolve().read_bytes() == before


def test_an_earlier_output_is_replaced(cli, run):
    for _ in range(2):
        cli("predict", run, "parts", "--out", "out.csv")
    assert len(pd.read_csv("out.csv")) == 1


def test_update_does_not_replace_a_model_that_it_reads_through_a_link(cli, run):
    Path("alias").mkdir()
    Path("alias/model").symlink_to("../run/model")
    Path("more.csv").write_text("grade,n,share,y\nGood,5,30%,75\n")
    assert "--out" in cli("update", "alias", "more.csv", "--out", run, "track.enabled=false", status=2).err


@pytest.mark.parametrize(
    "rows",
    [
        "Good,100,30%\nAverage,80,30%\n",
        "Good,1,10%\n" * 4 + "Good,4,40%\n",
        "Good,1,10%\nGood,2,20%\nTotal,3,30%\n",
        "Good,1,10%\n,,\nVery good,,\n",
        "Good,1,10%\n,,\nGood,2,20%\n,,\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.* had a ")
def test_each_row_has_one_answer(cli, run, rows):
    Path("new.csv").write_text("grade,n,share\n" + rows)
    printed = pd.read_csv(io.StringIO(cli("predict", run, "new.csv").out))
    assert len(printed) == rows.count("\n")
    for data in ("new.csv", pd.read_csv("new.csv")):
        pd.testing.assert_frame_equal(trynext.load(run).predict(data), printed)


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ("Good,100\nPoor,20\nAverage,80\n", 3),
        ("Good,100\nPoor,20\nAverage,60\n", 2),
        ("Good,100\nPoor,20\nTotal,120\n", 2),
        ("a,1\nb,1\na,1\nb,1\na,4\n", 5),
        ("3,1\n5,1\n2,1\n7,1\n6,4\n", 5),
        ("1,a\n1,b\n1,c\n1,d\n4,e\n", 5),
    ],
)
def test_training_keeps_a_last_row_that_is_no_summary(tmp_path, rows, kept):
    (tmp_path / "t.csv").write_text("a,b\n" + rows)
    assert len(read_table(tmp_path / "t.csv", ReadSettings())) == kept
    assert len(read_table(tmp_path / "t.csv", ReadSettings(every_row=True))) == rows.count("\n")


def test_python_refuses_and_notes_what_the_command_line_does(cli, run):
    model, row = trynext.load(run), pd.DataFrame({"grade": ["Good"], "n": [5], "share": [0.3]})
    row.to_csv("new.csv", index=False)
    refusal = cli("predict", run, "new.csv", status=2).err
    with pytest.raises(trynext.InputError) as raised:
        model.predict(row)
    assert str(raised.value) in refusal
    assert model.predict(row, read={"percent": "fraction"}).prediction[0] == pytest.approx(75, abs=0.5)

    row.assign(grade="good", n=10_000, share="30%").to_csv("new.csv", index=False)
    with pytest.warns(UserWarning) as notes:
        model.predict(pd.read_csv("new.csv"))
    assert [str(note.message) for note in notes] == cli("predict", run, "new.csv").err.splitlines()
    assert len(notes) == 3  # the new category, the far number, and the shift


@pytest.mark.parametrize(
    "labels",
    [[False, True], [-1, 1], [0.5, 1.5], ["0", "1"], ["no", "yes"]],
    ids=lambda labels: repr(labels[0]),
)
def test_predictions_have_the_type_of_the_target(cli, labels):
    x = np.linspace(-1, 1, 40) ** 3 + np.repeat([-1, 1], 20)
    frame = pd.DataFrame({"x": x, "y": np.repeat(labels, 20)}).sample(frac=1, random_state=0)
    result = trynext.diagnose(frame, "y", "logistic", out="run", **QUICK)
    for model in (result.model, trynext.load("run")):
        pd.testing.assert_series_equal(model.predict(frame).prediction, frame.y, check_names=False)
    frame.to_parquet("rows.parquet", index=False)
    cli("predict", "run", "rows.parquet", "--out", "out.parquet")
    assert pd.read_parquet("out.parquet").prediction.tolist() == frame.y.tolist()


def test_copied_columns_keep_their_spelling_and_formulas_are_counted(cli, run):
    ids = ["-A1", "-x_9-b", "007", "NA", "=SUM(A1)", "@home"]
    frame = pd.DataFrame({"id": ids, "grade": "good", "n": "5.50", "share": "30%"})
    frame.to_csv("new.csv", index=False)
    ended = cli("predict", run, "new.csv", *(word for name in frame for word in ("--with", name)))
    copies = pd.read_csv(io.StringIO(ended.out), dtype=str, na_filter=False).drop(columns="prediction")
    assert copies.to_dict("list") == frame.assign(id=[*ids[:4], "'=SUM(A1)", "'@home"]).to_dict("list")
    assert "2 cells" in ended.err


def ratings(scale):
    rng = np.random.default_rng(0)
    items = rng.choice(["=SUM(A1)", *"abcdefghijk"], 200)
    return pd.DataFrame(
        {"user": rng.integers(0, 30, 200), "item": items, "rating": scale * rng.integers(1, 6, 200)}
    )


def test_recommend_writes_no_formula(cli):
    trynext.diagnose(ratings(1), task="recommender", out="run", recommender={"ranks": [2]})
    listed = pd.read_csv(io.StringIO(cli("recommend", "run", "--user", "new", "--top", 20).out))
    assert "'=SUM(A1)" in set(listed["item"])


def test_ratings_beyond_single_precision_are_refused():
    with pytest.raises(trynext.InputError, match="ratings"):
        trynext.diagnose(ratings(1e90), task="recommender")
