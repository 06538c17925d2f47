"""Whole runs on columns whose cells are not plain numbers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from diagnosed import LINE, diagnosed, findings

from trynext.data.readers.frames import from_frame
from trynext.diagnostics.data_checks.missing_codes import missing_codes
from trynext.errors import InputError
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.supervised import split

ROWS = 400


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 30, ROWS).round(2)
    return pd.DataFrame({"x": x, "z": rng.normal(size=ROWS), "y": 2 * x + rng.normal(0, 0.3, ROWS)})


def test_the_hour_of_a_time_predicts_a_duration_in_seconds(frame):
    hours = np.arange(ROWS) % 24
    seconds = 60 * frame.y + 3600 * (hours == 8)
    frame = frame.assign(at=[f"{hour}:15" for hour in hours], y=pd.to_timedelta(seconds, "s").astype(str))
    asked = pd.DataFrame({"x": [10], "z": [0], "at": ["8:15 AM"]})
    assert diagnosed(frame, *LINE).model.predict(asked).prediction[0] == pytest.approx(4800, rel=0.02)


def test_bounds_keep_their_rows_and_differ_from_measurements(frame):
    low = frame.x < 5
    y = frame.y.where(~low, 0).round(2)
    frame = frame.assign(x=frame.x.astype(str).where(~low, "<5"), y=y.astype(str).where(y < 58, ">58"))
    result = diagnosed(frame, *LINE)
    assert findings(result, "bounded_target") and not findings(result, "dropped_rows")
    answers = result.model.predict(pd.DataFrame({"x": ["<5", "5"], "z": 0})).prediction
    assert answers.tolist() == pytest.approx([0, 10], abs=0.5)


def test_a_column_that_is_mostly_numbers_is_named_and_such_a_target_refused(frame):
    spoiled = frame.z.round(1).astype(str).where(frame.index % 8 > 0, "tbd")
    (finding,) = findings(diagnosed(frame.assign(z=spoiled), *LINE), "mostly_numbers")
    assert finding.columns == ("z",) and finding.urgent
    with pytest.raises(InputError, match=r"read.missing"):
        diagnosed(frame.assign(y=spoiled))


@pytest.mark.parametrize(("column", "code"), [("x", -200), ("y", 9999)])
def test_the_first_step_reads_a_missing_code_as_a_blank(frame, column, code):
    frame = frame.assign(y=frame.y + 100 * frame.z)
    frame.loc[::6, column] = code
    before = diagnosed(frame, *LINE)
    assert [finding.columns for finding in findings(before, "missing_code")] == [(column,)]
    after = diagnosed(frame, *LINE, *before.advice[0].overrides)
    assert not findings(after, "missing_code")
    assert after.metrics["test"]["rmse"] < 0.6 * before.metrics["test"]["rmse"]


@pytest.mark.parametrize(
    ("values", "marks"),
    [
        ([*range(-5, 40), -999], [-999]),
        ([1, 2, 3, 4, 5, -9, 99], ["x:99", -9]),
        (range(-1, 30), []),
        (range(100), []),
        ([0, *range(500, 520)], []),
        ([9, 19, 29, 99], []),
    ],
)
def test_only_a_value_far_from_the_rest_is_a_missing_code(values, marks):
    frame = pd.DataFrame({"x": [*values] * 3})
    table = from_frame(frame.assign(other=np.linspace(0, 200, len(frame))))
    assert [code.mark for code in missing_codes(table, ["x"])] == marks


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_late_word_among_few_numbers_is_a_class_on_every_engine(tmp_path, name):
    labels = (np.arange(6000) % 3).astype(str).astype(object)
    labels[1500:1520] = "other"
    frame, path = pd.DataFrame({"x": np.arange(6000) / 7, "y": labels}), tmp_path / name
    frame.to_csv(path, index=False) if name == "t.csv" else frame.to_parquet(path, row_group_size=500)
    keys = {"data.path": str(path), "data.target": "y", "stream.piece_mb": 0.005}
    memory, stream = (
        split.run(Job(Settings().changed(keys | {"engine": engine}), {}, tmp_path)).split
        for engine in ("memory", "stream")
    )
    assert stream.encoder.schema.classes == ("0", "1", "2", "other")
    np.testing.assert_array_equal(stream.parts, memory.parts)


def test_keys_name_columns_in_any_case_and_a_metric_implies_the_task(cli, frame):
    stars = pd.DataFrame({"Lot Area": frame.x, "Z": frame.z, "STARS": 1 + frame.x // 6.1})
    stars.to_csv("t.csv", index=False)
    keys = ["data.drop=[z]", "read.numbers=[lot_area]", "metric=rmse", "track.enabled=false", *LINE]
    cli("run", "t.csv", "--target", "stars", "--out", "run", *keys)
    assert json.loads(Path("run/metrics.json").read_text())["test"]["rmse"] < 0.4
