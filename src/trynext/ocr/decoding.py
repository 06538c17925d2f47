"""Choosing cuts and characters together: a beam search over the pieces between a word's possible cuts."""

import math
from typing import NamedTuple

import numpy as np

from trynext.arrays import Array
from trynext.numerics.probabilities import sigmoid
from trynext.ocr.prior import WordPrior
from trynext.ocr.words import ALPHABET, DIGITS, LETTERS, NOT_A_CHARACTER, PUNCTUATION, Segmented, Word

BEAM, MARGIN = 8, 5  # the most paths that are kept, and how far behind the best they may be
UNCASED = len(DIGITS + LETTERS + PUNCTUATION)
LOWER, UPPER = slice(len(DIGITS), len(DIGITS + LETTERS)), slice(UNCASED, NOT_A_CHARACTER)
GUESSES = 4  # that are tried, for each character that the word seems to have
LEAST_CHANCE = 0.003
HOPELESS = -1.5  # a character's share of the best path's score, below which there is no word
# The prior charges about this much for a likely letter. Paying it back keeps short readings from winning.
LETTER_CREDIT = 1.5
PUNCTUATION_COST = 1.5
CUT_WEIGHT = 0.5
# A logistic model of "the word is right", fitted on real CV photos. Its terms: a constant; the logs of the
# earlier stages' score, of a typical character's chance and of the reading's share among its rivals; the
# prior's log chance a letter; and 1 / length.
CONFIDENCE = np.array([4.6, 3.1, 1.2, 2.3, 2.6, -1.6])
LEAST_PLAUSIBILITY = -1.2  # a letter: names and codes are unlikely, yet right if they are clearly seen


class _Path(NamedTuple):
    score: float
    seen: float  # the log chance of its cuts and characters
    spelling: float
    key: str  # its letters and digits
    steps: tuple[tuple[int, int], ...]  # (piece, character)


def best_reading(
    word: Segmented, pieces: Array, chances: Array, prior: WordPrior, weight: float
) -> Word | None:
    """Maximise log P(cuts) + log P(characters | pieces) + weight * log P(word), case aside.

    `pieces` are pairs of indices into the word's cuts, sorted; `chances` has a row for each.
    """
    uncased = chances[:, :UNCASED].copy()
    uncased[:, LOWER] += chances[:, UPPER]
    passed = np.cumsum(np.log(np.maximum(1 - word.chances, 1e-9)))
    cutting = CUT_WEIGHT * (
        np.log(word.chances[pieces[:, 1]]) + passed[pieces[:, 1] - 1] - passed[pieces[:, 0]]
    )
    gains = np.log(np.maximum(uncased, 1e-9)) + cutting[:, None]
    through = _best_through(pieces, gains, len(word.cuts))
    if through.max() < HOPELESS * word.chances[1:].sum():
        return None
    # Only guesses that lie on a good path reach the prior, which is the slow part.
    ranked = np.sort(through, axis=None)[-math.ceil(GUESSES * (1 + word.chances[1:].sum())) :]
    worthwhile = np.argwhere((through >= max(ranked[0], ranked[-1] - MARGIN)) & (uncased > LEAST_CHANCE))
    ending_at: list[list[_Path]] = [[] for _ in word.cuts]
    ending_at[0].append(_Path(0.0, 0.0, 0.0, "", ()))
    start = -1
    for piece, character in worthwhile.tolist():
        first, last = pieces[piece].tolist()
        if first != start:
            start, beam = first, _best(ending_at[first])
        symbol, gain = ALPHABET[character], gains.item(piece, character)
        for score, seen, spelling, key, steps in beam:
            if symbol in PUNCTUATION:
                change = gain - weight * PUNCTUATION_COST
                score, seen = score + change, seen + change
            else:
                seen, spelling, key = seen + gain, spelling + prior.spelling(key, symbol), key + symbol
                score = seen + weight * (prior.log_chance(key, spelling, False) + LETTER_CREDIT * len(key))
            ending_at[last].append(_Path(score, seen, spelling, key, (*steps, (piece, character))))
    finished = [p._replace(score=p.seen + weight * _plausibility(p, prior)) for p in ending_at[-1] if p.key]
    if not finished:
        return None
    finished = _best(finished)
    best = finished[0]
    used, characters = np.array(best.steps).T
    cuts = word.cuts[np.append(0, pieces[used, 1])]
    evidence = [
        1,
        math.log(word.score),
        np.log(uncased[used, characters]).mean(),
        -math.log(sum(math.exp(path.score - best.score) for path in finished)),
        max(_plausibility(best, prior) / (len(best.key) + 1), LEAST_PLAUSIBILITY),
        1 / len(best.key),
    ]
    text, confidence = _cased(characters, chances[used]), float(sigmoid(CONFIDENCE @ evidence))
    return Word(word.box, text, tuple(cuts.tolist()), confidence)


def _best_through(pieces: Array, gains: Array, cuts: int) -> Array:
    """For each piece and character, the score of the best path through it, the prior aside."""
    edges = list(zip(*pieces.T.tolist(), gains.max(axis=1).tolist(), strict=True))
    up_to, onward = [0.0] + [-math.inf] * (cuts - 1), [-math.inf] * (cuts - 1) + [0.0]
    for first, last, gain in edges:
        up_to[last] = max(up_to[last], up_to[first] + gain)
    for first, last, gain in reversed(edges):
        onward[first] = max(onward[first], onward[last] + gain)
    return gains + (np.take(up_to, pieces[:, 0]) + np.take(onward, pieces[:, 1]))[:, None]


def _plausibility(path: _Path, prior: WordPrior) -> float:
    spelling = path.spelling + prior.spelling(path.key, "")
    return prior.log_chance(path.key, spelling, True) + LETTER_CREDIT * len(path.key)


def _best(paths: list[_Path]) -> list[_Path]:
    """The best path to each spelling, for the best few spellings."""
    by_key = {path.key: path for path in sorted(paths)}
    best = sorted(by_key.values(), reverse=True)[:BEAM]
    return [path for path in best if path.score > best[0].score - MARGIN]


def _cased(characters: Array, chances: Array) -> str:
    """In capitals, lower case or with a capital initial, unless the letters clearly mix them otherwise."""
    letter = (characters >= LOWER.start) & (characters < LOWER.stop)
    capitals = np.where(letter, characters - LOWER.start + UPPER.start, characters)
    rows = np.arange(len(characters))
    odds = np.log(chances[rows, capitals] + 1e-3) - np.log(chances[rows, characters] + 1e-3)
    patterns = [rows < 0, rows >= 0, rows == letter.argmax(), odds > 0]
    # Mixed case must be e^3 times as likely as a regular one.
    upper = patterns[int(np.argmax(np.array(patterns) @ odds - [0, 0, 0, 3]))]
    return "".join(ALPHABET[index] for index in np.where(upper, capitals, characters))
