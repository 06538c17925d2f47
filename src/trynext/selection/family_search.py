"""The families that enter a supervised selection, and the record of what each has tried."""

from collections.abc import Sequence
from dataclasses import dataclass

from trynext.data.features import Features
from trynext.models.families import families_for, supported, wrapped
from trynext.models.learner import Learner, Params
from trynext.models.log_target import log_may_help
from trynext.selection.scorer import Scorer
from trynext.selection.search import Search
from trynext.settings import Settings


@dataclass(eq=False)
class FamilySearch:
    """A family with one scale of the target."""

    name: str
    log: bool  # whether it fits the target's logarithm
    awaits_log: bool  # whether it waits for evidence that the logarithm helps
    awaits_separable: bool  # whether it waits for evidence that the classes are nearly separable
    learner: Learner
    grid: list[Params]
    full: Search  # on all training rows, and in the end on all folds
    first_fold: Search | None = None  # where there are several
    subsample: Search | None = None

    @property
    def label(self) -> str:
        return f"{self.name} (log target)" if self.log else self.name

    def cost(self, grid: Sequence[Params], rows: int | None = None) -> float:
        """In the `full` search, or on a subsample of so many rows."""
        if rows is None or not grid:
            return self.full.cost(self.learner, grid)
        return self.learner.estimated_cost(self.full.train[:rows], grid)

    def run(self, search: Search, grid: Sequence[Params]) -> float:
        """Tries `grid`, and returns what that cost."""
        tried = search.run(self.name, self.learner, grid)
        return search.cost(self.learner, [candidate.params for candidate in tried])


def family_searches(
    settings: Settings, train: Features, scorer: Scorer, keep_all: bool = False
) -> tuple[list[FamilySearch], dict[str, str]]:
    """The searches to run, and why each family that the rows rule out is left out."""
    families, log = families_for(settings, scorer.metric.task), settings.select.target == "log"
    learners, reasons = supported(
        {name: wrapped(settings, each, log) for name, each in families.items()}, train
    )
    both_scales = settings.model == settings.select.target == "auto" and log_may_help(train)
    searches = []
    for name, learner in learners.items():
        scales = {log: learner}
        if both_scales and not learner.needs_raw_target:
            scales[True] = wrapped(settings, families[name], True)
        awaits_separable = len(families) > 1 and learner.needs_separable_classes(train)
        for scale, each in scales.items():
            awaits_log = scale != log and not each.shares_work
            searches.append(
                FamilySearch(
                    name,
                    scale,
                    awaits_log,
                    awaits_separable,
                    each,
                    each.grid(train),
                    Search(train, scorer, keep_all),
                )
            )
    return searches, reasons
