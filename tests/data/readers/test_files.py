import datetime
import decimal
import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.io
import xlsxwriter
from saved_tables import formats_of, plain, saved

from trynext.data.readers.frames import from_frame
from trynext.data.readers.reading import read_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

CSV = """,id,day,price,count,grade,sold,town,town
0,9007199254740993,2024-01-31,1.5,3,1.0,True,Rome,a
1,9007199254740992,2024-02-01,,,0.0,False,rome,b
2,12,2024-02-02,2.25,5,1.0,True,Oslo,
"""


def described(table):
    return {name: (column.kind, column.texts()) for name, column in table.columns.items()}


@pytest.mark.parametrize(
    "options",
    [{}, {"dtype": str}, {"parse_dates": ["day"]}, {"dtype_backend": "pyarrow"}],
)
def test_a_frame_and_its_parquet_give_the_table_of_their_csv(tmp_path, options):
    table = read_table(saved(tmp_path, CSV), ReadSettings())
    frame = pd.read_csv(tmp_path / "table.csv", **options)
    if "dtype_backend" in options:
        frame = frame.rename(columns={"": "Unnamed: 0"})
    frame.set_axis([7, 3, 5]).to_parquet(tmp_path / "table.parquet")
    assert described(from_frame(frame)) == described(table)
    assert described(read_table(tmp_path / "table.parquet", ReadSettings())) == described(table)
    assert plain(from_frame(frame.iloc[:, [0, *range(8, 0, -1)]], formats_of(table))) == plain(table)


def test_frames_of_odd_objects():
    frame = pd.DataFrame(
        {
            "mixed": [1, "two", None],
            "huge": [2**70, 2**70 + 1, 1],
            "band": pd.cut([1, 5, 9], [0, 4, 10]),
            "wait": pd.to_timedelta([1, 2, None], unit="min"),
            "local": pd.to_datetime(["2024-01-01 01:00"] * 3).tz_localize("Europe/Rome"),
            "nothing": [None] * 3,
        }
    )
    assert plain(from_frame(frame)) == {
        "mixed": ["1", "two", None],
        "huge": [str(2**70), str(2**70 + 1), "1"],
        "band": ["(0, 4]", "(4, 10]", "(4, 10]"],
        "wait": ["00:01:00", "00:02:00", None],
        "local": ["2024-01-01T01:00:00"] * 3,
        "nothing": [None] * 3,
    }
    with pytest.raises(InputError, match="DataFrame"):
        from_frame([[1, 2]])


def test_parquet_types(tmp_path):
    columns = {
        "a.b": [decimal.Decimal("1.250")],
        "day": [datetime.date(2024, 1, 31)],
        "id": pa.array([2**64 - 1], pa.uint64()),
        "half": pa.array([0.5], pa.float32()),
        "vector": [[1, 2]],
    }
    pq.write_table(pa.table(columns), tmp_path / "no suffix")
    table = read_table(tmp_path / "no suffix", ReadSettings())
    assert plain(table) == {"a.b": [1.25], "day": ["2024-01-31"], "id": [str(2**64 - 1)], "half": [0.5]}
    assert "'vector'" in table.notes[0]
    with pytest.raises(InputError, match="damaged"):
        read_table(saved(tmp_path, (tmp_path / "no suffix").read_bytes()[:-9]), ReadSettings())


def test_a_workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet("Data")
        rows = [
            ["Sales"],
            [],
            ["code", "day", "price", "class"],
            ["007", datetime.date(2024, 2, 1), 1.25, 1],
            [],
            [7, datetime.datetime(2024, 2, 2, 10, 30), "n/a", 0],
            ["Total", "", 1.25, 1],
        ]
        for index, row in enumerate(rows):
            sheet.write_row(index + 1, 1, row)
        book.add_worksheet("Other").write_column(0, 0, ["z", 1, 2])
    table = read_table(path, ReadSettings())
    assert described(table) == {
        "code": ("string", ["007", "7"]),
        "day": ("date", ["2024-02-01", "2024-02-02T10:30:00"]),
        "price": ("number", ["1.25", ""]),
        "class": ("number", ["1", "0"]),
    }
    assert "'Data' is read" in table.notes[0]
    assert plain(read_table(path, ReadSettings(sheet="Other"))) == {"z": [1, 2]}
    with pytest.raises(InputError, match="'Notes', 'Data' and 'Other'"):
        read_table(path, ReadSettings(sheet="Absent"))
    with pytest.raises(InputError, match="damaged"):
        read_table(saved(tmp_path, path.read_bytes()[:-200]), ReadSettings())


def test_a_cell_merged_down_a_column_holds_for_each_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(0, 0, 0, 1, "Sales by region")
        sheet.write_column(1, 1, ["sales", 5, 6, 7])
        sheet.write_column(1, 0, ["region", "South"])
        sheet.merge_range(3, 0, 4, 0, "North")
    expected = {"region": ["South", "North", "North"], "sales": [5, 6, 7]}
    assert plain(read_table(tmp_path / "book.xlsx", ReadSettings())) == expected


@pytest.mark.parametrize(
    ("matrices", "expected"),
    [
        (
            {"X": [[1, 2]], "Xval": [[3, 4], [5, 6]], "yval": [0, 1]},
            {"X1": [1, 3, 5], "X2": [2, 4, 6], "y": [None, 0, 1]},
        ),
        (
            {"Y": [[5, 0], [0, 3]], "R": [[1, 0], [1, 1]]},
            {"user": [1, 1, 2], "item": [1, 2, 2], "rating": [5, 0, 3]},
        ),
        (
            {"age": [30, 40], "z": [[1, 2], [3, 4]], "title": "text"},
            {"age": [30, 40], "z1": [1, 3], "z2": [2, 4]},
        ),
    ],
)
def test_mat_files(tmp_path, matrices, expected):
    scipy.io.savemat(tmp_path / "data.mat", matrices)
    assert plain(read_table(tmp_path / "data.mat", ReadSettings())) == expected


def test_a_mat_file_that_is_no_table(tmp_path):
    scipy.io.savemat(tmp_path / "data.mat", {"X": np.ones((3, 2)), "y": np.ones(4)})
    with pytest.raises(InputError, match="X is 3 x 2"):
        read_table(tmp_path / "data.mat", ReadSettings())


def test_the_courses_mat_files(reference):
    digits = read_table(reference / "course/ex3data1.mat", ReadSettings())
    assert (len(digits), len(digits.columns)) == (5000, 401)
    assert digits["y"].as_labels().levels == tuple(str(label) for label in range(1, 11))
    assert len(read_table(reference / "course/ex8_movies.mat", ReadSettings())) == 100_000


def test_a_folder_is_one_table(tmp_path):
    saved(tmp_path, "x,kind\n1,a\n", "year=2023/part-2.csv")
    saved(tmp_path, gzip.compress(b"kind;x\nb;2\n"), "year=2023/part-10.csv.gz")
    for name in ("README.txt", "_SUCCESS", ".hidden.csv", "year=2024/_metadata"):
        saved(tmp_path, "not a table", name)
    pq.write_table(pa.table({"x": [3.5], "kind": ["a"]}), tmp_path / "year=2024/part-0.parquet")
    expected = {"x": [1, 2, 3.5], "kind": ["a", "b", "a"], "year": [2023, 2023, 2024]}
    assert plain(read_table(tmp_path, ReadSettings())) == expected
    saved(tmp_path, "x,other\n1,2\n", "year=2024/part-1.csv")
    with pytest.raises(InputError, match=r"part-2.csv and part-1.csv .* 'kind' and 'other'"):
        read_table(tmp_path, ReadSettings())
