"""The threshold that `decision.*` chose, what it does on CV rows, and a promise that cannot be made."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from trynext.evaluation import scores
from trynext.evaluation.decision_metrics import decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.report.figure import Figure
from trynext.selection.decision import promise
from trynext.selection.threshold import best_f1_threshold
from trynext.settings.decision import Decision
from trynext.tasks.outcomes import Finding


def _operating_point(cv: Evaluation, decision: Decision) -> dict[str, float]:
    actual, flagged, weight = cv.y == 1, cv.decisions == 1, cv.data.weight
    counted = 1.0 if weight is None else weight
    point = {
        "precision": scores.precision(actual, flagged, counted).value,
        "recall": scores.recall(actual, flagged, counted).value,
        "share flagged": float(np.average(flagged, weights=weight)),
    }
    if decision.key == "miss_cost":
        point[decision_metric(decision).label] = cv.score(decision_metric(decision)).value
    return point


def _reason(cv: Evaluation, decision: Decision) -> str:
    if decision.key == "miss_cost":
        if math.isclose(cv.threshold, expected := 1 / (1 + decision.value)):
            return f"that is where flagging starts to pay, if a miss costs {decision.value:g} false alarms"
        return (
            f"that was clearly cheaper on CV rows than the {expected:.3g} which would suit calibrated"
            " probabilities"
        )
    if not promise(cv, decision).is_kept:
        return f"that comes nearest to {decision}"
    side = "at most" if decision.key == "share" else "at least"
    return (
        f"new rows should then have a {'flagged ' * (decision.key == 'share')}{decision.key} of {side}"
        f" {decision.value:g}, with about 95% confidence. A refit moves the threshold so as to flag"
        f" as many rows. The {decision_metric(decision).label} that compares"
        " models has no such margin, so it is a little higher than this threshold gives"
    )


def decision_figures(cv: Evaluation, decision: Decision) -> tuple[Figure, ...]:
    options = {str(decision): cv.threshold, "even odds": 0.5, "best CV F1": best_f1_threshold(cv)}
    rows: list[dict[str, Any]] = [
        {
            "rule": name,
            "threshold": threshold,
            **_operating_point(replace(cv, threshold=threshold), decision),
            "in use": "yes" if name == str(decision) else "",
        }
        for name, threshold in (options | {"flag every row": 0.0}).items()
    ]
    caption = (
        f"A row is called {cv.classes[1]!r} from a probability of {cv.threshold:.3g},"
        f" because {_reason(cv, decision)}."
    )
    table = {name: [row[name] for row in rows] for name in rows[0]}
    return (Figure("threshold", "The threshold", caption, table),)


def decision_findings(cv: Evaluation, decision: Decision) -> tuple[Finding, ...]:
    if decision.key == "miss_cost" or (nearest := promise(cv, decision)).is_kept:
        return ()
    bound = (math.ceil if decision.key == "share" else math.floor)(1000 * nearest.bound) / 1000
    message = (
        f"{decision} cannot be promised: on these {len(cv):,} CV rows no threshold reaches it with 95%"
        f" confidence. The threshold in use comes nearest, and promises {bound:g}. Ask for that, add rows, or"
        " improve the model."
    )
    return (Finding("decision", (), message, urgent=True),)
