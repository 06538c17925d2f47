"""A table that is too large for memory, as pieces that any worker can read for itself."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from trynext.data.readers.cells import Size
from trynext.data.readers.columns import apply_formats
from trynext.data.readers.files import Part, open_parts
from trynext.data.readers.parquet import ParquetFile
from trynext.data.readers.reading import cells_for, infer_table, size_of
from trynext.data.table import ColumnFormat, Table
from trynext.persistence.stored import Stored
from trynext.settings.reading import ReadSettings

# Kinds are judged from a chunk of each of this many pieces, spread through the table.
_SAMPLED = 3


@dataclass(frozen=True)
class Piece(Stored):
    part: Part
    options: ReadSettings

    @property
    def rows(self) -> int | None:
        """None where only parsing can tell."""
        return self.part.file.rows if isinstance(self.part.file, ParquetFile) else None

    def read(self, formats: Sequence[ColumnFormat]) -> Iterator[Table]:
        """The columns of `formats`, in chunks. Each chunk has levels of its own."""
        for cells in cells_for(self.part, formats, self.options):
            if len(cells):
                yield apply_formats(cells, formats, self.options, "blank", first_row=None)


@dataclass(frozen=True)
class Pieces(Stored):
    """The rows of the pieces, in order, are those that `read_table` gives."""

    formats: tuple[ColumnFormat, ...]
    pieces: tuple[Piece, ...]
    notes: tuple[str, ...]


def estimate_size(path: str | Path, options: ReadSettings) -> Size:
    """Exact for Parquet; for text, from the first few megabytes."""
    return size_of(open_parts(path, options))


def open_pieces(
    path: str | Path, options: ReadSettings, as_text: Collection[str] = (), piece_bytes: int = 32 << 20
) -> Pieces:
    return pieces_of(open_parts(path, options), options, as_text, piece_bytes)


def pieces_of(
    files: Sequence[Part], options: ReadSettings, as_text: Collection[str], piece_bytes: int
) -> Pieces:
    """Packed text, UTF-16, a workbook or a .mat file is one piece, whatever its size."""
    parts = [piece for file in files for piece in file.split(piece_bytes)]
    spread = sorted({round(k * (len(parts) - 1) / (_SAMPLED - 1)) for k in range(_SAMPLED)}) if parts else []
    wanted = dict.fromkeys(files[0].names, False)
    chunks = (cells for index in spread for cells in islice(parts[index].cells(wanted), 1))
    sample = infer_table(files, chunks, options, as_text)
    formats = tuple(column.format for column in sample.columns.values())
    return Pieces(formats, tuple(Piece(part, options) for part in parts), sample.notes)
