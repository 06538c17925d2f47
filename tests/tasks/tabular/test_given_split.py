import numpy as np
import pandas as pd
import pytest
from task_runs import composed, run_task

from trynext.errors import InputError
from trynext.evaluation.partition import CV, TEST, TRAIN
from trynext.pipeline.checks import check_columns, data_files
from trynext.pipeline.fingerprints import data_hash
from trynext.pipeline.stages import compute
from trynext.tasks.job import Job
from trynext.tasks.tabular.given_split import cv_is_given


def table(rows, seed=0, shift=0.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows) + shift, "city": rng.choice(["x", "y", "z"], rows)})
    return frame.assign(y=2 * frame.a + rng.normal(size=rows))


def split_files(folder, *overrides, **frames):
    for key, frame in frames.items():
        frame.to_csv(folder / f"{key}.csv", index=False)
    settings = composed("data.target=y", *(f"data.{key}={folder}/{key}.csv" for key in frames), *overrides)
    return compute("split", Job(settings, {}, folder)), settings


def kinds(split):
    return {finding.kind: finding for finding in split.findings}


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_files_are_the_parts_whatever_their_order_of_columns(tmp_path, engine):
    test = table(40, 2).assign(extra=1).iloc[:, ::-1]
    split, settings = split_files(tmp_path, f"engine={engine}", path=table(100), cv=table(30, 1), test=test)
    assert split.parts.tolist() == [TRAIN] * 100 + [CV] * 30 + [TEST] * 40
    assert np.sort(split.test.y) == pytest.approx(np.sort(test.y))
    assert split.train.data.columns == ("a", "city")
    assert cv_is_given(settings, split.cv.data)
    assert not split.findings


def test_a_part_that_is_not_given_comes_from_the_training_rows():
    frame = table(240).assign(set=["Train"] * 200 + ["test"] * 40, g=np.arange(240) // 4)
    keys = "data.target=y", "split.column=set", "split.group=g"
    split = run_task("regression", frame, *keys, until="split").split
    assert np.flatnonzero(split.parts == TEST).tolist() == list(range(200, 240))
    assert len(split.cv) == pytest.approx(50, abs=15)
    assert frame.groupby("g").apply(lambda rows: len(set(split.parts[rows.index]))).max() == 1
    assert not cv_is_given(composed(*keys), split.cv.data)
    assert "set" not in split.train.data.columns


def test_a_dataframe_takes_a_file_of_test_rows(tmp_path):
    table(40, 1).to_csv(tmp_path / "t.csv", index=False)
    split = run_task(
        "regression", table(80), "data.target=y", f"data.test={tmp_path}/t.csv", until="split"
    ).split
    assert (len(split.train), len(split.cv), len(split.test)) == (60, 20, 40)


def test_a_small_part_is_not_lost_in_the_sample(tmp_path):
    split, _ = split_files(tmp_path, "stream.sample_rows=1000", path=table(20_000), test=table(50, 1))
    assert len(split.test) == 50


def test_shift_and_copies_between_the_parts_are_found(tmp_path):
    train = table(300)
    found = kinds(split_files(tmp_path, path=train, cv=train[:50], test=table(200, 1, shift=1.5))[0])
    assert found["shift"].columns == ("a",)
    assert found["overlap"].urgent
    assert "duplicates" not in found


def test_the_files_count_in_the_hash(tmp_path):
    _, settings = split_files(tmp_path, path=table(50), cv=table(20, 1), test=table(20, 2))
    before = data_hash(settings)
    table(21, 2).to_csv(tmp_path / "test.csv", index=False)
    assert data_hash(settings) != before
    assert list(data_files(settings)) == ["path", "cv", "test"]


@pytest.mark.parametrize(
    ("test", "message"),
    [(table(20).drop(columns="y"), "trynext predict"), (table(20).assign(y=np.nan), "No row of data.test")],
)
def test_test_rows_need_a_target(tmp_path, test, message):
    with pytest.raises(InputError, match=message):
        split_files(tmp_path, path=table(50, 1), test=test)


@pytest.mark.parametrize(("cells", "message"), [(["train", "later"], "'later'"), (["cv", "test"], "no row")])
def test_a_column_must_name_parts(cells, message):
    with pytest.raises(InputError, match=message):
        run_task(
            "regression", table(40).assign(s=cells * 20), "data.target=y", "split.column=s", until="split"
        )


@pytest.mark.parametrize(
    "keys",
    [
        ("split.column=a", "data.test=t.csv"),
        ("split.column=y",),
        ("task=recommender", "data.test=t.csv"),
        ("task=clustering", "data.weight=a"),
        ("task=anomaly", "decision.share=0.1"),
    ],
)
def test_keys_that_would_be_ignored_are_refused(keys):
    with pytest.raises(InputError):
        check_columns(composed("data.target=y", *keys), ["a", "y"])
