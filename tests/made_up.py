"""Rows whose answers are known, and settings that name real files of conf/model/."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from trynext.data.features import Number, Schema
from trynext.data.table import Column, ColumnFormat, Table
from trynext.features.encoder import learn_encoder, rows_from_arrays
from trynext.settings import Settings

MODELS = Path(__file__).parents[1] / "conf" / "model"


def settings_for(model="auto", **overrides):
    """Keys are spelled `select__lambdas`. There is a single CV part, unless `split__folds` says otherwise."""
    read = YAML(typ="safe").load
    families = {name: read(MODELS / f"{name}.yaml") for name in read(MODELS / "auto.yaml")["supervised"]}
    keys = {key.replace("__", "."): value for key, value in overrides.items()}
    return Settings(families=families).changed({"model": model, "split.folds": 1, **keys})


def mixed_rows(m, classes=0, seed=0, text=False):
    """Two numbers (one with blanks) and a category that all matter, with little noise."""
    random = np.random.default_rng(seed)
    a, b, colour = random.normal(50, 10, m), random.normal(size=m), random.integers(3, size=m, dtype=np.int32)
    y = (a - 50) / 5 + b + (colour == 1) + random.normal(0, 0.2, m)
    b[random.random(m) < 0.05] = np.nan
    columns = [
        Column(ColumnFormat("a", "number"), a),
        Column(ColumnFormat("b", "number"), b),
        Column(ColumnFormat("colour", "string"), colour, ("red", "green", "blue")),
    ]
    if text:
        fillers = random.choice([a + b for a in "pqrstuvw" for b in "aeiou"], (m, 4))
        notes = tuple(
            " ".join([*words, "high" if v > 0 else "low"]) for words, v in zip(fillers, y, strict=True)
        )
        columns.append(Column(ColumnFormat("note", "string"), np.arange(m, dtype=np.int32), notes))
    if classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)
    table = Table({column.name: column for column in columns})
    return learn_encoder(table, list(table.columns), tuple(map(str, range(classes)))).encode(table, y)


def halves(x, y, classes=0):
    rows = rows_from_arrays(x, y, classes)
    return rows[: len(rows) // 2], rows[len(rows) // 2 :]


def unscaled(x, y, classes):
    """Rows that learners will take as they are, as the course's exercises do."""
    numbers = tuple(Number(f"x{j}", f"x{j}", 0.0, 1.0, v.min(), v.max(), 2, False) for j, v in enumerate(x.T))
    rows = rows_from_arrays(np.arange(len(y))[:, None], y, classes)
    return replace(rows, schema=Schema(numbers, classes=rows.schema.classes), numbers=1.0 * x)
