import numpy as np
import pytest

from trynext.ocr.classification import CharacterClassifier
from trynext.ocr.decoding import best_reading
from trynext.ocr.prior import WordPrior
from trynext.ocr.words import ALPHABET, NOT_A_CHARACTER, Segmented, Word


@pytest.fixture(scope="module")
def prior():
    return WordPrior.english(20_000)


def decoded(prior, pieces, weight=0.7):
    """`pieces` gives, for pairs of cuts, the chances of characters. The rest is "not a character"."""
    count = max(last for _, last in pieces)
    chances = np.zeros((len(pieces), NOT_A_CHARACTER + 1))
    for row, (_, guesses) in zip(chances, sorted(pieces.items()), strict=True):
        row[[ALPHABET.index(character) for character in guesses]] = list(guesses.values())
        row[NOT_A_CHARACTER] = 1 - row.sum()
    word = Segmented((0, 0, count, 1), np.arange(count + 1.0), np.array([1, *[0.6] * (count - 1), 1]))
    return best_reading(word, np.array(sorted(pieces)), chances, prior, weight)


def clear(text):
    return {(at, at + 1): {character: 0.99} for at, character in enumerate(text)}


@pytest.mark.parametrize("text", ["house", "EXIT", "McDonald", "XK42", "£3.50", "7", "Zyxwv"])
def test_the_prior_never_overrules_clear_print(prior, text):
    word = decoded(prior, clear(text))
    assert word.text == text
    assert word.confidence > CharacterClassifier.least_confidence


def test_the_prior_settles_a_doubtful_letter(prior):
    pieces = clear("house") | {(4, 5): {"c": 0.55, "e": 0.4}}
    assert (decoded(prior, pieces).text, decoded(prior, pieces, weight=0).text) == ("house", "housc")


def test_a_wrong_cut_is_passed_over(prior):
    word = decoded(prior, clear("rnap") | {(0, 1): {"r": 0.3}, (1, 2): {"n": 0.3}, (0, 2): {"m": 0.9}})
    assert (word.text, word.cuts) == ("map", (0, 2, 3, 4))


def test_a_doubtful_case_follows_the_rest_of_the_word(prior):
    assert decoded(prior, clear("HOME") | {(1, 2): {"o": 0.6, "O": 0.39}}).text == "HOME"


def test_marks_that_are_no_characters_give_no_word(prior):
    assert decoded(prior, {(0, 1): {}, (1, 2): {}}) is None


def test_a_doubtful_word_stays_only_beside_a_sure_one(prior):
    readings = {
        (0, 0, 80, 20): ("Platform", 0.95),
        (2, 0, 40, 20): ("Plat", 0.6),
        (90, 1, 100, 20): ("7", 0.2),
        (90, 60, 100, 80): ("1", 0.2),
    }

    class Scripted(CharacterClassifier):
        def word(self, photo, offered):
            text, confidence = readings[offered.box]
            return Word(offered.box, text, confidence=confidence)

    offered = [Segmented(box, np.array(box[::2]), np.ones(2)) for box in readings]
    assert [word.text for word in Scripted(None, None, prior).classify(None, offered)] == ["Platform", "7"]
