"""The verdict: bias, variance, both or neither. Every figure here is a loss, so lower is better."""

from dataclasses import dataclass
from typing import Literal

from trynext.contracts.outcomes import Estimate
from trynext.diagnostics.curve import overfit

Verdict = Literal["high_bias", "high_variance", "both", "good_fit", "no_signal", "inconclusive"]
Doubt = Literal["few_rows", "signal", "baseline", "remedy", "curve", "goal"]

# Signal is ruled out only if a ranking this good (as ROC AUC) is.
WEAK_SIGNAL = 0.66
# Where the gain over the baseline is slight, the tolerance applies to this share of the baseline's loss.
LEAST_SPAN = 0.1
# A gain under the tolerance is no fault, but is still advised if it removes this share of the error left.
NOTABLE_CUT = 0.1
# Beside bias, variance is named only if it costs at least this share as much.
LESSER_FAULT = 0.15
# Overfitting of this many margins is a fault as soon as a remedy for it is likely, though not proven.
GROSS_OVERFIT = 3.0
NOTHING = Estimate(0.0, 0.0, 0.0)


def is_rounding(loss: float, baseline: float) -> bool:
    return loss <= 1e-6 * baseline


@dataclass(frozen=True)
class Rival:
    """Another model on the same CV rows."""

    gain: Estimate  # over the chosen model, with an interval that allows for all the rivals
    train: float
    akin: bool = False  # of the same family, so that their train errors compare
    advised: bool = True  # whether the advice would show it, if it helps


@dataclass(frozen=True, kw_only=True)
class Evidence:
    enough_rows: bool
    baseline: float
    train: float
    cv: Estimate
    gap: Estimate  # between unseen and seen rows
    ranking: Estimate  # how well the best known model ranks unseen rows; 0.5 is chance
    lead: Estimate  # of the best known model over the baseline
    beats_baseline: bool  # whether the chosen model clearly does
    rivals: tuple[Rival, ...] = ()
    fall: Estimate | None = None  # over the last part of the learning curve
    more_rows: Estimate = NOTHING  # the gain expected from four times the rows
    most_rows: float = 0.0  # the gain expected from as many rows as one could hope for
    goal: float | None = None
    tolerance: float
    by_time: bool = False  # drift then widens the gap, which says little about overfitting

    @property
    def margin(self) -> float:
        """The largest difference that does not matter."""
        best = self.cv.value - max([0.0, *(rival.gain.value for rival in self.rivals)])
        return self.tolerance * max(self.baseline - best, LEAST_SPAN * self.baseline)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return is_rounding(self.cv.value, self.baseline)

    def matters(self, gain: Estimate) -> bool:
        return gain.low > 0 and gain.value > max(self.margin, 1e-9 * self.baseline)

    def is_notable(self, gain: Estimate) -> bool:
        """Whether a clear gain is large beside the error that is left, however small that is."""
        return gain.low > 0 and gain.value > NOTABLE_CUT * self.cv.value and not self.is_exact

    def helps(self, gain: Estimate) -> bool:
        return self.enough_rows and (self.matters(gain) or self.is_notable(gain))

    @property
    def has_gap(self) -> bool:
        return self.matters(self.gap) and self.cv.value - self.train > self.margin

    @property
    def promising(self) -> int | None:
        """The best rival whose gain would matter and is likely, though not clear of chance."""
        likely = [
            (rival.advised, rival.gain.value, index)
            for index, rival in enumerate(self.rivals)
            if rival.gain.low <= 0 and rival.gain.value > max(self.margin, -rival.gain.low)
        ]
        return max(likely)[2] if likely else None

    @property
    def shortfall(self) -> Estimate | None:
        if self.goal is None:
            return None
        return Estimate(self.cv.value - self.goal, self.cv.low - self.goal, self.cv.high - self.goal)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    doubt: Doubt | None = None  # why it is inconclusive
    rows_would_help: bool = False
    bias_rival: int | None = None  # the rival that shows the bias; None if the goal does
    variance_rival: int | None = None
    unproven: int | None = None  # a rival worth trying, where none clearly helps


def _faults_shown(evidence: Evidence) -> tuple[int | None, int | None]:
    """The best rival that shows bias, and the best that shows variance."""
    bias = variance = None
    apart = evidence.cv.value - evidence.train
    for index, rival in sorted(
        enumerate(evidence.rivals), key=lambda pair: (pair[1].advised, pair[1].gain.value)
    ):
        if not evidence.matters(rival.gain):
            continue
        gain, margin = rival.gain, evidence.margin
        if rival.train >= evidence.train:  # it fits the training rows no better, so it has cured overfitting
            cured = gain.value
        elif (
            evidence.by_time
            or not evidence.has_gap
            or (rival.akin and evidence.train - rival.train >= gain.value)
        ):
            cured = 0.0
        elif gain.value < apart:  # its CV error is above our train error
            cured = gain.value
        else:
            cured = min(apart, overfit(evidence.cv.value, evidence.gap.value))
        beyond = gain.value - cured
        if beyond >= cured or (beyond > margin and gain.low > cured):
            bias = index
        if cured > min(beyond, margin):
            variance = index
    return bias, variance


def _doubt(evidence: Evidence) -> Doubt | None:
    """A fault that would matter if it were real, which the rows can neither show nor rule out."""
    if not evidence.beats_baseline:
        return "baseline"
    if (shortfall := evidence.shortfall) and shortfall.value > evidence.margin:
        return "goal"
    if evidence.promising is not None:
        return "remedy"
    if evidence.fall is None or (evidence.more_rows.value > 2 * evidence.margin and evidence.has_gap):
        return "curve"
    return None


def judge(evidence: Evidence) -> Judgement:
    if not evidence.enough_rows:
        return Judgement("inconclusive", "few_rows")
    if not (evidence.ranking.low > 0.5 or evidence.matters(evidence.lead)):
        ruled_out = evidence.ranking.high < WEAK_SIGNAL
        return Judgement("no_signal") if ruled_out else Judgement("inconclusive", "signal")

    bias_rival, variance_rival = _faults_shown(evidence)
    falling, more = evidence.fall is not None and evidence.fall.low > 0, evidence.more_rows
    # A forecast near the margin counts only if it is fairly sure.
    sure = min(more.value, max(4 * more.low, more.value / 2))
    rows_would_help = falling and evidence.has_gap and sure > evidence.margin
    bias, variance = bias_rival is not None, variance_rival is not None or rows_would_help
    avoidable = max(overfit(evidence.cv.value, evidence.gap.value), more.value)
    if bias_rival is not None and avoidable < LESSER_FAULT * evidence.rivals[bias_rival].gain.value:
        variance, variance_rival, rows_would_help = False, None, False
    unproven = None if any(evidence.helps(rival.gain) for rival in evidence.rivals) else evidence.promising
    if unproven is not None:
        hopeful = evidence.rivals[unproven]
        if hopeful.gain.value >= 2 * avoidable:  # far more than variance can explain
            variance = rows_would_help = False
        elif evidence.has_gap and hopeful.train >= evidence.train:
            variance = variance or avoidable > GROSS_OVERFIT * evidence.margin
    if (shortfall := evidence.shortfall) and evidence.matters(shortfall):
        cured = evidence.rivals[variance_rival].gain.value if variance_rival is not None else 0.0
        within_reach = max(cured, evidence.most_rows if falling else 0.0)
        if shortfall.value - within_reach > evidence.margin:
            bias = True
        elif not bias:
            variance, rows_would_help = True, rows_would_help or variance_rival is None

    if bias or variance:
        verdict: Verdict = "both" if bias and variance else "high_bias" if bias else "high_variance"
        return Judgement(verdict, None, rows_would_help, bias_rival, variance_rival, unproven)
    doubt = _doubt(evidence)
    return Judgement("inconclusive" if doubt else "good_fit", doubt, unproven=unproven)
