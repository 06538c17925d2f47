"""The photos that a stage trains on, and the distortions that make each visit to one different."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from trynext.arrays import Array
from trynext.ocr.photo import normalised
from trynext.ocr.photo_set import Labelled, PhotoSet
from trynext.ocr.strip import ROWS, TEXT_ROWS, Strip
from trynext.ocr.words import Word, height
from trynext.progress import Progress, silent

CROPS_PER_SCENE = 4  # decoding a scene costs more than cutting a crop from it
RECENT_SCENES = 64  # that crops are drawn from, so that a batch is varied
DECODED_PHOTOS = 200


@dataclass(frozen=True)
class Corpus:
    """What a stage's trainer is given."""

    scenes: PhotoSet  # artificial
    photos: PhotoSet  # the user's training photos; may be empty
    progress: Progress = silent

    def draws(self, rng: np.random.Generator, real_share: float) -> Iterator[Labelled]:
        """Photos without end, one a crop. A handful of real ones get a smaller share, or are memorised."""
        real_share *= min(len(self.photos) / 100, 1)
        real = lru_cache(DECODED_PHOTOS)(self.photos.__getitem__)
        wordiness = np.cumsum([(1 + count) ** 0.7 for count in self.photos.word_counts])
        recent: deque[Labelled] = deque(maxlen=RECENT_SCENES)
        while True:
            for index in rng.permutation(len(self.scenes)):
                recent.append(self.scenes[index])
                for _ in range(CROPS_PER_SCENE):
                    while rng.random() < real_share:
                        yield real(np.searchsorted(wordiness, rng.random() * wordiness[-1]))
                    yield recent[rng.integers(len(recent))]


def distorted(rng: np.random.Generator, pixels: Array) -> Array:
    """The network's input, after a change of colours and contrast and, at times, blur."""
    grey = rng.random() ** 2
    mixing = (np.eye(3)[rng.permutation(3)] * (1 - grey) + grey / 3) * rng.uniform(0.7, 1.1, 3)
    mixing *= rng.uniform(0.4, 1) if rng.random() < 0.3 else 1
    pixels = cv2.transform(255 - pixels if rng.random() < 0.4 else pixels, mixing)
    if rng.random() < 0.12:
        pixels = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.5, 1.1))
    return normalised(pixels)


def pick_word(rng: np.random.Generator, words: Sequence[Word]) -> Word | None:
    """Large and long words more often: a scene holds many small ones, which are blurry when enlarged."""
    usable = [word for word in words if not word.ignore]
    if not usable:
        return None
    weights = np.cumsum([min(height(word.box), 30) ** 1.5 * (2 + len(word.text)) ** 0.5 for word in usable])
    return usable[np.searchsorted(weights, rng.random() * weights[-1])]


def random_strip(
    rng: np.random.Generator, photo: Labelled, columns: int, jitter: float, blank: float
) -> Strip:
    """A strip through a word, its edges off by about `jitter` heights; or, with chance `blank`, anywhere."""
    word = None if rng.random() < blank else pick_word(rng, photo[1])
    if word is None:
        zoom = TEXT_ROWS / (min(photo[0].size) * np.exp(rng.uniform(-3.3, -1.3)))
        x, y = rng.random(2) * photo[0].size
        return Strip(x - columns / 2 / zoom, y - ROWS / 2 / zoom, (zoom, zoom), columns)
    left, top, right, bottom = word.box
    top, bottom = (top, bottom) + np.clip(rng.laplace(0, jitter, 2), -0.3, 0.3) * (bottom - top)
    zoom = TEXT_ROWS / (bottom - top)
    x_zoom = zoom * np.exp(rng.normal(0, 0.13))
    slack = abs(columns / x_zoom - (right - left)) / 2 + 8 / x_zoom
    middle = (left + right) / 2 + rng.uniform(-slack, slack)
    return Strip(middle - columns / 2 / x_zoom, top - (ROWS - TEXT_ROWS) / 2 / zoom, (x_zoom, zoom), columns)


def words_on(strip: Strip, words: Sequence[Word]) -> Iterator[tuple[Word, Array, bool]]:
    """Each word that crosses the strip's middle, its top and foot in rows, and whether to learn from it."""
    for word in words:
        top, bottom = ((y - strip.top) * strip.zoom[1] for y in word.box[1::2])
        beside = word.box[2] < strip.left or word.box[0] > strip.left + strip.columns / strip.zoom[0]
        if not beside and top < ROWS / 2 + 2 and bottom > ROWS / 2 - 2:
            fit = not word.ignore and top > -6 and bottom < ROWS + 6 and bottom - top > TEXT_ROWS / 2.2
            yield word, np.array([top, bottom]), fit
