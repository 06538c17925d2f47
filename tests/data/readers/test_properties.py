"""Seeded random tables: whatever the dialect and the chunking, the same values come back."""

import csv
import datetime
import io
import random

import numpy as np
import pytest
from saved_tables import formats_of, plain, read, saved

from trynext.data.readers import delimited
from trynext.data.readers.dialect import Dialect
from trynext.data.readers.pieces import open_pieces
from trynext.data.readers.reading import read_chunks, read_table
from trynext.data.writing import write_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

WORDS = ["red", "NA", "a, b", "x;y", 'say "hi"', "two\nlines", '"', "né", "東京", "#1", "a\tb", "p|q"]
DAYS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


def random_file(seed):
    """A file's bytes, and the values that it holds."""
    rng = random.Random(seed)
    swap = str.maketrans(",.", ".,") if rng.random() < 0.5 else {}
    amount, day = rng.choice(["{:.2f}", "{:,.2f}", "{:,.2f} €", " {:.2f}%"]), rng.choice(DAYS)
    start = datetime.date(2021, 1, 25)
    kinds = {
        "amount": (lambda i: round(rng.gauss(0, 3000), 2), lambda v: amount.format(v).translate(swap)),
        "count": (lambda i: rng.randrange(-5, 5000), str),
        "word": (lambda i: rng.choice(WORDS) if i else "red", str),
        "day": (
            lambda i: str(start + datetime.timedelta(i and rng.randrange(900))),
            lambda v: datetime.date.fromisoformat(v).strftime(day),
        ),
    }
    names, rows = rng.sample(list(kinds), rng.randint(2, 4)), rng.randint(3, 60)
    values = {
        name: [None if i and j and rng.random() < 0.1 else kinds[name][0](i) for i in range(rows)]
        for j, name in enumerate(names)
    }
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=rng.choice(["\n", "\r\n"]),
    )
    writer.writerows([["Quarterly report"], []] * rng.randint(0, 1) + [names])
    for row in zip(*values.values(), strict=True):
        writer.writerow("" if v is None else kinds[name][1](v) for name, v in zip(names, row, strict=True))
        writer.writerows([[]] * (rng.random() < 0.05))
    return text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])), values


@pytest.mark.parametrize("seed", range(40))
def test_any_dialect_and_any_chunking_give_the_values_back(tmp_path, monkeypatch, seed):
    content, values = random_file(seed)
    table, path = read(tmp_path, content), tmp_path / "table.csv"
    assert plain(table) == values
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 8 + seed % 30)
    assert plain(*read_chunks(path, ReadSettings(), formats_of(table))) == values
    pieces = open_pieces(path, ReadSettings(), piece_bytes=300).pieces
    assert plain(*(chunk for piece in pieces for chunk in piece.read(formats_of(table)))) == values
    for name in ("out.csv", "out.parquet"):
        write_table(tmp_path / name, table.columns)
        assert plain(read_table(tmp_path / name, ReadSettings())) == values


def test_blocks_end_where_pythons_csv_module_ends_rows():
    rng = random.Random(0)
    for _ in range(1500):
        text = "".join(rng.choices(['"', '"', ",", "\n", "\r\n", "a", " "], k=30))
        size = rng.randint(1, 12)
        blocks = Dialect(",").blocks(text[i : i + size].encode() for i in range(0, len(text), size))

        def rows(part):
            return list(csv.reader(io.StringIO(part, newline=""), skipinitialspace=True))

        assert [row for block in blocks for row in rows(block.decode())] == rows(text)


def test_floats_survive_a_csv_file_exactly(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * 10.0 ** rng.integers(-300, 99, 2000)
    write_table(tmp_path / "out.csv", {"x": values})
    assert np.array_equal(read_table(tmp_path / "out.csv", ReadSettings())["x"].values, values)


def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path):
    outcomes = set()
    for seed in range(150):
        rng, content = random.Random(seed), bytearray(random_file(seed)[0][: 20 + 5 * seed])
        for _ in range(rng.randint(1, 8)):
            content[rng.randrange(len(content))] = rng.choice(b'\0\xff\xe9",;\n\r .-#0e')
        try:
            table = read_table(saved(tmp_path, bytes(content)), ReadSettings())
            outcomes.add(len({len(column.values) for column in table.columns.values()}))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {1, "refused"}
