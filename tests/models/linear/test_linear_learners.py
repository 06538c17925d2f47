"""Grids, remedies and figures."""

from dataclasses import replace

import numpy as np
import pytest
from made_up import mixed_rows, settings_for

from trynext.features.encoder import rows_from_arrays
from trynext.models.linear.learners import LinearRegression, LogisticRegression
from trynext.report.models.figures import model_figures


def normal_rows(m, columns, classes=0):
    return rows_from_arrays(np.random.default_rng(0).normal(size=(m, columns)), np.arange(m) % 26, classes)


def degrees(learner, rows):
    return sorted({params["degree"] for params in learner.grid(rows)})


def remedies(rows, degree, penalty, **overrides):
    found = LinearRegression(settings_for(**overrides)).remedies({"degree": degree, "lambda": penalty}, rows)
    return {remedy.action: remedy.overrides for remedy in found}


def test_the_budget_trims_the_default_degrees_and_says_so():
    rows, learner = normal_rows(5000, 16, 26), LogisticRegression(settings_for())
    assert degrees(learner, rows) == [1] and "select.degrees=[2]" in learner.notes(rows)[0]
    assert degrees(LogisticRegression(settings_for("logistic")), rows) == [1, 2, 3]
    assert degrees(LogisticRegression(settings_for(select__degrees=[1, 3])), rows) == [1, 3]
    assert degrees(LogisticRegression(settings_for(select__degrees=[1, 2, 3])), rows) == [1, 2, 3]


def test_a_degree_that_adds_nothing_is_not_fitted_twice():
    rows, learner = rows_from_arrays(np.eye(2)[[0, 1, 1]][:, :1]), LinearRegression(settings_for())
    assert degrees(learner, rows) == [1] and learner.notes(rows) == []


def test_a_rate_that_is_not_used_is_remarked_on():
    def notes(method):
        settings = settings_for(optimizer__method=method, optimizer__learning_rate=0.1, select__degrees=[1])
        return LinearRegression(settings).notes(mixed_rows(50))

    assert "ignores optimizer.learning_rate" in notes("auto")[0] and notes("sgd") == []


def test_a_grid_widens_only_at_an_edge():
    rows, learner = mixed_rows(100), LinearRegression(settings_for(select__lambdas=[1, 10, 100]))

    def wider(degree, penalty):
        more = learner.widen(learner.grid(rows), {"degree": degree, "lambda": penalty}, rows)
        return [(params["degree"], params["lambda"]) for params in more]

    assert wider(2, 10) == []
    assert min(wider(2, 100)) == (2, 300) and max(wider(1, 1)) == (1, 0.3)
    assert {degree for degree, _ in wider(3, 10)} == {4}


def test_remedies_are_what_the_grid_left_out():
    rows = mixed_rows(100)
    assert list(remedies(rows, 2, 3.0)) == ["Use an L1 penalty, which drops features"]
    found = remedies(rows, 4, 3.0, select__degrees=[4], select__lambdas=[3])
    assert (
        min(found["Regularise more"]["select.lambdas"]) > 3 > max(found["Regularise less"]["select.lambdas"])
    )
    assert found["Add polynomial features"]["select.degrees"] == [5, 6]
    assert found["Lower the polynomial degree"]["select.degrees"] == [1, 2, 3]
    assert remedies(normal_rows(50, 40), 2, 3.0)["Add products of columns"]["linear.max_products"] == 820


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ({"select__degrees": [50]}, "select.degrees"),
        ({"linear__penalty": "l1", "optimizer__method": "bfgs"}, "optimizer.method"),
    ],
)
def test_settings_that_cannot_work_are_named(overrides, named):
    assert named in LinearRegression(settings_for(**overrides)).unsupported_reason(mixed_rows(20))


def test_too_many_weights_are_refused():
    assert "Merge rare classes" in LogisticRegression(settings_for()).unsupported_reason(
        normal_rows(5, 700, 5000)
    )


def figures(rows):
    learner = (LogisticRegression if rows.schema.classes else LinearRegression)(settings_for())
    model = learner.fit_one(rows, {"degree": 1, "lambda": 1.0})
    return model, {figure.name: figure for figure in model_figures(model, rows)}


@pytest.mark.parametrize("classes", [0, 2])
def test_the_most_telling_words(classes):
    rows = mixed_rows(300, classes, text=True)
    schema = replace(rows.schema, numbers=())
    words = figures(replace(rows, schema=schema, numbers=rows.numbers[:, :0]))[1]["telling_words"].table[
        "word"
    ]
    assert (words[0], words[-1]) == ("high", "low")


def test_each_class_has_its_words():
    assert "high (2)" in figures(mixed_rows(300, 3, text=True))[1]["telling_words"].table["word"]


def test_the_equation_gives_the_predictions():
    rows = mixed_rows(300)
    model, shown = figures(rows)
    a, b = rows.numbers.T
    blank = np.isnan(b)
    values = [np.ones(300), a, np.where(blank, np.nanmean(b), b), blank, *np.eye(3)[rows.codes[:, 0]].T]
    np.testing.assert_allclose(shown["coefficients"].table["coefficient"] @ values, model.predict(rows))
    assert shown["weights"].table["feature"][:2] == ["a", "b"]
