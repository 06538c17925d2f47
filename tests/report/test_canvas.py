import pytest

from trynext.report.canvas import tick_labels


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        ([0.0, 0.1 + 0.2, -0.0 + 1], ["0", "0.3", "1"]),
        ([2000.0, 2010.0], ["2000", "2010"]),
        ([100.0, 1e3, 2.5e4, 1e6], ["100", "1k", "25k", "1M"]),
        ([0.300010, 0.300020], ["0.30001", "0.30002"]),
        ([1e-6, 1e-4], ["1e-6", "0.0001"]),
        ([], []),
    ],
)
def test_ticks_are_short_and_distinct(values, labels):
    assert tick_labels(values) == labels
