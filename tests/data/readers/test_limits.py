import sys

import pytest
from oversized_files import OVERSIZED, arguments_for, run_capped
from saved_tables import read


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap and its measure are Linux's")
def test_each_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    endings = run_capped([arguments_for(make, tmp_path) for make in OVERSIZED], tmp_path)
    for (make, (_, _, message)), ended in zip(OVERSIZED.items(), endings, strict=True):
        assert ended["status"] == 2 and message in ended["told"], (make.__name__, ended)
        assert ended["mb"] < 600, make.__name__


def test_wide_tables_and_long_cells_within_the_limits_are_read(tmp_path):
    header = ",".join(f"gene{j}" for j in range(3000))
    assert len(read(tmp_path, header + ("\n" + ",".join(["1.5"] * 3000)) * 3).columns) == 3000
    book = "word, and\n" * 100_000 + "end"
    assert read(tmp_path, f'n,text\n1,"{book}"\n2,short\n')["text"].levels == (book, "short")
