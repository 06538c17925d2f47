"""A briefly trained model, used as a user would."""

import json

import numpy as np
import pytest
from PIL import Image
from signs import labelled_folder, sign

import trynext
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.words import iou

SIGN, LABELS = sign("market", "Garden")
TEXTS = ["market", "garden"]


def read(cli, run, path):
    return json.loads(cli("read", run, path, "--jsonl").out)["words"]


def texts(words):
    return [word["text"].lower() for word in words]


def test_a_run_without_photos_says_that_its_figures_are_synthetic(run):
    ceiling, metrics = (json.loads((run / f"{name}.json").read_text()) for name in ("ceiling", "metrics"))
    assert [row["perfect"] for row in ceiling["rows"]] == [
        "none",
        "detection",
        "segmentation",
        "classification",
    ]
    assert ceiling["rows"][0]["value"] == pytest.approx(metrics["cv"]["f1"])
    assert ceiling["rows"][-1]["value"] == 1
    assert ceiling["synthetic"]
    page = (run / "report.html").read_text()
    assert all(part in page for part in ("measured on synthetic scenes", "Artificial data", "Failures of"))


def test_a_clear_sign_is_read_in_order_and_drawn(cli, run, tmp_path):
    SIGN.save("sign.png")
    assert cli("read", run, "sign.png", "--draw", "boxes").out.lower().split() == ["sign.png", *TEXTS]
    assert np.asarray(Image.open("boxes/sign.png.boxes.jpg"), int)[..., 1].min() < 60
    assert "would overwrite" in cli("read", run, "sign.png", "--draw", "boxes", status=2).err
    assert [word.text.lower() for word in trynext.load(run).read("sign.png")] == TEXTS


def test_jsonl_serves_as_labels(cli, run, tmp_path):
    SIGN.save("sign.png")
    (tmp_path / "labels.jsonl").write_text(cli("read", run, ".", "--jsonl").out)
    words = PhotoFolder.open(tmp_path).labels(0)
    assert all(iou(word.box, label["box"]) > 0.6 for word, label in zip(words, LABELS, strict=True))
    assert [len(word.cuts) for word in words] == [7, 7]


def test_every_encoding_gives_the_same_words(cli, run):
    exif, grey = Image.Exif(), np.asarray(SIGN.convert("L"))
    exif[0x0112] = 6
    SIGN.rotate(90, expand=True).save("turned.jpg", exif=exif, quality=95)
    SIGN.convert("CMYK").save("cmyk.jpg", quality=95)
    SIGN.quantize(32).save("palette.png")
    Image.fromarray(grey.astype(np.uint16) * 257).save("deep.png")
    Image.fromarray(np.dstack([0 * grey, grey.max() - grey])).save("clear.png")
    photos = map(json.loads, cli("read", run, ".", "--jsonl").out.splitlines())
    assert [texts(photo["words"]) for photo in photos] == [TEXTS] * 5


def test_every_page_of_a_tiff_is_read(cli, run):
    Image.new("RGB", (60, 40), "white").save("scan.tif", save_all=True, append_images=[SIGN.copy()])
    pages = map(json.loads, cli("read", run, "scan.tif", "--jsonl").out.splitlines())
    assert [(page["page"], texts(page["words"])) for page in pages] == [(1, []), (2, TEXTS)]
    assert [word.text.lower() for word in trynext.load(run).read("scan.tif")] == TEXTS


def test_a_50_megapixel_photo_is_read_in_its_own_coordinates(cli, run):
    SIGN.convert("L").resize((480 * 21, 240 * 21), Image.Resampling.BILINEAR).save("large.jpg")
    words = read(cli, run, "large.jpg")
    assert texts(words) == TEXTS
    assert iou(words[1]["box"], np.multiply(LABELS[1]["box"], 21)) > 0.6


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (3000, 14), (400, 300)])
def test_a_photo_without_text_gives_no_words(cli, run, size):
    noise = np.random.default_rng(0).normal(0, 4, (size[1], size[0], 3))
    Image.fromarray((noise + np.linspace(80, 180, size[0])[:, None]).astype(np.uint8)).save("wall.png")
    assert read(cli, run, "wall.png") == []


def test_bad_files_are_named_and_the_rest_are_read(cli, run, tmp_path):
    SIGN.save("b.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "b.jpg").read_bytes()[:2000])
    (tmp_path / "c.png").write_text("not a photo")
    ended = cli("read", run, ".", "absent.jpg", status=2)
    assert ended.out.lower().split() == ["b.jpg", *TEXTS]
    assert all(part in ended.err for part in ("a.jpg", "c.png", "absent.jpg", "3 of 4 files"))


@pytest.mark.parametrize(
    ("chars", "later"),
    [(True, ["segmentation", "classification"]), (False, ["segmentation+classification"])],
)
def test_ceiling_on_a_folder(cli, run, tmp_path, chars, later):
    cli("ceiling", run, labelled_folder(tmp_path / "photos", 3, chars), "--out", "out", "--no-track")
    rows = json.loads((tmp_path / "out/ceiling.json").read_text())["rows"]
    assert [row["perfect"] for row in rows] == ["none", "detection", *later]
    assert rows[0]["value"] > 0.7
    assert rows[-1]["value"] == 1
    assert (tmp_path / "out/report.html").exists()
