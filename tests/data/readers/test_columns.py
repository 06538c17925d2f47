import pytest
from saved_tables import plain, read, saved, with_column

from trynext.data.readers.reading import read_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings

COUNTS = [str(number) for number in range(1, 41)]


def x(tmp_path, cells, **options):
    return plain(read(tmp_path, with_column(cells), **options))["x"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "-2e3", "+4", ".5", "0"], [1.5, -2000, 4, 0.5, 0]),
        (["1", "", " ", "?", "n/a", "NA", "None", "#DIV/0!", "inf"], [1, *[None] * 8]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "0,5", "1.000"], [1234.5, 0.5, 1000]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["12,500", "950"], [12500, 950]),
        (["1\xa0903,854", "1 000"], [1903.854, 1000]),
        (["1'234.5", "12,34,567.5"], [1234.5, 1234567.5]),
        (["$1,200.50", "-$3", "$-4", "($5)", "$(6)", "7"], [1200.5, -3, -4, -5, -6, 7]),
        (["1,5 €", "2 €"], [1.5, 2]),
        ([" $   1,200.00 ", " $   -   ", " $  (5.00)"], [1200, 0, -5]),
        (["USD 10", "USD 20"], [10, 20]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["36 months", "60 months"], [36, 60]),
        (["\u22121.5", "2.5-", "(3)", "\uff14"], [-1.5, -2.5, -3, 4]),
        (["2024-01-31", "2024-02-01T10:30:00", "NA"], ["2024-01-31", "2024-02-01T10:30:00", None]),
        (["2024-01-31T00:30+05:30", "2024-01-31 10:00"], ["2024-01-31T00:30:00", "2024-01-31T10:00:00"]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24 12:05 AM", "1/2/99 1:00 PM"], ["2024-01-31T00:05:00", "1999-01-02T13:00:00"]),
        (["01.02.2024", "2024/2/3", "2024年2月4日"], ["2024-02-01", "2024-02-03", "2024-02-04"]),
        (["4-Feb-1971", "March 3rd, 2020", "Mon, 1 Jan 2024"], ["1971-02-04", "2020-03-03", "2024-01-01"]),
        (["2024-01", "Feb 2024", "03/2024"], ["2024-01-01", "2024-02-01", "2024-03-01"]),
        (["1749-01", "02/1749", "1749M03", "1749 Apr"], [f"1749-0{month}-01" for month in "1234"]),
        (["2024Q1", "2024-Q2", "Q4 2024"], ["2024-01-01", "2024-04-01", "2024-10-01"]),
        (["1/22/48", "1/2/35"], ["1948-01-22", "2035-01-02"]),
    ],
)
def test_numbers_and_dates_as_people_write_them(tmp_path, cells, expected):
    column = read(tmp_path, with_column(cells))["x"]
    assert column.kind == ("date" if isinstance(expected[0], str) else "number")
    assert x(tmp_path, cells) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7", "12"],
        ["9007199254740993", "9007199254740992"],
        ["NA", "EU", "None"],
        ["NA", "None"],
        ["+", "-", "-1"],
        ["0", "1", "2", "3+"],
        ["3G", "4G", "5G"],
        ["1st", "2nd", "3rd"],
        ["$5", "€5"],
        ["5k", "10k", "900"],
        ["0-10", "10-20"],
        ["1.2.10", "1.3.11"],
        ["10.0.0.1", "10.0.0.2"],
        ["16:9", "4:3"],
        ["2D", "3D", "5M"],
        ["<=50K", ">50K"],
        ["<10", "10", "20", ">20"],
        ["1234-56", "1234-78"],
        ["30/02/2024", "31/04/2024"],
        ["a", "A", "b"],
        ["AA", "Aa", "aa"],
        ["True", "False"],
    ],
)
def test_text_stays_as_typed(tmp_path, cells):
    assert read(tmp_path, with_column(cells))["x"].levels == tuple(cells)


@pytest.mark.parametrize(
    "cells", [["2", "-2"], ["0.0", "1.0"], ["-1", "+1"], ["0,5", "1,5"], ["1.50", "2.00"], ["5%", "10%"]]
)
def test_numbers_keep_their_spelling_as_labels(tmp_path, cells):
    assert read(tmp_path, with_column(cells))["x"].texts() == cells


def test_spellings_of_one_value_merge_into_the_commonest(tmp_path):
    cells = ["yes", "Yes", "Yes ", "YES.", "No"]
    table = read(tmp_path, with_column(cells))
    assert table["x"].texts() == ["Yes"] * 4 + ["No"]
    assert "read.text" in table.notes[0]
    assert x(tmp_path, ["Y", "y", "Y", "N"]) == ["Y", "Y", "Y", "N"]
    assert x(tmp_path, cells, text=("x",)) == ["yes", "Yes", "Yes", "YES.", "No"]


def test_as_text_keeps_numbers_as_spelled(tmp_path):
    table = read_table(saved(tmp_path, with_column(["1.10", "1.1"])), ReadSettings(), as_text=["x", "absent"])
    assert table["x"].levels == ("1.10", "1.1")


def test_a_few_slips_among_numbers_are_blank_and_reported(tmp_path):
    table = read(tmp_path, with_column([*COUNTS, "about 5"]))
    assert plain(table)["x"][-2:] == [40, None]
    assert "'about 5' in row 40" in table.notes[0]
    many = with_column([*COUNTS, *["tbd"] * 9])
    assert read(tmp_path, many)["x"].kind == "string"
    assert "read.missing" in read(tmp_path, many).notes[0]
    assert read(tmp_path, many, missing=("tbd",))["x"].blank.sum() == 9
    assert read(tmp_path, many, numbers=("x",))["x"].blank.sum() == 9


def test_a_number_too_large_to_square_is_refused_unless_it_marks_a_blank(tmp_path):
    with pytest.raises(InputError, match=r"'x' holds -1.79e\+308.*read.missing"):
        x(tmp_path, ["1", "-1.79E308"])
    assert x(tmp_path, ["1", "-1.79E308"], missing=(-1.79e308,)) == [1, None]


def test_the_users_own_blanks_hold_at_prediction_too(tmp_path):
    trained = read(tmp_path, "n,s\n-999,?\n2,a\n", missing=(-999, "?"))
    assert plain(trained) == {"n": [None, 2], "s": [None, "a"]}
    assert plain(read(tmp_path, "n,s\n-999.0,?\n", like=trained)) == {"n": [None], "s": [None]}


@pytest.mark.parametrize(
    ("content", "option", "settled"),
    [
        (with_column(["1,234"]), "decimal", {"point": 1234, "comma": 1.234}),
        (with_column(["1.234"], ";"), "decimal", {"point": 1.234, "comma": 1234}),
        (with_column(["1,234", "1.5", "2,5"]), "decimal", {"point": 1234, "comma": 1.234}),
        (with_column(["1.500", "950"]), "decimal", {"point": 1.5, "comma": 1500}),
        (
            with_column(["01/02/2020", "31/01/2020", "01/31/2020"]),
            "dates",
            {"day_first": "2020-02-01", "month_first": "2020-01-02"},
        ),
        (
            with_column([f"24-01-{day:02}" for day in range(28, 0, -1)]),
            "dates",
            {"day_first": "2028-01-24", "year_first": "2024-01-28"},
        ),
        (with_column(["01/02/2020"]), "dates", {"day_first": "2020-02-01", "month_first": "2020-01-02"}),
    ],
)
def test_ambiguity_is_refused_until_an_option_settles_it(tmp_path, content, option, settled):
    for choice, value in settled.items():
        with pytest.raises(InputError, match=rf"'x' are ambiguous.* {value} \(read.{option}={choice}\)"):
            read(tmp_path, content)
        assert plain(read(tmp_path, content, **{option: choice}))["x"][0] == value


def test_short_years_that_came_first_in_training_come_first_later(tmp_path):
    trained = read(tmp_path, with_column(["24-01-28"]), dates="year_first")
    assert plain(read(tmp_path, with_column(["25-03-04"]), like=trained))["x"] == ["2025-03-04"]


@pytest.mark.parametrize(
    ("trained", "later", "fraction", "whole"), [("12%", "0.25", 25, 0.25), ("0.12", "25%", 0.25, 25)]
)
def test_percent_signs_in_only_one_file_do_not_change_the_scale(tmp_path, trained, later, fraction, whole):
    like, content = read(tmp_path, with_column([trained])), with_column([later] * 5)
    with pytest.raises(InputError, match=r"read.percent=fraction"):
        read(tmp_path, content, like=like)
    assert plain(read(tmp_path, content, like=like, percent="fraction"))["x"] == [fraction] * 5
    assert plain(read(tmp_path, content, like=like, percent="whole"))["x"] == [whole] * 5


@pytest.mark.parametrize(
    ("trained", "later"),
    [("30%", ["0.30"]), ("5%", ["0.6"]), ("30%", ["25%", "40%", "0.3"]), ("0.12", ["0.5%"])],
)
def test_one_doubtful_percentage_is_refused_as_many_are(tmp_path, trained, later):
    with pytest.raises(InputError, match=r"read.percent"):
        read(tmp_path, with_column(later), like=read(tmp_path, with_column([trained])))


def test_other_columns_settle_ambiguity(tmp_path):
    assert plain(read(tmp_path, "a;b;c\n0,5;1,234;1.234\n")) == {"a": [0.5], "b": [1.234], "c": [1234]}
    assert plain(read(tmp_path, "a;b;c\n0.5;1,234;1.234\n")) == {"a": [0.5], "b": [1234], "c": [1.234]}
    assert plain(read(tmp_path, "a,b\n13/01/2020,01/02/2020\n"))["b"] == ["2020-02-01"]


@pytest.mark.parametrize(
    ("trained", "later", "expected"),
    [
        ("k;x\na;0,5\n", "k;x\na;1,234\n", 1.234),
        ("k;x\na;1.234,5\n", "k;x\na;1.234\n", 1234),
        ("k;x\na;1.234,5\n", "k,x\na,1.234\n", 1.234),
        ("k;x\na;0,5\n", "k\tx\na\t1.234\n", 1.234),
        ("k,x\na,0.5\n", "k;x\na;2,75\n", 2.75),
        ("k,x\n0.5,2.5\n", "k;x\n0,5;1.234\n", 1234),
        ('k,x\na,"1,234.5"\n', 'k,x\na,"1,234"\n', 1234),
        ("k,x\na,13/01/2020\n", "k,x\na,01/02/2020\n", "2020-02-01"),
        ("k,x\na,13/01/2020\n", "k,x\na,2020-01-02\n", "2020-01-02"),
        ("k,x\na,007\na,7\n", "k,x\na,7\n", "7"),
        ("k,x\na,007\na,12\n", "k,x\na,7\n", "7"),
        ("k,x\na,01234\na,90210\n", "k,x\na,1234.0\n", "01234"),
        ("k,x\na,2020-01-01\n", "k,x\na,43831.5\n", "2020-01-01T12:00:00"),
        ("k,x\na,12%\n", "k,x\na,15\n", 15),
        ("k,x\na,12%\n", "k,x\na,0\n", 0),
        ("k,x\na,5 kg\n", "k,x\na,6kg\n", 6),
        ("k,x\n01/13/2020,13/01/2020\n", "k,x\n01/14/2020,01/02/2020\n", "2020-02-01"),
        ("k,x\na,14:05:10\n", "k,x\na,9:30\n", "09:30:00"),
        ("k,x\na,45:10\nb,1:02:11\n", "k,x\na,9:30\n", "00:09:30"),
        ("k,x\na,12\n", "k,x\na,15%\n", 15),
        ("k,x\na,007\n", "k,x\na,012\n", "012"),
        ("k,x\na,Yes\na,No\n", "k,x\na, yes\n", "Yes"),
        ("k,x\na,EU\na,NA\n", "k,x\na,NA\n", "NA"),
        ("k,x\na,1\na,2+\n", "k,x\na,1.0\n", "1"),
        ("k,x\na,1\n", "k,x\na,NA\n", None),
        ("k,x\na,1\n", "X ,extra,K\n5,?,a\n", 5),
    ],
)
def test_a_later_file_is_read_as_training_was(tmp_path, trained, later, expected):
    assert plain(read(tmp_path, later, like=read(tmp_path, trained)))["x"] == [expected]


@pytest.mark.parametrize(
    ("trained", "later", "message"),
    [
        ("k,x\na,1\n", "k,x\na,2\na,abc\n", r"not a number \('abc' in row 1\)"),
        ("k,x\na,2020-01-01\n", "k,x\na,2020\n", "not a date"),
        ("k,x\na,1500\n", "k\tx\na\t1.234\n", "read.decimal"),
        ("k,x\na,2020-01-01\n", "k,x\na,01/02/2020\n", "read.dates"),
        ("k,x\na,0.5\n", "k;x\na;1,234\n", "read.decimal"),
        ("k,x\n0.5,1500\n", "k;x\n1;1.234\n", "read.decimal"),
        ("k,x\na,5 kg\n", "k,x\na,11 lb\n", "'lb', but was in 'kg'"),
        ("k,x\na,5\n", "k,x\na,11 million\n", "no unit"),
        ("k,x\na,5\n", "k,x\na,<2\n", "not a number"),
        ("k,x\na,14:05\n", "k,x\na,1405\n", "not a time"),
        ("k,x\na,1:23:45\n", "k,x\na,14:05\n", "read.clock"),
        ("k,height\na,1\n", "k,heigth\na,1\n", "no column 'height'.*Did you mean 'heigth'"),
        ("a,b\n1,2\n", "1,2\n3,4\n", "no columns 'a' and 'b'.*read.names"),
        ("1,2\n3,4\n", "1,2,3\n4,5,6\n", "3 columns, where training had 2"),
    ],
)
def test_a_later_file_that_cannot_be_read_so_is_refused(tmp_path, trained, later, message):
    like = read(tmp_path, trained)
    with pytest.raises(InputError, match=message):
        read(tmp_path, later, like=like)


@pytest.mark.parametrize("later", ["9,5,6\n", "5,6\n", ",5,6\n", "b,a\n6,5\n"])
def test_files_without_a_header_match_by_position(tmp_path, later):
    trained = read(tmp_path, "1,2,3\n4,5,6\n", names=("y", "a", "b"))
    table = read_table(saved(tmp_path, later), ReadSettings(), [trained["a"].format, trained["b"].format])
    assert plain(table) == {"a": [5], "b": [6]}


def test_one_row_of_words_is_no_header_if_training_had_none(tmp_path):
    trained = read(tmp_path, "p,x\ne,x\ne,b\np,b\n")
    assert plain(read(tmp_path, "e,x\n", like=trained)) == {"column1": ["e"], "column2": ["x"]}


def test_a_later_row_of_na_is_still_a_row(tmp_path):
    table = read(tmp_path, "a,b\n1,2\nNA,NA\n,\n3,4\n", like=read(tmp_path, "a,b\n1,2\n"))
    assert plain(table) == {"a": [1, None, 3], "b": [2, None, 4]}
