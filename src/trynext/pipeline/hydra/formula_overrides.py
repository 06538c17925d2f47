"""Overrides that give formulas by name, which Hydra cannot merge into the list that features.add is."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from trynext.features.formulas.syntax import definition, parse_definition
from trynext.pipeline.formula_spellings import KEY, formula_list
from trynext.settings.overrides import as_overrides

_OVERRIDE = re.compile(rf"\+*{re.escape(KEY)}(?:\.([^=]+))?=(.*)", re.DOTALL)


def _value(text: str) -> Any:
    """As Hydra reads it or, where it cannot, as it was typed: brackets and = need no second quotes."""
    with suppress(HydraException):
        return OverridesParser.create().parse_override(f"{KEY}={text}").value()
    return text


def with_formula_lists(params: Mapping[str, Any], overrides: Sequence[str]) -> list[str]:
    """`features.add.NAME=FORMULA` adds or replaces one formula, and `features.add={...}` sets them all."""
    items, rewritten = formula_list(params["features"]["add"]), []
    for override in overrides:
        if found := _OVERRIDE.fullmatch(override):
            name, text = found.groups()
            value = _value(text)
            if name:
                formulas = {parse_definition(str(item)).name: item for item in items}
                items = [
                    *(formulas | {name: definition(name, value if isinstance(value, str) else text)}).values()
                ]
            elif isinstance(value, str | list | dict):
                items = formula_list(value)
            else:  # null, or a sweep
                items = []
                rewritten.append(override)
                continue
            override = as_overrides({KEY: items})[0]
        rewritten.append(override)
    return rewritten
