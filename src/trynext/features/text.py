"""Free text as a bag of words, normalised as the course's spam filter does it."""

import re
import sys
from collections import Counter
from functools import lru_cache

import numpy as np

from trynext.arrays import Sparse
from trynext.data.features import Vocabulary
from trynext.data.table import Column

MOST_WORDS = 20_000
_PLACEHOLDERS = (
    (re.compile(r"</?[a-z][^<>]{0,200}>"), " "),
    (re.compile(r"(?:https?://|www\.)\S+"), " httpaddr "),
    (re.compile(r"(?<!\S)[^\s@]+@\S+"), " emailaddr "),
    (re.compile(r"\d{5,}"), " longnumber "),
    (re.compile(r"\d+"), " number "),
)
# Han and kana are written without spaces, so each is a token. Indic vowel signs are not \w, yet are
# parts of words.
_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|(?:[^\W\u3040-\u9fff]|[\u0900-\u0dff])+|[$£€!?]")


@lru_cache(maxsize=2**15)  # each fold encodes the same texts again
def words_of(text: str) -> tuple[str, ...]:
    text = text.casefold()
    for pattern, placeholder in _PLACEHOLDERS:
        text = pattern.sub(placeholder, text)
    return tuple(map(sys.intern, dict.fromkeys(_TOKEN.findall(text))))


def learn_vocabulary(column: Column) -> Vocabulary:
    """The commonest words that occur in at least two different texts."""
    texts = np.unique(column.values[~column.blank]).tolist()
    counts = Counter(word for code in texts for word in words_of(column.levels[code]))
    common = sorted((word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word))
    words = tuple(common[:MOST_WORDS])
    weights = 1 + np.log((1 + len(texts)) / (1 + np.array([counts[word] for word in words])))
    return Vocabulary(column.name, words, weights.astype(np.float32))


def weigh_words(column: Column, vocabulary: Vocabulary) -> Sparse:
    """[m, words]: each word's weight where it is present, scaled to unit length in each row."""
    from scipy.sparse import csr_array

    position = {word: j for j, word in enumerate(vocabulary.words)}
    codes, text_of_row = np.unique(column.values, return_inverse=True)
    levels = (*column.levels, "")
    found = [sorted(position[w] for w in words_of(levels[code]) if w in position) for code in codes.tolist()]
    lengths = [len(words) for words in found]
    indices = np.array([j for words in found for j in words], np.int32)
    weights = vocabulary.weights[indices]
    text = np.repeat(np.arange(len(found)), lengths)
    weights /= np.sqrt(np.bincount(text, weights**2, len(found)))[text]
    starts = np.cumsum([0, *lengths], dtype=np.int32)
    return csr_array((weights, indices, starts), (len(found), len(position)))[text_of_row]
