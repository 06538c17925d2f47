"""The overrides of many steps as those of one run, and as lines of params.yaml."""

import json
from collections.abc import Sequence
from itertools import groupby

from trynext.formatting import escaped
from trynext.pipeline.hydra.composition import standing
from trynext.pipeline.params import as_params, flattened
from trynext.settings import Settings


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def _sets(key: str, part: str) -> bool:
    return f"{part}.".startswith(f"{key}.")


def merged(overrides: Sequence[str]) -> tuple[str, ...]:
    """Without those that a later one replaces."""
    words = standing(overrides)
    keys = list(map(_key, words))
    # A model's name does not replace the options that were given for it.
    replaced = [
        any(key == later or (later != "model" and _sets(later, key)) for later in keys[place + 1 :])
        for place, key in enumerate(keys)
    ]
    return tuple(word for word, gone in zip(words, replaced, strict=True) if not gone)


def params_lines(settings: Settings, overrides: Sequence[str]) -> str:
    """The keys that `overrides` set, with their values in `settings`. JSON is YAML."""
    keys = list(map(_key, overrides))
    values = {
        name: escaped(json.dumps(value, ensure_ascii=False))
        for name, value in flattened(as_params(settings)).items()
        if any(_sets(key, name) or _sets(name, key) for key in keys)
    }
    lines = []
    for section, names in groupby(values, lambda name: name.rpartition(".")[0]):
        lines += [f"{section}:"] if section else []
        lines += [f"{'  ' * bool(section)}{name.rpartition('.')[2]}: {values[name]}" for name in names]
    if options := [word for word in overrides if _key(word).startswith("model.")]:
        lines.append(f"# and in conf/model/{settings.model}.yaml: {' '.join(options)}")
    return "".join(f"{line}\n" for line in lines)
