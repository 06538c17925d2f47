"""Opens a path: a file of any kind, known by its first bytes, or a folder of files with the same columns."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from trynext.data.readers import arrow, streams
from trynext.data.readers.cells import Cells, TableFile
from trynext.data.readers.decoding import JUDGED_BYTES, detect_encoding
from trynext.data.readers.delimited import first_lines, open_delimited
from trynext.data.readers.folders import check_no_copies, table_files
from trynext.data.readers.structured import format_of, open_structured
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.persistence.stored import Stored
from trynext.settings.reading import ReadSettings


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """Puts the file's name before any complaint about it."""
    name = "Standard input" if path == streams.STANDARD_INPUT else Path(path).name
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except PermissionError:
        raise InputError(f"{name}: Reading the file is not permitted. Change its permissions.") from None
    except streams.DAMAGE as error:
        if isinstance(error, MemoryError):
            raise
        raise InputError(
            f"{name}: The file is damaged or cut short ({error}). Save or copy it again."
        ) from None


@dataclass(frozen=True)
class Part(Stored):
    """A file of the table or a piece of one, and the columns that folders such as year=2024/ stand for."""

    path: str
    file: TableFile
    constants: dict[str, str] = field(default_factory=dict)
    # What to say about the folder as a whole.
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.file.names, *self.constants)

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        own = {name: is_numeric for name, is_numeric in wanted.items() if name not in self.constants}
        with _naming(self.path):
            for cells in self.file.cells(own or {self.file.names[0]: False}, lenient):
                if self.constants:
                    first = arrow.from_numpy(np.zeros(len(cells), np.int32))
                    added = {
                        name: arrow.from_cells([text]).take(first) for name, text in self.constants.items()
                    }
                    cells = replace(cells, columns={name: (cells.columns | added)[name] for name in wanted})
                yield replace(cells, notes=self.notes + cells.notes)

    def split(self, piece_bytes: int) -> list["Part"]:
        with _naming(self.path):
            return [replace(self, file=piece) for piece in self.file.split(piece_bytes)]


def _is_workbook(path: str, magic: bytes) -> bool:
    if magic.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            return bool({"[Content_Types].xml", "content.xml"} & set(archive.namelist()))
    return magic.startswith(b"\xd0\xcf\x11\xe0")


def _open_file(path: str, options: ReadSettings, formats: Sequence[ColumnFormat]) -> TableFile:
    magic = streams.first_bytes(path)
    is_parquet = magic.startswith(b"PAR1\x15") or Path(path).suffix.lower() == ".parquet"
    if streams.is_pipe(path):
        if is_parquet or streams.is_packed(path):
            raise InputError("Only plain text can be read from a pipe. Give the file's path instead.")
    elif is_parquet:
        from trynext.data.readers.parquet import open_parquet

        return open_parquet(path)
    elif re.match(rb"MATLAB \d\.\d MAT", magic):
        from trynext.data.readers.matlab import open_mat

        return open_mat(path)
    elif _is_workbook(path, magic):
        from trynext.data.readers.workbook import open_workbook

        return open_workbook(path, options, formats)
    known = (text for format in formats for text in (format.name, *format.levels))
    encoding = options.encoding or detect_encoding(next(streams.first_parts(path, JUDGED_BYTES), b""), known)
    text = first_lines(path, encoding, 20 + (options.skip or 0))
    if not options.separator and (format := format_of(text)):
        return open_structured(path, format, encoding, options, formats)
    return open_delimited(path, text, encoding, options, formats)


def _open(
    path: str, options: ReadSettings, formats: Sequence[ColumnFormat], folders: Sequence[str] = ()
) -> Part:
    with _naming(path):
        file = _open_file(path, options, formats)
        if not file.names:
            raise InputError("The file has no columns of numbers, dates or text. Give one that has.")
    pairs = (unquote(folder).partition("=") for folder in folders if "=" in folder)
    constants = {name: text.replace("__HIVE_DEFAULT_PARTITION__", "") for name, _, text in pairs}
    return Part(path, file, {name: text for name, text in constants.items() if name not in file.names})


def _open_folder(folder: Path, options: ReadSettings, formats: Sequence[ColumnFormat]) -> list[Part]:
    """A file such as a README.txt, which need not be a part, is one if it has the columns of the others."""
    files, others = table_files(folder)

    def opened(file: Path) -> Part:
        return _open(str(folder / file), options, formats, file.parent.parts)

    parts = {file: opened(file) for file, is_needed in files.items() if is_needed}
    first = next(iter(parts.values()))
    for part in parts.values() if not formats else ():
        if different := sorted(set(part.names) ^ set(first.names)):
            raise InputError(
                f"{Path(first.path).name} and {Path(part.path).name} do not have the same columns:"
                f" only one has {listed(different)}. Name one file, or a folder of parts of one table."
            )
    for file in files.keys() - parts.keys():
        with suppress(InputError):
            if set((part := opened(file)).names) == set(first.names):
                parts[file] = part
    read = [file for file in files if file in parts]
    check_no_copies(read)
    left = [str(file) for file in (*files, *others) if file not in parts]
    notes = (f"Files that are not parts of the table are left out: {listed(left)}.",) if left else ()
    return [replace(parts[file], notes=notes) for file in read]


def open_parts(path: str | Path, options: ReadSettings, formats: Sequence[ColumnFormat] = ()) -> list[Part]:
    if str(path) == streams.STANDARD_INPUT:
        return [_open(str(path), options, formats)]
    whole = Path(path).expanduser().absolute()
    if not whole.exists():
        raise InputError(f"There is no file or folder {str(path)!r}. Check the path.")
    if not whole.is_dir():
        return [_open(str(whole), options, formats)]
    return _open_folder(whole, options, formats)
