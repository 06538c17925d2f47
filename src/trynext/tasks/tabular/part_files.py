"""`data.path`, `data.cv` and `data.test` as one table, with a column that names each row's part."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from trynext.data.readers.files import Part, open_parts
from trynext.data.readers.reading import read_parts
from trynext.data.table import Column, ColumnFormat, Table, join_tables
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.settings import Settings
from trynext.tasks.tabular.given_split import FILE_COLUMN, part_files


def _held_out_files(settings: Settings, names: Collection[str]) -> Iterator[Part]:
    """They may have further columns, and lack those of data.drop."""
    if FILE_COLUMN in names:
        raise InputError(f"data.cv and data.test need the name {FILE_COLUMN!r}. Rename that column.")
    for key, path in part_files(settings).items():
        for file in open_parts(path, settings.read):
            absent = [name for name in names if name not in file.names]
            if needed := [name for name in absent if name not in settings.data.drop]:
                remedy = (
                    f"Without a target it cannot be scored: remove data.{key}, and use `trynext predict`."
                    if settings.data.target in needed
                    else "Give it the same columns, or leave these out with data.drop."
                )
                raise InputError(f"data.{key} lacks {listed(needed)}, which the training rows have. {remedy}")
            yield replace(file, constants=file.constants | dict.fromkeys(absent, "") | {FILE_COLUMN: key})


def open_files(settings: Settings) -> list[Part]:
    files = open_parts(str(settings.data.path), settings.read)
    if not part_files(settings):
        return files
    held_out = list(_held_out_files(settings, files[0].names))
    return [replace(file, constants=file.constants | {FILE_COLUMN: "train"}) for file in files] + held_out


def with_part_files(train: Table, settings: Settings) -> Table:
    """A DataFrame's rows, and then those of the files."""
    if not part_files(settings):
        return train
    part = Column(ColumnFormat(FILE_COLUMN, "string"), np.zeros(len(train), np.int32), ("train",))
    formats = [*(column.format for column in train.columns.values()), part.format]
    held_out = read_parts(list(_held_out_files(settings, train.columns)), settings.read, formats)
    joined = join_tables([Table(train.columns | {FILE_COLUMN: part}), held_out])
    return replace(joined, notes=train.notes + held_out.notes)
