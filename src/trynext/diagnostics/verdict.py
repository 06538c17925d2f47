"""The verdict: bias, variance, both or neither. Every figure here is a loss, so lower is better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from trynext.diagnostics.by_refitting.curve import overfit
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds import ROUNDING
from trynext.settings.thresholds.verdict import VerdictLimits

VerdictName = Literal["high_bias", "high_variance", "both", "good_fit", "no_signal", "inconclusive"]
Doubt = Literal["few_rows", "signal", "baseline", "remedy", "curve", "goal"]

NOTHING = Estimate(0.0, 0.0, 0.0)


def is_rounding(loss: float, baseline: float) -> bool:
    return loss <= VerdictLimits.EXACT * baseline


@dataclass(frozen=True, kw_only=True)
class FitSummary:
    enough_rows: bool
    baseline: float
    train: float
    cv: Estimate
    gap: Estimate  # between unseen and seen rows
    ranking: Estimate  # how well the best known model ranks unseen rows; 0.5 is chance
    lead: Estimate  # of the best known model over the baseline
    beats_baseline: bool  # whether the chosen model clearly does
    remedies: tuple[RemedyResult, ...] = ()
    fall: Estimate | None = None  # over the last part of the learning curve
    more_rows: Estimate = NOTHING  # the gain expected from four times the rows
    most_rows: float = 0.0  # the gain expected from as many rows as one could hope for
    goal: float | None = None
    tolerance: float
    by_time: bool = False  # drift then widens the gap, which says little about overfitting

    @property
    def margin(self) -> float:
        """The largest difference that does not matter."""
        best = self.cv.value - max([0.0, *(remedy.gain.value for remedy in self.remedies)])
        return self.tolerance * max(self.baseline - best, VerdictLimits.LEAST_SPAN * self.baseline)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return is_rounding(self.cv.value, self.baseline)

    def matters(self, gain: Estimate) -> bool:
        return gain.low > 0 and gain.value > max(self.margin, ROUNDING * self.baseline)

    def is_notable(self, gain: Estimate) -> bool:
        """Whether a clear gain is large beside the error that is left, however small that is."""
        return gain.low > 0 and gain.value > VerdictLimits.NOTABLE_CUT * self.cv.value and not self.is_exact

    def helps(self, gain: Estimate) -> bool:
        return self.enough_rows and (self.matters(gain) or self.is_notable(gain))

    @property
    def has_gap(self) -> bool:
        return self.matters(self.gap) and self.cv.value - self.train > self.margin

    @property
    def promising(self) -> int | None:
        """The best remedy whose gain would matter and is likely, though not clear of chance."""
        likely = [
            (remedy.advised, remedy.gain.value, index)
            for index, remedy in enumerate(self.remedies)
            if remedy.gain.low <= 0 and remedy.gain.value > max(self.margin, -remedy.gain.low)
        ]
        return max(likely)[2] if likely else None

    @property
    def shortfall(self) -> Estimate | None:
        if self.goal is None:
            return None
        return Estimate(self.cv.value - self.goal, self.cv.low - self.goal, self.cv.high - self.goal)

    @property
    def has_signal(self) -> bool:
        return self.ranking.low > 0.5 or self.matters(self.lead)

    @property
    def curve_is_open(self) -> bool:
        """Whether more rows might matter, for all that the curve shows."""
        return self.fall is None or (
            self.more_rows.value > VerdictLimits.OPEN_CURVE * self.margin and self.has_gap
        )


def _faults_shown(fit: FitSummary) -> tuple[int | None, int | None]:
    """The best remedy that shows bias, and the best that shows variance."""
    bias = variance = None
    apart = fit.cv.value - fit.train
    for index, remedy in sorted(
        enumerate(fit.remedies), key=lambda pair: (pair[1].advised, pair[1].gain.value)
    ):
        if not fit.matters(remedy.gain):
            continue
        gain, margin = remedy.gain, fit.margin
        if remedy.train >= fit.train:  # it fits the training rows no better, so it has cured overfitting
            cured = gain.value
        elif (
            fit.by_time or not fit.has_gap or (remedy.same_family and fit.train - remedy.train >= gain.value)
        ):
            cured = 0.0
        elif gain.value < apart:  # its CV error is above our train error
            cured = gain.value
        else:
            cured = min(apart, overfit(fit.cv.value, fit.gap.value))
        beyond = gain.value - cured
        if beyond >= cured or (beyond > margin and gain.low > cured):
            bias = index
        if cured > min(beyond, margin):
            variance = index
    return bias, variance


@dataclass(frozen=True)
class Faults:
    bias: bool = False
    variance: bool = False
    rows_would_help: bool = False
    # Indices into the remedies.
    bias_remedy: int | None = None  # the one that shows the bias; None if the goal does
    variance_remedy: int | None = None
    unproven: int | None = None  # one worth trying, where none clearly helps


def find_faults(fit: FitSummary) -> Faults:
    bias_remedy, variance_remedy = _faults_shown(fit)
    falling, more = fit.fall is not None and fit.fall.low > 0, fit.more_rows
    # A forecast near the margin counts only if it is fairly sure.
    sure = min(more.value, max(4 * more.low, more.value / 2))
    rows_would_help = falling and fit.has_gap and sure > fit.margin
    bias, variance = bias_remedy is not None, variance_remedy is not None or rows_would_help

    avoidable = max(overfit(fit.cv.value, fit.gap.value), more.value)
    if (
        bias_remedy is not None
        and avoidable < VerdictLimits.LESSER_FAULT * fit.remedies[bias_remedy].gain.value
    ):
        variance, variance_remedy, rows_would_help = False, None, False

    unproven = None if any(fit.helps(remedy.gain) for remedy in fit.remedies) else fit.promising
    if unproven is not None:
        hopeful = fit.remedies[unproven]
        if hopeful.gain.value >= VerdictLimits.BEYOND_VARIANCE * avoidable:
            variance = rows_would_help = False
        elif fit.has_gap and hopeful.train >= fit.train:
            variance = variance or avoidable > VerdictLimits.GROSS_OVERFIT * fit.margin

    if (shortfall := fit.shortfall) and fit.matters(shortfall):
        cured = fit.remedies[variance_remedy].gain.value if variance_remedy is not None else 0.0
        within_reach = max(cured, fit.most_rows if falling else 0.0)
        if shortfall.value - within_reach > fit.margin:
            bias = True
        elif not bias:
            variance, rows_would_help = True, rows_would_help or variance_remedy is None
    return Faults(bias, variance, rows_would_help, bias_remedy, variance_remedy, unproven)


Rule = tuple[VerdictName, Doubt | None, Callable[[FitSummary, Faults], bool]]
# The first rule that holds gives the verdict. A doubt is a fault that would matter if it were real, which
# the rows can neither show nor rule out.
RULES: tuple[Rule, ...] = (
    ("inconclusive", "few_rows", lambda fit, _: not fit.enough_rows),
    ("no_signal", None, lambda fit, _: not fit.has_signal and fit.ranking.high < VerdictLimits.WEAK_SIGNAL),
    ("inconclusive", "signal", lambda fit, _: not fit.has_signal),
    ("both", None, lambda _, faults: faults.bias and faults.variance),
    ("high_bias", None, lambda _, faults: faults.bias),
    ("high_variance", None, lambda _, faults: faults.variance),
    ("inconclusive", "baseline", lambda fit, _: not fit.beats_baseline),
    ("inconclusive", "goal", lambda fit, _: (fit.shortfall or NOTHING).value > fit.margin),
    ("inconclusive", "remedy", lambda fit, _: fit.promising is not None),
    ("inconclusive", "curve", lambda fit, _: fit.curve_is_open),
    ("good_fit", None, lambda *_: True),
)


@dataclass(frozen=True)
class Verdict:
    name: VerdictName
    doubt: Doubt | None  # why it is inconclusive
    faults: Faults


def reach_verdict(fit: FitSummary) -> Verdict:
    faults = find_faults(fit) if fit.enough_rows and fit.has_signal else Faults()
    return next(Verdict(name, doubt, faults) for name, doubt, holds in RULES if holds(fit, faults))
