"""Choosing cuts and characters together: a beam search over the pieces between a word's possible cuts."""

import math
from typing import NamedTuple

import numpy as np

from trynext.contracts.arrays import Array
from trynext.ocr.network import sigmoid
from trynext.ocr.prior import WordPrior
from trynext.ocr.words import ALPHABET, DIGITS, LETTERS, NOT_A_CHARACTER, PUNCTUATION, Segmented, Word

BEAM, MARGIN = 8, 5  # the most paths that are kept, and how far behind the best they may be
UNCASED = len(DIGITS + LETTERS + PUNCTUATION)
LOWER, UPPER = slice(len(DIGITS), len(DIGITS + LETTERS)), slice(UNCASED, NOT_A_CHARACTER)
LEAST_CHANCE = 0.003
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
    likeliest = np.argsort(-uncased, axis=1)[:, :4]
    ending_at: list[list[_Path]] = [[] for _ in word.cuts]
    ending_at[0].append(_Path(0.0, 0.0, 0.0, "", ()))
    for piece, (first, last) in enumerate(pieces.tolist()):
        if last == first + 1:
            beam = _best(ending_at[first])
        for character in likeliest[piece].tolist():
            chance = uncased.item(piece, character)
            if chance < LEAST_CHANCE:
                break
            symbol, gain = ALPHABET[character], math.log(chance) + cutting.item(piece)
            for score, seen, spelling, key, steps in beam:
                if symbol in PUNCTUATION:
                    change = gain - weight * PUNCTUATION_COST
                    score, seen = score + change, seen + change
                else:
                    seen, spelling, key = seen + gain, spelling + prior.spelling(key, symbol), key + symbol
                    score = seen + weight * (
                        prior.log_chance(key, spelling, False) + LETTER_CREDIT * len(key)
                    )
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
    upper = patterns[int(np.argmax(np.array(patterns) @ odds - [0, 0, 0, 3]))]
    return "".join(ALPHABET[index] for index in np.where(upper, capitals, characters))
