"""Text that states its own structure, and is read whole: JSON, ARFF and libsvm."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path

import numpy as np

from trynext.data.readers import arrow, streams
from trynext.data.readers.cells import Cells, WholeFile
from trynext.data.readers.decoding import in_utf8
from trynext.data.readers.limits import MOST_TEXT_BYTES, check_sheet
from trynext.data.readers.names import unique_names
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

_REMARKS = re.compile(r"(?m)^[ \t]*(#|//|```).*")
_LIBSVM = (
    r"(?![\s\S]*:0\d)"  # no value is padded with a zero, as the minutes of 14:05 are
    r"\s*([-+\d.,]++[ \t]*(#.*)?[\r\n]\s*)*+"  # any rows with only a label
    r"[-+\d.,eE]++([ \t]+(qid|\d+):[-+\w.]+)++[ \t]*([#\r\n]|\Z)"
)
# For each format: how its text begins, and the module and function that read it.
_FORMATS = {
    "JSON": (r'\s*(\[\s*[\[{]|\{\s*["}])', "records", "read_records"),
    "ARFF": (r"(?i)(\s*%.*)*+\s*@relation\s", "weka", "read_arff"),
    "libsvm": (_LIBSVM, "libsvm", "read_libsvm"),
}


def format_of(start: str) -> str | None:
    """The format of text that begins with these whole lines, unless it is a plain table."""
    if re.match(r"(?i)\s*<(!doctype|html|\?xml)", start):
        raise InputError("The file holds XML or a web page. Save the table as CSV, Parquet or Excel.")
    start = _REMARKS.sub("", start)
    return next((name for name, (pattern, *_) in _FORMATS.items() if re.match(pattern, start)), None)


@lru_cache(maxsize=1)
def _load(path: str, modified: int, format: str, encoding: str, strict: bool) -> Cells:
    """The cells are kept from opening until reading, unless the file is `modified`."""
    text = bytearray()
    for part in in_utf8(streams.first_parts(path, streams.SAMPLE_BYTES), encoding, strict):
        text += part
        if len(text) > MOST_TEXT_BYTES:
            raise InputError(
                f"The file holds over {MOST_TEXT_BYTES:,} bytes, which is the limit for {format}. Save the"
                " table as CSV or Parquet."
            )
    _, module, function = _FORMATS[format]
    read = getattr(import_module(f"trynext.data.readers.{module}"), function)
    cells: Cells = read(_REMARKS.sub("", re.sub(r"\r\n?", "\n", text.decode())))
    return cells


@dataclass(frozen=True)
class StructuredFile(WholeFile):
    format: str
    encoding: str
    strict: bool

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        cells = _load(self.path, Path(self.path).stat().st_mtime_ns, self.format, self.encoding, self.strict)
        _load.cache_clear()
        fields = dict(zip(self.names, cells.columns, strict=False))
        zeros = arrow.from_numpy(np.zeros(self.rows, np.int64))
        yield Cells(
            {name: cells.columns[fields[name]] if name in fields else zeros for name in wanted},
            categories=frozenset(name for name, field in fields.items() if field in cells.categories),
        )


def open_structured(
    path: str, format: str, encoding: str, options: ReadSettings, formats: Sequence[ColumnFormat]
) -> StructuredFile:
    if streams.is_pipe(path):
        raise InputError(f"{format} cannot be read from a pipe. Give the file's path instead, or send CSV.")
    strict = not options.encoding
    cells = _load(path, Path(path).stat().st_mtime_ns, format, encoding, strict)
    names, renamed = unique_names(list(cells.columns))
    if format == "libsvm":  # a feature that a later file never mentions is 0
        known = set(names)
        names += tuple(f.name for f in formats if re.fullmatch(r"X\d+", f.name) and f.name not in known)
    check_sheet(len(cells), len(names))
    return StructuredFile(path, names, True, cells.notes + renamed, len(cells), format, encoding, strict)
