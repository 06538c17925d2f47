"""Character classification: a network names what lies between two cuts, or says that it is no character."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import softmax
from trynext.ocr.decoding import best_reading
from trynext.ocr.network import Layer, Network
from trynext.ocr.photo import Photo, normalised
from trynext.ocr.prior import WordPrior
from trynext.ocr.strip import STRIDE, TEXT_ROWS, Strip
from trynext.ocr.words import NOT_A_CHARACTER, Segmented, Word, area, height, shared_area, shared_height
from trynext.persistence.stored import Stored

PROBES = np.array([0.1, 0.5, 0.9])  # where along a piece its features are taken
WIDEST_PIECE = 2.2  # in heights of the word
MOST_SKIPPED_CUTS = 4
HOPELESS, SURE = 0.1, 0.7  # confidences
NEIGHBOUR_ODDS = 4
FURTHER_LOOKS = ((0.1, 1.25), (0.0, 0.75))  # padding above and below, in heights, and stretch


def trunk_layers(width: int, depth: int) -> tuple[Layer, ...]:
    """Features of every window of a strip, shared by all the pieces that might be cut from it."""
    return (
        Layer(width // 2, stride=(2, 2)),
        Layer(width, stride=(2, 2)),
        Layer(width * 3 // 2, stride=(2, 1)),
        *[Layer(width * 3 // 2, residual=True)] * depth,
        Layer(width * 3, (4, 1)),
        *[Layer(width * 3, (1, 3), residual=True)] * depth,
    )


def head_layers(width: int) -> tuple[Layer, ...]:
    return Layer(width * 4, (1, 1)), Layer(NOT_A_CHARACTER + 1, (1, 1), linear=True)


def probes(pieces: Array, columns: int) -> tuple[Array, Array]:
    """From [pieces, 2] left and right columns: weights that interpolate the features, and log widths."""
    widths = pieces[:, 1:] - pieces[:, :1]
    at = (pieces[:, :1] + PROBES * widths - 0.5) / STRIDE
    weights = np.maximum(1 - np.abs(at.reshape(-1, 1) - np.arange(columns // STRIDE)), 0)
    return weights.astype(np.float32), 2 * np.log(np.maximum(widths, 1) / (TEXT_ROWS / 2)).astype(np.float32)


@dataclass(frozen=True)
class CharacterClassifier(Stored):
    trunk: Network
    head: Network
    prior: WordPrior
    prior_weight: float = 0.7
    least_confidence: float = 0.35

    def classify(self, photo: Photo, segmented: Sequence[Segmented]) -> list[Word]:
        """The words that it is sure enough of. Of two readings of one place, the weightier stays."""
        words: list[Word] = []
        for offered in sorted(segmented, key=lambda word: -word.score):
            # Segmentation offers each place many times over; one sure reading of it is enough.
            settled = (word.box for word in words if word.confidence > SURE)
            if not any(shared_area(offered.box, box) > 0.8 * area(offered.box) for box in settled):
                words += filter(None, [self.word(photo, offered)])
        kept: list[Word] = []
        for word in sorted(words, key=lambda word: -word.confidence * len(word.text) ** 0.5):
            if all(shared_area(word.box, k.box) <= 0.5 * min(area(word.box), area(k.box)) for k in kept):
                word = _in_context(word, kept)
                if word.confidence >= self.least_confidence:
                    kept.append(word)
        return kept

    def word(self, photo: Photo, offered: Segmented) -> Word | None:
        """The best reading. A doubtful word is looked at again, framed otherwise, and the looks averaged."""
        first, last = np.triu_indices(len(offered.cuts), 1)
        narrow = offered.cuts[last] - offered.cuts[first] < WIDEST_PIECE * height(offered.box)
        possible = (last - first == 1) | (narrow & (last - first <= MOST_SKIPPED_CUTS + 1))
        pieces = np.column_stack([first[possible], last[possible]])
        looks = [self._chances(photo, offered, pieces, 0, 1)]
        word = best_reading(offered, pieces, looks[0], self.prior, self.prior_weight)
        if word and HOPELESS < word.confidence <= SURE:
            looks += [self._chances(photo, offered, pieces, *look) for look in FURTHER_LOOKS]
            word = best_reading(offered, pieces, np.mean(looks, axis=0), self.prior, self.prior_weight)
        return word

    def _chances(self, photo: Photo, word: Segmented, pieces: Array, padding: float, stretch: float) -> Array:
        left, top, right, bottom = word.box
        padding *= bottom - top
        strip = Strip.around((left, top - padding, right, bottom + padding), 0.4, stretch)
        features = self.trunk(normalised(strip.pixels(photo)))[0]
        weights, widths = probes(strip.to_columns(word.cuts[pieces]), strip.columns)
        logits = self.head(np.hstack([(weights @ features).reshape(len(pieces), -1), widths])[None])[0]
        return softmax(logits)


def _in_context(word: Word, others: Sequence[Word]) -> Word:
    """A lone "I" or "7" is usually a scratch, but not when it stands next to a sure word of its size."""
    for other in others:
        tall = max(height(word.box), height(other.box))
        gap = max(word.box[0] - other.box[2], other.box[0] - word.box[2])
        if other.confidence > SURE and shared_height(word.box, other.box) > 0.65 * tall and 0 < gap < tall:
            raised = NEIGHBOUR_ODDS * word.confidence
            return replace(word, confidence=raised / (raised + 1 - word.confidence))
    return word
