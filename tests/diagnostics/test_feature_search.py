"""The search finds what is planted among noise columns, writes it so that it parses, and invents nothing."""

import numpy as np
import pandas as pd
import pytest

from trynext.data.dataset import Dataset
from trynext.data.readers.frames import from_frame
from trynext.diagnostics.feature_search.names import places, words_in
from trynext.diagnostics.feature_search.screen import ALONE, MODEL, Response, Screen, ramps
from trynext.diagnostics.feature_search.search import search_features
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import metric_for
from trynext.features.added import compute
from trynext.features.encoder import fit_encoder
from trynext.settings.features import FeatureSettings

ROWS = 600


def searched(columns, signal, classes=False, features=None, seed=0):
    """Against a model that knows nothing."""
    rng, features = np.random.default_rng(seed), features or FeatureSettings()
    frame = pd.DataFrame(columns | {f"n{j}": rng.uniform(0, 10, ROWS) for j in range(4)})
    y = (signal - signal.mean()) / (signal.std() or 1) + 0.3 * rng.normal(size=ROWS)
    y, names = ((y > 0).astype(np.int64), ("no", "yes")) if classes else (y, ())
    table, row = from_frame(frame.assign(y=y)), np.arange(ROWS)
    data = Dataset(table, tuple(frame.columns), y, row, row, names, target="y")
    predicted = np.full((ROWS, 2), 0.5) if classes else np.zeros(ROWS)
    unseen = Evaluation(data, predicted, metric_for("auto", "classification" if classes else "regression"))
    return search_features(unseen, fit_encoder(data, features), features)


def uniform(*names):
    return dict(zip(names, np.random.default_rng(1).uniform(1, 10, (len(names), ROWS)), strict=True))


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize(
    ("names", "formula"),
    [
        (("unit price", "a]b"), lambda a, b: np.sin(3 * np.log(a / b))),
        ("abc", lambda a, b, c: np.tanh(3 * a / (b + c) - 1.5)),
        ("abcde", lambda *parts: np.sin(sum(parts) / 3.5)),
        ("abcd", lambda a, b, c, d: np.hypot(a - c, b - d)),
        (("from_lat", "from_lon", "to_lat", "to_lon"), lambda a, b, c, d: np.hypot(a - c, b - d)),
    ],
    ids=["ratio", "nested ratio", "sum", "hypot", "distance"],
)
def test_a_formula_is_found_and_its_text_computes_what_was_screened(names, formula, classes):
    columns = uniform(*names)
    search = searched(columns, formula(*columns.values()), classes)
    best = search.found[0]
    assert set(best.columns) == set(names)
    assert compute(best.text, search.searched.data)[0].values == pytest.approx(best.values)


def test_a_gap_between_dates_is_later_minus_earlier_in_a_unit_that_suits():
    rng = np.random.default_rng(2)
    start, minutes = pd.to_datetime(rng.integers(10**9, 2 * 10**9, ROWS), unit="s"), rng.integers(1, 90, ROWS)
    found = searched({"up": start, "off": start + pd.to_timedelta(minutes, "min")}, 1.0 * minutes).found
    assert [each.text for each in found] == ["minutes(off - up)"]


def test_a_code_becomes_a_category_and_a_count_does_not():
    rng = np.random.default_rng(3)
    store, rooms = rng.integers(0, 40, (2, ROWS))
    found = searched({"store": store, "rooms": rooms}, rng.normal(size=40)[store] + rooms / 20).found
    assert [each.text for each in found if each.key == "categories"] == ["store"]


def test_short_texts_are_split_into_words_or_fields():
    rng = np.random.default_rng(4)
    first, second = rng.integers(0, 10, (2, ROWS))
    pairs = [("abcdefghij"[i] * 3, "klmnopqrst"[j] * 3) for i, j in zip(first, second, strict=True)]
    effects = rng.normal(size=(2, 10))
    best = searched({"title": [*map(" ".join, pairs)]}, effects[0, first] + effects[1, second]).found[0]
    assert (best.key, best.text) == ("words", "title")
    best = searched({"sku": [*map("".join, pairs)]}, effects[0, first]).found[0]
    assert best.text == "left(sku, 1)"


def test_a_value_is_compared_with_its_group():
    rng = np.random.default_rng(5)
    shop, above = rng.integers(0, 25, ROWS), rng.normal(size=ROWS)
    columns = {"shop": [f"s{k}" for k in shop], "x": 10 * rng.normal(size=25)[shop] + above}
    assert searched(columns, np.abs(above)).found[0].text == "x - mean(x by shop)"


def test_a_feature_that_the_model_has_is_not_proposed_again():
    columns = uniform("a", "b")
    signal = np.log(columns["a"] / columns["b"])
    assert searched(columns, signal).found
    assert not searched(columns, signal, features=FeatureSettings(add=("a / b",))).found


def test_noise_seldom_gives_a_proposal():
    rng = np.random.default_rng(6)
    columns = uniform("a", "b") | {"store": rng.integers(0, 40, ROWS), "blank": np.full(ROWS, np.nan)}
    assert sum(bool(searched(columns, np.zeros(ROWS), seed % 2, seed=seed).found) for seed in range(8)) <= 1


def test_the_screen_is_a_likelihood_ratio_test():
    rng = np.random.default_rng(7)
    x, predicted, noise = rng.normal(size=(3, ROWS))
    y, nothing = 0.3 * np.abs(x) + predicted + noise, np.empty((ROWS, 0))
    screen = Screen(Response(y[:, None], predicted[:, None], np.ones(ROWS)), nothing, nothing, ROWS)
    basis = ramps(x[None], screen.ramps)[0]

    def left(*columns):
        return np.linalg.lstsq(np.column_stack([np.ones(ROWS), *columns]), y)[1][0]

    fit = screen.numbers([x])[0]
    expected = ROWS * np.log([left() / left(*basis), left(predicted) / left(predicted, *basis)])
    assert fit.statistic[[ALONE, MODEL]] == pytest.approx(expected, rel=0.1)
    assert fit.freedom == pytest.approx(screen.ramps, abs=0.1)


def test_names_are_split_into_words():
    assert words_in("pickupLat2") == ["pickup", "lat"]
    assert words_in("Total_CHARGES") == ["total", "charge"]
    assert places(["lat1", "fare", "lng1", "lat2", "lng2"]) == [("lat1", "lng1"), ("lat2", "lng2")]
    assert not places(["flat", "salon"])


def test_columns_that_share_a_word_are_summed_whole_though_one_is_small():
    columns = uniform("day_charge", "eve_charge", "night_charge", "abroad_charge")
    columns["abroad_charge"] /= 15
    assert set(searched(columns, np.sin(sum(columns.values()) / 3)).found[0].columns) == set(columns)
