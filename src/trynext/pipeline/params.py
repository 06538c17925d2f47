"""params.yaml: reading it, writing it with its comments, and checking values against the settings."""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from trynext.errors import InputError
from trynext.formatting import escaped
from trynext.pipeline.dvc.declared import stage_keys
from trynext.pipeline.formula_spellings import KEY, formula_list
from trynext.pipeline.yaml_file import read_mapping
from trynext.settings import Settings
from trynext.settings.effort import EffortOptions

FROM_CONF = ("candidates", "families", "ocr_options", "effort_options", "efforts")
HEADING = """\
# Edit a value and run `dvc repro`: only the stages that it affects run again. A key is spelled
# the same here, after `dvc exp run -S` and after `trynext run`.
"""


def as_params(settings: Settings) -> dict[str, Any]:
    """The keys of params.yaml, as JSON values."""
    values = {key: getattr(settings, key) for key in Settings.__struct_fields__ if key not in FROM_CONF}
    return json.loads(json.dumps(msgspec.to_builtins(values)))


def flattened(params: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"split": {"seed": 1}}` as `{"split.seed": 1}`."""
    flat: dict[str, Any] = {}
    for key, given in params.items():
        value = formula_list(given) if f"{prefix}{key}" == KEY else given
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def unknown_key(key: str) -> InputError:
    keys = list(flattened(as_params(Settings())))
    close = [k for k in keys if k.endswith(f".{key}")] or difflib.get_close_matches(key, keys, 3)
    remedy = f"Did you mean {' or '.join(close)}?" if close else "`trynext run --keys` lists them all."
    return InputError(f"There is no setting called {key}. {remedy}")


def with_values(params: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `params` with keys such as `data.path` set."""
    changed = {key: dict(value) if isinstance(value, dict) else value for key, value in params.items()}
    known = flattened(params)
    for key, value in flattened(values).items():
        if value is None and isinstance(params.get(key), dict):  # a section with every key left out
            continue
        if key not in known:
            raise unknown_key(key)
        section, _, name = key.rpartition(".")
        (changed[section] if section else changed)[name] = value
    return changed


def read_params(path: Path) -> dict[str, Any]:
    """The file over the defaults, without the keys that belong to the user's own DVC stages."""
    defaults, content = as_params(Settings()), flattened(read_mapping(path))
    known = {*defaults, *flattened(defaults)}
    if unknown := [key for key in content if key not in known]:
        theirs = stage_keys(path.with_name("dvc.yaml"))
        # A stage that names one key of a section of its own claims the section.
        claimed = (theirs | {key.partition(".")[0] for key in theirs}) - known
        for key in unknown:
            if not any(f"{key}.".startswith(f"{claim}.") for claim in claimed):
                raise InputError(
                    f"{unknown_key(key)} If a stage of your own reads it, list it under that stage's"
                    " `params` in dvc.yaml."
                )
    return with_values(defaults, {key: value for key, value in content.items() if key in known})


def _bare(kind: inspect.Type) -> inspect.Type:
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def _as_meant(value: Any, kind: inspect.Type) -> Any:
    """Undo what YAML guesses: a column called 2024 is text, and one item is a list of one."""
    kind = _bare(kind)
    if isinstance(kind, inspect.UnionType) and len(kind.types) == 2 and kind.includes_none:
        return value if value is None else _as_meant(value, kind.types[0])
    if isinstance(kind, inspect.StructType) and isinstance(value, dict):
        return value | {f.name: _as_meant(value[f.name], f.type) for f in kind.fields if f.name in value}
    if isinstance(kind, inspect.VarTupleType):
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return [_as_meant(item, kind.item_type) for item in items]
    if isinstance(kind, inspect.StrType) and not isinstance(value, list | dict | None):
        return str(value)
    return value


def _refusal(error: msgspec.ValidationError, values: Mapping[str, Any]) -> InputError:
    problem, _, place = str(error).partition(" - at `$.")
    key = re.split(r"[\[`]", place)[0]
    if key.startswith(("effort_options", "efforts")):
        inner = re.search(r"\.(\w+)`", place)
        return InputError(
            f"{f'effort.{inner[1]}' if inner else 'An effort'} is not valid: {problem}. Correct it or its"
            f" file in conf/effort/, whose keys are {', '.join(EffortOptions.__struct_fields__)}."
        )
    if unknown := re.search(r"unknown field `(.*)`", problem):
        return unknown_key(f"{key}.{unknown[1]}".lstrip("."))
    kind: Any = inspect.type_info(Settings)
    for name in key.split("."):
        kind = next(field.type for field in _bare(kind).fields if field.name == name)  # type: ignore[attr-defined]
    if isinstance(bare := _bare(kind), inspect.LiteralType):
        problem = f"Use one of: {', '.join(map(str, bare.values))}"
    value = json.dumps(flattened(values).get(key), ensure_ascii=False, default=str)
    return InputError(f"{key} cannot be {value}. {problem}. ({_comment(kind)})")


def validated(values: Mapping[str, Any]) -> Settings:
    try:
        return msgspec.convert(_as_meant(dict(values), inspect.type_info(Settings)), Settings)
    except msgspec.ValidationError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise _refusal(error, values) from None


def _comment(kind: Any) -> str:
    return (getattr(kind, "extra_json_schema", None) or {}).get("description", "")


def _yaml(value: Any) -> str:
    """JSON is YAML; plain words go without their quotes."""
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    word = isinstance(value, str) and re.fullmatch(r"(?!(?i:null|true|false)$)[A-Za-z_][\w./+-]*", value)
    return value if word else escaped(json.dumps(value, ensure_ascii=False))


def _lines(values: Mapping[str, Any], kind: Any, indent: str = "") -> Iterator[str]:
    fields = sorted(kind.fields, key=lambda field: isinstance(values.get(field.name), dict))
    for field in fields:
        if isinstance(value := values.get(field.name), dict):
            yield f"\n{field.name}:"
            yield from _lines(value, _bare(field.type), "  ")
        elif field.name in values:
            yield f"{f'{indent}{field.name}: {_yaml(value)}':<30} # {_comment(field.type)}"


def commented(params: Mapping[str, Any]) -> str:
    """The text of a params.yaml."""
    return "\n".join([HEADING, *_lines(params, inspect.type_info(Settings))]) + "\n"
