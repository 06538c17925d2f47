import numpy as np
import pandas as pd
import pytest
from small_tables import customers

from trynext.data.readers.frames import from_frame
from trynext.errors import InputError
from trynext.evaluation.partition import CV, DROPPED, TEST, TRAIN
from trynext.pipeline.stages import compute
from trynext.settings import Settings
from trynext.tasks.job import Job


@pytest.fixture
def split(tmp_path):
    def call(frame, target="left", **keys):
        keys = {key.replace("__", "."): value for key, value in keys.items()}
        settings = Settings().changed({"data.target": target, **keys})
        return compute("split", Job(settings, {}, tmp_path, table=from_frame(frame)))

    return call


def flagged(outcome, kind):
    return [finding.columns for finding in outcome.findings if finding.kind == kind]


def test_only_the_split_seed_moves_rows(split):
    frame = customers()
    parts = split(frame).parts
    assert np.bincount(parts).tolist() == pytest.approx([180, 60, 60], abs=1)
    assert (split(frame, seed=5, data__drop=["age"]).parts == parts).all()
    assert (split(frame, split__seed=5).parts != parts).any()


def test_scaling_is_learned_from_training_rows(split):
    frame = customers()
    outcome = split(frame)
    assert outcome.encoder.schema.numbers[0].mean == pytest.approx(frame.age[outcome.parts == TRAIN].mean())


def test_groups_stay_whole_and_are_no_feature(split):
    frame = customers().assign(shop=np.arange(300) % 23)
    outcome = split(frame, split__group="shop")
    assert pd.Series(outcome.parts).groupby(frame.shop).nunique().max() == 1
    assert "shop" not in [column.name for column in outcome.encoder.formats]


def test_a_split_by_time_trains_on_the_past(split):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(0, 90, 300), "D")
    outcome = split(customers().assign(day=days), split__time="day")
    train, cv, test = (days[outcome.parts == part] for part in (TRAIN, CV, TEST))
    assert train.max() < cv.min() <= cv.max() < test.min()
    assert days[outcome.train.row].is_monotonic_decreasing


def test_groups_that_follow_one_another_are_split_by_time(split):
    frame = customers().assign(shop=np.arange(300) // 10, day=np.arange(300) // 10 + np.arange(300) % 3)
    parts = split(frame, split__group="shop", split__time="day").parts
    assert parts.tolist() == [TRAIN] * 180 + [CV] * 60 + [TEST] * 60


@pytest.mark.parametrize("day", [np.arange(300), np.arange(300) // 30])
def test_groups_that_span_the_same_time_are_refused(split, day):
    frame = customers().assign(shop=np.arange(300) % 30, day=day)
    with pytest.raises(InputError, match=r"same span of 'day'.*only split\.time"):
        split(frame, split__group="shop", split__time="day")


@pytest.mark.parametrize(("shops", "found"), [(3, [("shop",)]), (20, [])])
def test_a_part_of_one_group_is_a_finding(split, shops, found):
    frame = customers().assign(shop=np.arange(300) % shops)
    assert flagged(split(frame, split__group="shop"), "few_groups") == found


@pytest.mark.parametrize(("blanks", "found"), [(2, []), (30, [("left",)])])
def test_many_blank_targets_are_a_finding_and_few_a_note(split, blanks, found):
    frame = customers()
    outcome = split(frame.assign(left=frame.left.where(frame.index >= blanks)))
    assert flagged(outcome, "dropped_rows") == found
    assert any(f"Dropped {blanks} rows" in note for note in outcome.notes) == (not found)


def test_copies_stay_together_though_their_identifiers_differ(split):
    frame = pd.concat([customers(), customers()[:100]], ignore_index=True)
    outcome = split(frame.assign(ticket=[f"T{n}" for n in range(400)]))
    assert (outcome.parts[:100] == outcome.parts[300:]).all()
    assert flagged(outcome, "duplicates")
    assert flagged(outcome, "identifier") == [("ticket",)]


@pytest.mark.parametrize("columns", [3, 9])
def test_rows_that_repeat_by_nature_split_by_row(split, columns):
    frame = pd.DataFrame(np.random.default_rng(0).choice(["yes", "no"], (3000, columns))).add_prefix("q")
    outcome = split(frame.assign(left=frame.q0))
    assert len(set(outcome.train.group)) == len(outcome.train)
    assert not flagged(outcome, "duplicates")


def test_a_counter_is_left_out_unless_kept_and_a_measurement_is_not(split):
    frame = customers().sort_values("left").assign(n=np.arange(300) + 17)
    frame["price"] = np.random.default_rng(0).integers(1000, 900_000, 300)
    assert flagged(split(frame), "identifier") == [("n",)]
    assert not flagged(split(frame, data__keep=["n"]), "identifier")


def test_tiny_classes_stay_in_training_and_blank_targets_are_dropped(split):
    labels = ["a"] * 50 + ["b"] * 50 + ["pair"] * 2 + ["lone"] + [None] * 4
    outcome = split(customers(107).assign(left=labels))
    assert outcome.parts[100:].tolist() == [TRAIN] * 3 + [DROPPED] * 4
    notes = " ".join(outcome.notes)
    assert "'lone' and 'pair'" in notes
    assert "4 rows" in outcome.findings[-1].message


def test_the_positive_class_is_the_rarer_unless_named(split):
    frame = customers().assign(left=[2] * 100 + [-2] * 200)
    assert split(frame).encoder.schema.classes == ("-2", "2")
    assert split(frame, data__positive="-2").encoder.schema.classes == ("2", "-2")


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"left": "no"}, {}, "never varies"),
        ({}, {"task": "regression"}, "not numbers"),
        ({}, {"data__positive": "maybe"}, "data.positive"),
        ({"left": [f"c{n}" for n in range(300)]}, {}, "classes"),
        ({}, {"data__drop": ["age", "visits", "plan", "spend"]}, "No column is left"),
        ({"shop": 1}, {"split__group": "shop"}, "split.group"),
        ({}, {"split__time": "plan"}, "split.time"),
    ],
)
def test_what_cannot_be_split_is_named(split, change, keys, message):
    with pytest.raises(InputError, match=message):
        split(customers().assign(**change), **keys)
