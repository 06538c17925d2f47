"""A user's estimator predicts under trynext as it does under scikit-learn alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

import trynext
from trynext.errors import InputError
from trynext.models.estimator.inputs import formats_for, inputs

QUICK = {"diagnose": {"effort": 0.1}, "curves": {"points": 4, "repeats": 2}}


def shops(m=200):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(m),
            "town": pd.Series(random.choice(["Ash", "Elm", "Oak"], m), dtype=object),
            "country": "UK",
            " size": random.normal(50, 10, m).astype(np.float32),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=m), "D"),
            "zone": pd.Categorical(random.choice([30, 10, 20], m), [30, 20, 10, 5], ordered=True),
            "code": random.choice(["1", "2", "3"], m),
            "staff": random.integers(1, 9, m),
            "open": random.random(m) < 0.5,
        }
    )
    effects = frame.zone.astype(int) % 20 + 3 * (frame.town == "Elm") + 2 * (frame.code == "2")
    return frame.assign(y=effects + frame[" size"] / 5 + frame.opened.dt.month + random.normal(0, 0.1, m))


def month(dates):
    return dates.apply(lambda column: column.dt.month)


def training_rows(result, frame):
    return frame.iloc[result.outcomes["split"].train.row]


def test_the_frame_comes_back_as_it_was_given():
    frame = shops().assign(
        seen=lambda f: (f.opened + pd.Timedelta("10:00:00.25")).dt.tz_localize("America/New_York"),
        wait=lambda f: pd.to_timedelta(f.staff, "min"),
        visits=lambda f: f.staff.astype("Int64").mask(f.open),
        band=lambda f: pd.Categorical(f.town.mask(f.open), ["Oak", "Elm", "Ash"]),
        maybe=lambda f: f.open.astype("boolean").mask(f.staff == 1),
    )
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["staff"])), Ridge())
    result = trynext.diagnose(frame, "y", pipeline, **QUICK)
    train = result.outcomes["split"].train
    expected = training_rows(result, frame).drop(columns="y").reset_index(drop=True)
    pd.testing.assert_frame_equal(inputs(train, "source", formats_for(train, "source")), expected)
    assert len(result.model.predict(frame.drop(columns=["id", "country"]))) == len(frame)


BY_DTYPE = make_column_transformer(
    (OneHotEncoder(), make_column_selector(dtype_include=["category", object, "string"])),
    (StandardScaler(), make_column_selector(dtype_include="number")),
    (FunctionTransformer(month), make_column_selector(dtype_include="datetime")),
)
BY_POSITION = make_column_transformer(
    (OneHotEncoder(), [1, 5, 6]),
    (OrdinalEncoder(), [2]),
    ("passthrough", [3]),
    (FunctionTransformer(month), [4]),
)


@pytest.mark.parametrize(("columns", "engine"), [(BY_DTYPE, "memory"), (BY_POSITION, "stream")])
def test_columns_picked_by_dtype_or_position(columns, engine):
    frame, pipeline = shops(), make_pipeline(columns, Ridge(0.01))
    result = trynext.diagnose(frame, "y", pipeline, engine=engine, **QUICK)
    train, x = training_rows(result, frame), frame.drop(columns="y")
    expected = clone(pipeline).fit(train.drop(columns="y"), train.y).predict(x)
    np.testing.assert_allclose(result.model.predict(x).prediction, expected, rtol=1e-4)
    assert result.metrics["test"]["rmse"] < 0.2


def coin(labels, m=300):
    random = np.random.default_rng(0)
    x = random.normal(size=m)
    return pd.DataFrame({"x": x, "y": np.array(labels)[1 * (x + random.logistic(size=m) > -0.4)]})


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("no", "yes")])
def test_class_weights_go_to_the_users_labels(labels):
    frame = coin(labels)
    estimator = LogisticRegression(class_weight=dict(zip(labels, (1, 10), strict=True)), C=1e6)
    result = trynext.diagnose(frame, "y", estimator, **QUICK)
    train = training_rows(result, frame)
    expected = clone(estimator).fit(train[["x"]], train.y).predict_proba(frame[["x"]])[:, 1]
    assert (frame.y == labels[1]).mean() > 0.5
    np.testing.assert_allclose(result.model.predict(frame)[f"probability_{labels[1]}"], expected, atol=2e-3)


@pytest.mark.parametrize(
    ("labels", "estimator"), [((0, 1), RidgeClassifier()), ((0.5, 1.5), LogisticRegression())]
)
def test_margins_and_labels_that_scikit_learn_refuses_point_the_right_way(labels, estimator):
    assert trynext.diagnose(coin(labels), "y", estimator, **QUICK).metrics["train"]["roc_auc"] > 0.65


def test_a_lambda_is_refused_only_where_it_would_be_saved(tmp_path):
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["staff"]]), Ridge())
    with pytest.raises(InputError, match="lambda"):
        trynext.diagnose(shops(), "y", pipeline, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()
    assert trynext.diagnose(shops(), "y", pipeline, **QUICK).model.model.packed.estimator[-1].coef_.size == 1


@pytest.mark.parametrize(("m", "neighbours"), [(120, 60), (120, 20)])
def test_a_curve_skips_the_sizes_that_cannot_be_fitted(m, neighbours):
    result = trynext.diagnose(shops(m), "y", KNeighborsRegressor(neighbours), **QUICK)
    sizes = result.outcomes["curves"].curve.sizes
    assert sizes[0] >= neighbours and (len(sizes) > 1) == (neighbours == 20)
    assert result.verdict
