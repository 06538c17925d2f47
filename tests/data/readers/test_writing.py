import csv
import gzip

import numpy as np
import pyarrow.parquet as pq
import pytest

from trynext.data.table import Column, ColumnFormat
from trynext.data.writing import table_writer, write_table
from trynext.errors import InputError

FORMULAS = ["=SUM(A1)", "=1+1", " =A1", "@SUM(A1)", "+SUM(1)", "-2+3", "+A1", "-cmd|x!A0"]
LABELS = ["+", "-", "=", "-1", "+1", "+ve", "-ve", "+/-", "--", "-1.5e-3", "-5%", "a=b", 'a,"b"\nc', "007"]


def test_formulas_are_inert_in_csv_and_exact_in_parquet(tmp_path):
    columns = {"=name": FORMULAS + LABELS}
    write_table(tmp_path / "out.csv", columns)
    write_table(tmp_path / "out.parquet", columns)
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell for (cell,) in csv.reader(file)]
    assert cells == ["'" + text for text in ["=name", *FORMULAS]] + LABELS
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == columns


def test_chunks_of_every_kind_of_column(tmp_path, capsysbinary):
    labels = Column(ColumnFormat("label", "string"), np.array([1, -1], np.int32), ("no", "yes"))
    chunk = {"row": np.arange(2), "label": labels, "p": np.array([-0.25, np.nan]), "flag": [True, None]}
    for path in ("-", tmp_path / "new/out.tsv.gz", tmp_path / "out.parquet"):
        with table_writer(path) as write:
            write(chunk)
            write(chunk)
    expected = b"row,label,p,flag\n" + b"0,yes,-0.25,True\n1,,,\n" * 2
    assert capsysbinary.readouterr().out == expected
    assert gzip.decompress((tmp_path / "new/out.tsv.gz").read_bytes()) == expected.replace(b",", b"\t")
    assert pq.read_table(tmp_path / "out.parquet")["p"].to_pylist() == [-0.25, None] * 2


def test_no_rows_and_blank_rows(tmp_path):
    write_table(tmp_path / "none.csv", {"a": [], "b": np.zeros(0)})
    write_table(tmp_path / "blank.csv", {"a": ["x", ""]})
    assert (tmp_path / "none.csv").read_text() == "a,b\n"
    assert (tmp_path / "blank.csv").read_text() == 'a\nx\n""\n'


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupted_write_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(KeyboardInterrupt), table_writer(tmp_path / name) as write:
        write({"a": [1]})
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_what_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        write_table(tmp_path, {"a": [1]})
    with pytest.raises(InputError, match=r"\.xlsx files cannot be written"):
        write_table(tmp_path / "out.xlsx", {"a": [1]})
