"""Overrides that give formulas by name, which Hydra cannot merge into the list that features.add is."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from trynext.features.formulas.syntax import definition, parse_definition
from trynext.pipeline.formula_spellings import KEY, formula_list
from trynext.settings.overrides import as_overrides

_OVERRIDE = re.compile(rf"\+*{re.escape(KEY)}(?:\.([^=]+))?=(.*)", re.DOTALL)


def _value(text: str, is_formula: bool) -> Any:
    """As Hydra reads it. One formula that it cannot read stays as typed, and so needs no second quotes."""
    try:
        value = OverridesParser.create().parse_override(f"{KEY}={text}").value()
    except HydraException:
        return text if is_formula or not re.fullmatch(r"\[.*\]|\{.*\}", text, re.DOTALL) else None
    return text if is_formula and not isinstance(value, str) else value


def _unescaped(item: Any) -> str:
    """Hydra's parser leaves the escapes before `${` for OmegaConf to undo."""
    return re.sub(r"(\\*)\1\\\$\{", r"\1${", str(item))


def with_formula_lists(params: Mapping[str, Any], overrides: Sequence[str]) -> list[str]:
    """`features.add.NAME=FORMULA` adds or replaces one formula, and `features.add={...}` sets them all."""
    items, rewritten = formula_list(params["features"]["add"]), list(overrides)
    for place, override in enumerate(overrides):
        if not (found := _OVERRIDE.fullmatch(override)):
            continue
        name, value = found[1], _value(found[2], is_formula=bool(found[1]))
        if name:
            by_name = {parse_definition(str(item)).name: item for item in items}
            items = list((by_name | {name: definition(name, _unescaped(value))}).values())
        elif isinstance(value, str | list | dict):
            items = list(map(_unescaped, formula_list(value)))
        else:  # null, a sweep, or a mistake that Hydra will name
            items = []
            continue
        (rewritten[place],) = as_overrides({KEY: items})
    return rewritten
