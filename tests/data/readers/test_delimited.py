import bz2
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from saved_tables import plain, read, saved

from trynext.data.readers.reading import column_names, read_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

CLEAN = "town,price,rooms\nKöln,1.5,3\nSão Paulo,2.25,4\nKöln,0.5,1\nZürich,7,2\n"
EXPECTED = {
    "town": ["Köln", "São Paulo", "Köln", "Zürich"],
    "price": [1.5, 2.25, 0.5, 7],
    "rooms": [3, 4, 1, 2],
}
HEADER, *ROWS = CLEAN.splitlines(keepends=True)


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return buffer.getvalue()


def quoted(separator):
    return "".join(
        separator.join(f'"{cell}"' for cell in row.split(",")) + "\n" for row in CLEAN.splitlines()
    )


SAME = {
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "colons": CLEAN.replace(",", "::"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "aligned by spaces": CLEAN.replace(",", "   ").replace("São Paulo", '"São Paulo"'),
    "stray spaces": CLEAN.replace(",", " , "),
    "all quoted": quoted(","),
    "space before quotes": quoted(", "),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each row": HEADER + "".join(ROWS).replace("\n", ",\n"),
    "separators end one row": CLEAN.replace(",4\n", ",4,,\n"),
    "margin": ",,,\n" + "".join("," + line for line in [HEADER, *ROWS]),
    "title": "House prices, by town\n\n" + CLEAN,
    "padded title": "House prices,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "comments": "# made by hand\n" + HEADER + ROWS[0] + "# checked\n" + "".join(ROWS[1:]),
    "numpy header": "# " + CLEAN,
    "two header rows": "Place,Figures,\n" + CLEAN,
    "units": HEADER + ",EUR,-\n" + "".join(ROWS),
    "empty rows": HEADER + ROWS[0] + "\n   \n,,\n" + "".join(ROWS[1:]) + ",,\n\n",
    "header again": HEADER + ROWS[0] + HEADER + "".join(ROWS[1:]),
    "totals": CLEAN + "Total,11.25,10",
    "totals, means and a padded footnote": CLEAN
    + "Total,11.25,10\nMean,2.8,2.5\n,,\nSource: the registry,,\n",
    "dashes": HEADER + ",-,\n" + "".join(ROWS),
    "markdown": "".join(
        f"|{line.replace(',', '|')}|\n" for line in [HEADER[:-1], "---,--:,--:", *CLEAN.split("\n")[1:-1]]
    ),
    "joined files": "\ufeff" + HEADER + ROWS[0] + "\ufeff" + HEADER + "".join(ROWS[1:]),
    "footnote": CLEAN + "\nSource: the land registry\n",
    "decomposed accents": CLEAN.replace("ö", "o\u0308", 1),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of utf-16": gzip.compress(CLEAN.encode("utf-16")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped("table.csv", "__MACOSX/._table.csv"),
}


@pytest.mark.parametrize("habit", SAME)
def test_a_file_reads_as_the_clean_one(tmp_path, habit):
    assert plain(read(tmp_path, SAME[habit])) == EXPECTED
    assert column_names(tmp_path / "table.csv", ReadSettings()) == list(EXPECTED)
    assert plain(read(tmp_path, SAME[habit], like=read(tmp_path, CLEAN))) == EXPECTED


@pytest.mark.parametrize("habit", ["title", "units", "empty rows", "totals", "footnote", "cp1252"])
def test_what_was_left_out_or_guessed_is_noted(tmp_path, habit):
    assert read(tmp_path, SAME[habit]).notes
    assert not read(tmp_path, CLEAN).notes


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("label,text\nham,see you at 5\nspam,win a big prize\n", {"label": 2, "text": 2}),
        ("text\nsee you at five\nwin a big prize\n", {"text": 2}),
        ("x\n1,5\n2,25\n3\n", {"x": 3}),
        ("day\n2024-01-01 10:00\n2024-01-02 11:00\n", {"day": 2}),
        ("id,tags\n1,a;b;c\n2,d;e;f\n", {"id": 2, "tags": 2}),
        ("1,5;2,5\n3,5;4,5\n", {"column1": 2, "column2": 2}),
        ("1,2,3\n4,5,6\n", {"column1": 2, "column2": 2, "column3": 2}),
        (" 1.5e+00\t 2\n 2.5e+00   3\n", {"column1": 2, "column2": 2}),
        ("about 3,2,1\n4,5,6\n7,8,9\n", {"column1": 3, "column2": 3, "column3": 3}),
        ("1,,\n4,5,6\n7,8,9\n", {"column1": 3, "column2": 3, "column3": 3}),
        ("p,x\ne,x\ne,b\np,b\n", {"column1": 4, "column2": 4}),
        ("1 Heat (1995)\n2 Big Night (1996)\n", {"column1": 2, "column2": 2}),
        ("0,1,2\n5,3,8\n", {"0": 1, "1": 1, "2": 1}),
        ("country,2019,2020\nChad,5,6\nPeru,7,8\n", {"country": 2, "2019": 2, "2020": 2}),
        ("400,402,kind\n" + "1.5,2.5,oak\n3.5,1.5,elm\n" * 15, {"400": 30, "402": 30, "kind": 30}),
        (",y\n0,5\n1,7\n", {"column1": 2, "y": 2}),
        ('"x" "y"\n"1" 5 6\n"2" 7 8\n"3" 7 9\n', {"column1": 3, "x": 3, "y": 3}),
        ("x,x,x.1\n1,2,3\n", {"x": 1, "x.2": 1, "x.1": 1}),
        ('"lot\narea",y\n1,2\n', {"lot area": 1, "y": 1}),
        ("#,name\n1,a\n2,b\n", {"#": 2, "name": 2}),
        ("colour,n\n#fff,1\n#000,2\n", {"colour": 2, "n": 2}),
        ("kind,n\ntotal,1\npart,2\ntotal,3\n", {"kind": 3, "n": 3}),
        ("age,town\nnot given,\n30,Rome\n40,Oslo\n50,Rome\n", {"age": 4, "town": 4}),
        ("id,day,cost,mass\n,,$,kg\n" + "A1,2024-01-31,5,6\n" * 4, {"id": 4, "day": 4, "cost": 4, "mass": 4}),
        ("1 14:05\n2 15:30\n", {"column1": 2, "column2": 2}),
        ('x\n1\n""\n3\n', {"x": 3}),
        ("Sensor log\n\nx\n1\n2\n3\n4\n", {"x": 4}),
        ("# sensor log\nx\n1\n2\n3\n4\n", {"x": 4}),
    ],
)
def test_columns_and_rows_are_found(tmp_path, content, expected):
    assert {name: len(cells) for name, cells in plain(read(tmp_path, content)).items()} == expected


@pytest.mark.parametrize("label", ["", "Razem"])
def test_a_last_row_of_sums_is_known_by_its_arithmetic(tmp_path, label):
    rows = "shop;sales\n" + "".join(f"s{n};{n},5\n" for n in range(1, 11))
    assert len(read(tmp_path, f"{rows}{label};60\n")) == 10
    assert len(read(tmp_path, f"{rows}{label};61\n")) == 11


def test_rows_with_only_their_text_filled_are_no_footnotes(tmp_path):
    assert len(read(tmp_path, "text,label\nsee you,\n,\nwin big,\nat five,\n")) == 3
    assert len(read(tmp_path, "text,label\nsee you,ham\nwin big,\n")) == 2


def test_quotes(tmp_path):
    enclosed = 'n,text\n1,"a, ""b""\nc"\n2,5" disk\n3,d\n'
    assert plain(read(tmp_path, enclosed))["text"] == ['a, "b"\nc', '5" disk', "d"]
    literal = 'n\ttext\n1\t"so he said\n2\tno\n3\t"well" then\n'
    assert plain(read(tmp_path, literal))["text"] == ['"so he said', "no", '"well" then']


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("'side','age'\n'left','73'\n'it''s, up','8'\n", {"side": ["left", "it's, up"], "age": [73, 8]}),
        ("town;n\n'New York';1\n'L\\'Aquila';2\nRome;3\n", {"town": ["New York", "L'Aquila", "Rome"]}),
        ("text,n\n'tis so,1\nthe boys',2\n", {"text": ["'tis so", "the boys'"]}),
        ("x\n'a'\n'b'\n", {"x": ["a", "b"]}),
        ("code,n\n'A1,1\n'A2,2\n", {"code": ["'A1", "'A2"]}),
        ('text,n\n"say \\"hi\\", ok",1\n"C:\\temp",2\n', {"text": ['say "hi", ok', "C:\\temp"]}),
        ('text,n\n"5\\"",1\n"a\\\\",2\n"b\n\\"c",3\n', {"text": ['5"', "a\\", 'b\n"c']}),
        ('text,n\n5\\" disk,1\nplain,2\n', {"text": ['5" disk', "plain"]}),
        ('path,n\n"C:\\",1\n"D:\\new\\",2\n', {"path": ["C:\\", "D:\\new\\"]}),
        ('text,n\n"a \\""b\\"" c",1\nd,2\n', {"text": ['a \\"b\\" c', "d"]}),
        (
            '18.0   8   130.0   1\t"ford torino"\n25.0   4   ?       2\t"fiat 128"\n',
            {"column3": [130, None], "column5": ["ford torino", "fiat 128"]},
        ),
        ("1 234,5\t7\t1\n2 000,5\t8\t0\n", {"column1": [1234.5, 2000.5]}),
    ],
)
def test_other_quotes_and_separators(tmp_path, content, expected):
    table = plain(read(tmp_path, content))
    assert {name: table[name] for name in expected} == expected


def test_an_escaped_quote_that_comes_late_names_its_option(tmp_path):
    content = "text,n\n" + '"plain text",1\n' * 30_000 + '"say \\"hi\\" now",2\n'
    with pytest.raises(InputError, match=r"Line 30,002 .*read.escapes=true"):
        read(tmp_path, content)
    assert read(tmp_path, content, escapes=True)["text"].levels[-1] == 'say "hi" now'
    assert plain(read(tmp_path, "a,b\n'x',1\n", quotes=True))["a"] == ["'x'"]
    assert plain(read(tmp_path, "a,b\n'x',\"1\"\n", quotes="single"))["a"] == ["x"]


def test_options_override_what_is_detected(tmp_path):
    assert list(read(tmp_path, "1,2\n3,4\n", header=True).columns) == ["1", "2"]
    assert plain(read(tmp_path, "a,b\nc,d\n", header=False, names=("x", "y")))["x"] == ["a", "c"]
    assert plain(read(tmp_path, "a,b\n1,2\nx,y\n3,4\n", skip=2)) == {"x": [3], "y": [4]}
    assert plain(read(tmp_path, "a§b,c\n1§2,x\n", separator="§")) == {"a": [1], "b,c": ["2,x"]}
    assert plain(read(tmp_path, 'a,b\n1,"x\n2,y\n', quotes=False))["b"] == ['"x', "y"]
    ragged = "a,b\n1,2\n3\n5,6\n"
    assert plain(read(tmp_path, ragged, ragged="pad"))["b"] == [2, None, 6]
    assert plain(read(tmp_path, ragged, ragged="skip"))["b"] == [2, 6]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", r"table.csv: Line 3 has 3 cells .* 2 columns .*read.ragged=skip"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Line 4 has 2 cells"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 opens a quote .*read.quotes=false"),
        ('a,b\n1,"x\n2,y\n3,"z\n4,w\n', "Line 2 opens a quote"),
        ("<html><table>", "web page"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged or cut short"),
        (zipped("a.csv", "b.csv"), "'a.csv' and 'b.csv'"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,  # archives hold the time
)
def test_bad_files_are_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_bad_paths_and_options_are_refused(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        read_table(tmp_path / "absent.csv", ReadSettings())
    with pytest.raises(InputError, match="1 name, but the table has 3 columns"):
        read_table(saved(tmp_path, CLEAN), ReadSettings(names=("a",)))
    with pytest.raises(InputError, match=r"read.text names. Did you mean 'town'"):
        read(tmp_path, CLEAN, text=("Towns",))
    with pytest.raises(InputError, match="unknown"):
        ReadSettings(encoding="klingon")


def test_movielens_and_the_courses_text_files(reference):
    ratings = read_table(
        reference / "tables/ml-100k/u.data", ReadSettings(names=("user", "item", "rating", "time"))
    )
    assert (len(ratings), len(set(ratings["user"].values)), ratings["rating"].values.max()) == (
        100_000,
        943,
        5,
    )
    items = read_table(reference / "tables/ml-100k/u.item", ReadSettings())
    assert (len(items), len(items.columns), items["column3"].kind) == (1682, 24, "date")
    assert "é" in items["column2"].texts()[542]
    assert len(read_table(reference / "course/movie_ids.txt", ReadSettings())["column2"].values) == 1682
    assert len(read_table(reference / "course/ex1data1.txt", ReadSettings())) == 97
