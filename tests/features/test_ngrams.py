import numpy as np

from trynext.data.table import Column, ColumnFormat
from trynext.features.text import commonest_words, learn_vocabulary, weigh_words, whole_words


def column_of(*texts):
    return Column(ColumnFormat("note", "string"), np.arange(len(texts), dtype=np.int32), texts)


VOCABULARY = learn_vocabulary(column_of("top up my card", "top up the card", "my top is up"))


def terms_of(text):
    return {VOCABULARY.words[j] for j in weigh_words(column_of(text), VOCABULARY).indices}


def test_pairs_tell_the_order_of_words():
    assert terms_of("top up") - terms_of("up top") == {"top up"}


def test_a_new_form_of_a_word_shares_its_trigrams():
    assert terms_of("cards") == {"ca*", "*car*", "*ard*"}


def test_dense_features_are_whole_words():
    assert whole_words(VOCABULARY) == ("top", "up", "card", "my")
    size = len(VOCABULARY.words)
    assert commonest_words([VOCABULARY, VOCABULARY], 4).tolist() == [0, 1, size, size + 1]


def test_long_texts_get_no_ngrams():
    long = " ".join(a + b + c for a in "pqrst" for b in "aeiou" for c in "klm")
    vocabulary = learn_vocabulary(column_of(long, f"{long} again"))
    assert vocabulary.words == whole_words(vocabulary) and len(vocabulary.words) == 75
