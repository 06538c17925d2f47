"""An anomaly detector's conclusion and advice, in words."""

from trynext.diagnostics.from_predictions.confusion import confusion_matrix
from trynext.evaluation.evaluation import Evaluation
from trynext.formatting import counted, listed
from trynext.report.advice import best_first, measured, remedy_advice
from trynext.report.figure import Bars, Figure, interval_columns
from trynext.settings.overrides import as_overrides
from trynext.settings.thresholds.unsupervised import AnomalyLimits
from trynext.tasks.anomaly.classifier import ClassifierComparison
from trynext.tasks.anomaly.diagnose import WithLabels, WithoutLabels
from trynext.tasks.anomaly.scoring import anomaly_scores
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Diagnosis


def _without_labels(found: WithoutLabels, rate: float) -> Diagnosis:
    evidence = (
        f"With no labelled anomalies to judge by, epsilon is set to flag up to {100 * rate:g}% of rows like"
        f" these, and flags {found.flagged:.1%} of the training and CV rows."
    )
    if found.causes:
        headline = f"The strangest {100 * rate:g}% of rows are flagged"
        evidence += f" They are most often strange in {listed(found.causes[:3])}."
        detail = "Start from outputs/flagged.csv. With --target, F1 chooses epsilon and precision is known."
        advice = Advice("Label some rows as anomalies or not", detail=detail)
    else:
        headline = f"No row is flagged at a false-alarm rate of {100 * rate:g}%"
        needed = min(float(f"{max(1.5 * found.tied, 2 * rate):.2g}"), 0.5)
        detail = f"The strangest row and any that tie with it are more than {100 * rate:g}% of the rows."
        advice = Advice(
            "Allow more false alarms, or get more rows",
            overrides=as_overrides({"anomaly.false_alarm_rate": needed}),
            detail=detail,
        )
    return Diagnosis(headline=headline, evidence=evidence, advice=(advice,))


def _mistakes(evaluation: Evaluation) -> str:
    (_, alarms), (misses, _) = confusion_matrix(evaluation).tolist()
    return f"{counted(misses, 'miss', 'misses')} and {counted(alarms, 'false alarm')}"


def _conclusion(cv: Evaluation, share: float) -> tuple[str, str]:
    found = anomaly_scores(cv)
    precision, ranking = found["precision"].value, found["average_precision"]
    headline = (
        f"It finds {found['recall'].value:.0%} of anomalies, and {precision:.0%} of its alarms are real"
    )
    if found["roc_auc"].low <= 0.5:
        headline = "The anomalies do not clearly stand out in these features"
    evidence = (
        f"On CV rows with {counted(int(cv.y.sum()), 'anomaly', 'anomalies')}, weighted to the file's"
        f" share of {share:.1%}, precision is {precision:.2f} ({found['precision_unweighted'].value:.2f}"
        f" unweighted) and average precision {ranking.value:.2f} ({ranking.low:.2f} to {ranking.high:.2f})."
    )
    return headline, evidence


def _comparison_figure(found: ClassifierComparison, model: str) -> Figure:
    lead = found.lead
    winner = "The classifier is better" if lead.low > 0 else "The Gaussian is better" if lead.high < 0 else ""
    caption = (
        f"{winner or 'They tie'}{' by F1' if winner and lead is not found.gain else ''}"
        " on the same held-out rows:"
        f" the classifier has {_mistakes(found.classifier)}, and the Gaussian {_mistakes(found.gaussian)}."
        " A classifier finds only the kinds of anomaly that it has seen."
    )
    table = {
        "model": [model, "boosted_trees"],
        **interval_columns([found.gaussian.estimate(), found.classifier.estimate()]),
    }
    chart = Bars(
        label="model", value="value", low="low", high="high", x_label=f"CV {found.gaussian.metric.label}"
    )
    return Figure("supervised", "Anomaly detection or supervised learning?", caption, table, chart)


def present(found: WithLabels | WithoutLabels, job: Job) -> Diagnosis:
    if isinstance(found, WithoutLabels):
        return _without_labels(found, job.settings.anomaly.false_alarm_rate)
    split, selection, errors = (job.inputs[stage] for stage in ("split", "select", "errors"))
    cv, steps, figures = found.evaluation, [], []
    for result in (*errors.ratios, *errors.dropped):
        detail = "Its odd values are mostly on normal rows."
        if "anomaly.ratios" in result.remedy.overrides:
            detail = (
                f"On CV rows it gives {_mistakes(selection.scorer(split).evaluation(result.finalist))},"
                f" against {_mistakes(cv)}."
            )
        steps.append((remedy_advice(result, detail), any(result is each for each in found.helpful)))
    if found.comparison:
        figures.append(_comparison_figure(found.comparison, selection.chosen.model))
        overrides = {"task": "classification", "model": "auto", "metric": selection.metric}
        steps.append(
            (
                measured("Train a classifier", found.comparison.gain, overrides, figures[0].caption),
                found.classifier_helps,
            )
        )
    helpful = best_first(step for step, helps in steps if helps)
    advice = list(helpful)
    if (anomalies := int(cv.y.sum())) < AnomalyLimits.FEW_ANOMALIES:
        detail = f"The model and epsilon were chosen on only {anomalies}, so the CV scores flatter them."
        advice.append(Advice("Label more anomalies", detail=detail))
    if not helpful and selection.chosen.cv < AnomalyLimits.NEARLY_PERFECT:
        detail = "No change that was tried clearly helps. Ask what would make the missed rows stand out."
        advice.append(Advice("Read the missed anomalies, and add a feature", detail=detail))
    headline, evidence = _conclusion(cv, split.share)
    failed = tuple(step for step, helps in steps if not helps)
    return Diagnosis(
        headline=headline,
        evidence=evidence,
        advice=tuple(advice),
        did_not_help=failed,
        figures=tuple(figures),
    )
