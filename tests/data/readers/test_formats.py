"""JSON, ARFF and libsvm, and values that their source has already typed."""

import datetime
import gzip
import json
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from saved_tables import formats_of, plain, read, save_ods, saved

from trynext.data.readers.frames import from_frame
from trynext.data.readers.reading import read_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

RECORDS = [
    {"id": 2**53 + 1, "x": 1.234, "at": {"town": "Köln"}, "sold": True, "tags": [1]},
    {"id": None, "x": 2, "sold": False, "day": "2024-01-31"},
]
LINES = "\r\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    "content",
    [LINES, f"// exported\n{LINES}", json.dumps(RECORDS, indent=1), gzip.compress(LINES.encode())],
    ids=type,
)
def test_json(tmp_path, content):
    assert plain(read(tmp_path, content)) == {
        "id": [str(2**53 + 1), None],
        "x": [1.234, 2],
        "at.town": ["Köln", None],
        "sold": ["True", "False"],
        "day": [None, "2024-01-31"],
    }


def test_arff(tmp_path):
    table = read(
        tmp_path,
        "% A comment\n@RELATION r\n@attribute 'lot area' numeric\n@attribute grade {1,2}\n"
        '@attribute note string\n@attribute day date "yyyy-MM-dd"\n@data\n'
        "1.234,2,'a, b',2024-01-31\n?,1,?,?\n{2 c, 3 2024-02-01}\n",
    )
    assert plain(table) == {
        "lot area": [1.234, None, 0],
        "grade": ["2", "1", "1"],
        "note": ["a, b", None, "c"],
        "day": ["2024-01-31", None, "2024-02-01"],
    }


def test_libsvm(tmp_path):
    table = read(tmp_path, "# made by hand\n+1 1:0.5 3:2 # first\n# more\n-1\n-1 2:1e-3 \n")
    assert plain(table) == {"X1": [0.5, 0, 0], "X2": [0, 0, 0.001], "X3": [2, 0, 0], "y": [1, -1, -1]}
    assert plain(read(tmp_path, "0 1:7\n", like=table)) == {"X1": [7], "X2": [0], "X3": [0], "y": [0]}
    assert plain(read(tmp_path, "2 qid:5 0:3\n")) == {"X0": [3], "y": [2], "qid": [5]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": 1}\n{"a": ', "Line 2"),
        ('{"a": {"0": 1, "1": 2}}', "records"),
        ('{"count": 1, "data": [{"a": 1}]}', "records"),
        ("[[1, 2]]", "records"),
        ("[" * 100_000, "nested"),
        ("@relation r\n@attribute a numeric\n@data\n1,2\n", "line 4"),
        ("1,2 1:1\n", "one label"),
        ("1 2000000000:1\n", "limit is 100,000"),
    ],
    ids=lambda text: text[:20],
)
def test_structured_text_that_is_no_table_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_typed_numbers_are_not_read_by_trainings_decimal_comma(tmp_path):
    formats = formats_of(read(tmp_path, "x;k\n1.234,50;a\n2.000,25;b\nn/a;c\n"))[:1]
    decimals = pa.table({"x": pa.array([Decimal("9.500"), Decimal("1.234"), None], pa.decimal128(9, 3))})
    pq.write_table(decimals, tmp_path / "x.parquet")
    with xlsxwriter.Workbook(tmp_path / "x.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x", 9.5, 1.234, "n/a"])
    saved(tmp_path, '[{"x": 9.5}, {"x": 1.234}, {"x": "n/a"}]', "x.json")
    frames = [decimals, decimals.to_pandas(), pd.DataFrame({"x": [Decimal("9.500"), 1.234, "n/a"]})]
    tables = [from_frame(frame, formats) for frame in frames]
    tables += [read_table(path, ReadSettings(decimal="comma"), formats) for path in tmp_path.glob("x.*")]
    assert [plain(table)["x"] for table in tables] == [[9.5, 1.234, None]] * 6


def test_far_dates_and_views_in_parquet(tmp_path):
    columns = {
        "until": pa.array([datetime.datetime(9999, 12, 31)], pa.timestamp("us")),
        "name": pa.array(["a"], pa.string_view()),
        "blob": pa.array([b"\xff"], pa.binary_view()),
        "coded blob": pa.array([b"\xff"]).dictionary_encode(),
        "id": pa.array([10**20 + 1], pa.decimal128(38, 0)),
    }
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table(columns), path, use_deprecated_int96_timestamps=True)
    assert plain(read_table(path, ReadSettings())) == {
        "until": ["9999-12-31"],
        "name": ["a"],
        "id": [str(10**20 + 1)],
    }


def test_a_categorical_is_a_category(tmp_path):
    frame = pd.DataFrame({"shop": pd.Categorical([10, 2, None]), "zip": pd.Categorical(["10", "2", "2"])})
    frame.to_parquet(tmp_path / "t.parquet")
    expected = {"shop": ["10", "2", None], "zip": ["10", "2", "2"]}
    table = from_frame(frame)
    assert plain(table) == plain(read_table(tmp_path / "t.parquet", ReadSettings())) == expected
    assert plain(read(tmp_path, "shop,zip\n2.0,10\n", like=table)) == {"shop": ["2"], "zip": ["10"]}
    assert plain(from_frame(frame, options=ReadSettings(numbers=("shop",))))["shop"] == [10, 2, None]


def test_an_arrow_table_with_the_types_that_polars_exports():
    codes = pa.DictionaryArray.from_arrays(
        pa.array([0, None], pa.uint32()), pa.array(["7"], pa.string_view())
    )
    frame = pa.table({"name": pa.array(["a", None], pa.string_view()), "code": codes, "list": [[1], [2]]})
    assert plain(from_frame(frame)) == {"name": ["a", None], "code": ["7", None]}


def test_the_empty_cells_that_pad_an_ods_are_not_held_against_it(tmp_path):
    padding = '<table:table-cell table:number-columns-repeated="16000"/>'
    row = f'<table:table-cell office:value-type="float" office:value="1.5"/>{padding}'
    save_ods(
        tmp_path / "t.ods",
        f'<table:table-row table:number-rows-repeated="2">{row}</table:table-row>'
        f'<table:table-row table:number-rows-repeated="1000000">{padding}</table:table-row>',
    )
    assert plain(read_table(tmp_path / "t.ods", ReadSettings())) == {"column1": [1.5, 1.5]}
