"""The learning curve as a figure, with the forecast drawn on from its last point."""

from typing import Any

import numpy as np

from trynext.diagnostics.by_refitting.curve import Curve
from trynext.diagnostics.by_refitting.forecast import FACTORS, Extrapolation
from trynext.formatting import format_score, number
from trynext.report.figure import Figure, Guide, Lines
from trynext.settings.thresholds import ROUNDING


def _trend(curve: Curve, label: str) -> str:
    train, cv = curve.score(curve.train), curve.score(curve.cv)
    ends = (
        f"At {curve.sizes[-1]:,} rows, {label} is {format_score(train[-1])}"
        f" on train and {format_score(cv[-1])} on CV."
    )
    if len(curve.sizes) < 2 or curve.cv.max() < ROUNDING:
        return ends
    point = min(curve.nearest(0.5), len(curve.sizes) - 2)
    fall = curve.fall_from(point)
    change = "improved" if fall.value >= 0 else "worsened"
    doubt = ", which is within the noise" if fall.low <= 0 <= fall.high else ""
    return (
        f"{ends} Since {curve.sizes[point]:,} rows, the CV score has {change} by"
        f" {number(abs(fall.value), 2)}{doubt}."
    )


def learning_curve_figure(
    curve: Curve,
    label: str,
    extrapolation: Extrapolation | None = None,
    guides: tuple[Guide, ...] = (),
    remark: str = "",
) -> Figure:
    """`label` names the metric, and `remark` opens the caption."""
    lines = {
        "train": (
            curve.sizes,
            curve.train,
            curve.train - curve.train_margin,
            curve.train + curve.train_margin,
        ),
        "CV": (curve.sizes, curve.cv, curve.cv - curve.cv_margin, curve.cv + curve.cv_margin),
    }
    if extrapolation:
        gains = [extrapolation.gain(factor) for factor in FACTORS]
        falls = np.array([[0, 0, 0], *([gain.value, gain.high, gain.low] for gain in gains)])
        ahead = curve.cv[-1] - falls
        lines["CV forecast"] = (
            curve.sizes[-1] * np.array([1, *FACTORS]),
            ahead[:, 0],
            ahead[:, 1],
            ahead[:, 2],
        )
    sizes, value, best, worst = (np.concatenate(column) for column in zip(*lines.values(), strict=True))
    band = np.sort(curve.score(np.clip([best, worst], 0, 1 if curve.higher_is_better else None)), axis=0)
    series = [name for name, line in lines.items() for _ in line[0]]
    chart = Lines(
        x="rows",
        y="value",
        series="series",
        low="low",
        high="high",
        log_x=True,
        dashed=("CV forecast",),
        guides=guides,
        x_label="Training rows",
        y_label=label,
    )
    return Figure(
        "learning_curve",
        "Learning curve",
        f"{remark} {_trend(curve, label)}".strip(),
        {"rows": sizes, "series": series, "value": curve.score(value), "low": band[0], "high": band[1]},
        chart,
    )


NO_FORECAST = {
    "few_points": "the curve has too few rows or points",
    "unscored": "some points of the curve cannot be scored",
    "exact": "the error has already reached zero",
    "rising": "the CV error rose as rows were added",
    "failed_back_test": "the curve's earlier points do not predict its last one",
    "noisy": "the curve is too noisy",
}


def curve_plot(curve: Curve) -> dict[str, dict[str, Any]]:
    return {
        "plot_learning_curve": {
            "rows": curve.sizes,
            "train": curve.score(curve.train),
            "CV": curve.score(curve.cv),
        }
    }
