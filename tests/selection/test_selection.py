from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from made_up import halves, mixed_rows, settings_for

from trynext.errors import InputError
from trynext.evaluation.metrics import F1, RMSE
from trynext.features.encoder import rows_from_arrays
from trynext.models.families import rebuild
from trynext.report.supervised.select import present
from trynext.selection.supervised import choose_model
from trynext.tasks.job import Job
from trynext.tasks.supervised.select import SelectResult


def presented(settings, choice):
    return present(SelectResult(choice), Job(settings, {}, Path()))


def choose(settings, train, cv):
    return presented(settings, choose_model(settings, train, cv))


def shown(selection, name):
    return next(figure for figure in selection.figures if figure.name == name)


def standings(selection):
    table = shown(selection, "leaderboard").table
    return dict(zip(table["model"], table["standing"], strict=True))


def events(choice):
    return {(event.kind, event.family.name) for event in choice.events}


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def two_classes(m, signal, shift=0.0, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(m, 2))
    return halves(x, signal * x[:, 0] + shift + random.logistic(size=m) > 0, classes=2)


@pytest.fixture(scope="module")
def mixed():
    """A step that suits trees, beside a product that suits the smooth families."""
    x = normal(1200, 4)
    train, cv = halves(x, 2 * (x[:, 0] > 0.3) + x[:, 1] * x[:, 2] + 0.3 * normal(1200, seed=1))
    return train, cv, choose(settings_for(), train, cv)


def test_every_suited_family_is_ranked_with_a_constant(mixed):
    found = standings(mixed[2])
    assert set(found) == {"blend", "linear", "boosted_trees", "neural_network", "svm", "constant"}
    assert found["blend"] == "chosen" and found["constant"] == found["linear"] == "behind"


def test_a_blend_has_one_model_of_a_family_and_beats_each(mixed):
    train, cv, selection = mixed
    members = selection.chosen.params["members"]
    assert len({member["model"] for member in members}) == len(members) > 1
    assert sum(member["weight"] for member in members) == pytest.approx(1)
    assert selection.chosen.cv == min(candidate.cv for candidate in selection.candidates)
    again = rebuild(settings_for(), selection.chosen).fit_one(train, selection.chosen.params)
    assert RMSE(cv.y, again.predict(cv)).value == pytest.approx(selection.chosen.cv, rel=1e-3)


def test_threads_change_nothing(mixed, monkeypatch):
    train, cv, selection = mixed
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert choose(settings_for(), train, cv).candidates == selection.candidates


@pytest.mark.parametrize("classes", [0, 2])
def test_on_a_few_cv_rows_a_straight_line_usually_keeps_its_place(classes):
    chosen, outscored = [], 0
    for seed in range(12):
        x = normal(48, 2, seed=seed)
        y = 2 * x[:, 0] + normal(48, seed=100 + seed)
        rows = rows_from_arrays(x, y > 0 if classes else y, classes)
        selection = choose(settings_for(), rows[:36], rows[36:])
        chosen.append(selection.chosen.model)
        if selection.finalists[1].candidate.cv < selection.chosen.cv:
            outscored += 1
            assert shown(selection, "leaderboard").table["behind_by"][1] < 0
    assert outscored >= 3 and chosen.count("logistic" if classes else "linear") >= 10


def test_a_clear_lead_displaces_the_simpler_family():
    x = normal(600, 2)
    selection = choose(settings_for(select__blend=False), *halves(x, 1.0 * (x > 0).all(axis=1)))
    assert selection.chosen.model == "boosted_trees"
    assert set(standings(selection).values()) == {"chosen", "behind"}


def test_on_noise_everything_ties_and_nothing_beats_the_constant():
    found = standings(choose(settings_for(), *halves(normal(400, 3), normal(400, seed=1))))
    assert found.pop("constant") != "behind" and "tie" in found.values()


def test_cv_rows_without_a_mistake_do_not_license_certainty():
    x = normal(120, 2)
    x[:, 0] += np.sign(x[:, 0])
    selection = choose(settings_for(), *halves(x, x[:, 0] > 0, classes=2))
    assert selection.finalists[0].cv_predictions.min() > 1e-9


def test_a_named_family_takes_its_best_cv_score():
    selection = choose(settings_for("logistic"), *two_classes(60, signal=30))
    assert selection.chosen.cv == min(candidate.cv for candidate in selection.candidates)


@pytest.mark.parametrize(
    ("model", "keys", "name", "edge"),
    [
        ("linear", {"select__degrees": [1, 2]}, "degree", 2),
        ("svm", {"svm__C": [0.001, 0.01], "svm__sigmas": [1]}, "C", 0.01),
        ("boosted_trees", {"trees__leaves": [2, 3], "trees__rounds": 10}, "leaves", 3),
    ],
)
def test_a_grid_is_widened_beyond_its_edge(model, keys, name, edge):
    x = normal(800, 2)
    rows = halves(x, x[:, 0] ** 3 * x[:, 1] + x[:, 0] ** 3)
    choices = [choose_model(settings_for(model, select__widen=w, **keys), *rows) for w in (False, True)]
    narrow, wide = (presented(settings_for(model), choice) for choice in choices)
    assert narrow.chosen.params[name] == edge < wide.chosen.params[name] and wide.chosen.cv < narrow.chosen.cv
    assert [events(choice) for choice in choices] == [set(), {("widened", model)}]
    assert wide.notes and not narrow.notes


def test_validation_curves_of_degree_and_lambda():
    x = normal(80, 1)
    selection = choose(
        settings_for("linear", select__widen=False), *halves(x, x[:, 0] ** 2 + normal(80, seed=1))
    )
    for key in ("degree", "lambda"):
        table = shown(selection, f"validation_linear_{key}").table
        rows = list(zip(table["part"], table["value"], table["score"], strict=True))
        best = min((score, value) for part, value, score in rows if part == "CV")
        assert best == (selection.chosen.cv, selection.chosen.params[key])
    fitted = [score for part, _, score in rows if part == "train"]
    assert fitted == sorted(fitted)  # a penalty can only raise the training error


@pytest.mark.parametrize(
    ("signal", "shift", "keys", "expected"),
    [
        (2, 0, {}, 0.5),  # balanced
        (2, -4, {}, "best"),  # skewed
        (0, -2.5, {}, 0.5),  # skewed, and no better than flagging every row
        (2, -4, {"metric": "error"}, 0.5),
        (2, 0, {"metric": "f1"}, "best"),
        (0, -2.5, {"select__threshold": "f1"}, "best"),
        (2, -4, {"select__threshold": 0.3}, 0.3),
    ],
)
def test_the_threshold_rule(signal, shift, keys, expected):
    train, cv = two_classes(2000, signal, shift)
    selection = choose(settings_for("logistic", select__degrees=[1], select__lambdas=[1], **keys), train, cv)
    predicted, table = selection.finalists[0].cv_predictions, shown(selection, "threshold").table
    best = max(F1(cv.y, predicted, at).value for at in predicted[:, 1])
    assert table["f1"][table["rule"].index("best CV F1")] == pytest.approx(best)
    if expected == "best":
        assert F1(cv.y, predicted, selection.threshold).value == pytest.approx(best)
    assert (selection.threshold != 0.5) if expected == "best" else (selection.threshold == expected)
    assert table["threshold"][table["in use"].index("yes")] == selection.threshold


def test_on_many_rows_the_svm_waits_for_nearly_separable_classes():
    noisy, separable = (choose_model(settings_for(), *two_classes(2400, signal)) for signal in (1, 50))
    assert "svm" not in {candidate.model for candidate in noisy.candidates}
    assert ("not_separable", "svm") in events(noisy)
    assert any("model=svm" in note for note in presented(settings_for(), noisy).notes)
    assert not {("not_separable", "svm"), ("too_costly", "svm")} & events(separable)
    assert "svm" in {candidate.model for candidate in separable.candidates}


def test_a_small_budget_stops_families_on_a_sample_and_says_so():
    x, settings = normal(8000, 3), settings_for(select__effort=0.01)
    choice = choose_model(settings, *halves(x, x[:, 0] + 0.01 * normal(8000, seed=1)))
    selection = presented(settings, choice)
    assert {candidate.model for candidate in selection.candidates} == {"linear", "constant"}
    assert ("dropped", "boosted_trees") in events(choice)
    assert any("boosted_trees" in note for note in selection.notes)
    assert shown(selection, "subsample_trials").table["model"][0] == "linear"


def test_a_family_that_cannot_work_is_skipped_beside_others_and_refused_alone():
    rows, keys = mixed_rows(100), {"network__hidden": [5000, 5000]}
    choice = choose_model(settings_for(**keys), rows[:60], rows[60:])
    assert "network.hidden" in choice.unsupported["neural_network"]
    assert any("network.hidden" in note for note in presented(settings_for(**keys), choice).notes)
    with pytest.raises(InputError, match=r"network\.hidden"):
        choose(settings_for("neural_network", **keys), rows[:60], rows[60:])


@pytest.mark.parametrize(
    ("model", "keys", "m", "message"),
    [
        ("logistic", {}, 20, "does not do regression.*auto, linear"),
        ("svm", {"svm__kernel": "gaussian"}, 120_000, r"svm\.kernel=linear"),
        ("linear", {"select__target": "log"}, 20, r"select\.target=raw"),
        ("linear", {"metric": "f1"}, 20, "Use one of: auto, rmse, mae"),
    ],
)
def test_settings_that_cannot_work_name_the_remedy(model, keys, m, message):
    with pytest.raises(InputError, match=message):
        choose(settings_for(model, **keys), *halves(normal(m, 1), normal(m)))


def test_a_long_tailed_target_is_fitted_as_its_logarithm_and_a_stray_row_stays_in_bounds():
    x = normal(400, 2)
    train, cv = halves(x, np.exp(x[:, 0] + x[:, 1] + 0.02 * normal(400, seed=1)))
    selection = choose(settings_for(select__blend=False), train, cv)
    assert selection.chosen.params["target"] == "log"
    assert (
        selection.finalists[0].model.predict(replace(cv[:1], numbers=np.full((1, 2), 50.0)))
        < 20 * train.y.max()
    )


@pytest.mark.parametrize(
    ("model", "keys", "action"),
    [
        ("boosted_trees", {"trees__rounds": 3}, "Boost for more rounds"),
        ("boosted_trees", {"trees__leaves": [2], "trees__rounds": 5}, "Grow larger trees"),
        ("neural_network", {"select__lambdas": [1000]}, "Regularise less"),
        ("neural_network", {"select__lambdas": [1], "network__passes": 1}, "Train for more passes"),
        ("svm", {"svm__C": [0.001]}, "Regularise less, with a larger C"),
        ("svm", {"svm__sigmas": [0.02]}, "Widen the kernel"),
    ],
)
def test_a_badly_pinned_setting_has_a_remedy_that_helps(model, keys, action):
    rows, settings = mixed_rows(300), settings_for(model, **keys)
    train, cv = rows[:200], rows[200:]
    chosen = choose(settings, train, cv).chosen
    remedy = next(r for r in rebuild(settings, chosen).remedies(chosen.params, train) if r.action == action)
    assert choose(settings.changed(remedy.overrides), train, cv).chosen.cv < 0.97 * chosen.cv
