"""The learning curve as a figure, with the forecast drawn on from its last point."""

import numpy as np

from trynext.contracts.exhibit import Exhibit, Guide, Lines
from trynext.contracts.numerals import figure, number
from trynext.diagnostics.curve import Curve
from trynext.diagnostics.forecast import FACTORS, Outlook

ROUNDING = 1e-9  # a loss below this has no trend


def _trend(curve: Curve, label: str) -> str:
    train, cv = curve.score(curve.train), curve.score(curve.cv)
    ends = f"At {curve.sizes[-1]:,} rows, {label} is {figure(train[-1])} on train and {figure(cv[-1])} on CV."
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


def curve_exhibit(
    curve: Curve, label: str, outlook: Outlook | None = None, guides: tuple[Guide, ...] = (), remark: str = ""
) -> Exhibit:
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
    if outlook:
        gains = [outlook.gain(factor) for factor in FACTORS]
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
    return Exhibit(
        "learning_curve",
        "Learning curve",
        f"{remark} {_trend(curve, label)}".strip(),
        {"rows": sizes, "series": series, "value": curve.score(value), "low": band[0], "high": band[1]},
        chart,
    )
