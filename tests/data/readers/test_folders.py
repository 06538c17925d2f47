import pytest
import xlsxwriter
from saved_tables import plain, saved

from trynext.data.readers.reading import read_table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings


def test_parts_of_every_format_are_read(tmp_path):
    saved(tmp_path, "x;kind\n1,5;a\n", "1.csv")
    with xlsxwriter.Workbook(tmp_path / "2.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "kind"])
        sheet.write_row(1, 0, [2.125, "b"])
    saved(tmp_path, "x\tkind\n3\tc\n", "3.txt")
    saved(tmp_path, '[{"x": 4, "kind": "d"}]', "4.json")
    saved(tmp_path, '{"title": "Sales"}', "about.json")
    table = read_table(tmp_path, ReadSettings())
    assert plain(table) == {"x": [1.5, 2.125, 3, 4], "kind": ["a", "b", "c", "d"]}
    assert "'about.json'" in " ".join(table.notes)
    saved(tmp_path, "x,kind\n2.125,b\n", "2.csv")
    with pytest.raises(InputError, match=r"2\.csv and 2\.xlsx"):
        read_table(tmp_path, ReadSettings())


def test_links_are_followed_and_no_row_is_read_twice(tmp_path):
    table = saved(tmp_path, "x\n1\n", "table/year=2023/a.csv").parents[1]
    (table / "year=2024").symlink_to(saved(tmp_path, "x\n2\n", "elsewhere/a.csv").parent)
    (table / "latest").symlink_to("year=2023")
    (table / "year=2023/up").symlink_to(tmp_path)
    assert plain(read_table(table, ReadSettings())) == {"x": [1, 2], "year": [2023, 2024]}
    (table / "year=2025").symlink_to("unmounted")
    with pytest.raises(InputError, match="year=2025"):
        read_table(table, ReadSettings())


@pytest.mark.parametrize("log", ["_delta_log/0.json", ".hoodie/0.commit", "metadata/v1.metadata.json"])
def test_a_table_whose_log_deletes_rows_is_refused(tmp_path, log):
    partition = saved(tmp_path, "x\n1\n", "sales/year=2024/a.csv").parent
    saved(tmp_path, "{}", f"sales/{log}")
    for folder in (tmp_path, partition.parent, partition):
        with pytest.raises(InputError, match="deleted"):
            read_table(folder, ReadSettings())
