import numpy as np
import pandas as pd
import pytest
from made_up import mixed_rows, settings_for
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import trynext
from trynext.errors import InputError
from trynext.models.families import family
from trynext.persistence import codec

ROWS = mixed_rows(250)


def fitted(options):
    learner = family(settings_for(), options)
    return learner.fit_one(ROWS, learner.grid(ROWS)[0])


def test_loading_needs_trust(tmp_path):
    codec.write(fitted({"estimator": Ridge()}), tmp_path)
    with pytest.raises(InputError, match="--trust"):
        codec.read(tmp_path, trust=False)


def test_the_users_object_is_left_alone_and_its_copies_are_seeded():
    forest = RandomForestRegressor(3)
    first, second = (fitted({"estimator": forest}).predict(ROWS) for _ in range(2))
    assert (first == second).all() and forest.random_state is None and not hasattr(forest, "estimators_")


def test_nested_targets_and_grids_of_objects():
    steps = [{"_target_": "sklearn.preprocessing.StandardScaler"}, {"_target_": "sklearn.linear_model.Ridge"}]
    grid = {"ridge": [{"_target_": "sklearn.linear_model.Ridge", "alpha": alpha} for alpha in (1e-3, 1e9)]}
    learner = family(
        settings_for(), {"_target_": "sklearn.pipeline.make_pipeline", "_args_": steps, "grid": grid}
    )
    assert learner.tasks == ("regression",) and learner.grid(ROWS)[0] == {"ridge": "Ridge(alpha=0.001)"}
    loose, tight = (model.predict(ROWS).std() for model in learner.fit(ROWS, learner.grid(ROWS), [250])[0])
    assert loose > 1 and tight < 1e-3


def test_a_pipeline_that_picks_columns_gets_them_by_name():
    columns = make_column_transformer(("passthrough", ["a"]), (OneHotEncoder(), ["colour"]))
    pipeline = fitted({"estimator": make_pipeline(columns, LinearRegression())}).packed.estimator
    assert "onehotencoder__colour_green" in pipeline[0].get_feature_names_out()
    assert pipeline[-1].coef_[0] == pytest.approx(1 / 5, abs=0.03)  # in the user's units


@pytest.mark.parametrize("engine", ["memory", "stream"])
def test_a_pipeline_gets_free_text_as_written(engine, tmp_path):
    """Only the order of two words tells the classes apart."""
    random = np.random.default_rng(0)
    news = random.random(300) < 0.5
    fillers = random.choice([a + b for a in "pqrstuvw" for b in "aeiou"], (300, 4))
    notes = [
        " ".join([*words, "man bites dog" if y else "dog bites man"])
        for words, y in zip(fillers, news, strict=True)
    ]
    frame = pd.DataFrame({"note": notes, "noise": random.normal(size=300), "news": news})
    pairs = make_column_transformer((CountVectorizer(ngram_range=(2, 2)), "note"))
    keys = {"engine": engine, "stream": {"sample_rows": 200}, "diagnose": {"effort": 0.1}}
    result = trynext.diagnose(frame, "news", make_pipeline(pairs, LogisticRegression()), out=tmp_path, **keys)
    assert result.metrics["test"]["accuracy"] == 1
    assert pd.read_csv(tmp_path / "tables/importance.csv").iloc[0, 0] == "note"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"_target_": "sklearn.nowhere.Forest"}, "cannot be imported"),
        ({"n_estimators": 5}, "_target_"),
        ({"_target_": "sklearn.linear_model.Ridge", "alfa": 1}, "cannot be built.*alfa"),
        ({"_target_": "trynext.models.svm.learner.SupportVectorMachine", "C": 1}, "unexpected keyword"),
        ({"estimator": StandardScaler()}, "StandardScaler is no estimator"),
        ({"estimator": Ridge(), "grid": {"alpha": 1}}, "a list for each parameter"),
        ({"estimator": Ridge(), "grid": {"alfa": [1]}}, "could not be fitted.*alfa"),
        ({"estimator": Ridge(), "grid": {"alpha": np.arange(5000)}}, "5,000 points"),
        ({"estimator": Ridge(alpha=-1)}, "could not be fitted.*alpha"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fitted(options)
