"""New features as a step: searched for on some rows, and measured on others."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from trynext.diagnostics.data_checks.leaks import Leak, formula_leak
from trynext.diagnostics.feature_search.search import Proposal, Proposals, search_features
from trynext.formatting import listed
from trynext.models.learner import Remedy
from trynext.settings import Settings
from trynext.settings.thresholds.feature_search import FeatureLimits, StepBudgets
from trynext.tasks.supervised.assessment import Assessment
from trynext.tasks.supervised.paired_refit import MeasuredStep, PairedRefit


@dataclass(frozen=True)
class FeatureStep:
    search: Proposals
    proposals: tuple[Proposal, ...] = ()  # those of the search's that the step makes
    measured: MeasuredStep | None = None
    leak: Leak | None = None  # if its one formula nearly gives the target

    def rests_on(self, leaks: Collection[str]) -> bool:
        """Whether it is a likely leak itself, or reads one of these columns."""
        return self.leak is not None or any(name in leaks for each in self.proposals for name in each.columns)


def _action(proposals: Sequence[Proposal]) -> str:
    texts = {
        key: [each.text for each in proposals if each.key == key] for key in ("categories", "words", "add")
    }
    categories, words, (*formulas, last) = texts["categories"], texts["words"], texts["add"] or [""]
    parts = [
        categories and f"use {listed(categories)} as {'categories' if categories[1:] else 'a category'}",
        words and f"use the words of {listed(words)}",
        last and "add " + " and ".join(filter(None, [", ".join(formulas), last])),
    ]
    action = "; ".join(part for part in parts if isinstance(part, str) and part)
    return action[0].upper() + action[1:]


def feature_remedy(settings: Settings, proposals: Sequence[Proposal]) -> Remedy:
    """The overrides keep the features that the settings have already."""
    overrides: dict[str, list[str]] = {}
    for each in proposals:
        overrides.setdefault(f"features.{each.key}", [*getattr(settings.features, each.key)]).append(
            each.text
        )
    return Remedy(_action(proposals), overrides, tries=1)


def _found_again(proposals: Sequence[Proposal], other: Proposals) -> tuple[Proposal, ...]:
    """Those that a search of other rows finds too, if the best is among them."""
    theirs = {(each.key, frozenset(each.columns)) for each in other.found}
    agreed = tuple(each for each in proposals if (each.key, frozenset(each.columns)) in theirs)
    return agreed if agreed and agreed[0] is proposals[0] else ()


def find_features(assessment: Assessment, leaking: Collection[str] = ()) -> FeatureStep | None:
    """None if there was no search. Features of `leaking` columns are left out, unless there are no others."""
    experiment, settings = assessment.experiment, assessment.experiment.settings
    effort, folds = settings.diagnose.search * settings.effort_options.features, experiment.fold_count
    if not effort or assessment.fit.is_exact or not assessment.fit.enough_rows:
        return None
    budget = effort * StepBudgets.FEATURES
    refit = PairedRefit(experiment).within(budget, max(folds // 2, 1), {})
    searched = experiment.evaluation[refit.rows :]
    if folds == 1:
        searched = assessment.curves.out_of_fold.evaluation(experiment.train, experiment.metric)
    if len(searched) < FeatureLimits.FEWEST_ROWS:
        return None
    experiment.progress("Searching for features")
    search_in = partial(
        search_features, encoder=experiment.encoder, features=settings.features, effort=effort
    )
    search = search_in(searched)
    if not (proposals := search.found):
        return FeatureStep(search)
    proposals = tuple(each for each in proposals if set(each.columns).isdisjoint(leaking)) or proposals
    leaks = (
        (each, formula_leak(search.searched, each.text, each.columns, each.values))
        for each in proposals
        if not each.labels
    )
    suspect, leak = next(((each, leak) for each, leak in leaks if leak), (None, None))
    wants_rows = folds > 1 and refit.rows < FeatureLimits.AMPLE_ROWS and not settings.split.time
    if suspect:
        proposals = (suspect,)  # beside it, the others mean nothing
    elif wants_rows and folds * refit.fold_cost({}) <= StepBudgets.OVERDRAFT * budget:
        # Cross-fitting: where each half finds a feature by itself, each half can measure the other's find.
        agreed = _found_again(proposals, search_in(experiment.evaluation[: refit.rows]))
        proposals, refit = (agreed, replace(refit, fold_count=folds)) if agreed else (proposals, refit)
    experiment.progress("Measuring new features")
    return FeatureStep(search, proposals, refit.measure(feature_remedy(settings, proposals)), leak)
