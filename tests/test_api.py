import json

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor
from small_tables import QUICK, customers, write_customers

import trynext


def test_diagnose_and_load_give_what_the_command_line_gives(cli, tmp_path):
    data = write_customers(tmp_path / "c.csv")
    frame = customers().drop(columns="spend").set_index(pd.RangeIndex(1000, 1300))
    result = trynext.diagnose(frame, target="left", model="logistic", overrides=QUICK)
    assert [path.name for path in tmp_path.iterdir()] == ["c.csv"]

    cli("run", data, "--target", "left", "--out", "run", "model=logistic", *QUICK)
    assert result.to_dict() == json.loads((tmp_path / "run/diagnosis.json").read_text())
    assert result.headline in repr(result)
    assert "<iframe" in result._repr_html_()

    cli("predict", "run", data, "--out", "p.csv")
    expected = pd.read_csv("p.csv").set_index(frame.index)
    pd.testing.assert_frame_equal(trynext.load("run").predict(frame), expected, check_dtype=False)
    pd.testing.assert_frame_equal(result.model.predict(frame), expected, check_dtype=False)


def test_an_estimator_of_ones_own_is_diagnosed_and_needs_trust_to_load(tmp_path):
    frame = customers().drop(columns="left")
    tree, grid = DecisionTreeRegressor(random_state=0), {"max_depth": [1, 2]}
    result = trynext.diagnose(frame, target="spend", model=tree, grid=grid, out=tmp_path)
    assert result.advice[0].low > 0
    better = trynext.diagnose(frame, target="spend", model=tree, overrides=result.advice[0].overrides)
    assert better.metrics["test"]["rmse"] < result.metrics["test"]["rmse"]
    with pytest.raises(trynext.InputError, match="trust"):
        trynext.load(tmp_path)
    assert trynext.load(tmp_path, trust=True).predict(frame).equals(result.model.predict(frame))
