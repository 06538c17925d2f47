import datetime

import pandas as pd
import pytest
from saved_tables import formats_of, read, with_column

from trynext.data.readers.frames import from_frame
from trynext.data.table import ColumnFormat
from trynext.data.target import ValueCounts, quantities
from trynext.errors import InputError
from trynext.features.columns import derived

COUNTS = [str(number) for number in range(3, 20)]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["14:05", "9:30", "00:00"], [50_700, 34_200, 0]),
        (["14:05", "14:05:30", "14:05:30+02:00", "14h05"], [50_700, 50_730, 50_730, 50_700]),
        (["12:05 AM", "2:05:01 pm", "3pm", "11 a.m."], [300, 50_701, 54_000, 39_600]),
        (["01:23:45", "100:00:00.5", "-0:00:10", "0:00:01,250"], [5025, 360_000.5, -10, 1.25]),
        (
            ["0 days 01:23:45", "1 day, 0:00:01", "-1 days +23:00:00", "2 days"],
            [5025, 86_401, -3600, 172_800],
        ),
        (["1-00:00:01", "1.00:00:02", "PT1H30M", "P1DT0.5S"], [86_401, 86_402, 5400, 86_400.5]),
        (["45m", "50m", "1h 30m", "2 hours and 5 minutes", "1,5 h"], [2700, 3000, 5400, 7500, 5400]),
        (["1:30 h", "3:45 min"], [5400, 225]),
        (["59:30", "1:02:11"], [3570, 3731]),
        (["3:45", "28:00", "1:23.5"], [225, 1680, 83.5]),
    ],
)
def test_times_as_people_write_them(tmp_path, cells, seconds):
    table = read(tmp_path, with_column(cells))
    assert (table["x"].kind, table["x"].values.tolist()) == ("time", seconds)
    assert read(tmp_path, with_column(table["x"].texts()), like=table)["x"].values.tolist() == seconds


def test_an_option_says_that_short_times_count_minutes(tmp_path):
    assert read(tmp_path, with_column(["3:45"]), clock="minutes")["x"].values.tolist() == [225]


def test_short_times_alone_keep_one_scale_whatever_they_count(tmp_path):
    table = read(tmp_path, with_column(["3:45", "45:10"]))
    song = table["x"].values[0]
    assert table["x"].texts() == ["3:45", "45:10"]
    for cell, clock in [("3:45", None), ("3:45", "minutes"), ("3m 45s", "minutes"), ("3:45:00", "hours")]:
        assert read(tmp_path, with_column([cell]), like=table, clock=clock)["x"].values.tolist() == [song]
    with pytest.raises(InputError, match=r"read\.clock"):
        read(tmp_path, with_column(["0:03:45"]), like=table)


def test_short_times_among_long_ones_that_could_be_either_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"read\.clock"):
        read(tmp_path, with_column(["9:30", "9:30:15", "10:45"]))


def test_a_target_of_short_times_needs_its_unit(tmp_path):
    def target(**options):
        column = read(tmp_path, with_column(["3:45", "4:10"]), **options)["x"]
        return quantities(ValueCounts(column.format, dict.fromkeys(column.values.tolist(), 1), 2))

    assert target(clock="minutes").format.convention == "minutes"
    with pytest.raises(InputError, match=r"read\.clock"):
        target()


def test_typed_times_are_read_as_their_text_is(tmp_path):
    table = from_frame(pd.DataFrame({"x": pd.to_timedelta(["1h"]), "at": [datetime.time(14, 5)]}))
    assert [(c.kind, c.values[0]) for c in table.columns.values()] == [("time", 3600), ("time", 50_700)]
    for cell in ("0 days 00:01:30", 90, pd.Timedelta(seconds=90)):
        later = from_frame(pd.DataFrame({"x": [cell], "at": ["9:30"]}), formats_of(table))
        assert [column.values[0] for column in later.columns.values()] == [90, 34_200]


def test_a_bound_is_read_as_its_number_and_flagged(tmp_path):
    table = read(tmp_path, with_column(["<2.3", "≤ 1", ">=50", "90+", *COUNTS]))
    assert table["x"].values[:5].tolist() == [2.3, 1, 50, 90, 3]
    assert derived(table, "x.below", "x").values[:5].tolist() == [1, 1, 0, 0, 0]
    assert derived(table, "x.above", "x").values[:5].tolist() == [0, 0, 1, 1, 0]
    later = read(tmp_path, with_column(["<2.3", "2.3"]), like=table)
    assert derived(later, "x.below", "x").values.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("trained", "later", "hour"),
    [
        ("T09:00-04:00", "T10:00", 10),
        ("T09:00-04:00", "T10:00-05:00", 10),
        ("T09:00-04:00", " 10:00 AM -0400", 10),
        ("T09:00", "T10:00-04:00", 10),
        ("T09:00Z", "T10:00-04:00", 14),
        ("T09:00-04:00", "T14:00Z", None),
        ("T09:00", " 14:00 UTC", None),
    ],
)
def test_hours_are_local_unless_training_was_in_utc(tmp_path, trained, later, hour):
    like, content = read(tmp_path, with_column([f"2024-06-01{trained}"])), with_column([f"2024-06-02{later}"])
    if hour is None:
        with pytest.raises(InputError, match="UTC"):
            read(tmp_path, content, like=like)
    else:
        assert derived(read(tmp_path, content, like=like), "x.hour", "x").values.tolist() == [hour]


def test_a_zoned_timestamp_keeps_its_instant_and_older_formats_keep_utc_hours():
    frame = pd.DataFrame({"x": [pd.Timestamp("2024-06-01 10:00", tz="America/New_York")]})
    table = from_frame(frame)
    assert table["x"].values[0] == frame.x[0].timestamp()
    assert derived(table, "x.hour", "x").values[0] == 10
    assert derived(from_frame(frame, [ColumnFormat("x", "date")]), "x.hour", "x").values[0] == 14
