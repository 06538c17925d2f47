"""What must not cross from one part to another, or from the user's table into a run."""

import numpy as np
import pandas as pd
import pytest
from small_tables import customers
from task_runs import run_task

from trynext.errors import InputError
from trynext.evaluation.partition import TEST
from trynext.persistence import codec
from trynext.pipeline.moved_rows import warn_of_moved_rows
from trynext.pipeline.runner import Run
from trynext.pipeline.stage_table import TABLE_STAGES
from trynext.settings import Settings


def run_of(path, **keys):
    return Run(Settings().changed({"data.path": str(path), "track.enabled": False, **keys}))


@pytest.fixture
def split(tmp_path):
    def call(frame, **keys):
        frame.to_csv(tmp_path / "t.csv", index=False)
        return run_of(tmp_path / "t.csv", **keys).compute(TABLE_STAGES[0], tmp_path)

    return call


def ratings():
    rng = np.random.default_rng(0)
    user, item = np.divmod(rng.permutation(900)[:600], 30)
    return pd.DataFrame({"user": user, "item": item, "rating": rng.integers(1, 6, 600)})


LEFT = {"data.target": "left"}


@pytest.mark.parametrize(
    "keys",
    [
        LEFT,
        LEFT | {"engine": "stream", "stream.sample_rows": 200},
        LEFT | {"engine": "memory", "stream.sample_rows": 200},
        LEFT | {"split.group": "email"},
        {"task": "anomaly"},
        {"task": "clustering"},
        {"task": "pca"},
        {"task": "recommender"},
    ],
)
def test_no_later_stage_is_given_a_dropped_cell(split, tmp_path, keys):
    frame = ratings() if keys.get("task") == "recommender" else customers(600)
    frame["email"] = [f"secret{n}@example.org" for n in range(600)]
    frame["pin"] = ["secret", *range(1000, 1599)]  # a note on reading would quote the stray cell
    outcome = split(frame, **keys, **{"data.drop": ["email", "pin"]})
    codec.write(outcome, tmp_path / "kept")
    assert not {"email", "pin"} & set(outcome.table.columns)
    assert not any(b"secret" in file.read_bytes() for file in (tmp_path / "kept").iterdir())


def test_the_users_of_ratings_cannot_be_dropped(split):
    with pytest.raises(InputError, match=r"data\.drop"):
        split(ratings(), task="recommender", **{"data.drop": ["user"]})


NOISE = {
    "one measurement": lambda rng: rng.normal(size=(200, 1)),
    "two measurements": lambda rng: rng.normal(size=(200, 2)),
    "whole numbers": lambda rng: rng.integers(18, 80, (200, 3)),
    "categories": lambda rng: rng.choice(list("abcde"), (200, 7)),
}


@pytest.mark.parametrize("kind", NOISE)
@pytest.mark.parametrize(("rare", "times"), [(20, 9), (4, 50)])
def test_oversampled_copies_stay_in_one_part(split, kind, rare, times):
    frame = pd.DataFrame(NOISE[kind](np.random.default_rng(0))).add_prefix("x")
    frame["left"] = np.where(frame.index < rare, "yes", "no")
    frame = pd.concat([frame, *[frame[:rare]] * times])
    assert pd.Series(split(frame, **LEFT).parts).groupby(frame.index).nunique().max() == 1


def test_copies_that_differ_only_in_a_dropped_column_stay_in_one_part(split):
    frame = pd.concat([customers().assign(batch="a"), customers()[:100].assign(batch="b")])
    parts = split(frame, **LEFT, **{"data.drop": ["batch"]}).parts
    assert (parts[:100] == parts[300:]).all()


@pytest.mark.parametrize("blank", [0.0, np.nan])
def test_rows_where_nothing_was_recorded_are_no_copies(split, blank):
    frame = customers()
    frame.loc[:40, ["age", "visits", "spend", "left"]] = blank, blank, blank, "no"
    outcome = split(frame, **LEFT)
    assert len(set(outcome.train.group)) == len(outcome.train)


@pytest.mark.parametrize(
    ("frame", "keys"),
    [
        (customers(600).assign(shop=np.arange(600) % 120), LEFT | {"split.group": "shop"}),
        (customers(600).assign(n=np.arange(600)), LEFT),
        (customers(600).assign(n=[f"T{n}" for n in range(600)]), LEFT | {"data.drop": ["n"]}),
        (customers(600).assign(n=np.arange(600)), LEFT | {"task": "anomaly"}),
        (customers(600).assign(n=np.arange(600)), LEFT | {"engine": "stream", "stream.piece_mb": 0.005}),
        (ratings(), {"task": "recommender"}),
    ],
)
def test_named_test_rows_survive_deleting_and_reordering(split, frame, keys):
    before = pd.Series(split(frame, **keys).parts == TEST)
    for changed in (frame[1:], frame.sample(frac=0.9, random_state=0)):
        assert (before[changed.index] == (split(changed, **keys).parts == TEST)).all()


def test_a_rare_class_keeps_near_its_share_when_rows_are_named(split):
    frame = customers().assign(n=np.arange(300), left=["yes"] * 15 + ["no"] * 285)
    for seed in range(10):
        assert 2 <= np.count_nonzero(split(frame, **LEFT, **{"split.seed": seed}).parts[:15] == TEST) <= 4


def test_a_dataframe_has_the_groups_of_its_file(split):
    frame = customers().assign(shop=np.arange(300) % 40)
    given = run_task("pca", frame, "split.group=shop", until="split").split
    assert (given.parts == split(frame, task="pca", **{"split.group": "shop"}).parts).all()


def test_a_rerun_warns_only_if_test_rows_moved(split, tmp_path, capsys):
    def warning(outcome, folder):
        (tmp_path / folder).mkdir(exist_ok=True)
        warn_of_moved_rows(Settings(), {"split": outcome}, tmp_path / folder)
        return capsys.readouterr().err

    frame = customers()
    first, shorter = split(frame, **LEFT), split(frame[1:], **LEFT, **{"data.drop": ["age"]})
    share = np.mean(shorter.parts[first.parts[1:] == TEST] != TEST)
    assert not warning(first, "a") and not warning(first, "a")
    assert f"{share:.0%}" in warning(shorter, "b")
    assert f"{share:.0%}" in warning(shorter, "a")
    assert not warning(shorter, "a")
