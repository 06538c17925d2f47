"""The keys of `features`, from the command line to the saved model."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import trynext
from tests.task_runs import composed, predict, run_task
from trynext.data.table import ColumnFormat
from trynext.features.formulas.syntax import definition, quoted
from trynext.persistence.model_folder import save_model
from trynext.pipeline.params import as_params, commented, read_params, validated
from trynext.settings.features import FeatureSettings
from trynext.settings.overrides import as_overrides, shell_words
from trynext.settings.reading import ReadSettings
from trynext.tasks.recommender.catalogue import read_catalogue

ADD = "features.add=['ratio = a / [b c]','level = mean(y by shop)']"


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    a, b, shop = rng.uniform(1, 9, 400), rng.uniform(0.2, 2, 400), rng.integers(0, 8, 400)
    y = a / b + rng.normal(0, 5, 8)[shop] + rng.normal(0, 0.1, 400)
    return pd.DataFrame({"a": a, "b c": b, "shop": shop, "day": np.arange(400) // 4, "y": y})


def test_the_saved_model_takes_raw_rows(tmp_path, frame):
    words = ADD, "features.categories=[shop]", "model=linear", "select.degrees=[1]", "split.folds=auto"
    run = run_task("regression", frame, "data.target=y", *words, until="train")
    save_model(run.train.predictor, tmp_path / "model")
    predicted = trynext.load(tmp_path).predict(frame.drop(columns="y"))["prediction"]
    assert np.std(predicted - frame["y"]) < 0.15


@pytest.mark.parametrize("split", ["split.seed=0", "split.time=day"])
def test_the_engines_agree(frame, split):
    words = ADD, split, "data.target=y", "model=linear", "select.degrees=[1]"
    runs = [run_task("regression", frame, *words, f"engine={e}", until="train") for e in ("memory", "stream")]
    assert runs[1].train.metrics["test"]["rmse"] == pytest.approx(
        runs[0].train.metrics["test"]["rmse"], rel=1e-3
    )


@pytest.mark.parametrize("task", ["clustering", "pca", "anomaly"])
def test_every_table_task_uses_formulas(frame, task):
    run = run_task(
        task, frame[:150], "features.add=['ratio = a / [b c]']", "select.clusters=[2]", until="train"
    )
    assert "ratio" in [number.name for number in run.train.predictor.encoder.schema.numbers]
    assert len(next(iter(predict(run, frame[:3]).values()))) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((ADD, "data.drop=[a]"), "data.drop"),
        ((ADD, "split.group=shop"), "split.group"),
        (("features.add=['a = shop + 1']",), "taken"),
        (("features.categories=[shoop]",), "shop"),
        (("features.words=[y]",), "target"),
    ],
)
def test_what_no_model_may_use_is_refused(frame, words, cause):
    with pytest.raises(trynext.InputError, match=cause):
        run_task("regression", frame, "data.target=y", *words, until="split")


def test_overrides_survive_the_shell_hydra_and_params_yaml(tmp_path):
    names = ["it's", 'a "b"', "${x}", "a,b]", "back\\slash\\", "`$HOME`!", "#: 价"]
    items = [definition(f"{name}2", f"{quoted(name)} * 2") for name in names]
    settings = composed(*shlex.split(shell_words(as_overrides({"features.add": items}))))
    assert list(settings.features.add) == items
    (path := tmp_path / "params.yaml").write_text(commented(as_params(settings)), encoding="utf-8")
    assert validated(read_params(path)).features == settings.features


def test_formulas_may_be_given_by_name(tmp_path):
    expected = ("r = a / [b c]", "s = log(a)")
    assert composed("features.add={r:'a / [b c]',s:'log(a)'}").features.add == expected
    assert (
        composed("features.add.r=a", "+features.add.s=log(a)", "features.add.r=a / [b c]").features.add
        == expected
    )
    (path := tmp_path / "params.yaml").write_text(
        json.dumps({"features": {"add": {"r": "a / [b c]", "s": "log(a)"}}})
    )
    assert validated(read_params(path)).features.add == expected


def test_a_recommender_takes_formulas_over_its_items(tmp_path):
    (path := tmp_path / "items.csv").write_text("item,pages,price\na,100,5\nb,300,6\nc,200,20\n")
    features = FeatureSettings(add=("per_page = price / pages",))
    found = read_catalogue(
        path, ReadSettings(), ColumnFormat("item", "string"), ("a", "b", "c"), (), features
    )
    assert np.corrcoef(found.features[:3, -1], [0.05, 0.02, 0.1])[0, 1] == pytest.approx(1)
