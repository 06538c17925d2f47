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
NOTHING = Estimate(0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Rival:
    """Another model on the same CV rows."""

    gain: Estimate  # over the chosen model, with an interval that allows for all the rivals
    train: float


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

    @property
    def margin(self) -> float:
        """The largest difference that does not matter."""
        best = self.cv.value - max([0.0, *(rival.gain.value for rival in self.rivals)])
        return self.tolerance * max(self.baseline - best, LEAST_SPAN * self.baseline)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        return self.cv.value <= 1e-6 * self.baseline

    def matters(self, gain: Estimate) -> bool:
        return gain.low > 0 and gain.value > max(self.margin, 1e-9 * self.baseline)

    @property
    def has_gap(self) -> bool:
        return self.matters(self.gap) and self.train < self.cv.value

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


def _faults_shown(evidence: Evidence) -> tuple[int | None, int | None]:
    """The best rival that shows bias, and the best that shows variance."""
    bias = variance = None
    for index, rival in sorted(enumerate(evidence.rivals), key=lambda pair: pair[1].gain.value):
        if not evidence.matters(rival.gain):
            continue
        gain, margin = rival.gain, evidence.margin
        if rival.train >= evidence.train:  # it fits the training rows no better, so it has cured overfitting
            cured = gain.value
        else:
            cured = (
                min(gain.value, overfit(evidence.cv.value, evidence.gap.value)) if evidence.has_gap else 0.0
            )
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
    if any(rival.gain.value > max(evidence.margin, -rival.gain.low) for rival in evidence.rivals):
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
    falling = evidence.fall is not None and evidence.fall.low > 0
    more = evidence.more_rows
    # A forecast near the margin counts only if it is fairly sure.
    rows_would_help = (
        falling and more.value > evidence.margin and max(4 * more.low, more.value / 2) > evidence.margin
    )
    bias = bias_rival is not None
    variance = variance_rival is not None or (rows_would_help and evidence.has_gap)
    if (shortfall := evidence.shortfall) and evidence.matters(shortfall):
        cured = evidence.rivals[variance_rival].gain.value if variance_rival is not None else 0.0
        within_reach = max(cured, evidence.most_rows if falling else 0.0)
        if shortfall.value - within_reach > evidence.margin:
            bias = True
        elif not bias:
            variance, rows_would_help = True, rows_would_help or variance_rival is None

    if bias or variance:
        verdict: Verdict = "both" if bias and variance else "high_bias" if bias else "high_variance"
        return Judgement(verdict, None, rows_would_help, bias_rival, variance_rival)
    doubt = _doubt(evidence)
    return Judgement("inconclusive" if doubt else "good_fit", doubt, rows_would_help)
