"""How many folds a run uses, and whether its saved model may learn from the CV rows."""

from trynext.errors import InputError
from trynext.settings import Settings
from trynext.settings.thresholds.selection import SelectionLimits
from trynext.tasks.tabular.given_split import cv_is_given
from trynext.tasks.tabular.outcomes import TableSplit


def keeps_cv_apart(settings: Settings, split: TableSplit) -> bool:
    """Whether the CV rows are only ever scored, as in the course."""
    return settings.split.folds == 1 or split.whole is not None or cv_is_given(settings, split.cv.data)


def fold_count(settings: Settings, split: TableSplit) -> int:
    """The most that are wanted. Rows that make few groups allow fewer."""
    asked = settings.split.folds
    if asked not in ("auto", 1) and cv_is_given(settings, split.cv.data):
        raise InputError(
            f"split.folds={asked} would train on the CV rows that you gave. Remove it, or give no CV part."
        )
    if keeps_cv_apart(settings, split):
        return 1
    if isinstance(asked, int):
        return asked
    if len(split.cv) >= settings.effort_options.cv_rows:
        return 1
    train, cv, _ = settings.split.fractions
    return min(max(round((train + cv) / cv), 2), SelectionLimits.MOST_FOLDS)
