import numpy as np
import pytest

from trynext.ocr.photo_set import PhotoSet
from trynext.ocr.synthesis.fonts import set_line
from trynext.ocr.synthesis.scenes import Studio
from trynext.ocr.words import ALPHABET


@pytest.fixture(scope="module")
def studio():
    return Studio(PhotoSet.of([]), seed=0)


def test_scenes_depend_on_neither_their_number_nor_the_threads(studio, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    few = studio.photo_set(0, 3)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    more = studio.photo_set(0, 6)
    assert more.labels[:3] == few.labels
    assert (more.jpegs[: len(few.jpegs)] == few.jpegs).all()
    assert not set(studio.photo_set(1, 3).labels) & set(more.labels)


def test_labels_have_a_cut_between_each_two_characters(studio):
    words = [word for _, words in studio.photo_set(0, 20) for word in words]
    assert len(words) > 100
    for word in words:
        assert set(word.text) <= set(ALPHABET)
        assert len(word.cuts) == len(word.text) + 1
        assert word.box[0] - 0.1 <= word.cuts[0] < word.cuts[-1] <= word.box[2] + 0.1
        assert (np.diff(word.cuts) > 0).all()


def test_character_boxes_hold_all_the_ink_and_no_more(studio):
    for face in studio.faces[::10]:
        ink, words = set_line(face, ["Away", "4j!"], tracking=1, space=12, kerning=0.8, widest=999)
        rest = ink.copy()
        for left, top, right, bottom in np.vstack(words).astype(int):
            glyph = ink[top:bottom, left:right]
            assert all(side.any() for side in (glyph[0], glyph[-1], glyph[:, 0], glyph[:, -1]))
            rest[top:bottom, left:right] = 0
        assert not rest.any()
