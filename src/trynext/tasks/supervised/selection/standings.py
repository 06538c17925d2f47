"""What a selection shows: the leaderboard with its ties, the heats, and the threshold."""

from collections.abc import Sequence
from typing import Any

from trynext.contracts.exhibit import Bars, Exhibit
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Candidate
from trynext.models.families import BASELINE, BLEND
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import decide
from trynext.tasks.supervised.outcomes import Finalist
from trynext.tasks.supervised.selection.entrants import Entrant
from trynext.tasks.supervised.selection.judge import Judge


def settings_of(candidate: Candidate) -> str:
    """Such as "degree 2, lambda 0.1", or "70% boosted_trees + 30% linear", whose members have rows too."""
    if candidate.model == BLEND:
        return " + ".join(
            f"{member['weight']:.0%} {member['model']}" for member in candidate.params["members"]
        )
    return ", ".join(
        f"{k} {v:g}" if isinstance(v, float) else f"{k} {v}" for k, v in candidate.params.items()
    )


def _columns(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {key: [row[key] for row in rows] for key in rows[0]}


def leaderboard(judge: Judge, finalists: Sequence[Finalist], baseline: Finalist) -> Exhibit:
    """Each finalist beside the chosen one, by a paired interval on the same CV rows."""
    chosen, rows = finalists[0], list[dict[str, Any]]()
    for finalist in (*finalists, baseline):
        candidate, lead = finalist.candidate, judge.lead(chosen, finalist)
        own = interval(judge.score(finalist), judge.cv.unit)
        standing = "behind" if lead.low > 0 else "ahead" if lead.high < 0 else "tie"
        rows.append(
            {
                "model": candidate.model,
                "settings": settings_of(candidate),
                "train": candidate.train,
                "cv": candidate.cv,
                "low": max(own.low, 0.0),
                "high": min(own.high, 1.0) if judge.metric.higher_is_better else own.high,
                "behind_by": lead.value,
                "behind_low": lead.low,
                "behind_high": lead.high,
                "standing": "chosen" if finalist is chosen else standing,
            }
        )
    caption = f"{chosen.candidate.model} has a CV {judge.metric.label} of {number(chosen.candidate.cv)}. "
    if ties := [row["model"] for row in rows[:-1] if row["standing"] == "tie"]:
        caption += f"It ties with {', '.join(ties)}: the CV rows cannot tell them apart. "
    elif len(finalists) > 1 and rows[1]["standing"] == "behind":
        caption += f"It is clearly ahead of the runner-up, {rows[1]['model']}. "
    if len(finalists) > 1 and rows[1]["behind_by"] < 0:
        caption += (
            f"It was preferred to {rows[1]['model']} ({number(rows[1]['cv'])}), whose lead is too slight, or "
            "rests on too much certainty, to outweigh a simpler or safer model. "
        )
    beats = "beats" if rows[-1]["standing"] == "behind" else "does not clearly beat"
    caption += f"It {beats} the {BASELINE} baseline ({number(baseline.candidate.cv)})."
    chart = Bars(label="model", value="cv", low="low", high="high", x_label=f"CV {judge.metric.label}")
    return Exhibit("leaderboard", "Leaderboard", caption, _columns(rows), chart)


def heats(entrants: Sequence[Entrant]) -> tuple[Exhibit, ...]:
    """How the families did on a sample, if they had to meet on one."""
    ran = sorted(((e, e.heat) for e in entrants if e.heat), key=lambda pair: pair[1].loss)
    if not ran:
        return ()
    rows = [
        {
            "model": entrant.label,
            "best settings": settings_of(heat.best.finalist.candidate),
            "cv": heat.best.finalist.candidate.cv,
            "candidates on the sample": len(heat.candidates),
            "candidates on all rows": len(entrant.final.candidates),
        }
        for entrant, heat in ran
    ]
    caption = (
        f"To save work the families first met on {len(ran[0][1].train):,} training rows, "
        f"where {ran[0][0].label} led."
    )
    return (Exhibit("heats", "Trials on a sample", caption, _columns(rows)),)


def thresholds(judge: Judge, chosen: Finalist) -> tuple[Exhibit, ...]:
    """The threshold in use beside the others that one might use, for two classes."""
    if len(judge.cv.layout.classes) != 2:
        return ()
    best, used = judge.best_f1_threshold(chosen.cv_predictions), chosen.threshold
    options = {"even odds": 0.5, "best CV F1": best, "flag every row": 0.0}
    if not isinstance(judge.rule, str):
        reason = "select.threshold sets it"
        options = options if used == 0.5 else {"select.threshold": used, **options}
    elif used == best:
        reason = "it has the best F1 on CV rows"
    elif judge.seeks_f1:
        reason = "no threshold has an F1 clearly above that of flagging every row"
    else:
        reason = f"it is then the likelier class. For the best CV F1, at {best:.3g}, set select.threshold=f1"
    actual, rows = judge.cv.y == 1, []
    for rule, threshold in options.items():
        flagged = decide(chosen.cv_predictions, threshold) == 1
        measures = {"precision": scores.precision, "recall": scores.recall, "f1": scores.f1}
        rows.append(
            {
                "rule": rule,
                "threshold": threshold,
                **{name: measure(actual, flagged).value for name, measure in measures.items()},
                "accuracy": float((flagged == actual).mean()),
                "in use": "yes" if threshold == used else "",
            }
        )
    positive = judge.cv.layout.classes[1]
    caption = f"A row is called {positive!r} from a probability of {used:.3g}, because {reason}."
    return (Exhibit("threshold", "The threshold", caption, _columns(rows)),)
