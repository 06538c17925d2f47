"""The formulas of features.add, and the keys of `features` that came to nothing."""

from collections.abc import Iterator
from typing import Any

from trynext.data.dataset import Dataset
from trynext.data.features import Schema
from trynext.features.added import fit_added, formulas_of
from trynext.features.encoder import Encoder, inputs_of
from trynext.formatting import counted, listed
from trynext.report.figure import Figure
from trynext.settings.features import FeatureSettings
from trynext.tasks.outcomes import Finding


def _uses(schema: Schema) -> dict[str, str]:
    return {
        **{c.column: f"category with {counted(len(c.levels), 'level')}" for c in schema.categories},
        **{n.column: "number" for n in schema.numbers},
        **{v.column: f"text with {counted(len(v.words), 'word')}" for v in schema.vocabularies},
    }


def formula_table(features: FeatureSettings, encoder: Encoder, train: Dataset) -> Iterator[Figure]:
    if not features.add:
        return
    formulas, uses = formulas_of(features.add), _uses(encoder.schema)
    cells = fit_added(train, features, ())[1]
    table: dict[str, Any] = {
        "name": list(formulas),
        "formula": [formula.formula for formula in formulas.values()],
        "used as": [uses.get(name, "left out: nothing to learn from") for name in formulas],
        "blank training rows": [int(cells[name].blank.sum()) for name in formulas],
    }
    caption = "The saved model computes these itself, from the columns of the original table."
    yield Figure("added_features", "Added features", caption, table)


def unused_features(features: FeatureSettings, encoder: Encoder) -> Iterator[Finding]:
    used = inputs_of(encoder.schema)
    named = dict.fromkeys([*formulas_of(features.add), *features.categories, *features.words])
    if unused := [name for name in named if name not in used]:
        message = (
            f"No feature came of {listed(unused)}: in the training rows it is blank, never varies, or has no"
            " value that repeats, or this task cannot use its kind. Correct it under `features`."
        )
        yield Finding("unused_features", tuple(unused), message, urgent=True)
