"""Hashes of a stage's code and of the data: with its settings, all that its result depends on."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from trynext.data.readers.folders import files_below, table_files
from trynext.pipeline.checks import data_files
from trynext.settings import Settings

PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"from (trynext[\w.]*) import (\([^)]*\)|.*)")
_JINJA = re.compile(rb"^from jinja2 import", re.MULTILINE)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@cache
def _file_hash(path: Path, stamp: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def files_under(path: Path) -> list[Path]:
    found = path.rglob("*") if path.is_dir() else [path]
    return sorted(file for file in found if file.is_file() and "__pycache__" not in file.parts)


def _data_paths(settings: Settings) -> Iterator[tuple[str, Path]]:
    """Of a folder of tables, only the parts: a log or a run folder beside them is not data."""
    for key, name in data_files(settings).items():
        path = Path(name)
        if not path.is_dir():
            files = files_under(path)
        elif settings.task == "ocr":
            files = sorted(files_below(path))
        else:
            files = [path / file for file in table_files(path)[0]]
        yield from ((str(key / file.relative_to(path)), file) for file in files)


def data_hash(settings: Settings, memo: dict[str, str] | None = None) -> str:
    """`memo` keeps hashes by file status, so that a later process need not read a large file again."""
    memo = {} if memo is None else memo
    hashes = {}
    for label, path in _data_paths(settings):
        stamp = _stamp(path)
        hashes[label] = memo[str(stamp)] = memo.get(str(stamp)) or _file_hash(path, stamp)
    return digest(hashes)


@cache
def module_file(module: str) -> Path | None:
    base = PACKAGE.parent.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _read(source: Path) -> tuple[str, list[str]]:
    """A hash of a module and of any templates that it loads, and what the module may import."""
    text, imported = source.read_bytes(), []
    for module, names in _IMPORT.findall(text):
        imported += [
            module.decode(),
            *(f"{module.decode()}.{name}" for name in re.findall(r"\w+", names.decode())),
        ]
    templates = _templates(source.parent) if _JINJA.search(text) else ""
    return hashlib.sha256(text).hexdigest() + templates, imported


def _templates(folder: Path) -> str:
    return digest([_file_hash(file, ()) for file in files_under(folder / "templates")])


def _outside_code(module: str) -> str:
    """A hash of the user's own module or package; of an installed one, its first file stands for the rest."""
    spec = find_spec(module.partition(".")[0]) if module.partition(".")[0].isidentifier() else None
    if spec is None:
        return ""
    sources = [Path(spec.origin)] if spec.has_location and spec.origin else []
    for folder in map(Path, spec.submodule_search_locations or ()):
        sources += [] if "site-packages" in folder.parts else sorted(folder.rglob("*.py"))
    return digest([_file_hash(source, ()) for source in sources])


def _targets(value: Any) -> Iterator[str]:
    """The modules that `_target_` keys name."""
    if isinstance(value, dict) and "_target_" in value:
        yield str(value["_target_"]).rpartition(".")[0]
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _targets(item)


def code_hash(modules: Iterable[str], sections: dict[str, Any]) -> str:
    """A hash of these modules, of those that the settings name, and of all of trynext that they import."""
    hashes: dict[str, str] = {}
    metric = str(sections.get("metric", "")).rpartition(":")[0]
    waiting = ["trynext", *modules, *_targets(sections), *filter(None, [metric])]
    while waiting:
        if (module := waiting.pop()) in hashes:
            continue
        if module.partition(".")[0] != "trynext":
            hashes[module] = _outside_code(module)
        elif source := module_file(module):
            hashes[module], imported = _read(source)
            waiting += imported
    return digest(hashes)
