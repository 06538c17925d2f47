"""What a project's dvc.yaml declares, now that its user may have edited it."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trynext.pipeline.yaml_file import read_mapping


def _listed_params(node: Any) -> Iterator[str]:
    """A `params` list holds keys of params.yaml, or mappings from a file to its keys."""
    if not isinstance(node, dict):
        return
    for name, value in node.items():
        if name == "params" and isinstance(value, list):
            for item in value:
                keys = item.get("params.yaml") if isinstance(item, dict) else [item]
                yield from map(str, keys or ())
        else:
            yield from _listed_params(value)


def stage_keys(dvc_file: Path) -> set[str]:
    """The keys of params.yaml that stages list under `params` or use as `${key}`."""
    content = read_mapping(dvc_file) if dvc_file.is_file() else {}
    return {*_listed_params(content.get("stages")), *re.findall(r"\$\{\s*([\w.-]+)", str(content))}


def config_deps(dvc_file: Path) -> list[str]:
    return read_mapping(dvc_file).get("stages", {}).get("config", {}).get("deps", [])
