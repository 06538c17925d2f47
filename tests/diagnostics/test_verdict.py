from dataclasses import replace

import pytest

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.diagnostics.verdict import FitSummary, reach_verdict
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Remedy


def about(value, margin=0.01):
    return Estimate(value, value - margin, value + margin)


def remedy(gain, train, same_family=False):
    return {"remedies": (RemedyResult(Remedy("Change it", {}), None, gain, train, same_family),)}


# The margin is about 0.025.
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
CASES = {
    "clear but small": (remedy(about(0.015), 0.48), "good_fit", False),
    "large but unclear": (remedy(about(0.1, 0.12), 0.4), "inconclusive", False),
    "large and clear": (remedy(about(0.1), 0.4), "high_bias", False),
    "a gap and a flat curve": (GAP, "good_fit", False),
    "a gap and a falling curve": (GAP | FALLING, "high_variance", True),
    "a falling curve and no gap": (FALLING, "good_fit", False),
    "a gap that a remedy closes": (GAP | remedy(about(0.1), 0.35), "high_variance", False),
    "a gap that a remedy likely closes": (GAP | remedy(about(0.1, 0.12), 0.35), "high_variance", False),
    "a larger model of the family": (GAP | remedy(about(0.1), 0.05, same_family=True), "high_bias", False),
    "a remedy that memorises too": (GAP | remedy(about(0.28), 0.1), "high_variance", False),
    "both": (GAP | FALLING | remedy(about(0.35), 0.1), "both", True),
    "slight variance beside great bias": (SLIGHT_GAP | remedy(about(0.35), 0.1), "high_bias", False),
    "slight variance beside likely bias": (SLIGHT_GAP | remedy(about(0.2, 0.22), 0.1), "inconclusive", False),
    "a goal that nothing reaches": ({"goal": 0.3}, "high_bias", False),
}


@pytest.mark.parametrize(("changes", "verdict", "rows_would_help"), CASES.values(), ids=CASES)
def test_a_fault_must_be_clear_and_large(changes, verdict, rows_would_help):
    found = reach_verdict(replace(LEVEL, **changes))
    assert (found.name, found.faults.rows_would_help) == (verdict, rows_would_help)


def test_halving_a_small_error_is_advised_though_it_is_no_fault():
    fit = replace(LEVEL, train=0.04, cv=about(0.04), **remedy(about(0.02), 0.02))
    assert reach_verdict(fit).name == "good_fit"
    assert fit.helps(fit.remedies[0].gain)
