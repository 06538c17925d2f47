"""The hypothesis itself, drawn where it takes no more than two columns."""

from collections.abc import Callable, Iterator

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, Number
from trynext.data.table import Column, Table
from trynext.evaluation.metric import decide
from trynext.models.learner import Model
from trynext.report.figure import Figure, Points
from trynext.tasks.tabular.outcomes import TableSplit

STEPS = 120  # along each axis
MOST_CURVES = 6
MOST_CLASSES = 12
BANDS = 5

Hypothesis = Callable[[dict[str, Array]], Array]


def boundary(split: TableSplit, model: Model, threshold: float, target: str) -> Iterator[Figure]:
    """For one or two numbers, or a number and a category."""
    formats = {form.name: form for form in split.encoder.formats}
    schema = split.encoder.schema
    if len(formats) > 2 or not schema.numbers or schema.vocabularies or len(schema.classes) > MOST_CLASSES:
        return
    is_derived = schema.added or len(schema.numbers) + len(schema.categories) > len(formats)
    if is_derived or any(form.kind == "date" for form in formats.values()):  # a column of several features
        return
    if any(form.name not in formats for form in model.source_formats()):
        return
    if any(formats[category.column].kind != "string" for category in schema.categories):
        return
    levels = {category.name: category.levels for category in schema.categories}

    def hypothesis(values: dict[str, Array]) -> Array:
        table = Table({name: Column(formats[name], v, levels.get(name, ())) for name, v in values.items()})
        return model.predict(split.encoder.encode(table))

    complete = split.cv[np.flatnonzero(~np.isnan(split.cv.numbers).any(axis=1))]
    cv = complete[shown_rows(len(complete))]
    if not len(cv):
        return
    if len(schema.numbers) == 2:
        yield _regions(cv, hypothesis, threshold, target)
    else:
        yield _curves(cv, hypothesis, target)


def _steps(number: Number, values: Array) -> Array:
    low, high = min(number.low, values.min()), max(number.high, values.max())
    margin = 0.03 * (high - low or 1)
    return np.linspace(low - margin, high + margin, STEPS)


def _regions(cv: Features, hypothesis: Hypothesis, threshold: float, target: str) -> Figure:
    across, up = cv.schema.numbers
    xs, ys = _steps(across, cv.numbers[:, 0]), _steps(up, cv.numbers[:, 1])
    predicted = hypothesis({across.name: np.tile(xs, STEPS), up.name: np.repeat(ys, STEPS)})
    own = hypothesis({across.name: cv.numbers[:, 0], up.name: cv.numbers[:, 1]})
    if names := cv.schema.classes:
        regions, actual, placed = decide(predicted, threshold), cv.y, decide(own, threshold)
        name, title, colours = "decision_boundary", "Decision boundary", "class"
    else:
        edges = np.unique(np.quantile(cv.y, np.arange(1, BANDS) / BANDS))
        names = (*(f"up to {edge:.6g}" for edge in edges), f"over {edges[-1]:.6g}")
        regions, actual, placed = (np.searchsorted(edges, values) for values in (predicted, cv.y, own))
        name, title, colours = "fitted_surface", "Fitted surface", f"range of {target!r}"
    caption = (
        f"The background is the predicted {colours}, and dots are CV rows in their actual one. "
        f"{np.mean(actual == placed):.0%} of the dots lie on their own colour."
    )
    table: dict = {"x": cv.numbers[:, 0], "y": cv.numbers[:, 1], "actual": [names[k] for k in actual]}
    chart = Points(
        x="x",
        y="y",
        series="actual",
        regions=regions.reshape(STEPS, STEPS),
        region_names=names,
        extent=(float(xs[0]), float(xs[-1]), float(ys[0]), float(ys[-1])),
        x_label=across.name,
        y_label=up.name,
    )
    return Figure(name, title, caption, table, chart)


def _curves(cv: Features, hypothesis: Hypothesis, target: str) -> Figure:
    (number,), classes = cv.schema.numbers, cv.schema.classes
    xs = _steps(number, cv.numbers[:, 0])
    inputs = {"model": {number.name: xs}}
    for category in cv.schema.categories:
        inputs = {
            f"{category.name} = {level or '(blank)'}": {number.name: xs, category.name: np.full(STEPS, code)}
            for code, level in enumerate(category.levels[:MOST_CURVES])
        }
    curves = {label: hypothesis(values) for label, values in inputs.items()}
    dots, y_label = len(cv), target
    caption = (
        f"The predicted {target!r} at each {number.name!r}, drawn through CV rows that the fit never saw."
    )
    if len(classes) == 2:
        curves, y_label = {label: p[:, 1] for label, p in curves.items()}, f"Chance of {classes[1]!r}"
        caption = f"The prediction at each {number.name!r}. CV rows of {classes[1]!r} are at 1, others at 0."
    elif classes:
        label, chances = next(iter(curves.items()))
        curves, dots, y_label = dict(zip(classes, chances.T, strict=True)), 0, "Chance of each class"
        where = f", where {label}" if cv.schema.categories else ""
        caption = f"At each {number.name!r}, the highest curve is the predicted class{where}."
    table: dict = {
        "series": ["CV rows"] * dots + [label for label in curves for _ in xs],
        "x": np.concatenate([cv.numbers[:dots, 0], *[xs] * len(curves)]),
        "y": np.concatenate([cv.y[:dots], *curves.values()]),
    }
    chart = Points(x="x", y="y", series="series", joined=tuple(curves), x_label=number.name, y_label=y_label)
    return Figure("fitted_curve", "Fitted curve", caption, table, chart)


SHOWN_ROWS = 1000


def shown_rows(count: int) -> Array:
    return np.linspace(0, count - 1, min(count, SHOWN_ROWS)).astype(int)
