"""The errors stage: how the chosen model goes wrong on CV rows."""

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.wording import input_heading
from trynext.numerics.metrics import decide
from trynext.numerics.scores import cross_entropy
from trynext.tasks.encoded import EncodedSplit
from trynext.tasks.supervised.boundary import boundary
from trynext.tasks.supervised.calibration import calibration
from trynext.tasks.supervised.confusion import confusion, precision_recall
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.supervised.residuals import residuals

WORST_ROWS = 20


def run(job: Job) -> Outcome:
    split: EncodedSplit = job.inputs["split"]
    selection: SupervisedSelection = job.inputs["select"]
    cv, chosen, threshold = split.cv, selection.finalists[0], selection.threshold
    predicted = chosen.cv_predictions
    target = split.target.name if split.target else "target"
    exhibits = [*boundary(split, chosen.model, threshold, target)]
    if cv.layout.classes:
        exhibits += confusion(cv, predicted, threshold)
        exhibits += precision_recall(cv, predicted, threshold)
        exhibits.append(calibration(cv, predicted))
    else:
        exhibits += residuals(cv, predicted, target)
    exhibits.append(worst_rows(split, predicted, threshold))
    return Outcome(exhibits=tuple(exhibits))


def worst_rows(split: EncodedSplit, predicted: Array, threshold: float) -> Exhibit:
    cv, classes = split.cv, split.cv.layout.classes
    losses = cross_entropy(cv.y, predicted) if classes else (predicted - cv.y) ** 2
    worst = np.argsort(-losses, kind="stable")[:WORST_ROWS]
    y, table = cv.y[worst], {"row": cv.row[worst].tolist()}
    if classes:
        table["actual"] = [classes[k] for k in y]
        table["predicted"] = [classes[k] for k in decide(predicted[worst], threshold)]
        table["chance of actual"] = predicted[worst, y]
    else:
        table |= {"actual": y, "predicted": predicted[worst]}
    cells = split.cells(cv.row[worst])
    for name, column in cells.columns.items():
        if split.target is None or name != split.target.name:
            table[input_heading(name, table)] = column.texts()
    caption = (
        f"These {len(worst)} of {len(cv):,} CV rows make up {losses[worst].sum() / (losses.sum() or 1):.0%} "
        f"of the {'log loss' if classes else 'squared error'}. Read them for wrong labels, and for what a "
        "person would know that no column says. Rows count from 0."
    )
    return Exhibit("worst_rows", "The worst CV rows", caption, table)
