import pytest
from saved_tables import read

from trynext.errors import InputError

NAMED, UNNAMED = "a,b,c\n1,2,x\n3,4,y\n", "x,1,2\ny,3,4\n"


@pytest.mark.parametrize(
    ("trained", "later", "rows"),
    [
        (NAMED, "a,b,c\n-,-,-\n1,2,x\n3,4,y\n", 3),
        (NAMED, "a,b,c\n--,,\n1,2,x\n", 2),
        (NAMED, "a,b,c\nkg,cm,\n1,2,x\n3,4,y\n", 2),
        (NAMED, "| a | b | c |\n|---|---|---|\n| 1 | 2 | x |\n| 3 | 4 | y |\n", 2),
        ("a,b\nS,M\n10,L\nS,12\nM,M\n", "a,b\nS,M\n10,12\n10,12\n", 3),
        (UNNAMED, "x,,\nx,1,2\ny,3,4\n", 3),
    ],
    ids=["dashes", "one dash", "units", "markdown", "sizes", "no header"],
)
def test_a_first_row_that_can_be_data_is_kept(tmp_path, trained, later, rows):
    assert len(read(tmp_path, later, like=read(tmp_path, trained), every_row=True)) == rows


def test_a_last_row_with_a_phrase_in_a_column_of_text_is_kept(tmp_path):
    table = read(tmp_path, "a,b,c\n1,2,12\n,,New York\n", like=read(tmp_path, NAMED), every_row=True)
    assert table["c"].texts() == ["12", "New York"]


def test_an_extra_cell_in_every_row_shifts_no_column_unless_asked(tmp_path):
    trained, later = read(tmp_path, NAMED), "a,b,c\n1,2,3,x\n4,5,6,y\n"
    with pytest.raises(InputError, match=r"read\.header"):
        read(tmp_path, later, like=trained, every_row=True)
    assert read(tmp_path, later, like=trained, every_row=True, header=True)["a"].values.tolist() == [2, 5]
