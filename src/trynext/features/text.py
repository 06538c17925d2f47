"""Free text as a bag of words, normalised as the course's spam filter does it, and of n-grams.

A vocabulary lists its words and then its n-grams: pairs of words ("top up"), and letter trigrams, which
tie a word to its other forms and misspellings. In a trigram * stands for more letters ("ca*", "*ard*").
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import chain, pairwise, takewhile

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.features import Vocabulary
from trynext.data.table import Column

MOST_WORDS, MOST_NGRAMS = 20_000, 8000
# Longer texts have enough words to tell by, and nearly every trigram.
MOST_WORDS_FOR_NGRAMS = 60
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


def _tokens(text: str) -> list[str]:
    text = text.casefold()
    for pattern, placeholder in _PLACEHOLDERS:
        text = pattern.sub(placeholder, text)
    return _TOKEN.findall(text)


@lru_cache(maxsize=2**15)  # each fold encodes the same texts again
def words_of(text: str) -> tuple[str, ...]:
    return tuple(map(sys.intern, dict.fromkeys(_tokens(text))))


@lru_cache(maxsize=2**15)
def _trigrams(word: str) -> tuple[str, ...]:
    """The start and the end of the word each count as a letter."""
    if len(word) < 3:
        return ()
    inner = (f"*{word[j : j + 3]}*" for j in range(len(word) - 2))
    return tuple(map(sys.intern, (f"{word[:2]}*", *inner, f"*{word[-2:]}")))


@lru_cache(maxsize=2**15)
def ngrams_of(text: str) -> tuple[str, ...]:
    """Of the text's opening words."""
    tokens = _tokens(text)[:MOST_WORDS_FOR_NGRAMS]
    pairs = map(sys.intern, map(" ".join, pairwise(tokens)))
    return tuple(dict.fromkeys(chain(pairs, *map(_trigrams, tokens))))


def is_trigram(term: str) -> bool:
    return "*" in term


def whole_words(vocabulary: Vocabulary) -> tuple[str, ...]:
    """The vocabulary up to its n-grams."""
    return tuple(takewhile(lambda term: " " not in term and not is_trigram(term), vocabulary.words))


def commonest_words(vocabularies: Sequence[Vocabulary], most: int) -> Array:
    """The columns of `Features.words` that hold the commonest whole words, ascending."""
    starts = np.cumsum([0, *(len(each.words) for each in vocabularies)])
    ranges = [
        start + np.arange(len(whole_words(each))) for start, each in zip(starts, vocabularies, strict=False)
    ]
    columns = np.concatenate([np.zeros(0, int), *ranges])
    rarity = np.concatenate([[], *(each.weights for each in vocabularies)])[columns]
    return np.sort(columns[np.argsort(rarity, kind="stable")[:most]])


def _common(texts: Sequence[str], terms_of: Callable[[str], tuple[str, ...]], most: int) -> dict[str, int]:
    counts = Counter(chain.from_iterable(map(terms_of, texts)))
    common = sorted((term for term in counts if counts[term] > 1), key=lambda term: (-counts[term], term))
    return {term: counts[term] for term in common[:most]}


def learn_vocabulary(column: Column) -> Vocabulary:
    """The commonest words and n-grams that occur in at least two different texts."""
    texts = [column.levels[code] for code in np.unique(column.values[~column.blank]).tolist()]
    counts = _common(texts, words_of, MOST_WORDS)
    if counts and np.median([len(words_of(text)) for text in texts]) <= MOST_WORDS_FOR_NGRAMS:
        counts |= _common(texts, ngrams_of, MOST_NGRAMS)
    weights = 1 + np.log((1 + len(texts)) / (1 + np.array(list(counts.values()))))
    return Vocabulary(column.name, tuple(counts), weights.astype(np.float32))


def weigh_words(column: Column, vocabulary: Vocabulary) -> Sparse:
    """[m, terms]: each term's weight where it is present. A row's words have length 1, as do its n-grams."""
    from scipy.sparse import hstack

    codes, text_of_row = np.unique(column.values, return_inverse=True)
    levels, count = (*column.levels, ""), len(whole_words(vocabulary))
    texts = [levels[code] for code in codes.tolist()]
    blocks = [_unit_rows(list(map(words_of, texts)), vocabulary.words[:count], vocabulary.weights[:count])]
    if ngrams := vocabulary.words[count:]:
        blocks.append(_unit_rows(list(map(ngrams_of, texts)), ngrams, vocabulary.weights[count:]))
    return hstack(blocks, format="csr")[text_of_row]


def _unit_rows(texts: Sequence[Sequence[str]], terms: Sequence[str], weights: Array) -> Sparse:
    from scipy.sparse import csr_array

    position = {term: j for j, term in enumerate(terms)}
    found = [sorted([position[term] for term in text if term in position]) for text in texts]
    lengths = list(map(len, found))
    indices = np.fromiter(chain.from_iterable(found), np.int32)
    values, text = weights[indices], np.repeat(np.arange(len(found)), lengths)
    values /= np.sqrt(np.bincount(text, values**2, len(found)))[text]
    return csr_array((values, indices, np.cumsum([0, *lengths], dtype=np.int32)), (len(found), len(terms)))
