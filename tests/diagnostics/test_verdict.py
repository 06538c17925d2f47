from dataclasses import replace

import pytest

from trynext.contracts.outcomes import Estimate
from trynext.diagnostics.verdict import Evidence, Rival, judge


def about(value, margin=0.01):
    return Estimate(value, value - margin, value + margin)


def rival(*fields, **named):
    return {"rivals": (Rival(*fields, **named),)}


# The margin is about 0.025.
LEVEL = Evidence(
    enough_rows=True,
    baseline=1.0,
    train=0.5,
    cv=about(0.5),
    gap=about(0.0),
    ranking=about(0.9),
    lead=about(0.5),
    beats_baseline=True,
    fall=about(0.0),
    tolerance=0.05,
)
GAP = {"train": 0.2, "gap": about(0.3)}
FALLING = {"fall": about(0.06), "more_rows": about(0.06)}
SLIGHT_GAP = {"train": 0.45, "gap": about(0.05), "fall": about(0.03), "more_rows": about(0.045)}
CASES = {
    "clear but small": (rival(about(0.015), 0.48), "good_fit", False),
    "large but unclear": (rival(about(0.1, 0.12), 0.4), "inconclusive", False),
    "large and clear": (rival(about(0.1), 0.4), "high_bias", False),
    "a gap and a flat curve": (GAP, "good_fit", False),
    "a gap and a falling curve": (GAP | FALLING, "high_variance", True),
    "a falling curve and no gap": (FALLING, "good_fit", False),
    "a gap that a remedy closes": (GAP | rival(about(0.1), 0.35), "high_variance", False),
    "a gap that a remedy likely closes": (GAP | rival(about(0.1, 0.12), 0.35), "high_variance", False),
    "a larger model of the family": (GAP | rival(about(0.1), 0.05, akin=True), "high_bias", False),
    "a rival that memorises too": (GAP | rival(about(0.28), 0.1), "high_variance", False),
    "both": (GAP | FALLING | rival(about(0.35), 0.1), "both", True),
    "slight variance beside great bias": (SLIGHT_GAP | rival(about(0.35), 0.1), "high_bias", False),
    "slight variance beside likely bias": (SLIGHT_GAP | rival(about(0.2, 0.22), 0.1), "inconclusive", False),
    "a goal that nothing reaches": ({"goal": 0.3}, "high_bias", False),
}


@pytest.mark.parametrize(("changes", "verdict", "rows_would_help"), CASES.values(), ids=CASES)
def test_a_fault_must_be_clear_and_large(changes, verdict, rows_would_help):
    judgement = judge(replace(LEVEL, **changes))
    assert (judgement.verdict, judgement.rows_would_help) == (verdict, rows_would_help)


def test_halving_a_small_error_is_advised_though_it_is_no_fault():
    evidence = replace(LEVEL, train=0.04, cv=about(0.04), rivals=(Rival(about(0.02), 0.02),))
    assert judge(evidence).verdict == "good_fit"
    assert evidence.helps(evidence.rivals[0].gain)
