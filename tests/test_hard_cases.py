"""Inputs that broke other tools, through the command line.

Those that concern one learner are with its tests: divergence, separable classes and singular matrices in
models/linear and models/anomaly, identical rows in models/kmeans and tasks/clustering, unseen users and
items in tasks/recommender, and kinds of photo in data/readers/test_photos.py.
"""

import html
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from trynext.cli.main import main
from trynext.persistence.model_folder import load_model

SMALL = ("select.degrees=[1]", "select.lambdas=[0,1]", "curves.repeats=2", "track.enabled=false")


class Run:
    """`trynext run` on a frame whose last column is the target, saved with pandas's options `saved`."""

    def __init__(self, folder, frame, *keys, **saved):
        folder.mkdir(exist_ok=True)
        self.frame, self.out = frame, folder / "run"
        frame.to_csv(folder / "table.csv", index=False, **saved)
        keys = {key.partition("=")[0]: key for key in (*SMALL, *keys)}.values()
        target = frame.columns[-1]
        assert (
            main(["run", str(folder / "table.csv"), "--target", target, "--out", str(self.out), *keys]) == 0
        )
        self.part = self.table("split")["part"]
        self.report = html.unescape((self.out / "report.html").read_text())

    def table(self, name):
        return pd.read_csv(self.out / f"{name}.csv", keep_default_na=False)

    def json(self, name):
        return json.loads((self.out / f"{name}.json").read_text())

    def predict(self, cli, frame, **saved):
        """The predictions, and what was said beside them."""
        frame.to_csv("new.csv", index=False, **saved)
        told = cli("predict", self.out, "new.csv", "--out", "out.csv").err
        return pd.read_csv("out.csv", keep_default_na=False), told.partition("Wrote ")[0]


@pytest.fixture(scope="module")
def sorted_classes(tmp_path_factory):
    """Classes of 50, 50, 2 and 1 rows in order, then blank targets. The code 007 marks the class "None"."""
    rng = np.random.default_rng(0)
    kind = np.repeat(["NA", "None", "pair", "single", ""], [50, 50, 2, 1, 4])
    size = rng.normal(size=len(kind)).round(2).astype(str)
    size[[3, 30, 60]] = ["", "?", "n/a"]
    columns = {
        "counter": np.arange(len(kind)) + 1,
        "size": size,
        "code": np.where(kind == "None", "007", "7"),
        "area": rng.choice(["NA", "None", "EU"], len(kind)),
        "kind": kind,
    }
    return Run(
        tmp_path_factory.mktemp("classes"), pd.DataFrame(columns), "model=logistic", "select.lambdas=[1]"
    )


def test_classes_too_small_to_split_stay_in_training_and_are_named(sorted_classes):
    assert set(sorted_classes.part[100:103]) == {"train"}
    assert "'pair' and 'single'" in sorted_classes.report


def test_rows_sorted_by_class_give_learning_curves_of_every_class(sorted_classes):
    curve = sorted_classes.table("tables/learning_curve").query("series == 'CV'")
    # A subset of one class would do worse than a coin between the two large ones.
    assert len(curve) > 3 and curve["value"].max() < np.log(2)


def test_a_class_absent_from_cv_and_test_is_in_every_table(sorted_classes, cli):
    classes = {"NA", "None", "pair", "single"}
    matrix = sorted_classes.table("tables/confusion_matrix")
    assert set(matrix["actual"]) == set(matrix["predicted"]) == classes
    assert np.isfinite(list(sorted_classes.json("metrics")["test"].values())).all()
    predicted, _ = sorted_classes.predict(cli, sorted_classes.frame.head(1))
    assert set(predicted) == {"prediction", *(f"probability_{name}" for name in classes)}


def test_blank_targets_are_dropped_and_counted(sorted_classes):
    assert np.flatnonzero(sorted_classes.part == "dropped").tolist() == [103, 104, 105, 106]
    assert "4 rows with a blank" in sorted_classes.report


def test_a_counter_is_left_out_and_reported(sorted_classes, cli):
    findings = sorted_classes.json("diagnosis")["findings"]
    assert [each["columns"] for each in findings if each["kind"] == "identifier"] == [["counter"]]
    sorted_classes.predict(cli, sorted_classes.frame.drop(columns="counter"))


@pytest.mark.parametrize(("row", "label"), [(0, "NA"), (50, "None")])
def test_na_none_and_codes_stay_as_typed_even_in_a_file_of_one_row(sorted_classes, cli, row, label):
    for area in ("NA", "None"):
        predicted, told = sorted_classes.predict(cli, sorted_classes.frame.iloc[[row]].assign(area=area))
        assert (predicted["prediction"].tolist(), told) == ([label], "")


def test_numbers_with_a_few_blanks_stay_numbers(sorted_classes, cli):
    row = sorted_classes.frame.iloc[[0] * 5].assign(size=["0.1234", "0.4321", "", "?", "NA"])
    predicted, told = sorted_classes.predict(cli, row)
    first, second, *blanks = predicted["probability_NA"]
    assert first != second and len(set(blanks)) == 1 and "new to the model" not in told


def test_later_columns_are_matched_by_name(sorted_classes, cli):
    frame = sorted_classes.frame
    expected, _ = sorted_classes.predict(cli, frame)
    shuffled, _ = sorted_classes.predict(cli, frame.iloc[:, ::-1].assign(extra="x"))
    assert len(expected) == len(frame) and shuffled.equals(expected)
    frame.drop(columns="area").to_csv("short.csv", index=False)
    assert "no column 'area'" in cli("predict", sorted_classes.out, "short.csv", status=2).err


def test_a_new_category_is_predicted_and_counted(sorted_classes, cli):
    predicted, told = sorted_classes.predict(
        cli, sorted_classes.frame.head(3).assign(area=["EU", "Mars", "Moon"])
    )
    assert predicted["prediction"].tolist() == ["NA"] * 3
    assert "2 rows had a value of 'area' that is new" in told


def test_25_rows_of_4_classes_are_inconclusive(tmp_path):
    rng, kind = np.random.default_rng(0), np.arange(25) % 4
    frame = pd.DataFrame({"x": kind + rng.normal(size=25), "kind": np.array(list("abcd"))[kind]})
    run = Run(tmp_path, frame, "model=logistic")
    assert run.json("diagnosis")["verdict"] == "inconclusive"
    assert run.table("tables/learning_curve")["rows"].between(4, (run.part == "train").sum()).all()


@pytest.mark.parametrize(("rare", "common"), [("yes", "no"), (-2, 2)])
def test_wordy_text_in_two_columns_gives_the_users_own_labels(tmp_path, cli, rare, common):
    rng, is_rare = np.random.default_rng(0), np.arange(90) % 3 == 0
    words = rng.choice(["see", "you", "at", "the", "station", "soon", "call", "me"], (90, 6))
    texts = [" ".join([*row, "prize" if flag else "lunch"]) for row, flag in zip(words, is_rare, strict=True)]
    frame = pd.DataFrame({"the message text": texts, "is it spam": np.where(is_rare, rare, common)})
    run = Run(tmp_path, frame, "model=logistic")
    assert f"The positive class is '{rare}'" in run.report
    predicted, _ = run.predict(cli, pd.DataFrame({"the message text": ["a prize, for you", "lunch, at one"]}))
    assert predicted["prediction"].tolist() == [rare, common]
    assert predicted[f"probability_{rare}"].round().tolist() == [1, 0]


def houses(rows=120):
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    frame = pd.DataFrame({"area": rng.uniform(50, 150, rows).round(3), "sold": days})
    frame["town"] = rng.choice(["Köln", "Sète", "A Coruña"], rows)
    price = (
        frame.area + (frame.area - 100) ** 3 / 500 + 30 * (days.day_of_week > 4) + 20 * (frame.town == "Sète")
    )
    return frame.assign(price=(price + rng.normal(size=rows)).round(2))


EUROPEAN = {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y", "encoding": "cp1252"}


@pytest.fixture(scope="module")
def cubic(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("cubic"), houses(), "model=linear", "select.degrees=[3]")


@pytest.fixture(scope="module")
def european(tmp_path_factory):
    folder = tmp_path_factory.mktemp("european")
    return Run(folder, houses(), "model=linear", "select.degrees=[3]", **EUROPEAN)


def test_semicolons_and_decimal_commas_give_the_result_of_the_clean_file(cubic, european, cli):
    assert "read as Windows-1252" in european.report
    assert european.json("metrics") == cubic.json("metrics")
    assert european.table("tables/learning_curve").equals(cubic.table("tables/learning_curve"))
    expected, _ = cubic.predict(cli, houses())
    for run, saved in ((european, EUROPEAN), (european, {}), (cubic, EUROPEAN)):
        assert run.predict(cli, houses(), **saved)[0].equals(expected)


def test_one_ambiguous_row_is_read_as_training_was_or_names_the_option(cubic, european, cli):
    row = pd.DataFrame({"area": [101.234], "sold": pd.to_datetime(["2024-02-03"]), "town": ["Sète"]})
    expected, _ = cubic.predict(cli, row)
    assert european.predict(cli, row, **EUROPEAN)[0].equals(expected)
    assert "read.decimal=comma" in cli("predict", cubic.out, "new.csv", status=2).err
    settled = cli("predict", cubic.out, "new.csv", "read.decimal=comma", "read.dates=day_first").out
    assert pd.read_csv(io.StringIO(settled)).equals(expected)


def test_update_reads_a_file_as_predict_does(tmp_path, cli):
    run = Run(tmp_path, houses(), "model=linear")
    for name, saved in {"clean": {}, "european": EUROPEAN}.items():
        houses(60).to_csv(f"{name}.csv", index=False, **saved)
        cli("update", run.out, f"{name}.csv", "--out", name, "track.enabled=false")
    clean, european = (json.loads(Path(name, "metrics.json").read_text()) for name in ("clean", "european"))
    assert clean == european and clean["stream"]["rows"] == 60


def test_absurd_values_do_not_explode_and_are_counted(cubic, tmp_path, cli):
    frame = houses()
    typos = [np.flatnonzero(cubic.part == part)[0] for part in ("cv", "test")]
    frame.loc[typos, "area"] *= 10
    run = Run(tmp_path, frame, "model=linear", "select.degrees=[3]")
    assert all(f"1 {part} row had a value of 'area' far outside" in run.report for part in ("CV", "test"))
    predicted, told = run.predict(cli, frame.loc[typos])
    assert "2 rows had a value of 'area' far outside" in told
    # The true cubic would give hundreds of thousands.
    assert predicted["prediction"].abs().max() < 30 * frame["price"].max()


def test_the_saved_model_holds_nothing_of_the_test_rows(european, tmp_path):
    frame = houses()
    frame.loc[european.part == "test", ["area", "town", "price"]] = [1e6 + 0.5, "Elsewhere", -0.25]
    frame["area"] += np.arange(len(frame)) * (european.part == "test")
    run = Run(tmp_path, frame, "model=linear", "select.degrees=[3]", **EUROPEAN)
    assert run.part.equals(european.part)
    assert (run.out / "model/objects.json").read_bytes() == (european.out / "model/objects.json").read_bytes()


def test_an_exact_sum_beside_duplicate_and_constant_columns(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).integers(10**6, 10**6 + 99, (80, 2)), columns=["a", "b"])
    run = Run(tmp_path, frame.assign(copy=frame.a, same=1, total=frame.a + frame.b), "model=linear")
    scores = [each[part] for each in run.json("selection")["candidates"] for part in ("train", "cv")]
    assert np.isfinite(scores).all() and min(scores) >= 0
    assert 0 <= run.json("metrics")["test"]["rmse"] < 1e-6


def test_epsilon_lies_midway_between_two_scores_of_a_thousand_features(tmp_path, cli):
    x, is_odd = np.random.default_rng(0).normal(size=(130, 1000)).round(2), np.arange(130) < 10
    frame = pd.DataFrame(x + 3 * is_odd[:, None]).add_prefix("x").assign(odd=1 * is_odd)
    run = Run(tmp_path, frame, "task=anomaly", "model=gaussian", "anomaly.transforms=[none]")
    score = run.predict(cli, frame)[0]["score"]
    assert np.isfinite(score).all() and set(score.nlargest(10).index) == set(range(10))
    is_cv = run.part == "cv"
    midway = (score[is_cv & is_odd].min() + score[is_cv & ~is_odd].max()) / 2
    assert -load_model(run.out).log_epsilon == pytest.approx(midway)


def test_awkward_names_and_a_long_parameter_reach_the_report_and_mlflow(tmp_path, cli):
    from mlflow import MlflowClient

    names = ["cost @ (50%), $a$", "{x} <b> ${y}", "価格 цена", "w" * 300]
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(80, 4)), columns=names)
    dropped = [f"{k} {name}" for k in range(20) for name in names]
    frame = frame.assign(
        **dict.fromkeys(dropped, 1), **{"y (€) @ $": frame.sum(axis=1) + rng.normal(size=80)}
    )
    drop = "data.drop=" + json.dumps(dropped, ensure_ascii=False).replace("${", r"\${")  # Hydra's escape
    run = Run(tmp_path, frame, "model=linear", "track.enabled=true", drop)
    assert all(name[:40] in run.report for name in names)
    client = MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    (record,) = client.search_runs([each.experiment_id for each in client.search_experiments()])
    assert record.info.status == "FINISHED" and record.data.params["data.target"] == "y (€) @ $"
    assert run.json("metrics")["cv"]["rmse"] in record.data.metrics.values()
    assert len(record.data.params["data.drop"]) == 6000
    (whole,) = tmp_path.rglob("parameters.json")
    assert json.loads(json.loads(whole.read_bytes())["params"]["data.drop"]) == dropped
