"""A selection together with what it was made from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from trynext.contracts.numerals import figure
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.diagnostics.verdict import is_rounding
from trynext.features.subset import without_columns
from trynext.numerics.metrics import METRICS, Metric
from trynext.numerics.scores import Score
from trynext.tasks.supervised.outcomes import Finalist, SupervisedSelection
from trynext.tasks.supervised.select import choose, work_of


@dataclass(frozen=True)
class Case:
    settings: Settings
    train: Rows
    cv: Rows
    selection: SupervisedSelection

    @property
    def metric(self) -> Metric:
        return METRICS[self.selection.metric]

    @property
    def chosen(self) -> Finalist:
        return self.selection.finalists[0]

    def score(self, finalist: Finalist, metric: Metric | None = None) -> Score:
        return (metric or self.metric)(self.cv.y, finalist.cv_predictions, finalist.threshold)

    @property
    def is_exact(self) -> bool:
        """Whether what error is left is no more than rounding."""
        losses = (self.metric.loss(each.candidate.cv) for each in (self.chosen, self.selection.baseline))
        return is_rounding(*losses)

    def shown(self, score: float) -> str:
        """A score in the metric, for a sentence."""
        loss, baseline = self.metric.loss(score), self.metric.loss(self.selection.baseline.candidate.cv)
        return figure(self.metric.loss(0.0) if is_rounding(loss, baseline) else score)

    def dropping(self, columns: list[str]) -> dict[str, Any]:
        return {"data.drop": [*self.settings.data.drop, *columns]}

    def _changed(self, overrides: Mapping[str, Any]) -> tuple[Settings, Rows, Rows]:
        settings, train, cv = self.settings.changed(overrides), self.train, self.cv
        if dropped := overrides.get("data.drop"):
            train, cv = without_columns(train, dropped), without_columns(cv, dropped)
        return settings, train, cv

    def work_under(self, overrides: Mapping[str, Any]) -> float:
        """Raises `InputError` if a run with these overrides would."""
        return work_of(*self._changed(overrides))

    def under(self, overrides: Mapping[str, Any]) -> "Case":
        """What a run with these overrides would choose."""
        changed = self._changed(overrides)
        return Case(*changed, choose(*changed))
