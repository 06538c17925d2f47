"""Photo OCR: training time, then word F1 and CPU time on the test photos beside RapidOCR and Tesseract."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, peer_python, print_table, reference_data, timed_process
from trynext.evaluation.partition import TEST
from trynext.ocr.folder import PhotoFolder
from trynext.ocr.scoring import f1_interval, tally, word_scores
from trynext.ocr.words import Word
from trynext.settings import Settings

TRYNEXT = Path(sys.executable).with_name("trynext")
PEERS = ROOT / "benchmarks" / "peers"
ONE_THREAD = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def train(size, photos, work):
    """A whole `trynext run`: synthesis, training, learning curve, ceiling analysis, report and MLflow."""
    command = [TRYNEXT, "run", *photos, "task=ocr", f"ocr={size}", "--out", work / size]
    seconds, megabytes = timed_process(command, cwd=work)
    stages = json.loads((work / size / "timings.json").read_text())
    print_table(f"ocr={size}", [{"seconds": seconds, "peak MB": megabytes, **stages}])
    print_table(f"Ceilings of ocr={size}", json.loads((work / size / "ceiling.json").read_text())["rows"])


def read(name, command, folder, rows):
    """One process reads all the photos. Its CPU time includes starting and loading the model."""
    paths = [folder.path / folder.records[row]["image"] for row in rows]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    printed = subprocess.run([*command, *paths], env=ONE_THREAD, stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    found = [[Word.from_json(word) for word in json.loads(line)["words"]] for line in printed.splitlines()]
    tallies = np.array([tally(words, folder.labels(row)) for words, row in zip(found, rows, strict=True)])
    scores, f1 = word_scores(tallies), f1_interval(tallies)
    return {
        "reader": name,
        "word F1": f"{f1.value:.3f} ({f1.low:.2f} to {f1.high:.2f})",
        "precision": scores["precision"],
        "recall": scores["recall"],
        "CPU s a photo": (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) / len(rows),
    }


def main(work):
    folder = PhotoFolder.open(reference_data() / "photos")
    rapidocr = peer_python("rapidocr", "rapidocr==3.10.0", "onnxruntime", "opencv-python-headless")
    readers = {"RapidOCR": [rapidocr, PEERS / "rapidocr_words.py"]}
    if shutil.which("tesseract"):
        readers["Tesseract"] = [sys.executable, PEERS / "tesseract_words.py"]
    for size, photos in ("quick", []), ("full", [folder.path]):
        if not (work / size).exists():
            train(size, photos, work)
        readers[f"ocr={size}"] = [TRYNEXT, "read", "--jsonl", work / size]
    rows = np.flatnonzero(folder.parts(Settings().split) == TEST)
    results = [read(name, command, folder, rows) for name, command in readers.items()]
    print_table(f"{len(rows)} test photos", results)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the runs there, and reuse any it holds"
    )
    with tempfile.TemporaryDirectory() as temporary:
        place = (parser.parse_args().keep or Path(temporary)).resolve()
        place.mkdir(parents=True, exist_ok=True)
        main(place)
