import numpy as np
import pandas as pd
import pytest
from diagnosed import LINE, LOGIT, diagnosed, diagnosed_in_full, findings, labels, plane, table


def with_a_slice(change, rows=3000):
    rng, frame = np.random.default_rng(1), table(lambda x, rng: plane(x, rng, 0.3), rows)
    frame["region"] = rng.choice(["north", "south", "east"], rows)
    inside = (frame.x1 > 0.1) & (frame.region == "east")
    frame.loc[inside, "y"] += change(rng, inside.sum())
    return frame, inside


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda rng, count: rng.normal(size=count), "noise"), (lambda rng, count: 1.5, "remedy")],
)
def test_a_planted_slice_comes_first_with_its_rows(change, cause):
    frame, inside = with_a_slice(change)
    result, found = diagnosed_in_full(frame, *LINE)
    first = result.slices[0]
    assert set(first.columns) == {"x1", "region"}
    assert "region = east" in first.rule
    assert inside[list(first.examples)].all()
    assert first.rows == pytest.approx(inside.sum() / 5, rel=0.3)
    assert first.share_of_error > 2 * first.rows / (0.2 * len(frame))
    assert first.p < 1e-4
    assert found.slices[0].cause == cause


def test_errors_that_grow_with_the_target_do_not_call_for_features():
    frame = table(lambda x, rng: (5 + 2 * x[:, 0]).clip(0.5) * rng.gamma(16, 1 / 16, len(x)), 2000, 2)
    result, found = diagnosed_in_full(frame, *LINE)
    assert found.slices[0].cause == "scale"
    assert not any("for the rows where" in step.action for step in result.advice)


def test_a_word_marks_a_slice_of_text():
    rng = np.random.default_rng(0)
    filler = rng.choice([a + b for a in "bcdfgh" for b in ("at", "en", "ip", "ox")], (1500, 6))
    good, ironic = rng.random(1500) < 0.5, rng.random(1500) < 0.12
    notes = [
        " ".join([*words, "superb" if praise else "awful", *["allegedly"] * int(irony)])
        for words, praise, irony in zip(filler, good, ironic, strict=True)
    ]
    y = np.where(ironic, rng.random(1500) < 0.5, good)
    assert (
        diagnosed(pd.DataFrame({"note": notes, "y": y}), *LOGIT).slices[0].rule == "note contains 'allegedly'"
    )


def test_a_few_unlucky_groups_make_no_slice():
    rng, group = np.random.default_rng(0), np.arange(2400) // 80
    frame = table(lambda x, rng: x[:, 0] + rng.normal(size=30)[group], 2400, 1)
    frame = frame.assign(site=group, trait=rng.normal(size=30)[group])
    assert not diagnosed(frame, *LINE, "split.group=site").slices


def test_flipped_labels_head_the_suspects_and_no_test_row_is_among_them():
    frame = table(lambda x, rng: labels(plane(x, rng, 0), rng, 0.02), 1500)
    flipped = np.random.default_rng(1).random(len(frame)) < 0.08
    frame.loc[flipped, "y"] = frame.y[flipped].map({"yes": "no", "no": "yes"})
    result = diagnosed(frame, *LOGIT)
    assert flipped[result.suspects.row[:50]].mean() >= 0.8
    assert not set(result.suspects.row) & set(result.outcomes["split"].test.row)
    assert findings(result, "label_noise")
    assert result.suspects.x0.astype(float).tolist() == pytest.approx(frame.x0[result.suspects.row].tolist())


def test_mistyped_values_head_the_suspects():
    frame = table(lambda x, rng: 10 + plane(x, rng))
    typos = np.arange(0, len(frame), 80)
    frame.loc[typos, "y"] *= 10
    result = diagnosed(frame, *LINE)
    seen = set(typos) - set(result.outcomes["split"].test.row)
    assert set(result.suspects.row[: len(seen)]) == seen
    assert "metric=mae" in findings(result, "label_noise")[0].message


def test_the_column_that_counts_matters_most():
    result = diagnosed(table(lambda x, rng: x[:, 2] + 0.3 * plane(x, rng)), *LINE)
    shown = next(each for each in result.outcomes["diagnose"].figures if each.name == "importance")
    assert shown.table["column"][0] == "x2"
    assert shown.table["low"][0] > max(shown.table["high"][1:])
