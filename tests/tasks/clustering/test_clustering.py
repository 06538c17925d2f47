import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from task_runs import figure, predict, run_task

from trynext.errors import InputError
from trynext.evaluation.partition import TEST
from trynext.tasks.clustering import validity
from trynext.tasks.clustering.choice import is_clear

QUICK = "clustering.starts=12", "clustering.resamples=3", "select.clusters=[2,3,4,5,6,7]"
RANDOM = np.random.default_rng(0)
CLOUDS = {
    "round": RANDOM.normal(size=(900, 3)),
    "square": RANDOM.random((900, 2)),
    "long": RANDOM.normal(size=(900, 1)) + 0.1 * RANDOM.normal(size=(900, 3)),
    "skewed": RANDOM.lognormal(size=(900, 2)),
}


def clear_k(run):
    """The chosen K, or None unless its clusters are clear."""
    return run.select.best.k if is_clear(run.select.best) else None


def test_silhouette_and_agreement_are_those_of_scikit_learn():
    rng = np.random.default_rng(0)
    x, first, second = rng.normal(size=(80, 3)), rng.integers(4, size=80), rng.integers(3, size=80)
    first[0] = 6
    assert validity.silhouettes(x, np.arange(80), [first])[0].value == pytest.approx(
        silhouette_score(x, first)
    )
    assert validity.adjusted_rand(first, second) == pytest.approx(adjusted_rand_score(first, second))


@pytest.mark.parametrize("k", [2, 4, 7])
def test_planted_clusters_are_counted_and_found(k):
    x, truth = make_blobs(700, 6, centers=k, random_state=k)
    run = run_task("clustering", x, *QUICK)
    assert clear_k(run) == k and not run.diagnose.findings
    assert adjusted_rand_score(truth, predict(run, pd.DataFrame(x).add_prefix("x"))["prediction"]) > 0.99


@pytest.mark.parametrize("shape", CLOUDS)
def test_one_cloud_has_no_clear_k(shape):
    assert clear_k(run_task("clustering", CLOUDS[shape], *QUICK)) is None


def test_outliers_are_named_and_not_counted_as_a_group():
    x = make_blobs(900, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)[0]
    x[:3] += 60
    diagnosis = run_task("clustering", x, *QUICK).diagnose
    assert diagnosis.headline == "3 clear clusters, and 1 of outliers"
    assert [finding.kind for finding in diagnosis.findings] == ["outliers"]


def test_clusters_are_described_in_the_users_columns():
    rng, rich = np.random.default_rng(0), np.arange(300) % 3 == 0
    frame = pd.DataFrame(
        {"income": rng.normal(np.where(rich, 9000, 2000), 1), "city": np.where(rich, "Oslo", "Rome")}
    )
    *_, marks = figure(run_task("clustering", frame, "select.clusters=[2]").train, "clusters").table.values()
    assert "low income (2,000" in marks[0] and "city = Rome (100%" in marks[0]
    assert "high income (9,000" in marks[1] and "city = Oslo (100%" in marks[1]


def test_k_is_capped_in_a_sweep_and_refused_if_fixed():
    x = np.tile([[0.0, 0], [0, 1], [5, 5]], (40, 1))
    selection = run_task("clustering", x).select
    assert [candidate.params["clusters"] for candidate in selection.candidates] == [2, 3]
    assert selection.chosen.cv == pytest.approx(0, abs=1e-12)
    assert selection.capped_at == 3 and selection.notes
    with pytest.raises(InputError, match="only 3 distinct points"):
        run_task("clustering", x, "select.clusters=[4]")


def test_test_rows_influence_nothing():
    x = CLOUDS["round"].copy()
    before = run_task("clustering", x, *QUICK)
    x[before.split.parts == TEST] *= 7
    after = run_task("clustering", x, *QUICK)
    np.testing.assert_array_equal(before.train.predictor.centroids, after.train.predictor.centroids)
    assert after.diagnose == before.diagnose
    assert after.train.metrics["test"]["distortion"] > 10 * before.train.metrics["test"]["distortion"]


@pytest.mark.parametrize("override", ["metric=rmse", "model=gaussian"])
def test_what_does_not_apply_is_refused(override):
    with pytest.raises(InputError, match=override):
        run_task("clustering", CLOUDS["round"], override)


def test_an_image_is_compressed_to_its_own_colours(cli, tmp_path):
    rng, colours = np.random.default_rng(0), np.array([[200, 20, 7], [20, 200, 7], [90, 90, 7]])
    clean = colours[rng.integers(3, size=(40, 50))]
    noisy = clean + rng.integers(-5, 6, size=clean.shape) * [1, 1, 0]
    Image.fromarray(noisy.astype(np.uint8)).save(tmp_path / "in.png")
    cli("run", "in.png", "model=kmeans", "select.clusters=[3]", "track.enabled=false", "--out", "run")
    compressed = np.array(Image.open(tmp_path / "run/outputs/compressed.png").convert("RGB"))
    assert np.abs(compressed - clean).max() <= 1
    assert json.loads((tmp_path / "run/diagnosis.json").read_text())["verdict"] is None


def test_an_image_gets_sixteen_colours_by_default(cli, tmp_path):
    Image.fromarray(RANDOM.integers(256, size=(20, 20, 3), dtype=np.uint8)).save(tmp_path / "in.png")
    cli("run", "in.png", "task=clustering", "clustering.starts=5", "track.enabled=false", "--out", "run")
    assert len(Image.open(tmp_path / "run/outputs/compressed.png").getcolors()) == 16


def test_the_default_sweep_goes_on_while_the_silhouette_rises():
    x = make_blobs(900, 8, centers=15, random_state=1)[0]
    wide = run_task("clustering", x, *QUICK[:2])
    assert clear_k(wide) == 15 and not wide.diagnose.findings
    narrow = run_task("clustering", x, *QUICK)
    assert narrow.select.best.k > 4 and len(narrow.select.candidates) == 6
    assert "Try more clusters" in [advice.action for advice in narrow.diagnose.advice]


def test_the_advice_uncovers_clusters_that_noise_columns_hide():
    x = np.hstack([make_blobs(900, 3, centers=4, random_state=2)[0], CLOUDS["round"], CLOUDS["round"][::-1]])
    x = np.hstack([x, np.random.default_rng(1).normal(size=(900, 8))])
    before = run_task("clustering", x, *QUICK)
    assert clear_k(before) is None and before.diagnose.headline == "No clear K"
    assert clear_k(run_task("clustering", x, *QUICK, *before.diagnose.advice[0].overrides))


def test_a_date_is_one_feature_and_the_target_none():
    x, truth = make_blobs(300, centers=[(0, 0), (9, 9)], random_state=0)
    when = pd.to_datetime(np.random.default_rng(0).integers(1.5e9, 1.6e9, 300), unit="s")
    frame = pd.DataFrame(x).add_prefix("x").assign(when=when, kind=np.array(["a", "b"])[truth])
    run = run_task("clustering", frame, "data.target=kind", "select.clusters=[2]")
    assert [name for name, _ in run.select.space.names] == ["x0", "x1", "when"]
    assert "with the clusters is 1.00" in figure(run.train, "clusters_by_target").caption
    assert adjusted_rand_score(truth, predict(run, frame)["prediction"]) == 1


@pytest.mark.parametrize(("scale", "absurd"), [(1, 1e7), (1e25, 0), (1e-25, 0)])
def test_unscaled_numbers_of_any_size_keep_their_clusters(scale, absurd):
    x, truth = make_blobs(300, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    x[:9, 0] += absurd
    frame = pd.DataFrame(x * scale).add_prefix("x")
    run = run_task("clustering", frame, "clustering.scale=false", f"select.clusters=[{3 + bool(absurd)}]")
    assert adjusted_rand_score(truth[9:], predict(run, frame[9:])["prediction"]) == 1
