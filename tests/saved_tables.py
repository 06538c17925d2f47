"""Tables from text and back to plain values, for the reader's tests."""

import zipfile

from trynext.data.readers.reading import read_table
from trynext.settings.reading import ReadSettings


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_ods(path, rows):
    """An OpenDocument workbook of one sheet, from the XML of its rows."""
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="Data">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:document-content>{sheet}</office:document-content>")


def read(folder, content, like=None, **options):
    """`content` as a table; with `like`, read as that table was."""
    return read_table(saved(folder, content), ReadSettings(**options), formats_of(like) if like else ())


def formats_of(table):
    return [column.format for column in table.columns.values()]


def plain(*chunks):
    """Each column as a list: floats for numbers, text for strings and dates, and None for a blank."""
    values = {}
    for name, column in (item for chunk in chunks for item in chunk.columns.items()):
        cells = column.values.tolist() if column.kind == "number" else column.texts()
        cells = [None if blank else cell for cell, blank in zip(cells, column.blank, strict=True)]
        values.setdefault(name, []).extend(cells)
    return values


def with_column(cells, separator=","):
    """A file whose column x holds `cells`."""
    return f"k{separator}x\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)
