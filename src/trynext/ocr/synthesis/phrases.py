"""What artificial signs say: English words, numbers, codes and punctuation."""

import re

import numpy as np

from trynext.ocr.prior import english_words
from trynext.ocr.words import DIGITS, LETTERS

# In a pattern, 9 stands for any digit and A for any letter.
NUMBERS = "9 99 99 999 9999 99999 9.99 £9.99 $99 99% 9:99 99/99 A9 A99 9A 99AA AA-999 A.A."
PUNCTUATED = ("{}.", "{}.", "{},", "{},", "{}:", "{}!", "{}?", "({})", "{}'s", "{}-{}", "{}/{}", "{}@{}", "&")
# The list comes from print and the web, and scenes are shown in reports.
UNSEEMLY = re.compile(
    "porn|fuck|shit|nigg|slut|whore|bitch|cunt|puss|sex|erotic|orgas|playboy|panties|incest|fagg|penis|vagin"
    "|dildo|fetish|boob|^(rap(e|ed|ist)|nud|naked|anal$|ass(es)?$|tits?$|cocks?$|dicks?$|cum$|horny|milf)"
)


class Phrases:
    def __init__(self) -> None:
        self._words, counts = english_words()
        counts *= [not UNSEEMLY.search(word) for word in self._words]
        # Flattened counts keep "the" and "of" common without crowding out the rest.
        self._cumulative = np.cumsum(counts**0.75 / (counts**0.75).sum())

    def line(self, rng: np.random.Generator, case: int) -> list[str]:
        """Up to six words: in capitals, with capital initials, or in lower case, as `case` is 0, 1 or 2."""
        words = [self._token(rng) for _ in range(rng.integers(1, 7))]
        return [(word.upper(), word.capitalize(), word)[case] for word in words]

    def _word(self, rng: np.random.Generator) -> str:
        return self._words[np.searchsorted(self._cumulative[:-1], rng.random())]

    def _token(self, rng: np.random.Generator) -> str:
        kind = rng.random()
        if kind < 0.68:
            return self._word(rng)
        if kind < 0.78:
            return PUNCTUATED[rng.integers(len(PUNCTUATED))].format(self._word(rng), self._word(rng))
        # Random letters show the classifier the rare ones, and stop it from leaning on spelling.
        pattern = "A" * rng.integers(1, 8) if kind < 0.89 else rng.choice(NUMBERS.split())
        choices = {"9": DIGITS, "A": LETTERS}
        return "".join(choices[c][rng.integers(len(choices[c]))] if c in choices else c for c in pattern)
