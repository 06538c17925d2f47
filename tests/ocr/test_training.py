"""Training on a user's folder, with stages of their own, and with wrong settings."""

import json
import sys

import pytest
from signs import BRIEF, labelled_folder

OWN_STAGES = """
import time
from dataclasses import dataclass
from trynext.ocr.words import Region

@dataclass
class Rows:
    tops: list

    def detect(self, photo):
        return [Region((30, top, 250, top + 40)) for top in self.tops]

def train(corpus, seed, **options):
    return Rows([50, 140])

def endless(corpus, seed, **options):
    while True:
        corpus.progress("working")
        time.sleep(0.01)

def interrupted(corpus, seed, **options):
    raise KeyboardInterrupt
"""
FEW_STEPS = [*BRIEF, "ocr.scenes=4", "ocr.segmentation.steps=2", "ocr.classification.steps=2"]


@pytest.fixture
def own_stages(cli, tmp_path, monkeypatch):
    (tmp_path / "own_stages.py").write_text(OWN_STAGES)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("own_stages", None)


def test_a_folder_without_character_boxes_and_a_detector_of_ones_own(cli, tmp_path, own_stages):
    folder = labelled_folder(tmp_path / "photos", 10, chars=False)
    own = [
        "ocr.detection._target_=own_stages.train",
        "ocr.curve.scenes=[2,4]",
        "ocr.curve.classification.steps=2",
    ]
    cli("run", folder, *FEW_STEPS, *own, "split.time=street", "--out", "out")
    parts = [line.split(",")[1].strip('"') for line in (tmp_path / "out/split.csv").read_text().split()[1:]]
    assert sorted(parts) == ["cv"] * 2 + ["test"] * 2 + ["train"] * 6
    ceiling = json.loads((tmp_path / "out/ceiling.json").read_text())
    assert ceiling["next"] == ["segmentation+classification"]
    assert not ceiling["synthetic"]
    assert len((tmp_path / "out/tables/synthetic_learning_curve.csv").read_text().split()) == 3
    assert "--trust" in cli("read", "out", folder / "0.png", status=2).err
    assert cli("read", "out", folder / "0.png", "--trust").out.startswith("0.png")


def test_ctrl_c_stops_every_stage(cli, tmp_path, own_stages, monkeypatch):
    monkeypatch.setattr("trynext.ocr.training.pipeline.cores", lambda: 3)  # or the third stage never starts
    stages = {"detection": "interrupted", "segmentation": "endless", "classification": "endless"}
    own = [f"ocr.{stage}._target_=own_stages.{function}" for stage, function in stages.items()]
    cli("run", *FEW_STEPS, *own, "--out", "out", status=130)
    assert not (tmp_path / "out/model").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ocr.scenes=0", "scenes"),
        ("ocr.detection.steps=many", "ocr.detection.steps"),
        ("+ocr.detection.colour=red", "colour"),
        ("ocr.segmentation._target_=nowhere.train", "nowhere.train"),
    ],
)
def test_wrong_settings_are_named(cli, override, message):
    assert message in cli("run", *FEW_STEPS, override, "--out", "out", status=2).err
