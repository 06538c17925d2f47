"""The user's LightGBM parameters: their names, and those that refer to columns."""

import difflib
from collections.abc import Mapping
from typing import Any

from trynext.data.features import Features
from trynext.errors import InputError
from trynext.features.encoder import columns_of
from trynext.formatting import listed
from trynext.models.trees.library import main_names
from trynext.models.trees.model import feature_sources

WHERE = "Correct conf/model/boosted_trees.yaml or the +model.KEY override."
# These describe data or files, which come from trynext.
_RESERVED = (
    *("task", "data", "valid", "header", "input_model", "output_model", "num_class", "categorical_feature"),
    *("label_column", "weight_column", "group_column", "ignore_column"),
)
# These hold a value for each column. Each maps to the value for a feature that is not named.
_PER_COLUMN = {
    "monotone_constraints": 0,
    "feature_contri": 1,
    "max_bin_by_feature": 255,
    "cegb_penalty_feature_lazy": 0,
    "cegb_penalty_feature_coupled": 0,
}
_OBJECTIVES = {
    "two classes": ("binary", "cross_entropy", "xentropy"),
    "more classes": ("multiclass", "softmax", "multiclassova", "multiclass_ova", "ova", "ovr"),
}


def by_main_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """LightGBM ignores an alias beside its main name, and any name that it does not know."""
    names, found = main_names() if options else {}, dict[str, Any]()
    for key, value in options.items():
        if key not in names:
            close = difflib.get_close_matches(key, names, n=1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise InputError(f"LightGBM has no parameter {key!r}.{hint} {WHERE}")
        if names[key] in _RESERVED:
            raise InputError(f"LightGBM's {key!r} follows from the table, and cannot be set. {WHERE}")
        if names[key] in found:
            raise InputError(f"LightGBM's {names[key]!r} is set twice, once as {key!r}. {WHERE}")
        found[names[key]] = value
    return {name: value for name, value in found.items() if value is not None}


def check_objective(objective: str, classes: int) -> None:
    given = next((kind for kind, names in _OBJECTIVES.items() if objective in names), "a quantity")
    needed = {0: "a quantity", 2: "two classes"}.get(classes, "more classes")
    is_share = not classes and objective in ("cross_entropy", "xentropy")
    if given != needed and not is_share:
        raise InputError(
            f"LightGBM's objective {objective!r} is for {given}, and the target is read as "
            f"{f'{classes} classes' if classes else 'a quantity'}. Change the objective, or set `task`."
        )


def for_features(options: Mapping[str, Any], train: Features) -> dict[str, Any]:
    """From the user's columns, by name or in the table's order, to the columns of `tree_features`."""
    found = dict(options)
    for key in _PER_COLUMN.keys() & options.keys():
        values = _by_column(key, options[key], train)
        found[key] = _spread(key, values, train)
    if "interaction_constraints" in options:
        found["interaction_constraints"] = _groups(options["interaction_constraints"], train)
    return found


def _columns(train: Features) -> list[str]:
    return (
        list(train.data.columns)
        if set(columns_of(train.schema)) <= set(train.data.columns)
        else columns_of(train.schema)
    )


def _by_column(key: str, values: Any, train: Features) -> Mapping[str, Any]:
    columns = _columns(train)
    values = values.split(",") if isinstance(values, str) else values
    if isinstance(values, list | tuple) and len(values) == len(columns):
        return dict(zip(columns, values, strict=True))
    if isinstance(values, Mapping) and set(values) <= set(columns):
        return values
    raise InputError(
        f"LightGBM's {key} needs a value for each of {listed(columns, most=20)}, in that order, or a mapping"
        f" from some of those names. {WHERE}"
    )


def _spread(key: str, values: Mapping[str, Any], train: Features) -> list[Any]:
    spread = [values.get(column or "", _PER_COLUMN[key]) for column in feature_sources(train.schema)]
    if key != "monotone_constraints":
        return spread
    # A prediction is monotone in a column only if that column is one ordered feature.
    schema = train.schema
    others = {each.column for each in schema.categories} | {each.column for each in schema.vocabularies}
    others |= {number.column for number in schema.numbers if number.name != number.column}
    if unordered := [name for name, value in values.items() if name in others and str(value) != "0"]:
        raise InputError(f"LightGBM's {key} is for plain numbers, so give {listed(unordered)} 0. {WHERE}")
    return spread


def _groups(groups: Any, train: Features) -> list[list[int]]:
    columns, sources = _columns(train), feature_sources(train.schema)
    known = {key: column for place, column in enumerate(columns) for key in (place, column)}
    try:
        named = [{known[member] for member in group} for group in groups]
    except (KeyError, TypeError) as error:
        raise InputError(
            f"LightGBM's interaction_constraints needs lists of names or positions among"
            f" {listed(columns, most=20)}. {WHERE}"
        ) from error
    return [[j for j, source in enumerate(sources) if source in group] for group in named]
