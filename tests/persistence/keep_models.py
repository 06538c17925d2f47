"""Trains a small model of each kind and keeps it here with its answers. Run it once for each new format.

python tests/persistence/keep_models.py
"""

import os
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from trynext.cli.main import main
from trynext.persistence.model_folder import FORMAT

KEPT = Path(__file__).resolve().with_name(f"format-{FORMAT}")
AMOUNT, CHOICE = ("amounts.csv", "--target", "amount"), ("choices.csv", "--target", "choice")
RATINGS = ("ratings.csv", "--target", "rating", "data.user=user", "data.item=item", "data.items=items.csv")
KINDS = {
    "linear": (*AMOUNT, "model=linear", "select.degrees=[2]"),
    "log_target": (*AMOUNT, "model=linear", "select.degrees=[1]", "select.target=log"),
    "softmax": (*CHOICE, "model=logistic", "select.degrees=[1]"),
    "one_vs_all": (*CHOICE, "model=logistic", "select.degrees=[1]", "linear.multiclass=one_vs_all"),
    "text": ("notes.csv", "--target", "urgent", "model=logistic", "select.threshold=0.4"),
    "after_pca": (*AMOUNT, "model=linear", "select.degrees=[1]", "pca.before_model=true"),
    "network": (*AMOUNT, "model=neural_network", "network.hidden=[6,4]"),
    "course_network": (*CHOICE, "model=neural_network", "network.hidden=[4]", "network.form=course"),
    "linear_svm": (*CHOICE, "model=svm", "svm.kernel=linear"),
    "gaussian_svm": (*CHOICE, "model=svm", "svm.kernel=gaussian"),
    "polynomial_svm": (*AMOUNT, "model=svm", "svm.kernel=polynomial"),
    "boosted_trees": (*CHOICE, "model=boosted_trees", "trees.rounds=5"),
    "auto": (*AMOUNT, "trees.rounds=20", "network.hidden=[8]"),
    "estimator": (*CHOICE, "model=random_forest", "model.n_estimators=2"),
    "kmeans": ("amounts.csv", "model=kmeans", "select.clusters=[3]"),
    "pca": ("amounts.csv", "model=pca"),
    "gaussian": ("amounts.csv", "model=gaussian"),
    "multivariate_gaussian": ("amounts.csv", "model=multivariate_gaussian"),
    "collaborative": (*RATINGS, "model=collaborative", "recommender.ranks=[2]"),
    "content_based": (*RATINGS, "model=content_based"),
}

OCR = (
    "task=ocr", "ocr.scenes=200", "ocr.held_out_scenes=2", "ocr.curve.scenes=[]",
    "ocr.detection.steps=250", "ocr.detection.width=24", "ocr.detection.depth=1",
    "ocr.segmentation.steps=300", "ocr.segmentation.width=16", "ocr.segmentation.depth=1",
    "ocr.classification.steps=600", "ocr.classification.width=12", "ocr.classification.depth=0",
    "+ocr.detection.batch_size=8", "+ocr.classification.listed_words=300",
)  # fmt: skip


def write_tables(rows=300):
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.gamma(2, size=rows)}).round(3)
    x["kind"] = rng.choice(["NA", "007", "other"], rows)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D")
    x["day"] = days.strftime("%d/%m/%Y")
    signal = np.sin(2 * x.a) + 0.3 * x.b + (x.kind == "007") + rng.normal(0, 0.2, rows)
    x.loc[::7, "b"] = None
    x.assign(amount=(10 + signal).round(3)).to_csv("amounts.csv", index=False, sep=";", decimal=",")
    x.assign(choice=pd.qcut(signal, 3, ["low", "mid", "high"])).to_csv("choices.csv", index=False)

    words = rng.choice(
        [a + b for a in ("re", "un", "pre", "mis") for b in ("do", "set", "fit", "read")], (rows, 8)
    )
    notes = {"note": [" ".join(line) for line in words], "urgent": (words == "misread").any(axis=1)}
    pd.DataFrame(notes).to_csv("notes.csv", index=False)

    tastes, traits = rng.normal(size=(30, 2)), rng.normal(size=(20, 2)).round(2)
    users, items = np.divmod(rng.permutation(600)[:450], 20)
    stars = (3 + (tastes[users] * traits[items]).sum(axis=1)).round().clip(1, 5)
    pd.DataFrame({"user": users, "item": items, "rating": stars}).to_csv("ratings.csv", index=False)
    pd.DataFrame(traits, columns=["pace", "mood"]).to_csv("items.csv", index_label="item")


def trynext(*words):
    if status := main(list(map(str, words))):
        sys.exit(status)


def keep_model(kind, *words):
    trynext("run", *words, "track.enabled=false", "--out", kind)
    shutil.copytree(Path(kind, "model"), KEPT / kind / "model")


def keep_reader():
    keep_model("ocr", *OCR)
    photo = Image.new("RGB", (480, 140), (235, 230, 210))
    ImageDraw.Draw(photo).text(
        (40, 40), "Station", (20, 20, 60), ImageFont.load_default(48), stroke_width=0.5
    )
    photo.save(KEPT / "ocr" / "sign.png")
    with (KEPT / "ocr" / "answers.jsonl").open("w") as answers, redirect_stdout(answers):
        trynext("read", "ocr", shutil.copy(KEPT / "ocr" / "sign.png", "sign.png"), "--jsonl")


def keep(kind, file, *words):
    keep_model(kind, file, *words)
    rows = KEPT / kind / "rows.csv"
    rows.write_text("".join(Path(file).read_text().splitlines(keepends=True)[:9]))
    trynext("predict", kind, rows, "--out", KEPT / kind / "answers.csv", "--trust")


if __name__ == "__main__":
    KEPT.mkdir()  # fails if this format has its models: they never change
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_tables()
        for kind, words in KINDS.items():
            keep(kind, *words)
        keep_reader()
