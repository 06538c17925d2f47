"""Tesseract's words in each of the given photos, as lines of labels.jsonl. It runs on one thread."""

import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

SPARSE_TEXT, ONE_LINE = "11", "7"  # page segmentation modes
LEAST_CONFIDENCE = 85


def tesseract(image, mode):
    """(page, box, text, confidence) for each word in the bytes of an image file."""
    done = subprocess.run(
        ["tesseract", "stdin", "stdout", "--psm", mode, "tsv"],
        input=image,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        check=True,
    )
    for row in csv.DictReader(io.StringIO(done.stdout.decode()), delimiter="\t", quoting=csv.QUOTE_NONE):
        if text := (row["text"] or "").strip():
            left, top, width, height = (int(row[key]) for key in ("left", "top", "width", "height"))
            yield int(row["page_num"]) - 1, (left, top, left + width, top + height), text, float(row["conf"])


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:]):
        found = tesseract(path.read_bytes(), SPARSE_TEXT)
        words = [{"box": box, "text": text} for _, box, text, sure in found if sure >= LEAST_CONFIDENCE]
        print(json.dumps({"image": path.name, "words": words}))
