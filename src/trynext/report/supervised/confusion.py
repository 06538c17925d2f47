"""The confusion matrix, the classes that are mixed up most, and the trade of precision for recall."""

from collections.abc import Iterator

import numpy as np

from trynext.arrays import Array
from trynext.diagnostics.from_predictions.confusion import operating_point, precision_recall_curve
from trynext.evaluation.evaluation import Evaluation
from trynext.formatting import counted
from trynext.report.figure import Bars, Figure, Heatmap, Points
from trynext.selection.threshold import best_f1_threshold

MATRIX_CLASSES = 30
CONFUSED_PAIRS = 10
CURVE_POINTS = 200


def confusion_figures(
    counts: Array, classes: tuple[str, ...], threshold: float, unit: str = "CV row"
) -> Iterator[Figure]:
    mistakes = counts - np.diag(counts.diagonal())
    yield _matrix(classes, counts, mistakes, threshold, unit)
    if len(classes) > 2:
        if mistakes.any():
            yield _pairs(classes, mistakes, unit)
        yield _by_class(classes, counts, unit)


def _matrix(classes: tuple[str, ...], counts: Array, mistakes: Array, threshold: float, unit: str) -> Figure:
    wrong, total = int(mistakes.sum()), int(counts.sum())
    caption = f"{wrong:,} of {total:,} {unit}s ({wrong / total:.1%}) get the wrong class."
    if len(classes) == 2:
        caption += (
            f" At threshold {threshold:.3g} the model misses {counts[1, 0]:,} of the {counts[1].sum():,} "
            f"rows of {classes[1]!r}, and raises {counted(int(counts[0, 1]), 'false alarm')}."
        )
    involved = mistakes.sum(axis=0) + mistakes.sum(axis=1)
    shown = np.sort(np.argsort(-involved, kind="stable")[:MATRIX_CLASSES])
    if len(shown) < len(classes):
        caption += f" Of {len(classes):,} classes, the {len(shown)} with the most mistakes are shown."
    table: dict = {
        "actual": [classes[i] for i in shown for _ in shown],
        "predicted": [classes[j] for _ in shown for j in shown],
        "rows": counts[np.ix_(shown, shown)].ravel(),
    }
    chart = Heatmap(
        x="predicted", y="actual", value="rows", x_label="Predicted class", y_label="Actual class"
    )
    return Figure("confusion_matrix", "Confusion matrix", caption, table, chart)


def _pairs(classes: tuple[str, ...], mistakes: Array, unit: str) -> Figure:
    either_way = np.triu(mistakes + mistakes.T)
    top = np.argsort(-either_way, axis=None, kind="stable")[
        : min(CONFUSED_PAIRS, np.count_nonzero(either_way))
    ]
    first, second = np.unravel_index(top, either_way.shape)
    rows = either_way[first, second]
    caption = (
        f"{classes[first[0]]!r} and {classes[second[0]]!r} are mixed up most, in "
        f"{rows[0] / mistakes.sum():.0%} of all mistakes. Look for a column that tells such a pair apart."
    )
    table = {"classes": [f"{classes[i]} and {classes[j]}" for i, j in zip(first, second, strict=True)]}
    chart = Bars(
        label="classes", value="rows", x_label=f"{unit[0].upper()}{unit[1:]}s of either taken for the other"
    )
    return Figure("confused_classes", "Most confused classes", caption, {**table, "rows": rows}, chart)


def _by_class(classes: tuple[str, ...], counts: Array, unit: str) -> Figure:
    right, actual, raised = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):  # a class that is absent, or never predicted, has no such score
        precision, recall = right / raised, right / actual
        f1 = np.where(actual, 2 * right / (actual + raised), np.nan)
    order = np.argsort(f1, kind="stable")
    weakest = order[0]
    caption = (
        f"Weakest first. Of {counted(int(actual[weakest]), unit)} of {classes[weakest]!r}, "
        f"the model finds {right[weakest]:,}."
    )
    columns = {f"{unit}s": actual, "precision": precision, "recall": recall, "F1": f1}
    table = {"class": [classes[k] for k in order], **{name: v[order] for name, v in columns.items()}}
    return Figure("class_scores", "Scores by class", caption, table)


def precision_recall_figure(cv: Evaluation, unit: str = "CV row") -> Iterator[Figure]:
    """Of two classes, with 0.5, the threshold of best F1 and the one in use marked on the curve."""
    actual, threshold = cv.y == 1, cv.threshold
    if len(cv.classes) != 2 or not actual.any():
        return
    curve = thinned_curve(cv).values()
    points = [("every threshold", *point) for point in zip(*curve, strict=True)]

    best, sentences = best_f1_threshold(cv), []
    for cut in dict.fromkeys((threshold, 0.5, best)):
        roles = ", ".join(
            role
            for role, value in (("in use", threshold), (f"best {unit.removesuffix('row')}F1", best))
            if cut == value
        )
        name, at = f"{cut:.3g} ({roles or 'default'})", operating_point(cv, cut)
        if at.flagged:
            points.append((f"threshold {name}", cut, at.recall, at.precision))
            sentences.append(
                f"At {name}: precision {at.precision:.0%}, recall {at.recall:.0%}, F1 {at.f1:.3f}."
            )
        else:
            sentences.append(f"At {name} no row is flagged.")
    caption = f"Finding {cv.classes[1]!r}, which is {actual.mean():.1%} of {unit}s. {' '.join(sentences)}"
    names = ("series", "threshold", "recall", "precision")
    table: dict = dict(zip(names, map(list, zip(*points, strict=True)), strict=True))
    chart = Points(
        x="recall",
        y="precision",
        series="series",
        joined=("every threshold",),
        extent=(-0.02, 1.02, 0, 1.03),
        x_label="Recall",
        y_label="Precision",
    )
    yield Figure("precision_recall", "Precision and recall", caption, table, chart)


def thinned_curve(cv: Evaluation) -> dict[str, list[float]]:
    """Even steps of both recall and rank, since either alone leaves a part of the curve bare."""
    ranking = precision_recall_curve(cv)
    by_recall = np.searchsorted(ranking.recall, np.linspace(0, 1, CURVE_POINTS))
    kept = np.union1d(by_recall, np.linspace(0, len(ranking.scores) - 1, CURVE_POINTS).astype(int))
    columns = {"threshold": ranking.scores, "recall": ranking.recall, "precision": ranking.precision}
    return {name: values[kept].tolist() for name, values in columns.items()}
