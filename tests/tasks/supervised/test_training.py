"""What the train stage keeps, and what a fitted model shows of itself."""

import numpy as np
import pandas as pd
import pytest
from small_tables import customers
from task_runs import figure

import trynext
from trynext.data.readers.frames import from_frame
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.stages import compute
from trynext.report.supervised.boundary import STEPS, boundary
from trynext.settings import Settings
from trynext.tasks.job import Job


def stages(frame, *overrides):
    settings, outcomes = compose(as_params(Settings()), ("data.target=y", *overrides)), {}
    for stage in ("split", "select", "train"):
        job = Job(settings, dict(outcomes), None, table=from_frame(frame))
        outcomes[stage] = compute(stage, job)
    return outcomes.values()


def drawn(frame, *overrides):
    parts, selection, _ = stages(frame, *overrides)
    return list(boundary(parts, selection.finalists[0].model, selection.threshold, "y"))


@pytest.mark.parametrize("model", ["logistic", "svm", "boosted_trees", "neural_network"])
def test_free_text_is_learned_and_its_telling_words_are_shown(model):
    random = np.random.default_rng(0)
    fillers = random.choice([a + b for a in "pqrstuvw" for b in "aeiou"], (300, 5))
    spam = random.random(300) < 0.4
    texts = [
        " ".join([*words, "prize" if bad else "lunch"]) for words, bad in zip(fillers, spam, strict=True)
    ]
    *_, training = stages(pd.DataFrame({"text": texts, "y": np.where(spam, "spam", "ham")}), f"model={model}")
    words = figure(training, "telling_words")
    assert training.metrics["test"]["accuracy"] > 0.95
    assert (words.table["word"][0], words.table["word"][-1]) == ("prize", "lunch")
    assert ("correlations" in words.caption) == (model in ("boosted_trees", "neural_network"))


def test_the_decision_boundary_of_two_numbers():
    x = np.random.default_rng(0).uniform(-1, 1, (400, 2)) * [1, 10]
    frame = pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": np.where(x[:, 1] > 5, "high", "low")})
    (figure,) = drawn(frame, "model=logistic")
    chart = figure.chart
    high = chart.regions == chart.region_names.index("high")
    heights = np.linspace(*chart.extent[2:], STEPS)
    assert (chart.x_label, chart.y_label) == ("a", "b")
    assert high[heights > 6].all() and not high[heights < 4].any()


def test_a_fitted_curve_for_each_level_and_none_for_three_columns():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(0, 3, 200), "kind": random.choice(["p", "q"], 200)})
    frame["y"] = frame.x**2 + 5 * (frame.kind == "q") + random.normal(0, 0.05, 200)
    table = pd.DataFrame(drawn(frame, "model=linear")[0].table)
    for label, shift in (("kind = p", 0), ("kind = q", 5)):
        curve = table[(table.series == label) & table.x.between(0.1, 2.9)]
        assert len(curve) > 100
        np.testing.assert_allclose(curve.y, curve.x**2 + shift, atol=0.1)
    assert drawn(frame.assign(z=random.normal(size=200)), "model=linear") == []


def test_by_time_the_saved_model_knows_the_newest_rows_and_the_scored_one_does_not():
    day = np.arange(300.0)
    x = np.random.default_rng(0).normal(size=300)
    frame = pd.DataFrame({"day": pd.to_datetime(day, unit="D"), "x": x, "y": x + day / 20})
    run = [*stages(frame, "model=boosted_trees", "split.time=day")][-1]
    newest = from_frame(frame.tail(20), run.predictor.formats)
    fresh = np.abs(run.predictor.predict(newest).columns["prediction"] - frame.y.tail(20)).mean()
    assert fresh < 1 < 4 < run.metrics["test"]["mae"]
    assert run.findings[0].kind == "refit" and "300 rows" in run.findings[0].message


def test_an_estimator_from_a_file_is_diagnosed_saved_and_loaded_only_with_trust(cli, tmp_path):
    (tmp_path / "conf" / "model").mkdir(parents=True)
    described = "_target_: sklearn.neighbors.KNeighborsRegressor\ngrid: {n_neighbors: [1, 5]}"
    (tmp_path / "conf" / "model" / "neighbours.yaml").write_text(described)
    frame = customers().drop(columns="left")
    frame.to_csv("table.csv", index=False)
    cli("run", "table.csv", "--target", "spend", "--out", "run", "model=neighbours", "track.enabled=false")
    assert "Validation curve: n_neighbors" in (tmp_path / "run" / "report.html").read_text()
    assert "--trust" in cli("predict", "run", "table.csv", "--out", "p.csv", status=2).err
    cli("predict", "run", "table.csv", "--out", "p.csv", "--trust")
    predicted = trynext.load("run", trust=True).predict(frame).prediction
    np.testing.assert_allclose(pd.read_csv("p.csv").prediction, predicted, rtol=1e-6)
    assert predicted.corr(frame.spend) > 0.95
