"""Training the three stages, and the learning curve over the amount of artificial data."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from trynext.contracts.exhibit import Exhibit, Lines
from trynext.ocr.album import Album, Labelled
from trynext.ocr.options import Options
from trynext.ocr.photo import Photo
from trynext.ocr.reader import Reader, Segmenter, storable
from trynext.ocr.scoring import f1_interval, tally
from trynext.ocr.training.corpus import Corpus
from trynext.ocr.words import Region, Word, iou


def with_cuts(segmenter: Segmenter, photo: Photo, words: Sequence[Word]) -> list[Word]:
    """Give a word without character boxes the segmenter's cuts, if it finds as many as the text needs."""

    def cut(word: Word) -> Word:
        for found in () if word.cuts else segmenter.segment(photo, [Region(word.box)]):
            cuts = found.cuts[found.chances > 0.4]
            if iou(found.box, word.box) > 0.6 and len(cuts) == len(word.text) + 1:
                return replace(word, cuts=tuple(cuts))
        return word

    return [cut(word) for word in words]


def _trained(
    options: Options, stage: str, corpus: Corpus, seed: int, changes: dict[str, Any] | None = None
) -> Any:
    def progress(text: str, share: float | None = None, /) -> None:
        corpus.progress(f"{stage}: {text}", share)

    return storable(options.trainer(stage, changes)(replace(corpus, progress=progress), seed))


def train_reader(options: Options, corpus: Corpus, seed: int) -> Reader:
    detector = _trained(options, "detection", corpus, seed)
    segmenter = _trained(options, "segmentation", corpus, seed)
    corpus = replace(corpus, photos=corpus.photos.relabelled(partial(with_cuts, segmenter)))
    return Reader(detector, segmenter, _trained(options, "classification", corpus, seed))


def learning_curve(
    options: Options, corpus: Corpus, seed: int, reader: Reader, cv: Iterable[Labelled], kind: str
) -> Exhibit:
    """Train the classifier anew on nested sets of artificial scenes, and score the pipeline with each."""
    sizes = sorted({min(size, len(corpus.scenes)) for size in options.curve.scenes})
    subsets = [replace(corpus, scenes=corpus.scenes.first(size), photos=Album.of([])) for size in sizes]
    classifiers = [
        _trained(options, "classification", subset, seed, options.curve.classification) for subset in subsets
    ]
    tallies = []
    for photo, labels in cv:
        segmented = reader.segmenter.segment(photo, reader.detector.detect(photo))
        tallies.append([tally(classifier.classify(photo, segmented), labels) for classifier in classifiers])
    scores = [f1_interval(table) for table in np.array(tallies).swapaxes(0, 1)]
    return Exhibit(
        "synthetic_learning_curve",
        "Score against the amount of artificial data",
        f"Word F1 on {kind}s goes from {scores[0].value:.3f} to {scores[-1].value:.3f} as the character"
        f" classifier's scenes go from {sizes[0]:,} to {sizes[-1]:,}. Each point is the same short training"
        " on artificial data alone, so the curve flattens sooner than full training would.",
        {
            "scenes": sizes,
            "f1": [score.value for score in scores],
            "low": [score.low for score in scores],
            "high": [score.high for score in scores],
        },
        Lines(
            x="scenes",
            y="f1",
            low="low",
            high="high",
            log_x=True,
            x_label="artificial scenes",
            y_label="CV word F1",
        ),
    )
