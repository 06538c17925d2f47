"""The model beside naive forecasts, in words and as a plot of error over time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.from_predictions.time_baselines import CALENDAR, DAY, NaiveForecast, TimeBaselines
from trynext.formatting import format_score
from trynext.report.figure import Bars, Figure, Lines, interval_columns
from trynext.tasks.outcomes import Advice, Finding
from trynext.tasks.supervised.assessment import Assessment

MOST_POINTS, ROWS_OF_A_POINT = 30, 10
MODEL = "the model"


def named(naive: TimeBaselines, forecast: NaiveForecast) -> str:
    """Such as "each store's last value"."""
    ago = f"a {forecast.season}" if naive.is_date else forecast.season
    what = {"mean": "mean", "last": "last value", "season": f"value {ago} ago", "previous": "previous value"}
    return (
        f"each {' and '.join(naive.entity)}'s {what[forecast.rule]}"
        if naive.entity
        else f"the {what[forecast.rule]}"
    )


def _score(forecast: NaiveForecast) -> str:
    return format_score(forecast.evaluation.score().value)


def best_in_words(assessment: Assessment) -> str:
    """ "" unless the split is by time."""
    naive = assessment.naive
    return f"{named(naive, naive.best)} scores {_score(naive.best)}" if naive else ""


def losing_headline(assessment: Assessment) -> str:
    """ "" unless a naive forecast does at least as well as the model."""
    if not (naive := assessment.naive) or not assessment.loses_to_naive:
        return ""
    model = assessment.experiment.evaluation
    return (
        f"{'Worse' if naive.best.gain.low > 0 else 'No better'} than {named(naive, naive.best)}:"
        f" CV {model.metric.label} is {format_score(model.score().value)} against {_score(naive.best)}"
    )


def findings(assessment: Assessment) -> Iterator[Finding]:
    naive, model = assessment.naive, assessment.experiment.evaluation
    if naive is None or naive.best.gain.high < 0 or assessment.fit.is_exact:
        return
    others = ", ".join(f"{named(naive, each)} {_score(each)}" for each in naive.forecasts)
    message = (
        f"The model is {'worse than' if naive.best.gain.low > 0 else 'not clearly better than'} a naive"
        f" forecast from the same rows. In CV {model.metric.label} it scores"
        f" {format_score(model.score().value)}; {others}."
    )
    yield Finding("baseline", naive.entity, message, urgent=naive.best.gain.low > 0)


def advice(assessment: Assessment) -> Iterator[Advice]:
    """Steps that no setting takes."""
    naive, label = assessment.naive, assessment.experiment.metric.label
    if naive is None:
        return
    reached = max([0.0, *(each.gain.value for each in assessment.advised), assessment.feature_gain.value])
    if assessment.fit.matters(naive.best.gain) and naive.best.gain.value - reached > assessment.fit.margin:
        detail = f"Its CV {label} is {_score(naive.best)}, which no step that was tried reaches."
        yield Advice(f"Predict {named(naive, naive.best)}, or the change from it", detail=detail)
    beyond = naive.previous.gain.value - max(reached, naive.best.gain.value)
    if naive.previous.gain.low > 0 and beyond > assessment.fit.margin:
        yield Advice(
            f"Add {named(naive, naive.previous)} as a column, if you predict one step ahead",
            detail=f"It alone has a CV {label} of {_score(naive.previous)}, but needs fresh targets.",
        )


def _stretches(time: Array) -> list[Array]:
    """The rows in consecutive stretches of time, oldest first. None cuts through a time."""
    count = int(np.clip(len(time) // ROWS_OF_A_POINT, 2, MOST_POINTS))
    stretch = np.searchsorted(np.sort(time), time) * count // len(time)
    return [np.flatnonzero(stretch == each) for each in np.unique(stretch)]


def _axis(times: Array, is_date: bool, column: str) -> tuple[Array, str]:
    if not is_date:
        return times, column
    if np.ptp(times) > 2.5 * CALENDAR["year"]:
        return 1970 + times / (365.2425 * DAY), "year"
    first = times.min() // DAY
    return times / DAY - first, f"days since {np.datetime64(int(first), 'D')}"


def _over_time(assessment: Assessment, naive: TimeBaselines) -> Iterator[Figure]:
    model = assessment.experiment.evaluation
    assert model.data.time is not None
    stretches = _stretches(model.data.time)
    if len(stretches) < 2:
        return
    starts = np.array([model.data.time[rows].min() for rows in stretches])
    x, x_label = np.arange(1, len(starts) + 1), "stretch of time"  # a dropped column is written nowhere
    if (column := str(assessment.experiment.settings.split.time)) in model.data.table.columns:
        x, x_label = _axis(starts, naive.is_date, column)
    series = {MODEL: model} | {named(naive, each): each.evaluation for each in naive.forecasts}
    scores = np.array([[each[rows].score().value for rows in stretches] for each in series.values()])
    table: dict[str, Any] = {
        "forecast": np.repeat(list(series), len(x)).tolist(),
        "time": np.tile(x, len(series)),
        "rows": [len(rows) for rows in stretches] * len(series),
        "score": scores.ravel(),
    }
    if naive.is_date:
        table["from"] = np.datetime_as_string(starts.astype("datetime64[s]"), "auto").tolist() * len(series)
    ahead = sum(model.metric.loss(ours) < model.metric.loss(theirs) for ours, theirs in scores[:2].T)
    caption = (
        f"The model beats {named(naive, naive.best)} in {ahead} of {len(x)} stretches of the CV rows."
        " All lines are predicted from the same earlier rows."
    )
    labels = {"x_label": x_label, "y_label": f"CV {model.metric.label}"}
    chart = Lines(x="time", y="score", series="forecast", dashed=tuple(series)[1:], **labels)  # type: ignore[arg-type]
    yield Figure("error_over_time", "Error over time", caption, table, chart)


def figures(assessment: Assessment) -> list[Figure]:
    if (naive := assessment.naive) is None:
        return []
    model = assessment.experiment.evaluation
    every = {MODEL: model} | {named(naive, each): each.evaluation for each in naive.forecasts}
    caption = (
        f"Without a model, {best_in_words(assessment)}, the best of the naive forecasts. A last value is the"
        f" newest among the training rows. With fresh targets at each step, {named(naive, naive.previous)}"
        f" would score {_score(naive.previous)}."
    )
    table = {"forecast": list(every), **interval_columns(each.estimate() for each in every.values())}
    chart = Bars(label="forecast", value="value", low="low", high="high", x_label=f"CV {model.metric.label}")
    return [
        Figure("time_baselines", "Against naive forecasts", caption, table, chart),
        *_over_time(assessment, naive),
    ]
