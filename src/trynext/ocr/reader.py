"""The whole OCR pipeline: what a run's `model/` holds."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

from trynext.data.readers.photos import page_count
from trynext.errors import InputError
from trynext.ocr.photo import Photo, open_photo
from trynext.ocr.words import Region, Segmented, Word, height, shared_height
from trynext.persistence.stored import Stored


class Detector(Protocol):
    def detect(self, photo: Photo) -> Sequence[Region]: ...


class Segmenter(Protocol):
    def segment(self, photo: Photo, regions: Sequence[Region]) -> Sequence[Segmented]: ...


class Classifier(Protocol):
    def classify(self, photo: Photo, segmented: Sequence[Segmented]) -> Sequence[Word]: ...


@dataclass(frozen=True)
class OwnStage(Stored):
    """A stage from outside trynext, kept as the name of its dataclass and the values of its fields."""

    needs_trust: ClassVar[bool] = True
    dataclass_name: str
    values: dict[str, Any]

    @cached_property
    def _stage(self) -> Any:
        try:
            return resolve_name(self.dataclass_name)(**self.values)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"The model needs {self.dataclass_name} ({error}). Run from the project that has it."
            ) from None

    def detect(self, photo: Photo) -> Sequence[Region]:
        return self._stage.detect(photo)

    def segment(self, photo: Photo, regions: Sequence[Region]) -> Sequence[Segmented]:
        return self._stage.segment(photo, regions)

    def classify(self, photo: Photo, segmented: Sequence[Segmented]) -> Sequence[Word]:
        return self._stage.classify(photo, segmented)


def storable(stage: Any) -> Any:
    kind = type(stage)
    if isinstance(stage, Stored) and kind.__module__.startswith("trynext."):
        return stage
    if not is_dataclass(stage):
        raise InputError(
            f"The OCR stage {kind.__name__} cannot be saved. Make it a dataclass of numbers, text and arrays."
        )
    values = {field.name: getattr(stage, field.name) for field in fields(stage) if field.init}
    return OwnStage(f"{kind.__module__}:{kind.__qualname__}", values)


@dataclass(frozen=True)
class Reader(Stored):
    detector: Detector
    segmenter: Segmenter
    classifier: Classifier

    def read(self, photo: Photo | str | Path) -> list[Word]:
        """The words of a photo, in reading order."""
        return [word for line in self.lines(photo) for word in line]

    def lines(self, photo: Photo | str | Path) -> list[list[Word]]:
        if not isinstance(photo, Photo):
            pages = range(page_count(Path(photo)))
            return [line for page in pages for line in self.lines(open_photo(Path(photo), page=page))]
        words = self.classifier.classify(photo, self.segmenter.segment(photo, self.detector.detect(photo)))
        lines: list[list[Word]] = []
        for word in sorted(words, key=lambda word: word.box):
            line = next((line for line in lines if _continues(line[-1], word)), None)
            if line is None:
                lines.append(line := [])
            line.append(word)
        return sorted(lines, key=lambda line: line[0].box[1] + line[0].box[3])


def _continues(last: Word, word: Word) -> bool:
    low, tall = sorted([height(last.box), height(word.box)])
    return shared_height(last.box, word.box) > low / 2 and tall < 3 * low
