"""What a selection shows: the leaderboard, ties, the subsample, the threshold and what was skipped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from trynext.diagnostics.from_predictions.confusion import operating_point
from trynext.evaluation.intervals import interval
from trynext.formatting import counted, number
from trynext.models.families import BASELINE, BLEND
from trynext.models.learner import Candidate
from trynext.report.advice import skipped_notes
from trynext.report.figure import Bars, Figure
from trynext.report.supervised.decision import decision_figures, decision_findings
from trynext.report.supervised.validation_curves import validation_curves
from trynext.selection.family_search import FamilySearch
from trynext.selection.scorer import Finalist, Scorer
from trynext.selection.successive_halving import SearchEvent
from trynext.selection.threshold import best_f1_threshold
from trynext.settings.decision import Decision
from trynext.settings.thresholds.selection import SelectionLimits
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Finding
from trynext.tasks.supervised.outcomes import SupervisedSelection
from trynext.tasks.supervised.select import PcaComparison, SelectResult


def _settings(candidate: Candidate) -> str:
    """Such as "degree 2, lambda 0.1", or "70% boosted_trees + 30% linear", whose members have rows too."""
    if candidate.model == BLEND:
        return " + ".join(
            f"{member['weight']:.0%} {member['model']}" for member in candidate.params["members"]
        )
    return ", ".join(
        f"{k} {v:g}" if isinstance(v, float) else f"{k} {v}"
        for k, v in candidate.params.items()
        if k != "calibration"
    )


def _columns(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {key: [row[key] for row in rows] for key in rows[0]}


def leaderboard(scorer: Scorer, finalists: Sequence[Finalist], baseline: Finalist) -> Figure:
    """Each finalist beside the chosen one, by a paired interval on the same CV rows."""
    chosen, rows = finalists[0], list[dict[str, Any]]()
    for finalist in (*finalists, baseline):
        candidate, lead = finalist.candidate, scorer.lead(chosen, finalist)
        own = interval(scorer.evaluation(finalist).score(), scorer.cv.data.group)
        standing = "behind" if lead.low > 0 else "ahead" if lead.high < 0 else "tie"
        rows.append(
            {
                "model": candidate.model,
                "settings": _settings(candidate),
                "train": candidate.train,
                "cv": candidate.cv,
                "low": max(own.low, 0.0),
                "high": min(own.high, scorer.metric.highest),
                "behind_by": lead.value,
                "behind_low": lead.low,
                "behind_high": lead.high,
                "standing": "chosen" if finalist is chosen else standing,
            }
        )
    caption = f"{chosen.candidate.model} has a CV {scorer.metric.label} of {number(chosen.candidate.cv)}. "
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
    chart = Bars(label="model", value="cv", low="low", high="high", x_label=f"CV {scorer.metric.label}")
    return Figure("leaderboard", "Leaderboard", caption, _columns(rows), chart)


def subsample_figures(families: Sequence[FamilySearch]) -> tuple[Figure, ...]:
    """How the families did on a sample, if they had to meet on one."""
    ran = sorted(((e, e.subsample) for e in families if e.subsample), key=lambda pair: pair[1].loss)
    if not ran:
        return ()
    rows = [
        {
            "model": family.label,
            "best settings": _settings(subsample.best.finalist.candidate),
            "cv": subsample.best.finalist.candidate.cv,
            "candidates on the sample": len(subsample.candidates),
            "candidates on all rows": len((family.first_fold or family.full).candidates),
        }
        for family, subsample in ran
    ]
    caption = (
        f"To save work the families were first compared on {len(ran[0][1].train):,} training rows, "
        f"where {ran[0][0].label} led."
    )
    return (Figure("subsample_trials", "Trials on a sample", caption, _columns(rows)),)


def threshold_figures(scorer: Scorer, chosen: Finalist, rule: str | float) -> tuple[Figure, ...]:
    """The threshold in use beside the others that one might use, for two classes."""
    cv = scorer.evaluation(chosen)
    if len(cv.classes) != 2:
        return ()
    best, used = best_f1_threshold(cv), chosen.threshold
    options = {"even odds": 0.5, "best CV F1": best, "flag every row": 0.0}
    if not isinstance(rule, str):
        reason = "select.threshold sets it"
        options = options if used == 0.5 else {"select.threshold": used, **options}
    elif used == best:
        reason = "it has the best F1 on CV rows"
    elif scorer.threshold_rule == "auto":
        reason = "no threshold has an F1 clearly above that of flagging every row"
    else:
        reason = f"it is then the likelier class. For the best CV F1, at {best:.3g}, set select.threshold=f1"
    rows = []
    for name, threshold in options.items():
        at = operating_point(cv, threshold)
        scores = {"precision": at.precision, "recall": at.recall, "f1": at.f1, "accuracy": at.accuracy}
        rows.append(
            {"rule": name, "threshold": threshold, **scores, "in use": "yes" if threshold == used else ""}
        )
    positive = cv.classes[1]
    caption = f"A row is called {positive!r} from a probability of {used:.3g}, because {reason}."
    return (Figure("threshold", "The threshold", caption, _columns(rows)),)


def _event_note(event: SearchEvent) -> str:
    family, leader = event.family, event.leader or event.family
    if event.kind == "too_costly":
        return (
            f"Skipped {family.label}: on this table even a trial on"
            f" {SelectionLimits.FEWEST_SUBSAMPLE_ROWS} rows would cost"
            f" more than the budget had left. Raise select.effort, or set model={family.name}."
        )
    if event.kind == "not_separable":
        return (
            f"Skipped {family.name}. On {len(family.full.train):,} training rows it seldom adds to the "
            f"other families unless the classes are nearly separable. Set model={family.name} to try it."
        )
    if event.kind == "widened":
        added = dict.fromkeys(f"{key} {value}".removesuffix(".0") for key, value in event.added)
        return (
            f"The best of {family.label} lay at the edge of its grid, so the grid was widened to "
            f"{', '.join(added) or 'new combinations'}."
        )
    if event.kind == "first_fold_only":
        assert family.first_fold and leader.first_fold
        own, ahead = (
            number(each.best.finalist.candidate.cv) for each in (family.first_fold, leader.first_fold)
        )
        return (
            f"Tried {family.label} on the first fold only: its CV {family.full.scorer.metric.label} there "
            f"was {own}, against {ahead} for {leader.label}."
        )
    assert family.subsample and leader.subsample
    rows = len(family.subsample.train)
    if event.kind == "dropped":
        own, ahead = (
            number(each.best.finalist.candidate.cv) for each in (family.subsample, leader.subsample)
        )
        return (
            f"Dropped {family.label} after {rows:,} rows: its CV {family.full.scorer.metric.label} "
            f"was {own}, against {ahead} for {leader.label}."
        )
    place = "led" if family is leader else f"was behind {leader.label}"
    return (
        f"Tried {family.label} on {rows:,} rows only. It {place} there, and all rows "
        "would cost more than the budget had left. Raise select.effort to include it."
    )


def _pca_figure(found: PcaComparison, chosen: Candidate, label: str) -> Figure:
    gain, components, raw = found.gain, found.components, found.raw
    low, high = (-gain.high, -gain.low) if gain.high < 0 else (gain.low, gain.high)
    bounds = f"({number(low, 2)} to {number(high, 2)})"
    if gain.high < 0:
        reading = f"PCA makes CV {label} worse by {number(-gain.value, 2)} {bounds}"
        reading += ". Set pca.before_model=false." if found.is_costly else ", which is too little to matter."
    elif gain.low > 0:
        reading = f"PCA improves CV {label} by {number(gain.value, 2)} {bounds}."
    else:
        reading = f"PCA ties with the raw features: its gain is {number(gain.value, 2)} {bounds}."
    width = len(components.mean)
    table: dict = {
        "features": ["principal components", "raw"],
        "count": [components.k, width],
        "variance retained": [float(components.retained[components.k - 1]), 1.0],
        "model": [chosen.model, raw.model],
        f"train {label}": [chosen.train, raw.train],
        f"CV {label}": [chosen.cv, raw.cv],
    }
    caption = f"{counted(width, 'feature')} became {counted(components.k, 'component')}. {reading}"
    return Figure("pca_or_raw", "PCA beside the raw features", caption, table)


def _fold_notes(result: SelectResult, job: Job) -> Iterator[str]:
    asked, cv = job.settings.split.folds, result.choice.scorer.cv.data
    if result.folds > 1:
        how = (
            "each predicted from older rows"
            if cv.time is not None
            else "each predicted by a fit that left it out"
        )
        yield (
            f"CV scores come from {result.folds} folds, the first of which is split.csv's: {len(cv):,} rows,"
            f" {how}."
        )
    if asked != "auto" and result.folds < asked:
        large = job.inputs["split"].whole is not None
        reason = "a streamed table keeps a single CV part" if large else "the rows cannot make more"
        yield f"Used {counted(result.folds, 'fold')}, not the {asked} of split.folds: {reason}."


def present(result: SelectResult, job: Job) -> SupervisedSelection:
    choice = result.choice
    scorer, chosen = choice.scorer, choice.finalists[0]
    if isinstance(rule := scorer.threshold_rule, Decision):
        cv = scorer.evaluation(chosen)
        thresholds, findings = tuple(decision_figures(cv, rule)), list(decision_findings(cv, rule))
    else:
        thresholds, findings = threshold_figures(scorer, chosen, job.settings.select.threshold), []
    figures = [
        leaderboard(scorer, choice.finalists, choice.baseline),
        *thresholds,
        *validation_curves(choice.families),
        *subsample_figures(choice.families),
    ]
    if result.pca:
        figures.insert(0, _pca_figure(result.pca, chosen.candidate, scorer.metric.label))
        findings.append(Finding("pca", (), figures[0].caption, urgent=result.pca.is_costly))
    grids = dict.fromkeys(
        note for family in choice.families for note in family.learner.notes(family.full.train)
    )
    events = dict.fromkeys(map(_event_note, choice.events))
    notes = (*_fold_notes(result, job), *skipped_notes(choice.unsupported), *grids, *events)
    return replace(
        SupervisedSelection.of(choice), figures=tuple(figures), notes=notes, findings=tuple(findings)
    )
