"""Training the three stages, and the classifiers of the learning curve."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from trynext.numerics.threads import cores
from trynext.ocr.options import OcrOptions
from trynext.ocr.photo import Photo
from trynext.ocr.photo_set import PhotoSet
from trynext.ocr.reader import Classifier, Reader, Segmenter, storable
from trynext.ocr.training.corpus import Corpus
from trynext.ocr.words import Region, Word, iou


def with_cuts(segmenter: Callable[[], Segmenter], photo: Photo, words: Sequence[Word]) -> list[Word]:
    """Give a word without character boxes the segmenter's cuts, if it finds as many as the text needs."""

    def cut(word: Word) -> Word:
        for found in () if word.cuts or word.ignore else segmenter().segment(photo, [Region(word.box)]):
            cuts = found.cuts[found.chances > 0.4]
            if iou(found.box, word.box) > 0.6 and len(cuts) == len(word.text) + 1:
                return replace(word, cuts=tuple(cuts))
        return word

    return [cut(word) for word in words]


def train(options: OcrOptions, corpus: Corpus, seed: int) -> tuple[Reader, dict[int, Classifier]]:
    """The pipeline, and for the learning curve a classifier for each of some nested sets of scenes.

    One training keeps only part of two cores busy, so they run side by side.
    """
    stopping, shares = Event(), {}

    def trained(stage: str, data: Corpus, name: str = "", changes: dict[str, Any] | None = None) -> Any:
        def progress(text: str, share: float | None = None, /) -> None:
            if stopping.is_set():
                raise CancelledError
            shares[name or stage] = share or 0
            corpus.progress(", ".join(f"{job} {done:.0%}" for job, done in shares.copy().items()))

        progress("starting")
        result = storable(options.trainer(stage, changes)(replace(data, progress=progress), seed))
        del shares[name or stage]
        return result

    def classification() -> Classifier:
        # It waits for the segmenter only if some word lacks character boxes.
        photos = corpus.photos.relabelled(partial(with_cuts, segmenter.result))
        return trained("classification", replace(corpus, photos=photos))

    def curve_point(size: int) -> Classifier:
        subset = Corpus(corpus.scenes.first(size), PhotoSet.of([]))
        return trained("classification", subset, f"curve at {size:,}", options.curve.classification)

    sizes = sorted({min(size, len(corpus.scenes)) for size in options.curve.scenes})
    with ThreadPoolExecutor(cores()) as pool:
        try:
            segmenter = pool.submit(trained, "segmentation", corpus)
            classifier, detector = pool.submit(classification), pool.submit(trained, "detection", corpus)
            points = {size: pool.submit(curve_point, size) for size in sizes}
            for job in as_completed([segmenter, classifier, detector, *points.values()]):
                job.result()
        finally:
            stopping.set()  # after Ctrl-C or one's failure, the others end at their next report
    reader = Reader(detector.result(), segmenter.result(), classifier.result())
    return reader, {size: job.result() for size, job in points.items()}
