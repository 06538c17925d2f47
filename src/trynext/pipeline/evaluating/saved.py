"""Predictions by the model of a run folder."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.readers.names import name_key
from trynext.data.table import Column, Table
from trynext.diagnostics.shift.gross import ShiftWatch
from trynext.diagnostics.shift.reference import COLUMN_KEYS
from trynext.errors import InputError
from trynext.evaluation.decision_metrics import named_decision_metric
from trynext.evaluation.metrics import METRICS
from trynext.formatting import counted
from trynext.pipeline.evaluating.source import Answers, Source, names_in, number_column, table_from
from trynext.report.shift import gross_shift_warning
from trynext.settings import Settings
from trynext.tasks.evaluating.outputs import Output
from trynext.tasks.supervised.predictor import SupervisedPredictor

CHUNK_ROWS = 50_000
NO_SUMMARY = "This model holds no summary of its training rows, so only --reference shows all shift."


class SavedPredictions(Source):
    def __init__(self, predictor: object, name: str, trust: bool = False) -> None:
        if not isinstance(predictor, SupervisedPredictor):
            raise InputError(
                f"The model in {name} predicts no target. `evaluate` takes a run of regression or"
                " classification."
            )
        self.predictor, self.name, self.trust = predictor, name, trust
        self.classes, self.threshold = predictor.encoder.schema.classes, predictor.threshold
        self.reference = predictor.reference

    def adapted(self, settings: Settings, columns: Sequence[str]) -> Settings:
        """The run's own keys apply where the user gave none and the table has their columns."""
        present = {name_key(name): name for name in columns}
        keys, taken = self.reference.keys if self.reference else {}, dict[str, Any]()
        if settings.data.target is None:
            taken["data.target"] = self.predictor.target.name
        for key in COLUMN_KEYS:
            own, saved = attrgetter(key)(settings), keys.get(key)
            if isinstance(own, tuple):
                shared = (present[name_key(name)] for name in saved or () if name_key(name) in present)
                taken[key] = tuple(dict.fromkeys([*own, *shared]))
            elif own is None and saved is not None:
                taken[key] = present.get(name_key(saved))
        if settings.decision.chosen is None:
            taken |= {key: value for key, value in keys.items() if key.startswith("decision.")}
        if settings.decision.chosen is None and settings.metric == "auto":
            metric = keys.get("metric", "auto")  # naming a module, it would run that module's code
            if metric in METRICS or named_decision_metric(metric) or (self.trust and ":" in metric):
                taken["metric"] = metric
        positive = settings.data.positive
        if positive is not None and [positive.casefold()] != [
            name.casefold() for name in self.predictor.encoder.schema.classes[1:]
        ]:
            raise InputError("The run fixed the positive class, and data.positive names another. Remove it.")
        return settings.changed(taken)

    def _output(self, table: Table, oddities: Counter[str]) -> Output:
        headings = {name: f"probability_{name}" for name in self.classes or ()} or {
            "prediction": "prediction"
        }
        found = {name: np.empty(len(table)) for name in headings}
        for start in range(0, len(table), CHUNK_ROWS):
            predictions = self.predictor.predict(table.take(slice(start, start + CHUNK_ROWS)))
            oddities.update(predictions.oddities)
            for name, heading in headings.items():
                found[name][start : start + CHUNK_ROWS] = predictions.columns[heading]
        return Output(self.name, {name: number_column(name, values) for name, values in found.items()})

    def _other_columns(self, data: Any, settings: Settings, inputs: Table) -> Table:
        """Older models do not record their data.drop, so with them only columns that keys name are read."""
        used = set(map(name_key, inputs.columns))
        names = [name for name in names_in(data, settings) if name_key(name) not in used]
        if self.reference is None:
            keyed = settings.data.target, settings.data.weight, settings.split.group, settings.split.time
            names = [name for name in names if name in (*keyed, *settings.errors.by)]
        if names == [target := settings.data.target]:
            like = replace(self.predictor.target, name=str(target), place=None)
            return table_from(
                data, settings, [replace(like, kind="string", levels=()) if self.classes else like]
            )
        whole = table_from(data, settings) if names else Table({})
        return replace(whole, columns={name: whole[name] for name in names if name in whole.columns})

    def read(self, data: Any, settings: Settings, is_reference: bool = False) -> Answers:
        inputs = table_from(data, settings, self.predictor.formats)
        others, oddities = self._other_columns(data, settings, inputs), Counter[str]()
        if others.columns and len(others) != len(inputs):
            raise InputError(
                "The table seems to end in a row of totals. Remove it, or set read.every_row=true."
            )
        output, watch = self._output(inputs, oddities), ShiftWatch(self.predictor.encoder)
        watch.add(inputs)

        def ask(rows: Array, changed: Mapping[str, Column]) -> Output:
            return self._output(Table({**inputs.take(rows).columns, **changed}), Counter())

        notes = (
            *inputs.notes,
            *others.notes,
            *(f"{counted(n, 'row')} {what}." for what, n in oddities.items()),
        )
        notes += () if self.reference or is_reference else (NO_SUMMARY,)
        # The columns under the names that this table gives them, which the keys use, and under the model's.
        spelled = {name_key(name): name for name in settings.errors.by}
        aliases = {spelled[name_key(n)]: c for n, c in inputs.columns.items() if name_key(n) in spelled}
        table = Table(inputs.columns | aliases | others.columns, tuple(dict.fromkeys(notes)))
        shifts = [] if self.reference else watch.found()
        return Answers(table, [output], ask, warnings=(gross_shift_warning(shifts),) if shifts else ())
