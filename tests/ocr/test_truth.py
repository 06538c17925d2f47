"""The score, the perfect stages, and a weakness planted in each stage."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from trynext.ocr import truth
from trynext.ocr.photo import Photo
from trynext.ocr.reader import Reader
from trynext.ocr.scoring import tally
from trynext.ocr.words import Region, Word
from trynext.report.ocr.ceiling import ocr_outcome
from trynext.tasks.ocr.ceiling import analyse

EXIT = Word((0, 0, 40, 10), "Exit", (0, 10, 20, 30, 40))
CAFE = Word((0, 20, 40, 30), "Café", (0, 10, 20, 30, 40))
LABELS = [EXIT, CAFE]


@pytest.mark.parametrize(
    ("words", "labels", "expected"),
    [
        ([replace(EXIT, text="EXIT!"), replace(CAFE, text="cafe")], LABELS, (2, 2, 2)),
        ([replace(EXIT, text="Exii")], LABELS, (0, 1, 2)),
        ([replace(EXIT, box=(0, 0, 20, 10))], [EXIT], (1, 1, 1)),
        ([replace(EXIT, box=(0, 0, 19, 10))], [EXIT], (0, 1, 1)),
        ([EXIT, EXIT], [EXIT], (1, 2, 1)),
        ([replace(EXIT, text="other")], [replace(EXIT, ignore=True)], (0, 0, 0)),
        ([replace(EXIT, text="&")], [CAFE], (0, 0, 1)),
    ],
)
def test_right_read_and_labelled(words, labels, expected):
    assert tally(words, labels) == expected


def test_a_perfect_stage_has_only_what_it_is_given():
    (part,) = truth.segment([Region((0, 0, 31, 10))], LABELS)
    assert [word.text for word in truth.classify([part], LABELS)] == ["Exi"]
    (whole,) = truth.segment([Region(EXIT.box)], LABELS)
    uncut = replace(whole, cuts=np.delete(whole.cuts, 2))
    assert [word.text for word in truth.classify([uncut], LABELS)] == ["Et"]


@pytest.mark.parametrize("weak", ["detection", "segmentation", "classification"])
def test_the_table_and_the_gallery_blame_the_planted_stage(weak):
    def kept(stage, output):
        return output[:1] if stage == weak else output

    stages = SimpleNamespace(
        detect=lambda photo: kept("detection", truth.detect(LABELS)),
        segment=lambda photo, regions: kept("segmentation", truth.segment(regions, LABELS)),
        classify=lambda photo, segmented: kept("classification", truth.classify(segmented, LABELS)),
    )
    photos = [(Photo(np.zeros((30, 40, 3), np.uint8)), LABELS)] * 3
    outcome = ocr_outcome(analyse(Reader(stages, stages, stages), photos, ["a", "b", "c"], True, "photo"))
    assert outcome.ceiling.next == (weak,)
    assert {row.perfect: row.gain for row in outcome.ceiling.rows if row.gain} == {weak: pytest.approx(1 / 3)}
    galleries = {e.name: e.table["label"] for e in outcome.figures if e.name.startswith("failures")}
    assert galleries == {f"failures_{weak}": ["Café"] * 3}
