"""Reading the YAML files that DVC also reads."""

from pathlib import Path
from typing import Any

from trynext.errors import InputError


def read_mapping(path: Path) -> dict[str, Any]:
    """It is read as YAML 1.2, as DVC reads it, so that `no` stays a word."""
    from ruamel.yaml import YAML, YAMLError

    try:
        content = YAML(typ="safe").load(path) or {}
    except YAMLError as error:
        raise InputError(f"{path.name} is not valid YAML. Correct it:\n{error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path.name} must hold `key: value` lines.")
    return content
