"""How likely a string is to be a word: a general English list, mixed with a model of spelling."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trynext.arrays import Array
from trynext.ocr.extra import packaged
from trynext.ocr.words import DIGITS, LETTERS
from trynext.persistence.stored import Stored

EDGE = len(LETTERS)  # stands before and after a word
CODES = {letter: code for code, letter in enumerate(LETTERS)} | dict.fromkeys(["", *DIGITS], EDGE)
LISTED = 0.8  # the share of words that the list is expected to hold
# Log chances of what the spelling model does not cover.
DIGIT, SWITCH, END = math.log(0.08), math.log(0.03), math.log(0.3)


def english_words() -> tuple[list[str], Array]:
    """SymSpell's English words in alphabetical order, and their counts in books."""
    path = packaged("symspellpy", "symspellpy/frequency_dictionary_en_82_765.txt")
    rows = sorted(line.split() for line in path.read_text(encoding="utf-8-sig").splitlines())
    rows = [row for row in rows if row[0].isascii() and row[0].isalpha()]
    return [word for word, _ in rows], np.array([float(count) for _, count in rows])


@dataclass(frozen=True)
class WordPrior(Stored):
    """Strings are lower-case letters and digits."""

    text: str  # the sorted words, one a line
    cumulative: Array  # the chance of all words before each
    trigrams: Array  # log P(third letter | first two)

    @classmethod
    def english(cls, most_words: int) -> "WordPrior":
        words, counts = english_words()
        commonest = np.sort(np.argsort(-counts, kind="stable")[:most_words])
        words, counts = [words[index] for index in commonest], counts[commonest]
        chances = counts**0.6  # signs use rare words more than books do
        codes = np.frombuffer(("{{" + "{{".join(words) + "{").encode(), np.uint8) - ord("a")
        table = np.full((EDGE + 1,) * 3, 0.5)
        np.add.at(table, (codes[:-2], codes[1:-1], codes[2:]), 1)
        table[:, EDGE, EDGE] = 0.5
        # Initials and codes follow no spelling, so no letter is ever ruled out.
        trigrams = np.log(0.85 * table / table.sum(axis=2, keepdims=True) + 0.15 / (EDGE + 1))
        return cls(
            "\n".join(words), np.append(0, np.cumsum(chances / chances.sum())), trigrams.astype(np.float32)
        )

    @cached_property
    def _words(self) -> list[str]:
        return self.text.split("\n")

    def spelling(self, before: str, character: str) -> float:
        """log P(character | before) for an unlisted word. The empty character ends the word."""
        if not character:
            if before[-1:].isdigit():
                return END
        elif before and before[-1].isdigit() != character.isdigit():
            return SWITCH + DIGIT
        elif character.isdigit():
            return DIGIT
        return self.trigrams.item(CODES[before[-2:-1]], CODES[before[-1:]], CODES[character])

    def log_chance(self, text: str, spelling: float, whole: bool) -> float:
        """Of a word that starts with `text` or, if `whole`, is `text`, given its summed `spelling`."""
        start = bisect_left(self._words, text)
        end = bisect_left(self._words, text + (" " if whole else "{"), start)
        listed = self.cumulative.item(end) - self.cumulative.item(start)
        unlisted = math.log(1 - LISTED) + spelling
        return math.log(LISTED * listed + math.exp(unlisted)) if listed else unlisted
