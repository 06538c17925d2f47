import numpy as np
import pytest
from diagnosed import labels, plane, saddle, table
from task_runs import composed, predict, run_task

from trynext.data.readers.frames import from_frame
from trynext.errors import InputError
from trynext.evaluation.partition import CV, TEST, TRAIN
from trynext.persistence import codec
from trynext.tasks.supervised.experiment import Setup

LEAST_SQUARES = "model=linear", "select.degrees=[1]", "select.lambdas=[0]"


def run(frame, *overrides, until="train"):
    return run_task("auto", frame, "data.target=y", "split.folds=auto", *overrides, until=until)


def setup_of(frame, *overrides):
    split = run(frame, *overrides, until="split").split
    return Setup.of_split(composed("data.target=y", "split.folds=auto", *overrides), split)


def least_squares(frame, fitted, asked):
    x = np.c_[np.ones(len(frame)), frame.drop(columns="y")]
    return x[asked] @ np.linalg.lstsq(x[fitted], frame.y.to_numpy()[fitted])[0]


def test_four_folds_of_60_and_20_hold_out_each_group_once_and_begin_with_the_splits_own():
    frame = table(plane, 400).assign(shop=np.arange(400) // 4)
    setup = setup_of(frame, "split.group=shop")
    parts = run(frame, "split.group=shop", until="split").split.parts
    assert [len(fold.cv) / len(fold.train) for fold in setup.folds] == pytest.approx([1 / 3] * 4, abs=0.02)
    assert set(setup.folds[0].cv.row) == set(np.flatnonzero(parts == CV))
    assert setup.cv.row.tolist() == [row for fold in setup.folds for row in fold.cv.row]
    assert sorted(setup.cv.row) == np.flatnonzero(parts != TEST).tolist()
    for fold in setup.folds:
        assert not set(frame.shop[fold.train.row]) & set(frame.shop[fold.cv.row])
        assert fold.encoder.schema.numbers[0].mean == pytest.approx(frame.x0[fold.train.row].mean())


def test_by_time_each_fold_is_predicted_from_older_rows():
    frame = table(plane, 400).assign(day=np.random.default_rng(0).permutation(400) // 10)
    folds = setup_of(frame, "split.time=day").folds
    assert [len(fold.train) for fold in folds] == [240, 200, 160, 120]
    assert all(frame.day[fold.train.row].max() < frame.day[fold.cv.row].min() for fold in folds)


@pytest.mark.parametrize(
    ("overrides", "count"),
    [
        (["effort=quick"], 1),
        (["effort=standard"], 4),
        (["effort=quick", "split.folds=5"], 5),
        (["effort=standard", "split.folds=2"], 2),
        (["effort=standard", "split.fractions=[0.75,0.15,0.1]"], 6),
    ],
)
def test_the_number_of_folds(overrides, count):
    assert setup_of(table(plane, 1200), *overrides).fold_count == count


def test_a_given_cv_part_does_not_rotate():
    frame = table(plane, 100).assign(part=["train", "train", "train", "cv", "test"] * 20)
    assert setup_of(frame, "split.column=part").fold_count == 1
    with pytest.raises(InputError, match=r"split\.folds=4"):
        setup_of(frame, "split.column=part", "split.folds=4")


def test_a_class_of_one_row_is_never_held_out():
    frame = table(lambda x, rng: labels(x[:, 0], rng), 100)
    frame.loc[7, "y"] = "odd"
    held_out = setup_of(frame).cv.row
    assert 7 not in held_out and len(held_out) >= 78


def test_cv_scores_and_the_curves_end_are_out_of_fold():
    frame = table(plane, 200)
    found, folds = run(frame, *LEAST_SQUARES, until="curves"), setup_of(frame).folds
    expected = np.concatenate([least_squares(frame, fold.train.row, fold.cv.row) for fold in folds])
    np.testing.assert_allclose(found.select.finalists[0].cv_predictions, expected, atol=1e-6)
    rmse = np.sqrt(np.mean((expected - frame.y[found.select.cv_rows]) ** 2))
    assert found.train.metrics["cv"]["rmse"] == pytest.approx(rmse) == found.curves.curve.cv[-1]
    assert found.curves.curve.cv[0] > rmse and found.curves.curve.gap.low > 0


@pytest.mark.parametrize(
    ("overrides", "scored", "saved"),
    [
        ([], [TRAIN, CV], [TRAIN, CV]),
        (["effort.cv_rows=0"], [TRAIN, CV], [TRAIN, CV]),
        (["split.folds=1"], [TRAIN], [TRAIN]),
        (["select.refit=true"], [TRAIN, CV], [TRAIN, CV, TEST]),
        (["split.time=x0"], [TRAIN, CV], [TRAIN, CV, TEST]),
    ],
)
def test_the_rows_that_the_scored_and_the_saved_model_learn_from(overrides, scored, saved):
    frame = table(plane, 100)
    found = run(frame, *LEAST_SQUARES, *overrides)
    parts = found.split.parts
    errors = least_squares(frame, np.isin(parts, scored), parts == TEST) - frame.y[parts == TEST]
    assert found.train.metrics["test"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    expected = least_squares(frame, np.isin(parts, saved), slice(None))
    np.testing.assert_allclose(predict(found, frame)["prediction"], expected, atol=1e-6)


def test_a_statistic_of_the_target_gains_nothing_on_noise():
    frame = table(lambda x, rng: rng.normal(size=len(x)), 300).assign(shop=np.arange(300) % 100)
    plain = setup_of(frame, *LEAST_SQUARES).run()
    added = plain.changed({"features.add": ["usual = mean(y by shop)"]})
    assert all("usual" in [each.name for each in fold.train.schema.numbers] for fold in added.folds)
    assert added.run().chosen.candidate.cv > 0.98 * plain.chosen.candidate.cv


def test_the_saved_average_of_seeds_is_the_one_that_the_test_scored(tmp_path):
    frame = table(lambda x, rng: 3 * (x > 0).all(axis=1) + 0.1 * rng.normal(size=len(x)), 250, width=2)
    found = run(frame.assign(constant=1), "select.effort=0.3", "select.degrees=[1]", "effort.refits=2")
    first, second = found.train.predictor.model.members[:2]
    assert type(first) is type(second) and first.text != second.text
    codec.write(found.train.predictor, tmp_path)
    predictor, test = codec.read(tmp_path, trust=False), frame[found.split.parts == TEST]
    predicted = predictor.predict(from_frame(test, predictor.formats)).columns["prediction"]
    assert found.train.metrics["test"]["rmse"] == pytest.approx(np.sqrt(np.mean((predicted - test.y) ** 2)))
    assert found.train.metrics["test"]["rmse"] < 0.5 * frame.y.std()


def test_test_rows_influence_no_choice():
    frame = table(saddle, 150)
    first = run(frame, "model=linear")
    frame.loc[first.split.parts == TEST, "y"] += 5
    second = run(frame, "model=linear")
    assert second.select.candidates == first.select.candidates
    np.testing.assert_array_equal(predict(second, frame)["prediction"], predict(first, frame)["prediction"])
