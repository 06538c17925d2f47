"""How far the detector can be trusted, and what to try next."""

from collections import Counter

import numpy as np

from trynext.contracts.job import Job
from trynext.contracts.numerals import spelled
from trynext.contracts.outcomes import Advice, Diagnosis
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted, listed
from trynext.models.anomaly.density import SAMPLE_ROWS
from trynext.tasks.anomaly.classifier import contest
from trynext.tasks.anomaly.judge import Judge, is_labelled
from trynext.tasks.anomaly.outcomes import AnomalyErrors, AnomalySelection, AnomalySplit

# With fewer CV anomalies than this, epsilon and every score rest on a handful of rows.
FEW_ANOMALIES = 20
NEARLY_PERFECT = 0.995


def _without_labels(settings: Settings, split: AnomalySplit, selection: AnomalySelection) -> Diagnosis:
    density, rate = selection.density, settings.anomaly.false_alarm_rate
    parts = (split.train[:SAMPLE_ROWS], split.cv)
    flagged = [rows[density.score(rows) > selection.threshold] for rows in parts]
    causes = Counter(density.names[j] for rows in flagged for j in density.surprises(rows).argmax(axis=1))
    seen = sum(map(len, parts))
    evidence = (
        f"With no labelled anomalies to judge by, epsilon is set to flag up to {100 * rate:g}% of rows like"
        f" these, and flags {causes.total() / seen:.1%} of the training and CV rows."
    )
    if causes:
        headline = f"The strangest {100 * rate:g}% of rows are flagged"
        evidence += f" They are most often strange in {listed([name for name, _ in causes.most_common(3)])}."
        detail = "Start from outputs/flagged.csv. With --target, F1 chooses epsilon and precision is known."
        advice = Advice("Label some rows as anomalies or not", detail=detail)
    else:
        headline = f"No row is flagged at a false-alarm rate of {100 * rate:g}%"
        # Rows that tie for strangest are flagged together or not at all.
        score = np.concatenate([density.score(rows) for rows in parts])
        needed = 1.5 * np.mean(score == score.max())
        overrides = spelled({"anomaly.false_alarm_rate": min(float(f"{max(needed, 2 * rate):.2g}"), 0.5)})
        detail = f"The strangest row and any that tie with it are more than {100 * rate:g}% of the rows."
        advice = Advice("Allow more false alarms, or get more rows", overrides=overrides, detail=detail)
    return Diagnosis(headline=headline, evidence=evidence, advice=(advice,))


def _conclusion(judge: Judge, selection: AnomalySelection, share: float) -> tuple[str, str]:
    found = judge.estimates(selection.cv_scores, selection.threshold)
    precision, ranking = found["precision"].value, found["average_precision"]
    headline = (
        f"It finds {found['recall'].value:.0%} of anomalies, and {precision:.0%} of its alarms are real"
    )
    if found["roc_auc"].low <= 0.5:
        headline = "The anomalies do not clearly stand out in these features"
    evidence = (
        f"On CV rows with {counted(int(judge.actual.sum()), 'anomaly', 'anomalies')}, weighted to the file's"
        f" share of {share:.1%}, precision is {precision:.2f} ({found['precision_unweighted'].value:.2f}"
        f" unweighted) and average precision {ranking.value:.2f} ({ranking.low:.2f} to {ranking.high:.2f})."
    )
    return headline, evidence


def run(job: Job) -> Diagnosis:
    split: AnomalySplit = job.inputs["split"]
    selection: AnomalySelection = job.inputs["select"]
    errors: AnomalyErrors = job.inputs["errors"]
    settings, cv = job.settings, split.cv
    if not is_labelled(cv):
        return _without_labels(settings, split, selection)
    judge = Judge.of(cv.y, cv.unit, split.share)
    headline, evidence = _conclusion(judge, selection, split.share)
    trials, exhibits = list(errors.trials), []
    least = settings.diagnose.tolerance * (1 - selection.chosen.cv)
    helps = [trial for trial in trials if (trial.low or 0) > 0 and (trial.gain or 0) > least]
    many = round(split.share * len(split.parts)) >= settings.anomaly.supervised_from
    if many and (result := contest(settings, split, selection)):
        overrides = spelled({"task": "classification", "model": "auto", "metric": selection.metric})
        gain, caption = result.gain, result.exhibit.caption
        trials.append(Advice("Train a classifier", gain.value, gain.low, gain.high, overrides, caption))
        helps += trials[-1:] * (result.wins and gain.value > least)
        exhibits.append(result.exhibit)
    advice = sorted(helps, key=lambda trial: -(trial.gain or 0))
    if (anomalies := int(np.count_nonzero(judge.actual))) < FEW_ANOMALIES:
        detail = f"The model and epsilon were chosen on only {anomalies}, so the CV scores flatter them."
        advice.append(Advice("Label more anomalies", detail=detail))
    if not helps and selection.chosen.cv < NEARLY_PERFECT:
        detail = "No change that was tried clearly helps. Ask what would make the missed rows stand out."
        advice.append(Advice("Read the missed anomalies, and add a feature", detail=detail))
    return Diagnosis(
        headline=headline,
        evidence=evidence,
        advice=tuple(advice),
        did_not_help=tuple(trial for trial in trials if trial not in helps),
        exhibits=tuple(exhibits),
    )
