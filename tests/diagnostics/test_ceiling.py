import json
from collections import Counter

import numpy as np
import pytest

import trynext
from trynext.diagnostics.ceiling import ceiling_analysis
from trynext.errors import InputError
from trynext.report.ceiling import ceiling_outcome

OCR = ("detection", "segmentation", "classification")


def chain(names):
    """An example is (the stages that fail on it, whether it is still right). Its truth is True."""

    def stage(name):
        return lambda state: (state[0], state[1] and name not in state[0]), lambda truth, state: state

    return {name: stage(name) for name in names}


def analyse(failures, names=OCR, **options):
    examples = [((failed, True), True) for failed in failures]
    return ceiling_analysis(chain(names), examples, lambda output, truth: output[1], **options)


def drawn(seed, count, rates):
    rng = np.random.default_rng(seed)
    return [
        [name for name, fails in zip(OCR, row, strict=True) if fails]
        for row in rng.random((count, 3)) < rates
    ]


def test_the_courses_table():
    result = analyse([[]] * 72 + [["detection"]] * 17 + [["segmentation"]] + [["classification"]] * 10)
    assert [row.perfect for row in result.rows] == ["none", *OCR]
    assert [row.value for row in result.rows] == pytest.approx([0.72, 0.89, 0.90, 1.0])
    assert [row.gain for row in result.rows] == pytest.approx([0, 0.17, 0.01, 0.10])
    assert result.next[0] == "detection"
    assert "segmentation" not in result.next


@pytest.mark.parametrize("weak", range(3))
def test_a_planted_weak_stage_is_found(weak):
    result = analyse(drawn(weak, 300, np.where(np.arange(3) == weak, 0.35, 0.04)))
    assert result.next == (OCR[weak],)
    assert result.headline == f"Work on {OCR[weak]}"


def test_equal_stages_tie():
    result = analyse([[]] * 160 + [["detection"]] * 20 + [["classification"]] * 21)
    assert result.next == ("classification", "detection")
    assert "tie" in result.headline


def test_a_flawless_pipeline_gets_no_advice():
    outcome = ceiling_outcome(analyse([[]] * 5))
    assert not outcome.advice and outcome.ceiling.best.gain == 0
    assert outcome.headline.startswith("No stage")


def test_a_stage_fixed_alone_cannot_restore_what_another_lost():
    last = analyse([[]] * 5 + [["detection", "classification"]] * 4 + [["classification"]]).rows[-1]
    assert (last.gain, last.alone) == pytest.approx((0.5, 0.1))


def test_intervals_cover_the_true_gain():
    rows = [analyse(drawn(seed, 80, [0.3, 0, 0.2]), names=OCR[::2]).rows[1] for seed in range(100)]
    assert 88 <= sum(row.low <= 0.3 * 0.8 <= row.high for row in rows) <= 99


def test_copies_in_one_group_add_no_certainty():
    failures = drawn(0, 40, [0.3, 0.1, 0.1])
    once, copied = analyse(failures), analyse(failures * 5, groups=list(range(40)) * 5)
    assert copied.rows[1].low == pytest.approx(once.rows[1].low)
    assert analyse(failures * 5).rows[1].low > once.rows[1].low


def test_a_branching_pipeline_runs_each_stage_once_for_each_upstream_choice():
    calls = Counter()

    def part(name):
        def real(face):
            calls[name] += 1
            return face is not None and face != name

        return real, lambda truth, face: face is not None, "face"

    stages = {
        "face": (lambda photo: None if photo == "face" else photo, lambda truth, photo: photo),
        **{name: part(name) for name in ("eyes", "nose", "mouth")},
        "label": (lambda *parts: all(parts), None, ["eyes", "nose", "mouth"]),
    }
    photos = ["fine"] * 60 + ["face"] * 6 + ["eyes"] * 30 + ["nose"] * 3 + ["mouth"]
    result = ceiling_analysis(stages, ((photo, True) for photo in photos))
    assert {row.perfect: round(row.gain, 2) for row in result.rows[1:]} == {
        "face": 0.06,
        "eyes": 0.3,
        "nose": 0.03,
        "mouth": 0.01,
    }
    assert result.next == ("eyes",)
    assert calls == {"eyes": 200, "nose": 200, "mouth": 200}


def test_a_stage_that_changes_its_input_spoils_no_other_row():
    stages = {
        "list": (lambda x: [0, x], lambda truth, x: [0, x]),
        "pop": (list.pop, lambda truth, items: items.pop()),
    }
    assert [row.value for row in ceiling_analysis(stages, [(1, 1), (2, 2)]).rows] == [1, 1, 1]


def test_a_loss_gains_by_falling_and_a_metric_pools():
    stages = {"guess": (lambda x: x + 3 * (x % 2), lambda truth, x: truth)}
    result = ceiling_analysis(
        stages,
        [(x, x) for x in range(40)],
        lambda y, truth: (y - truth) ** 2,
        metric=lambda means: means[0] ** 0.5,
        higher_is_better=False,
    )
    assert result.rows[1].low < result.rows[1].gain == pytest.approx(4.5**0.5)


def test_out_gets_the_table_and_a_report(tmp_path):
    stages = {"<b>round": (round, lambda truth, x: truth)}
    trynext.ceiling_analysis(stages, [(0.4, 0), (0.6, 0), (1.2, 1)], out=tmp_path / "out", track=False)
    record = json.loads((tmp_path / "out/ceiling.json").read_text())
    assert record["next"] == ["<b>round"]
    assert {"perfect", "value", "gain", "low", "high"} <= set(record["rows"][0])
    assert "Work on &lt;b&gt;round" in (tmp_path / "out/report.html").read_text()


GOOD = (abs, lambda truth, x: truth)


@pytest.mark.parametrize(
    ("stages", "examples", "options", "message"),
    [
        ([GOOD], [(1, 1)], {}, "dictionary"),
        ({"a": 3}, [(1, 1)], {}, "must be a function"),
        ({"a": abs}, [(1, 1)], {}, "No stage has a perfect"),
        ({"none": GOOD}, [(1, 1)], {}, "Rename"),
        ({"a": (*GOOD, ["b"]), "b": GOOD}, [(1, 1)], {}, "takes 'b'"),
        ({"a": GOOD, "b": (*GOOD, "input")}, [(1, 1)], {}, "No later stage takes 'a'"),
        ({"a": GOOD}, [], {}, "no examples"),
        ({"a": GOOD}, [1], {}, "not a pair"),
        ({"a": GOOD}, [(1, 1)], {"groups": [1, 2]}, "2 groups"),
        ({"a": GOOD}, [(1, 1)], {"score": lambda *_: np.nan}, "finite"),
        ({"a": GOOD}, [(1, 1)], {"score": lambda *_: (1, 2)}, "Give a `metric`"),
    ],
)
def test_mistakes_are_named(stages, examples, options, message):
    with pytest.raises(InputError, match=message):
        ceiling_analysis(stages, examples, **options)
