"""Train detection, segmentation and classification, and score against the amount of artificial data."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trynext.evaluation.partition import CV
from trynext.evaluation.scores import Estimate
from trynext.ocr.options import OcrOptions
from trynext.ocr.photo_set import Labelled
from trynext.ocr.reader import Classifier, Reader
from trynext.ocr.scoring import f1_interval, tally
from trynext.ocr.training.corpus import Corpus
from trynext.ocr.training.pipeline import train
from trynext.tasks.job import Job
from trynext.tasks.ocr.synthesize import Synthesis


@dataclass(frozen=True)
class OcrTraining:
    reader: Reader
    curve: dict[int, Estimate]  # CV word F1, by the number of scenes that the classifier learned from


def learning_curve(
    reader: Reader, classifiers: dict[int, Classifier], cv: Iterable[Labelled]
) -> dict[int, Estimate]:
    tallies = []
    for photo, labels in cv:
        segmented = reader.segmenter.segment(photo, reader.detector.detect(photo))
        tallies.append(
            [tally(classifier.classify(photo, segmented), labels) for classifier in classifiers.values()]
        )
    return dict(zip(classifiers, map(f1_interval, np.array(tallies).swapaxes(0, 1)), strict=True))


def run(job: Job) -> OcrTraining:
    synthesis: Synthesis = job.inputs["ocr_synthesize"]
    corpus = Corpus(synthesis.scenes, synthesis.photos, job.progress)
    reader, classifiers = train(OcrOptions.of(job.settings.ocr_options), corpus, job.settings.seed)
    curve = (
        learning_curve(reader, classifiers, synthesis.held_out_photos(CV, job.settings.data.path))
        if classifiers
        else {}
    )
    return OcrTraining(reader, curve)
