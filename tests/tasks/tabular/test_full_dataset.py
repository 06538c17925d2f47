"""Large tables on the memory and stream engines."""

import numpy as np
import pandas as pd
import pytest
from large_tables import SMALL_PIECES, flat, linear, orders, settings_of, stages
from task_runs import recorded

from trynext.data.readers.reading import read_table
from trynext.errors import InputError
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import LOG_LOSS
from trynext.evaluation.partition import DROPPED, PARTS, TRAIN
from trynext.evaluation.summary import all_scores
from trynext.persistence import codec
from trynext.settings.reading import ReadSettings
from trynext.tasks.job import Job
from trynext.tasks.supervised import train
from trynext.tasks.tabular import split
from trynext.tasks.tabular.full_dataset import sources
from trynext.tasks.tabular.scanning import engine_name

FRAME = orders()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    FRAME.to_csv(folder / "one.csv", index=False)
    FRAME.to_parquet(folder / "one.parquet", row_group_size=450)
    (folder / "many").mkdir()
    for number, start in enumerate(range(0, len(FRAME), 1100)):
        FRAME[start : start + 1100].to_csv(folder / "many" / f"{number}.csv.gz", index=False)
    return folder


@pytest.mark.parametrize(
    "keys",
    [
        {"data__target": "sold"},
        {"data__target": "price", "split__seed": 3},
        {"data__target": "sold", "split__group": "shop"},
        {"data__target": "price", "split__time": "day"},
        {"data__target": "sold", "split__time": "day", "split__group": "shop"},
    ],
)
def test_the_split_is_the_same_for_any_chunking(files, tmp_path, keys):
    whole = stages(files / "one.csv", tmp_path, ["split"], **keys)["split"]
    assert whole.whole is None
    for name, megabytes in [("one.csv", 0.02), ("one.parquet", 0.05), ("many", 1)]:
        chunked = {"engine": "stream", "stream__piece_mb": megabytes, "stream__sample_rows": 900}
        split = stages(files / name, tmp_path, ["split"], **chunked, **keys)["split"]
        assert len(split.whole.starts) > 3
        assert (split.parts == whole.parts).all()
        assert split.findings == whole.findings
        assert split.whole.place[whole.train.row].tolist() == list(range(len(whole.train)))
        sampled = split.train.data.table_rows
        assert split.train.row.tolist() == [row for row in whole.train.row if row in sampled]


def test_rows_that_repeat_by_nature_are_told_from_copies_in_a_stream(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(6, size=(3000, 3)), columns=list("abc"))
    frame.assign(y=frame.sum(axis=1) + 0.5).to_csv(tmp_path / "t.csv", index=False)
    keys = {"data__target": "y", "engine": "stream", "stream__piece_mb": 0.005, "stream__sample_rows": 600}
    split = stages(tmp_path / "t.csv", tmp_path, ["split"], **keys)["split"]
    assert split.whole.groups == split.whole.sizes == (1800, 600, 600)


def test_scaling_is_that_of_all_training_rows_even_far_from_zero(files, tmp_path):
    split = linear(files / "one.parquet", tmp_path, names=["split"], engine="stream")["split"]
    assert len(split.train) < split.training_rows / 4
    for number in split.encoder.schema.numbers:
        values = FRAME[number.name][split.parts == TRAIN].dropna().to_numpy(np.longdouble)
        assert number.scale == pytest.approx(float(values.std(ddof=1)), rel=1e-10)
        assert number.mean == pytest.approx(float(values.mean()), rel=1e-14)
        assert (number.low, number.high) == (values.min(), values.max())
    assert split.cv.data.column("clock").values.tolist() == FRAME.clock[split.cv.row].tolist()
    assert any("random sample of" in note for note in split.notes)


def test_a_rare_class_is_in_the_sample(tmp_path):
    frame = FRAME.assign(sold=np.where(np.arange(3000) % 500 == 77, "lost", FRAME.sold))
    frame.to_parquet(tmp_path / "t.parquet")
    split = linear(tmp_path / "t.parquet", tmp_path, "sold", names=["split"], stream__sample_rows=100)[
        "split"
    ]
    assert all((rows.y == 0).any() for rows in (split.train, split.cv, split.test))


@pytest.mark.parametrize(("target", "tolerance"), [("price", 1e-6), ("sold", 1e-3)])
def test_a_stream_gives_the_model_and_scores_of_memory(files, tmp_path, target, tolerance):
    unsampled = linear(files / "one.csv", tmp_path, target, stream__sample_rows=10**6)["train"]
    for engine in ("memory", "stream"):
        with recorded(train) as results:
            found = linear(files / "one.csv", tmp_path, target, engine=engine)["train"]
        fit = results[0].beyond_sample
        assert fit.points[0].size < fit.rows == fit.total
        assert flat(found.metrics) == pytest.approx(flat(unsampled.metrics), abs=tolerance)
        table = read_table(files / "one.csv", ReadSettings(), found.predictor.formats)
        ours, theirs = (list(t.predictor.predict(table).columns.values())[-1] for t in (found, unsampled))
        assert np.abs(ours - theirs).max() < 2 * tolerance
        for name, interval in found.intervals["test"].items():
            exact = unsampled.intervals["test"][name]
            assert interval.low < interval.value < interval.high
            assert 0.6 < (interval.high - interval.low) / (exact.high - exact.low) < 1.7


def test_a_tighter_solver_brings_a_streamed_logistic_fit_closer_to_memory(files, tmp_path):
    ours, theirs = (
        linear(files / "one.parquet", tmp_path, "sold", optimizer__tolerance=1e-13, **keys)["train"]
        for keys in ({"engine": "stream"}, {"stream__sample_rows": 10**6})
    )
    table = read_table(files / "one.parquet", ReadSettings(), ours.predictor.formats)
    found, exact = (t.predictor.predict(table).columns["probability_yes"] for t in (ours, theirs))
    assert np.abs(found - exact).max() < 1e-6


def test_scores_of_many_classes_are_those_of_all_rows(tmp_path):
    frame = FRAME.assign(sold=pd.qcut(FRAME.price, 4, list("abcd")))
    frame.to_csv(tmp_path / "t.csv", index=False)
    keys = {"engine": "stream", "stream__sample_rows": 2000}
    found = linear(tmp_path / "t.csv", tmp_path, "sold", **keys)
    predictor, parts = found["train"].predictor, found["split"].parts
    rows = predictor.encoder.encode(
        read_table(tmp_path / "t.csv", ReadSettings()), frame.sold.cat.codes.to_numpy(int)
    )
    for index, name in enumerate(PARTS[:DROPPED]):
        part = rows[parts == index]
        scores = all_scores(Evaluation(part, predictor.model.predict(part), LOG_LOSS))
        exact = {key: estimate.value for key, estimate in scores.items()}
        assert found["train"].metrics[name] == pytest.approx(exact, abs=1e-3)
        assert found["train"].metrics[name]["f1"] == pytest.approx(exact["f1"], abs=1e-12)


def test_growth_says_when_rows_gain_nothing_and_can_stop_there(tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=40_000)
    pd.DataFrame({"x": x, "price": x + random.normal(0, 0.1, len(x))}).to_parquet(tmp_path / "t.parquet")
    keys = {"data__drop": [], "stream__sample_rows": 2000, "stream__piece_mb": 1}
    with recorded(train) as results:
        note = linear(tmp_path / "t.parquet", tmp_path, **keys)["train"].notes[0]
        linear(tmp_path / "t.parquet", tmp_path, stream__all_rows=False, **keys)
    assert [(each.beyond_sample.rows, each.beyond_sample.total) for each in results] == [
        (24_000, 24_000),
        (6000, 24_000),
    ]
    assert "are enough" in note


def test_growth_says_when_rows_were_needed(tmp_path):
    x = np.random.default_rng(0).normal(size=(1500, 81))
    frame = pd.DataFrame(x[:, 1:]).add_prefix("x").assign(price=x.sum(axis=1) + 3 * x[:, 0])
    frame.to_parquet(tmp_path / "t.parquet")
    found = linear(
        tmp_path / "t.parquet", tmp_path, data__drop=[], stream__sample_rows=300, stream__piece_mb=1
    )
    assert "worth having" in found["train"].notes[0]


@pytest.mark.parametrize("keys", [{"select__target": "log"}, {"pca__before_model": True}])
def test_a_wrapped_model_is_fitted_on_all_rows_too(files, tmp_path, keys):
    found = linear(files / "one.parquet", tmp_path, engine="stream", **keys)
    before, after = found["select"].finalists[0].model, found["train"].predictor.model
    assert type(before) is type(after)
    assert not np.allclose(before.inner.theta[:, 1:], after.inner.theta[:, 1:], rtol=1e-4, atol=0)
    assert found["train"].metrics["test"]["r2"] > 0.9


def test_a_family_that_needs_memory_says_how_many_rows_it_had(files, tmp_path):
    with recorded(train) as results:
        found = linear(
            files / "one.parquet", tmp_path, model="boosted_trees", trees__rounds=10, engine="stream"
        )
    assert results[0].beyond_sample.rows == len(found["split"].train) < results[0].beyond_sample.total
    assert "stream.sample_rows" in found["train"].notes[0]


def test_a_later_process_reads_the_rows_again_and_notices_a_change(tmp_path):
    path = tmp_path / "t.csv"
    FRAME.to_csv(path, index=False)
    found = linear(path, tmp_path, engine="stream")
    codec.write(found["split"], tmp_path / "split")
    inputs = {**found, "split": codec.read(tmp_path / "split", False)}
    job = Job(settings_of(path, **SMALL_PIECES), inputs, tmp_path)
    assert train.run(job).training.metrics == found["train"].metrics
    for changed in (FRAME[:-1], FRAME[:100], pd.concat([FRAME, FRAME])):
        changed.to_csv(path, index=False)
        with pytest.raises(InputError, match="changed after"), sources(inputs["split"], job) as parts:
            parts[0].map_reduce(len)


def test_more_rows_than_can_be_numbered_are_refused(files, tmp_path, monkeypatch):
    monkeypatch.setattr(split, "MOST_ROWS", len(FRAME) - 1)
    with pytest.raises(InputError, match="3,000 rows, and the limit is 2,999"):
        linear(files / "one.parquet", tmp_path, names=["split"], engine="stream")


def test_a_stray_cell_late_in_a_stream_is_reported(tmp_path):
    frame = FRAME.astype({"size": object})
    frame.loc[800, "size"] = "broken"
    frame.to_csv(tmp_path / "t.csv", index=False)
    notes = linear(tmp_path / "t.csv", tmp_path, names=["split"], engine="stream")["split"].notes
    assert any("'broken'" in note for note in notes)


@pytest.mark.parametrize(
    ("keys", "engine"),
    [({}, "memory"), ({"stream__above_mb": 0}, "stream"), ({"dask__address": "tcp://127.0.0.1:1"}, "dask")],
)
def test_auto_goes_by_size_and_address(files, tmp_path, keys, engine):
    assert engine_name(Job(settings_of(files / "many", **keys), {}, tmp_path)) == engine
