"""Which files of a folder are the parts of its table."""

import re
from collections.abc import Iterator
from pathlib import Path

from trynext.errors import InputError

# The first group that has any files gives the table. Those of later groups may be a README or metadata.
_SUFFIXES = (
    {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
    | {".jsonl", ".ndjson", ".arff", ".libsvm", ".svm", ".feather", ".arrow", ".orc", ".avro"},
    {".txt", ".data", ".dat", ".tab", ".psv"},
    {".json"},
    {".mat", ""},
)
# These formats keep deleted rows in their files, and a log that says which files are current.
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


def _walk(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Everything below a folder, through links, except those that lead back up."""
    ancestors |= {folder.resolve()}
    for path in folder.iterdir():
        yield path
        if path.is_dir() and not any(above.is_relative_to(path.resolve()) for above in ancestors):
            yield from _walk(path, ancestors)


def files_below(folder: Path) -> list[Path]:
    return [path for path in _walk(folder) if path.is_file()]


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in path.parts)


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip") else path


def _check_no_log(folder: Path) -> None:
    for pattern, format in _LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"{str(folder)!r} is a table in {format} format, whose files still hold deleted and replaced"
                f" rows. Export its current rows as Parquet with a {format} reader, and name that file."
            )


def _visible_files(folder: Path) -> list[Path]:
    """Relative paths, with part-2 before part-10. A link to another of the files is left out."""
    found = [path for path in _walk(folder) if not _is_hidden(path.relative_to(folder))]
    root = folder.resolve()
    for place in (*root.parents, folder, *filter(Path.is_dir, found)):
        _check_no_log(place)
    if broken := next((path for path in found if not path.exists()), None):
        raise InputError(f"The link {str(broken)!r} leads nowhere. Restore what it names, or remove it.")
    files = {path.relative_to(folder): path.resolve() for path in found if path.is_file()}
    own = {target for file, target in files.items() if root / file == target}
    kept = [file for file, target in files.items() if root / file == target or target not in own]
    return sorted(kept, key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)), file))


def table_files(folder: Path) -> tuple[dict[Path, bool], list[Path]]:
    """The files that may be parts, each with whether it must be one, and the other files."""
    files = _visible_files(folder)
    groups = {
        file: index
        for file in files
        for index, suffixes in enumerate(_SUFFIXES)
        if _unpacked(file).suffix.lower() in suffixes
    }
    if not groups:
        raise InputError(f"The folder {str(folder)!r} holds no CSV, Parquet or Excel files. Check the path.")
    first = min(groups.values())
    return {file: index == first for file, index in groups.items()}, [f for f in files if f not in groups]


def check_no_copies(files: list[Path]) -> None:
    """jan.csv beside jan.xlsx may be an export of the same rows."""
    seen: dict[Path, Path] = {}
    for file in files:
        if (other := seen.setdefault(_unpacked(file).with_suffix(""), file)) != file:
            raise InputError(
                f"{other} and {file} may hold the same rows. Remove one or, if both are parts of the table,"
                " rename one."
            )
