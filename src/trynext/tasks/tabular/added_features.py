"""The keys of `features` against the user's table, before any work is done."""

from collections.abc import Sequence

from trynext.features.formulas.checks import check_features
from trynext.settings import Settings
from trynext.tasks.tabular.given_split import part_column

_NEVER = "which no model may use. Leave it out of features, or set that key to null."


def check_against(settings: Settings, names: Sequence[str], supervised: bool) -> None:
    """`names` are the columns that could be features, with those of data.drop."""
    data, split = settings.data, settings.split
    reasons = {
        split.group: f"is split.group, {_NEVER}",
        data.weight: f"is data.weight, {_NEVER}",
        part_column(settings): f"is split.column, {_NEVER}",
        None if supervised else data.target: "is the target, which this task does not learn from.",
    }
    barred = {name: reason for name, reason in reasons.items() if name is not None}
    barred |= dict.fromkeys(data.drop, "is in data.drop. Take it out of there, or out of features.")
    usable = [name for name in names if name not in barred]
    target = data.target if supervised else None
    check_features(settings.features, usable, target, split.time is not None, barred)
