import numpy as np
import pytest

from trynext.data.dataset import Dataset
from trynext.data.table import Column, ColumnFormat, Table
from trynext.diagnostics.from_predictions.entities import find_entity
from trynext.diagnostics.from_predictions.time_baselines import DAY, time_baselines
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import LOG_LOSS, RMSE

DAYS, LATER = 56, 14


def panel(target, stores=6, unit=DAY, classes=(), **others):
    """Training rows and later rows, newest first, of y = target(store, day)."""
    day, store = np.divmod(np.arange(DAYS * stores)[::-1], stores)
    cells = {name: make(store, day) for name, make in others.items()} | {"store": store}
    table = Table({name: Column(ColumnFormat(name, "number"), 1.0 * each) for name, each in cells.items()})
    y = target(store, day).astype(int if classes else float)
    rows = Dataset(table, tuple(cells), y, np.arange(len(y)), day, classes, time=1.0 * day * unit)
    return rows[LATER * stores :], rows[: LATER * stores]


def predictions(train, later, is_date=True):
    shape, metric = ((len(later), 2), LOG_LOSS) if train.classes else (len(later), RMSE)
    found = time_baselines([(train, later)], Evaluation(later, np.full(shape, 0.5), metric), "day", is_date)
    return {each.rule: each.evaluation.predictions for each in (*found.forecasts, found.previous)}


def test_each_rule_knows_only_the_training_rows():
    train, later = panel(lambda store, day: 100 * store + day)
    level, day, found = 100 * later.column("store").values, later.group, predictions(train, later)
    assert found["mean"] == pytest.approx(level + 20.5)
    assert found["last"] == pytest.approx(level + 41)
    assert found["season"] == pytest.approx(level + 35 + day % 7)
    assert found["previous"] == pytest.approx(later.y - 1)


def test_a_column_of_numbers_has_a_season_only_if_it_shows():
    train, later = panel(lambda store, day: 100 * store + day % 12, unit=1)
    assert predictions(train, later, is_date=False)["season"] == pytest.approx(later.y)
    assert "season" not in predictions(*panel(lambda store, day: 100 * store + day, unit=1), is_date=False)


def test_a_single_series_has_a_last_value_and_no_mean():
    found = predictions(*panel(lambda store, day: day, stores=1))
    assert "mean" not in found
    assert found["last"] == pytest.approx(41)


def test_classes_get_probabilities_short_of_certainty():
    train, later = panel(lambda store, day: store % 2, classes=("no", "yes"))
    for each in predictions(train, later).values():
        assert (each.argmax(axis=1) == later.y).all()
        assert each.min() > 0
        assert each.sum(axis=1) == pytest.approx(1)


def test_the_entity_is_what_recurs_and_not_what_merely_follows_the_target():
    def sales(store, day):
        return 10 * store + (7 * store + 3 * day) % 5

    train, _ = panel(sales, visitors=sales, idle=lambda store, day: day % 2)
    assert find_entity(train) == ("store",)


def test_an_entity_may_take_two_columns():
    others = {"shop": lambda store, day: store // 3, "aisle": lambda store, day: store % 3}
    train, _ = panel(lambda store, day: store + 0.01 * day, **others)
    assert find_entity(train.without(["store"])) == ("shop", "aisle")
