import numpy as np
import pandas as pd
import pytest
from task_runs import predict, recorded, run_task

from trynext.evaluation.partition import TEST, TRAIN
from trynext.tasks.pca import diagnose
from trynext.tasks.pca import train as train_stage


def low_rank(m, n, rank, noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(m, rank)) @ rng.normal(size=(rank, n)) + noise * rng.normal(size=(m, n))
    return pd.DataFrame(100 + x * np.arange(1, n + 1)).add_prefix("x")


def test_held_out_error_is_that_of_components_from_training_rows():
    frame = low_rank(400, 10, 3, 0.03)
    run = run_task("pca", frame)
    train = frame[run.split.parts == TRAIN]
    scaled = ((frame - train.mean()) / train.std()).to_numpy()
    directions = np.linalg.svd(scaled[run.split.parts == TRAIN])[2][:3]
    test = scaled[run.split.parts == TEST]
    assert run.select.chosen.params == {"components": 3}
    error = ((test - test @ directions.T @ directions) ** 2).sum(axis=1).mean()
    assert run.train.metrics["test"]["cost"] == pytest.approx(error)
    assert run.train.metrics["cv"]["cost"] == pytest.approx(run.select.chosen.cv)


@pytest.mark.parametrize("scale", ["true", "false"])
def test_reconstruction_is_in_the_users_units(scale):
    frame = low_rank(100, 5, 2, 0)
    run = run_task("pca", frame, f"pca.scale={scale}", "pca.components=4")
    z = pd.DataFrame(predict(run, frame))
    assert list(z) == ["z1", "z2"] and "capped at 2" in run.select.notes[0]
    pd.testing.assert_frame_equal(pd.DataFrame(run.train.predictor.reconstruct(z)), frame)


def test_independent_columns_are_said_not_to_compress():
    assert run_task("pca", low_rank(300, 6, 1, 50)).diagnose.headline.startswith("PCA saves little")


def test_components_that_overfit_are_noticed():
    run = run_task("pca", low_rank(40, 100, 2, 1))
    assert (
        run.train.metrics["test"]["variance_retained"] < 0.8 < run.train.metrics["train"]["variance_retained"]
    )
    assert run.diagnose.advice[0].action == "Get more rows"


def test_predict_writes_only_the_components(cli, tmp_path):
    low_rank(120, 6, 3, 0.01).assign(kind=list("abc") * 40).to_csv(tmp_path / "in.csv", index=False)
    cli("run", "in.csv", "--target", "kind", "task=pca", "track.enabled=false", "--out", "run")
    assert cli("predict", "run", "in.csv").out.splitlines()[0] == "z1,z2,z3"
    assert {"scree", "loadings", "map_2d", "map_3d"} <= {path.stem for path in tmp_path.glob("run/tables/*")}


def test_columns_in_one_unit_are_advised_to_stay_unscaled():
    rng = np.random.default_rng(0)
    lit = np.clip(rng.normal(size=(400, 2)) @ rng.normal(size=(2, 12)), -1, 1)
    x = np.hstack([lit, 0.01 * rng.normal(size=(400, 8))])
    with recorded(diagnose) as found:
        run = run_task("pca", x)
    advice = run.diagnose.advice[0]
    assert advice.overrides == ("pca.scale=false",)
    assert found[0].unscaled == run_task("pca", x, *advice.overrides).select.model.k


def test_a_row_that_makes_the_test_error_is_named():
    frame = low_rank(400, 10, 3, 0.03)
    clean = run_task("pca", frame)
    row = np.flatnonzero(clean.split.parts == TEST)[0]
    frame.loc[row, "x4"] *= 10
    with recorded(train_stage) as found:
        (finding,) = run_task("pca", frame).train.findings
    assert found[0].outlier.row == row and finding.columns == ("x4",)
    assert not clean.train.findings
