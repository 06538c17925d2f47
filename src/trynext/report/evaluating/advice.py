"""The corrections that were measured, as steps."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from trynext.diagnostics.from_predictions.confusion import OperatingPoint
from trynext.diagnostics.from_predictions.corrections import Recalibration
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metric import Metric
from trynext.formatting import format_score, listed, number
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.report.wording import metric_label
from trynext.settings.overrides import as_overrides
from trynext.tasks.evaluating.analysis import Analysis
from trynext.tasks.evaluating.corrections import Gain, LeftSignal, NewThreshold
from trynext.tasks.outcomes import Advice


@dataclass(frozen=True)
class Step:
    advice: Advice
    helps: bool
    headline: str  # the fault that it mends
    share: float  # of the loss, that it removes
    own_share: float  # the same, less what a simpler step removes


def _advice(action: str, found: Gain, detail: str, overrides: tuple[str, ...] = ()) -> Advice:
    gain, label = found.gain, found.metric.label
    change = f"The {label} goes from {format_score(found.before)} to {format_score(found.after)}."
    return Advice(
        action,
        gain.value,
        gain.low,
        gain.high,
        overrides,
        f"{detail} {change}".strip(),
        metric=found.metric.name,
    )


def _plus(value: float) -> str:
    return f"{'-' if value < 0 else '+'} {number(abs(value))}"


def _formula(fit: Recalibration, classes: tuple[str, ...]) -> str:
    if not classes:
        return f"Use {number(fit.slope)} * prediction {_plus(fit.shift[0])}."
    if len(classes) == 2:
        shift = _plus(fit.shift[1] - fit.shift[0])
        return f"Use sigmoid({number(fit.slope)} * logit(p) {shift}) as the chance of {classes[1]!r}."
    return f"Use softmax({number(fit.slope)} * log(p) + shift), with the shifts in tables/recalibration.csv."


def _at(point: OperatingPoint) -> str:
    return f"precision is {point.precision:.1%} and recall {point.recall:.1%}"


def _threshold(found: NewThreshold, rows: int) -> Step:
    now, then = found.now, found.then
    at = float(f"{min(max(then.threshold, 1e-9), 1 - 1e-9):.6g}")
    is_other = abs(then.threshold - now.threshold) > 1e-5 * now.threshold
    action = f"Move the threshold from {now.threshold:.3g}" + f" to {at:.3g}" * is_other
    overrides = as_overrides({"select.threshold": at}) if 0 < at < 1 and is_other else ()
    detail = f"There {_at(then)}, and {then.flagged / rows:.1%} of rows are flagged. Now {_at(now)}."
    if not is_other:
        detail = f"No other is clearly better. Now {_at(now)}."
    if found.gain:
        advice, share = _advice(action, found.gain, detail, overrides), found.gain.share
        helps = found.gain.helps and 0 < then.flagged < rows  # or it would merely be a constant
        return Step(advice, helps, "The threshold is in the wrong place", share, share)
    assert found.promise
    if not found.promise.is_kept:
        detail = f"No threshold can promise {found.decision} here. This comes nearest. {detail}"
    else:
        detail = f"It keeps {found.decision} on new rows, with 95% confidence. {detail}"
    advice = Advice(action, overrides=overrides, detail=detail)
    return Step(advice, is_other, f"{found.decision} needs another threshold", 1.0, 1.0)


def _telling(found: LeftSignal) -> list[str]:
    """The columns that the correction clearly needs, without those that add next to nothing."""
    most = max((cost.value for cost in found.columns.values()), default=0)
    return [name for name, cost in found.columns.items() if cost.low > 0 and cost.value > most / 20]


def _residuals(found: LeftSignal) -> Step:
    columns, beyond = _telling(found)[:3], found.beyond
    where = f" in {listed(columns)}" if columns else ""
    if not beyond.helps:
        detail = "Trees on the columns were fitted to the errors that recalibration leaves."
        return Step(_advice("Correct the residuals", beyond, detail), False, "", beyond.share, beyond.share)
    detail = (
        f"Trees that start from the recalibrated predictions remove a further {beyond.share:.0%} of the"
        f" {beyond.metric.label}. Add such a second model, or retrain with more attention to these columns."
    )
    action = f"Correct the residuals{f' with {listed(columns)}' if columns else ''}"
    shown = found.gain if found.gain.helps else beyond
    return Step(
        _advice(action, shown, detail), True, f"The model leaves signal{where}", shown.share, beyond.share
    )


def comparison(gain: Gain, old: str, new: str) -> str:
    if gain.gain.low > 0 or gain.gain.high < 0:
        return f"{new if gain.gain.low > 0 else old!r} is better"
    return "A tie"


def _other_model(gain: Gain, old: str, new: str) -> Step:
    advice = _advice(f"Use {new!r} in place of {old!r}", gain, f"{comparison(gain, old, new)}.")
    return Step(advice, gain.gain.low > 0, f"{new!r} is better than {old!r}", gain.share, gain.share)


def _recalibration(fit: Recalibration, gain: Gain, classes: tuple[str, ...]) -> Step:
    advice = _advice(
        f"Recalibrate the {'probabilities' if classes else 'predictions'}", gain, _formula(fit, classes)
    )
    headline = "The probabilities are miscalibrated" if classes else "The predictions are biased"
    return Step(advice, gain.helps, headline, gain.share, gain.share)


def steps(analysis: Analysis) -> list[Step]:
    """Best first. A promise that is not yet kept comes before any gain."""
    corrections, first = analysis.corrections, next(iter(analysis.scores))
    found = [_other_model(gain, old, new) for (old, new), gain in analysis.pairs.items() if old == first]
    if corrections.recalibration:
        found.append(_recalibration(*corrections.recalibration, analysis.evaluation.classes))
    if corrections.threshold:
        found.append(_threshold(corrections.threshold, corrections.rows))
    if corrections.residuals:
        found.append(_residuals(corrections.residuals))
    # Steps in the evaluation's own metric come before those that had to be measured in another.
    own = "", analysis.evaluation.metric.name
    return sorted(found, key=lambda step: (step.advice.metric not in own, -step.share))


def failed(found: Sequence[Step], metric: Metric) -> Iterator[Advice]:
    """Their table has one unit, so a step in another says so."""
    for advice in (step.advice for step in found if not step.helps and step.advice.gain is not None):
        unit = f" (gain in {metric_label(advice.metric)})" * (advice.metric != metric.name)
        yield replace(advice, action=advice.action + unit)


def correction_figures(analysis: Analysis, own: Evaluation) -> Iterator[Figure]:
    corrections = analysis.corrections
    if (left := corrections.residuals) and left.beyond.helps and left.columns:
        label = left.beyond.metric.label
        caption = (
            f"Trees fitted to the model's errors lower the {label} of rows that they did not see from"
            f" {format_score(left.beyond.before)}, after recalibration, to {format_score(left.beyond.after)}."
            " Check that each of these columns is known at the time of prediction."
        )
        table = {"column": list(left.columns), **interval_columns(left.columns.values())}
        axis = f"How much worse the corrected {label} is with the column shuffled"
        chart = Bars(label="column", value="value", low="low", high="high", x_label=axis)
        yield Figure("left_signal", "Where the model leaves signal", caption, table, chart)
    if corrections.recalibration and corrections.recalibration[1].helps and len(own.classes) > 2:
        fit = corrections.recalibration[0]
        shifts: dict = {"class": list(own.classes), "shift": fit.shift}
        yield Figure("recalibration", "Recalibration", _formula(fit, own.classes), shifts)
