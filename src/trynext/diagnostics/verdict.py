"""The verdict: bias, variance, both or neither. Every figure here is a loss, so lower is better."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from trynext.diagnostics.by_refitting.curve import overfit
from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.verdict import VerdictLimits

VerdictName = Literal["high_bias", "high_variance", "both", "good_fit", "no_signal", "inconclusive"]
Doubt = Literal["one_class", "few_rows", "signal", "baseline", "remedy", "curve", "goal"]

NOTHING = Estimate(0.0, 0.0, 0.0)


def is_rounding(loss: float, baseline: float) -> bool:
    return loss <= VerdictLimits.EXACT * baseline


@dataclass(frozen=True, kw_only=True)
class FitSummary:
    enough_rows: bool
    one_class: bool = False  # among the training rows
    baseline: float
    train: float
    cv: Estimate
    gap: Estimate  # between unseen and seen rows
    ranking: Estimate  # how well the best known model ranks unseen rows; 0.5 is chance
    lead: Estimate  # of the best known model over the baseline
    beats_baseline: bool  # whether the chosen model clearly does
    remedies: tuple[RemedyResult, ...] = ()
    missed: Estimate = NOTHING  # the gain from a new feature or a naive forecast, which only bias leaves
    fall: Estimate | None = None  # over the last part of the learning curve, if it has one
    more_rows: Estimate = NOTHING  # the gain expected from four times the rows
    most_rows: float = 0.0  # the gain expected from as many rows as one could hope for
    goal: float | None = None
    tolerance: float
    by_time: bool = False  # drift then widens the gap, which says little about overfitting

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return is_rounding(self.cv.value, self.baseline)

    @property
    def margin(self) -> float:
        """The largest gain that is no fault: a share of the error that is left."""
        return max(self.tolerance * self.cv.value, VerdictLimits.EXACT * self.baseline)

    def matters(self, gain: Estimate) -> bool:
        return gain.low > 0 and gain.value > self.margin

    def helps(self, gain: Estimate) -> bool:
        """Whether a step that costs only a run is worth advising."""
        return self.enough_rows and gain.low > 0 and gain.value > VerdictLimits.ADVISED * self.margin

    @property
    def has_gap(self) -> bool:
        return self.cv.value - self.train > self.margin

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
        return self.ranking.low > 0.5 or self.matters(self.lead) or self.matters(self.missed)


def _overfitting_cured(fit: FitSummary, remedy: RemedyResult) -> float:
    """How much of a remedy's gain comes from fitting less noise. The rest is bias removed."""
    gain, apart = remedy.gain.value, fit.cv.value - fit.train
    if remedy.cures:
        return gain if remedy.cures == "variance" else 0.0
    if remedy.train >= fit.train:  # it fits the training rows no better
        return gain
    if fit.by_time or not fit.has_gap or (remedy.same_family and fit.train - remedy.train >= gain):
        return 0.0
    return gain if gain < apart else min(apart, overfit(fit.cv.value, fit.gap.value))


@dataclass(frozen=True)
class Faults:
    bias: bool = False
    variance: bool = False
    rows_would_help: bool = False
    # Indices into the remedies.
    bias_remedy: int | None = None  # the one that shows the bias; None if `missed` or the goal does
    variance_remedy: int | None = None
    unproven: int | None = None  # one worth trying, where none clearly helps


def find_faults(fit: FitSummary) -> Faults:
    bias_remedy = variance_remedy = None
    for index, remedy in sorted(enumerate(fit.remedies), key=lambda at: (at[1].advised, at[1].gain.value)):
        if fit.matters(remedy.gain):
            cured = _overfitting_cured(fit, remedy)
            beyond = remedy.gain.value - cured
            if beyond >= cured or (beyond > fit.margin and remedy.gain.low > cured):
                bias_remedy = index
            if cured > min(beyond, fit.margin):
                variance_remedy = index
    # The forecast's value decides, not its lower bound, which comes and goes with the split.
    rows_would_help = fit.has_gap and fit.more_rows.value > fit.margin
    bias = bias_remedy is not None or fit.matters(fit.missed)

    if (shortfall := fit.shortfall) and fit.matters(shortfall):
        cured = fit.remedies[variance_remedy].gain.value if variance_remedy is not None else 0.0
        bias = bias or shortfall.value - max(cured, fit.most_rows) > fit.margin
        rows_would_help = rows_would_help or (not bias and variance_remedy is None)
    unproven = None if any(fit.helps(remedy.gain) for remedy in fit.remedies) else fit.promising
    variance = variance_remedy is not None or rows_would_help
    return Faults(bias, variance, rows_would_help, bias_remedy, variance_remedy, unproven)


Rule = tuple[VerdictName, Doubt | None, Callable[[FitSummary, Faults], bool]]
# The first rule that holds gives the verdict. A doubt is a fault that would matter if it were real, which
# the rows can neither show nor rule out.
RULES: tuple[Rule, ...] = (
    ("inconclusive", "one_class", lambda fit, _: fit.one_class),
    ("inconclusive", "few_rows", lambda fit, _: not fit.enough_rows),
    ("no_signal", None, lambda fit, _: not fit.has_signal and fit.ranking.high < VerdictLimits.WEAK_SIGNAL),
    ("inconclusive", "signal", lambda fit, _: not fit.has_signal),
    ("both", None, lambda _, faults: faults.bias and faults.variance),
    ("high_bias", None, lambda _, faults: faults.bias),
    ("high_variance", None, lambda _, faults: faults.variance),
    ("inconclusive", "baseline", lambda fit, _: not fit.beats_baseline),
    ("inconclusive", "goal", lambda fit, _: (fit.shortfall or NOTHING).value > fit.margin),
    ("inconclusive", "remedy", lambda fit, _: fit.promising is not None),
    ("inconclusive", "curve", lambda fit, _: fit.fall is None),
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
