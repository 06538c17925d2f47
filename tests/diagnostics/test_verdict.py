from dataclasses import replace

import pytest

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.diagnostics.verdict import FitSummary, reach_verdict
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy


def about(value, margin=0.01):
    return Estimate(value, value - margin, value + margin)


def remedy(gain, train, **fields):
    return {"remedies": (RemedyResult(Remedy("Change it", {}), None, gain, train, **fields),)}


# The margin is 0.025.
LEVEL = FitSummary(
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
MANY_CLASSES = {"baseline": 4.3, "train": 0.057, "cv": about(0.437), "more_rows": about(0.15, 0.1)}
ALIKE = {"baseline": 0.55, "train": 0.489, "gap": about(0.03), "fall": about(0.02), "more_rows": about(0.03)}
DROPPING = {"by_time": True} | remedy(about(0.1), 0.4, cures="variance")
BLIND = {"ranking": about(0.5), "lead": about(0.0), "beats_baseline": False}
CASES = {
    "clear but small": (remedy(about(0.015), 0.48), "good_fit", False),
    "large but unclear": (remedy(about(0.1, 0.12), 0.4), "inconclusive", False),
    "large and clear": (remedy(about(0.1), 0.4), "high_bias", False),
    "a gap and a flat curve": (GAP, "good_fit", False),
    "a gap and a falling curve": (GAP | FALLING, "high_variance", True),
    "a falling curve and no gap": (FALLING, "good_fit", False),
    "a gap that a remedy closes": (GAP | remedy(about(0.1), 0.35), "high_variance", False),
    "a gap that a remedy likely closes": (GAP | remedy(about(0.1, 0.12), 0.35), "inconclusive", False),
    "a larger model of the family": (GAP | remedy(about(0.1), 0.05, same_family=True), "high_bias", False),
    "a remedy that memorises too": (GAP | remedy(about(0.28), 0.1), "high_variance", False),
    "both": (GAP | FALLING | remedy(about(0.35), 0.1), "both", True),
    "slight variance beside great bias": (SLIGHT_GAP | remedy(about(0.35), 0.1), "both", True),
    "a forecast whose bound is unsure": (GAP | {"more_rows": about(0.06, 0.1)}, "high_variance", True),
    "a strong model that more rows improve": (GAP | FALLING | {"baseline": 10.0}, "high_variance", True),
    "a wide gap and a steep curve, far from the baseline": (MANY_CLASSES, "high_variance", True),
    "train and CV alike, beside a weak baseline": (ALIKE, "good_fit", False),
    "dropping columns under time": (DROPPING, "high_variance", False),
    "a feature or a naive forecast": ({"missed": about(0.1)}, "high_bias", False),
    "a feature where the model is blind": ({"missed": about(0.1)} | BLIND, "high_bias", False),
    "nothing where the model is blind": (BLIND, "no_signal", False),
    "a goal that nothing reaches": ({"goal": 0.3}, "high_bias", False),
}


@pytest.mark.parametrize(("changes", "verdict", "rows_would_help"), CASES.values(), ids=CASES)
def test_a_fault_must_be_clear_and_large(changes, verdict, rows_would_help):
    found = reach_verdict(replace(LEVEL, **changes))
    assert (found.name, found.faults.rows_would_help) == (verdict, rows_would_help)


@pytest.mark.parametrize(
    ("gain", "verdict", "helps"),
    [(0.02, "high_bias", True), (0.001, "good_fit", True), (0.0003, "good_fit", False)],
)
def test_the_tolerance_is_a_share_of_the_error_that_is_left(gain, verdict, helps):
    fit = replace(LEVEL, train=0.04, cv=about(0.04), **remedy(about(gain, gain / 2), 0.02))
    assert (reach_verdict(fit).name, fit.helps(fit.remedies[0].gain)) == (verdict, helps)
