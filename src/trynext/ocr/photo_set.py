"""Labelled photos held as JPEG, which takes a twentieth of the memory of their pixels."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.ocr.photo import Photo
from trynext.ocr.words import Word
from trynext.persistence.stored import Stored

Labelled = tuple[Photo, Sequence[Word]]


def _json(photo: Photo, words: Sequence[Word]) -> str:
    return json.dumps([photo.size, [word.to_json() for word in words]], separators=(",", ":"))


@dataclass(frozen=True)
class PhotoSet(Stored):
    jpegs: Array  # the files' bytes, end to end
    offsets: Array
    labels: tuple[str, ...]  # for each photo, JSON of its size and words

    @classmethod
    def of(cls, photos: Iterable[tuple[Photo, Sequence[Word], int]]) -> "PhotoSet":
        """From each photo, its words and the JPEG quality to keep it at."""
        jpegs, offsets, labels = bytearray(), [0], []
        for photo, words, quality in photos:
            bgr = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2BGR)
            jpegs += cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
            offsets.append(len(jpegs))
            labels.append(_json(photo, words))
        return cls(np.frombuffer(jpegs, np.uint8), np.array(offsets), tuple(labels))

    def relabelled(self, label: Callable[[Photo, Sequence[Word]], Sequence[Word]]) -> "PhotoSet":
        return PhotoSet(
            self.jpegs, self.offsets, tuple(_json(photo, label(photo, words)) for photo, words in self)
        )

    @property
    def word_counts(self) -> list[int]:
        return [len(json.loads(labels)[1]) for labels in self.labels]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> Labelled:
        size, words = json.loads(self.labels[index])
        pixels = cv2.imdecode(self.jpegs[self.offsets[index] : self.offsets[index + 1]], cv2.IMREAD_COLOR_RGB)
        return Photo(np.asarray(pixels), tuple(size)), [Word.from_json(word) for word in words]

    def __iter__(self) -> Iterator[Labelled]:
        return map(self.__getitem__, range(len(self)))

    def first(self, count: int) -> "PhotoSet":
        return PhotoSet(self.jpegs, self.offsets[: count + 1], self.labels[:count])
