"""Ceiling analysis of a third party's pipeline: Tesseract as a detector, then as a recogniser."""

import io
import shutil

import numpy as np
from PIL import Image

import trynext
from benchmarks.harness import reference_data
from benchmarks.peers.tesseract_words import ONE_LINE, SPARSE_TEXT, tesseract
from trynext.evaluation.partition import CV
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.scoring import f1, tally
from trynext.ocr.words import Word, iou
from trynext.settings import Settings


def detect(path):
    return [box for _, box, _, sure in tesseract(path.read_bytes(), SPARSE_TEXT) if sure >= 30]


def crop(photo, box):
    """The word and a margin, 48 pixels tall."""
    margin = (box[3] - box[1]) / 6
    piece = photo.crop(np.clip(np.add(box, [-margin, -margin, margin, margin]), 0, photo.size * 2).tolist())
    return piece.resize((max(48 * piece.width // piece.height, 1), 48))


def recognise(path, boxes):
    """Each box is a page of one TIFF file, so that Tesseract starts once."""
    if not boxes:
        return []
    with Image.open(path) as photo:
        first, *others = (crop(photo, box) for box in boxes)
    first.save(pages := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return [
        Word(boxes[page], text) for page, _, text, sure in tesseract(pages.getvalue(), ONE_LINE) if sure >= 60
    ]


def perfect_detect(labels, path):
    return [label.box for label in labels if not label.ignore]


def perfect_recognise(labels, path, boxes):
    return [label for label in labels if any(iou(label.box, box) >= 0.5 for box in boxes)]


def main():
    folder = PhotoFolder.open(reference_data() / "photos")
    rows = np.flatnonzero(folder.parts(Settings().split) == CV)
    stages = {
        "detection": (detect, perfect_detect),
        "recognition": (recognise, perfect_recognise, ["input", "detection"]),
    }
    examples = [(folder.path / folder.records[row]["image"], folder.labels(row)) for row in rows]
    print(trynext.ceiling_analysis(stages, examples, tally, metric=f1, name="word F1"))


if __name__ == "__main__":
    if shutil.which("tesseract"):
        main()
    else:
        print("Skipped: this benchmark needs the tesseract program.")
