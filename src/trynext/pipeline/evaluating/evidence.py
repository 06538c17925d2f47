"""From a table and a source of predictions to all that `evaluate` reports."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.readers.names import name_key
from trynext.data.table import Column
from trynext.diagnostics.shift.check import Shift, check_shift
from trynext.diagnostics.shift.effects import Ask, targets_as_outputs
from trynext.diagnostics.shift.profile import sampled
from trynext.diagnostics.shift.reference import Reference, summarise
from trynext.diagnostics.shift.second_opinion import second_opinion
from trynext.errors import InputError
from trynext.evaluation.decision_metrics import named_decision_metric
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.metrics import METRICS
from trynext.formatting import listed
from trynext.pipeline.checks import check_columns
from trynext.pipeline.evaluating.source import Answers, Source, names_in
from trynext.selection.threshold import ThresholdRule
from trynext.settings import Settings
from trynext.settings.thresholds.shift import ShiftLimits
from trynext.tasks.evaluating.analysis import metric_of
from trynext.tasks.evaluating.classes import find_classes
from trynext.tasks.evaluating.outputs import Output, as_predictions, has_probabilities
from trynext.tasks.evaluating.rows import dataset_of
from trynext.tasks.tabular.scanning import without_dropped


@dataclass(frozen=True)
class Predicted:
    """The rows to evaluate, ready to be scored."""

    settings: Settings
    models: dict[str, Evaluation]
    rule: ThresholdRule
    has_labels: bool
    answers: Answers
    reference: Answers | None


def _target(answers: Answers | None, settings: Settings) -> Column | None:
    column = answers.table.columns.get(str(settings.data.target)) if answers else None
    return None if column is None or column.blank.all() else column


def _checked(settings: Settings, columns: list[str], known: list[str] | None) -> Settings:
    """Only the target may be missing, and only if a reference has it: `known` are that one's columns."""
    if settings.task not in ("auto", "regression", "classification"):
        raise InputError(f"`evaluate` scores regression and classification, and not task={settings.task}.")
    if settings.data.cv or settings.data.test or settings.split.column:
        raise InputError(
            "`evaluate` scores every row, so data.cv, data.test and split.column do not apply. Give the"
            " held-out rows as the table, and the training rows as --reference."
        )
    target = name_key(str(settings.data.target))
    lent = [name for name in known or () if name_key(name) == target and target not in map(name_key, columns)]
    if settings.data.target is None and known is None:
        raise InputError(f"Name the column of true values with --target. There are {listed(columns, 30)}.")
    if settings.data.target is None:  # shift alone needs none
        unnamed = check_columns(settings.changed({"data.target": ""}), [*columns, ""])
        return unnamed.changed({"data.target": None})
    return check_columns(settings, [*columns, *lent])


def _classes(
    source: Source, new: Answers, old: Answers | None, settings: Settings
) -> tuple[tuple[str, ...], list[Output]]:
    """By the first table that has labels, with those that only the other has."""
    if source.classes is not None:
        return source.classes, []
    labelled = [(each, column) for each in (new, old) if each and (column := _target(each, settings))]
    if not labelled:
        first = new.outputs[0]
        if first.single is None:
            return tuple(first.columns), []
        return source.labels or (first.single.levels if first.single.kind == "string" else ()), []
    (lead, column), *others = labelled
    return find_classes(column, lead.outputs, settings, source.labels, [other for _, other in others])


def _own_threshold(predicted: Array, decisions: Array) -> float:
    """The one that gives the model's own labels, where 0.5 does not and another does."""
    chance, flagged = predicted[:, 1], decisions[:, 1] > 0
    below, above = float(chance[~flagged].max(initial=0)), float(chance[flagged].min(initial=1))
    return 0.5 if below >= above or below <= 0.5 <= above else (below + above) / 2


def read_predicted(data: Any, source: Source, reference: Any, settings: Settings) -> Predicted:
    columns = names_in(data, settings)
    own_target = settings.data.target is None
    settings = source.adapted(settings, columns)
    known = None if reference is None else names_in(reference, settings)
    if source.classes is not None and own_target:  # a run knows its target, which new rows may lack
        known = [str(settings.data.target)]
    settings = _checked(settings, columns, known)

    def read(table: Any, is_reference: bool) -> Answers:
        answers = source.read(table, settings, is_reference)
        return replace(answers, table=without_dropped(answers.table, settings.data.drop))

    new, old = read(data, False), None if reference is None else read(reference, True)
    has_labels = _target(new, settings) is not None
    if not has_labels and old is None and source.reference is None and not new.warnings:
        raise InputError(
            f"The table has no values of the target {settings.data.target!r}, and there is nothing to"
            " compare its columns with. Add the target, or give the rows that the model learned from as"
            " --reference."
        )
    classes, described = _classes(source, new, old, settings)
    chances = {output.name: output.chance_of for output in described}

    def oriented(each: Answers) -> Answers:
        return replace(each, outputs=[replace(o, chance_of=chances.get(o.name)) for o in each.outputs])

    new, old = oriented(new), old and oriented(old)
    rows = dataset_of(new.table, settings, classes, has_labels)
    predictions = {output.name: as_predictions(output, classes, rows.row) for output in new.outputs}
    are_labels = bool(classes) and not all(map(has_probabilities, predictions.values()))
    metric, rule = metric_of(settings, rows, are_labels)
    threshold = source.threshold
    if not isinstance(settings.select.threshold, str):
        threshold = settings.select.threshold
    elif new.decisions and len(classes) == 2:
        threshold = _own_threshold(
            next(iter(predictions.values())), as_predictions(new.decisions, classes, rows.row)
        )
    models = {name: Evaluation(rows, each, metric, threshold) for name, each in predictions.items()}
    return Predicted(settings, models, rule, has_labels, new, old)


def _given_reference(
    old: Answers, own: Evaluation, name: str, settings: Settings
) -> tuple[Reference, tuple[Dataset, Array] | None]:
    """Its summary, and its rows with their outputs: the model's, or else the targets."""
    keys = {
        "data.weight": settings.data.weight,
        "split.group": settings.split.group,
        "split.time": settings.split.time,
    }
    lacking = {key: None for key, column in keys.items() if column not in old.table.columns}
    has_labels = _target(old, settings) is not None
    rows = dataset_of(old.table, settings.changed(lacking), own.classes, has_labels)
    shared = [column for column in rows.columns if column in own.data.columns]
    if not shared and own.data.columns:
        raise InputError(
            "The reference shares no input column with the table. Give rows with the same columns."
        )
    count, rows = len(rows), replace(rows, columns=tuple(shared))[sampled(len(rows), ShiftLimits.ROWS)]
    output = next((output for output in old.outputs if output.name == name), None)
    predicted = None if output is None else as_predictions(output, own.classes, rows.row)
    scored = replace(own, rows=rows, predictions=predicted) if has_labels and predicted is not None else None
    outputs = targets_as_outputs(rows) if predicted is None and has_labels else predicted
    summary = replace(summarise(rows, scored, ShiftLimits.ROWS), rows=count)
    return summary, None if outputs is None else (rows, outputs)


def _asker(answers: Answers, classes: tuple[str, ...]) -> Ask | None:
    if (ask := answers.ask) is None:
        return None
    chance_of = answers.outputs[0].chance_of

    def predicted(rows: Dataset, changed: Mapping[str, Column]) -> Array:
        return as_predictions(
            replace(ask(rows.row, changed), chance_of=chance_of), classes, np.arange(len(rows))
        )

    return predicted


def shift_of(predicted: Predicted, source: Source) -> Shift | None:
    (name, own), examples = next(iter(predicted.models.items())), None
    if predicted.reference:
        reference, examples = _given_reference(predicted.reference, own, name, predicted.settings)
    elif source.reference:
        reference = source.reference
        if reference.score:  # which is known in the run's metric alone
            saved = reference.score.metric
            own = replace(own, metric=METRICS.get(saved) or named_decision_metric(saved) or own.metric)
    else:
        return None
    try:
        shift = check_shift(
            reference, own, predicted.has_labels, _asker(predicted.answers, own.classes), examples
        )
    except InputError:  # the user's model refuses the reference's values
        shift = check_shift(reference, own, predicted.has_labels, None, examples)
    # A run's own reference was scored out of fold. Of one that is given, that is not known.
    if examples and shift.change and shift.change.is_fall and shift.change.relation.low > 0:
        return replace(shift, cause=second_opinion(shift, examples[0], own.data))
    return shift
