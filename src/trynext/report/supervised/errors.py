"""How the chosen model goes wrong on CV rows."""

from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.from_predictions.calibration import Calibration
from trynext.diagnostics.from_predictions.residuals import Residuals
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import ERROR, LOG_LOSS, RMSE
from trynext.formatting import input_heading
from trynext.report.figure import Figure, Guide, Lines, Points
from trynext.report.supervised.boundary import boundary, shown_rows
from trynext.report.supervised.by_group import by_group
from trynext.report.supervised.confusion import confusion_figures, precision_recall_figure, thinned_curve
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome
from trynext.tasks.supervised.errors import ErrorAnalysis


def calibration_figure(found: Calibration, classes: tuple[str, ...], unit: str = "CV row") -> Figure:
    event = repr(classes[1]) if len(classes) == 2 else "the likeliest class"
    promised, observed, gaps, off = found.promised, found.observed, found.gaps, found.clearly_off
    caption = (
        f"Predicted chances lie {np.average(gaps, weights=found.rows):.1%} from the observed "
        "shares, on average. "
    )
    if off:
        j = max(off, key=gaps.__getitem__)
        caption += (
            f"Where the model gives {event} about {promised[j]:.0%}, it is so in {observed[j].value:.0%} "
            "of rows, so do not take the probabilities at their word."
        )
    else:
        caption += "No range of probability is clearly off."
    table: dict = {
        "series": ["model"] * len(promised) + ["perfect"] * 2,
        "predicted": [*promised, 0.0, 1.0],
        "observed": [share.value for share in observed] + [0.0, 1.0],
        "low": [share.low for share in observed] + [0.0, 1.0],
        "high": [share.high for share in observed] + [0.0, 1.0],
        "rows": [*found.rows, 0, 0],
    }
    chart = Lines(
        x="predicted",
        y="observed",
        series="series",
        low="low",
        high="high",
        dashed=("perfect",),
        x_label=f"Predicted chance of {event}",
        y_label=f"Observed share of {unit}s",
    )
    return Figure("calibration", "Calibration", caption, table, chart)


LARGEST_KEPT = 10


def _amount(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _shape(found: Residuals, predicted: Array) -> str:
    words = " No range of predictions is clearly too high or too low."
    if found.most_biased is not None:
        rows = found.bins[found.most_biased]
        off = found.values[rows].mean()
        words = (
            f" Predictions near {_amount(predicted[rows].mean())} are too "
            f"{'low' if off > 0 else 'high'} by {_amount(abs(off))} on average."
        )
    if found.growth:
        words += f" Errors are {found.growth:.1f} times as large for high predictions as for low ones."
    return words


def residual_figure(found: Residuals, predicted: Array, target: str, unit: str = "CV row") -> Figure:
    residual, bins = found.values, found.bins
    half, most = np.quantile(np.abs(residual), [0.5, 0.9])
    caption = (
        f"Half of the {unit}s are predicted to within {_amount(half)}, and 90% to within {_amount(most)}."
    )
    caption += _shape(found, predicted) if found.has_shape else ""
    shown = np.union1d(shown_rows(len(residual)), np.argsort(-np.abs(residual))[:LARGEST_KEPT])
    dots = f"{unit}s" if len(shown) == len(residual) else f"a sample of {unit}s, with the largest errors"
    table: dict = {
        "series": [dots] * len(shown) + ["mean"] * len(bins),
        "predicted": np.append(predicted[shown], [predicted[rows].mean() for rows in bins]),
        "residual": np.append(residual[shown], [residual[rows].mean() for rows in bins]),
    }
    chart = Points(
        x="predicted",
        y="residual",
        series="series",
        joined=("mean",),
        guides=(Guide(label="no error", y=0.0),),
        x_label=f"Predicted {target}",
        y_label="Actual minus predicted",
    )
    return Figure("residuals", "Residuals", caption, table, chart)


WORST_ROWS = 20


def worst_rows(cv: Evaluation, target: str, unit: str = "CV row", has_probabilities: bool = True) -> Figure:
    metric = RMSE if not cv.classes else LOG_LOSS if has_probabilities else ERROR
    losses = metric.losses(cv.y, cv.predictions)
    order = np.argsort(-losses, kind="stable")[:WORST_ROWS]
    worst = cv[order]
    table: dict = {"row": worst.data.row.tolist(), "actual": worst.y, "predicted": worst.predictions}
    if cv.classes:
        table["actual"], table["predicted"] = (
            [cv.classes[k] for k in each] for each in (worst.y, worst.decisions)
        )
    if cv.classes and has_probabilities:
        table["chance of actual"] = worst.predictions[np.arange(len(worst)), worst.y]
    for name, column in worst.data.cells().columns.items():
        if name != target:
            table[input_heading(name, table)] = column.texts()
    caption = (
        f"These {len(worst)} of {len(cv):,} {unit}s make up {losses[order].sum() / (losses.sum() or 1):.0%} "
        f"of the {metric.row_loss_label}. Read them for wrong labels, and for what a "
        "person would know that no column says. Rows count from 0."
    )
    return Figure("worst_rows", f"The worst {unit}s", caption, table)


def error_outcome(
    found: ErrorAnalysis, settings: Settings, unit: str, has_probabilities: bool = True
) -> Outcome:
    """`unit` is what one of the rows is called, such as "CV row"."""
    cv, target = found.evaluation, str(settings.data.target)
    groups = by_group(cv, settings.errors.by, unit, has_probabilities)
    figures, plots = list(groups.figures), {}
    if found.confusion is not None:
        figures += confusion_figures(found.confusion, cv.classes, cv.threshold, unit)
    if found.calibration and has_probabilities:
        figures += [
            *precision_recall_figure(cv, unit),
            calibration_figure(found.calibration, cv.classes, unit),
        ]
    if found.residuals:
        figures.append(residual_figure(found.residuals, cv.predictions, target, unit))
    if len(cv.classes) == 2 and cv.y.any():
        curve = thinned_curve(cv)
        plots["plot_precision_recall"] = {name: curve[name] for name in ("recall", "precision")}
    return replace(groups, figures=(*figures, worst_rows(cv, target, unit, has_probabilities)), plots=plots)


def present(found: ErrorAnalysis, job: Job) -> Outcome:
    split, model = job.inputs["split"], job.inputs["select"].finalists[0].model
    outcome = error_outcome(found, job.settings, "CV row")
    drawn = boundary(split, model, found.evaluation.threshold, split.target.name)
    return replace(outcome, figures=(*drawn, *outcome.figures))
