import io
import os
import pickle
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from saved_tables import formats_of, plain, read, saved

from trynext.data.readers import delimited, reading
from trynext.data.readers.pieces import estimate_size, open_pieces
from trynext.data.readers.reading import read_chunks, read_table
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

FORMATS = [ColumnFormat("n", "number"), ColumnFormat("s", "string")]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 16)


def test_parquet_pieces_can_be_sent_to_workers(tmp_path):
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"n": np.arange(1000.0), "s": ["a", "b"] * 500}), path, row_group_size=150)
    opened = pickle.loads(pickle.dumps(open_pieces(path, ReadSettings(), piece_bytes=4000)))
    assert [piece.rows for piece in opened.pieces] == [300, 300, 300, 100]
    chunks = [chunk for piece in opened.pieces for chunk in piece.read(opened.formats)]
    assert plain(*chunks) == plain(read_table(path, ReadSettings()))
    assert estimate_size(path, ReadSettings()) == (1000, 2)


@pytest.mark.parametrize("odd", ["1.5", "NA", "1 000.5", "tbd"])
def test_decimals_parsed_in_threads_are_read_as_their_text_is(tmp_path, monkeypatch, odd):
    rows = [f"{n / 8},{n}.50,NA\n" for n in range(100)]
    path = saved(tmp_path, "".join(["x,code,s\n", *rows, f"{odd},7.10,\n", *rows]))
    monkeypatch.setattr(pa, "cpu_count", lambda: 2)
    monkeypatch.setattr(reading, "_PIECE_BYTES", 300)
    quick = read_table(path, ReadSettings(), as_text=["code"])
    monkeypatch.setattr(delimited, "_decimals", lambda rows, header: ())
    monkeypatch.setattr(reading, "_PIECE_BYTES", 10**6)
    careful = read_table(path, ReadSettings(), as_text=["code"])
    assert (plain(quick), quick.notes) == (plain(careful), careful.notes)
    assert quick["x"].format.convention == "point" and quick["code"].texts()[100] == "7.10"


def test_the_size_of_text_is_estimated_from_its_start(tmp_path):
    path = saved(tmp_path, "n,s\n" + "123456,abcdefgh\n" * 400_000)
    assert estimate_size(path, ReadSettings()) == (pytest.approx(400_000, rel=0.01), 2)


def test_a_piece_that_contradicts_the_sample_names_the_option(tmp_path):
    path = saved(tmp_path, "n,s\n" + "1,a\n" * 100 + "word,a\n" * 10 + "1,a\n" * 600)
    opened = open_pieces(path, ReadSettings(), piece_bytes=200)
    with pytest.raises(InputError, match=r"'word'.*read.text"):
        [list(piece.read(opened.formats)) for piece in opened.pieces]


def test_a_fault_in_a_later_chunk_has_its_place_in_the_file(tmp_path, small_blocks):
    start = "Title\nn,s\n" + "1,a\n" * 300
    with pytest.raises(InputError, match="Line 303 has 3 cells"):
        list(read_chunks(saved(tmp_path, start + "1,a,b\n"), ReadSettings(), FORMATS))
    with pytest.raises(InputError, match="'x' in row 300"):
        list(read_chunks(saved(tmp_path, start + "x,a\n"), ReadSettings(), FORMATS))


def test_dates_keep_one_order_through_a_file(tmp_path, small_blocks):
    formats = formats_of(read(tmp_path, "day,n\n2020-01-01,1\n"))
    proof, doubtful = "01/13/2020,1\n" * 20, "01/02/2020,1\n" * 20
    chunks = read_chunks(saved(tmp_path, "day,n\n" + proof + doubtful), ReadSettings(), formats)
    assert set(plain(*chunks)["day"]) == {"2020-01-13", "2020-01-02"}
    formats = formats_of(read(tmp_path, "day,n\n13/01/2020,1\n"))
    with pytest.raises(InputError, match=r"read.dates=month_first"):
        list(read_chunks(saved(tmp_path, "day,n\n" + doubtful + proof), ReadSettings(), formats))


@pytest.mark.parametrize("bad", [b"2", b"2,b,c", b"junk,b", b'2,"b', b"2,\xff\xfe", b"\0\0\0"])
def test_a_malformed_row_is_counted_and_spoils_no_other(monkeypatch, bad):
    content = b"n,s\n1,a\n" + bad + b"\n" + b"3,c\n" * 20
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    chunks = list(read_chunks("-", ReadSettings(encoding="utf-8"), FORMATS, lenient=True))
    assert plain(*chunks) == {"n": [1] + [3] * 20, "s": ["a"] + ["c"] * 20}
    assert sum(chunk.skipped for chunk in chunks) == 1
    assert any("skipped" in note for chunk in chunks for note in chunk.notes)


def test_rows_from_a_pipe_come_as_they_arrive(monkeypatch):
    outlet, writing = os.pipe()
    with open(outlet) as source, open(writing, "wb", buffering=0) as sink:  # noqa: PTH123
        monkeypatch.setattr(sys, "stdin", source)
        chunks = read_chunks("-", ReadSettings(), FORMATS)
        sink.write(b"n,s\n1,a\n2,")
        assert plain(next(chunks)) == {"n": [1], "s": ["a"]}
        sink.write(b"b\n")
        assert plain(next(chunks)) == {"n": [2], "s": ["b"]}
        sink.close()
        assert list(chunks) == []


def test_reading_and_writing_leave_pandas_unimported(tmp_path):
    path = saved(tmp_path, "n;s;day\n1.234,5 €;Yes;31.01.2024\n?;=no;\n")
    script = f"""
import sys
from trynext.data.readers.reading import read_table
from trynext.settings.reading import ReadSettings
from trynext.data.writing import write_table
for name in ("out.csv", "out.parquet"):
    write_table(name, read_table({str(path)!r}, ReadSettings()).columns)
    read_table(name, ReadSettings())
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
