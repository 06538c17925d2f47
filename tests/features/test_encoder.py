import numpy as np
import pandas as pd
import pytest

from trynext.data.readers.frames import from_frame
from trynext.features.design import dense, dense_names, sparse, sparse_names
from trynext.features.encoder import learn_encoder
from trynext.features.text import words_of


def encoded(train, new=None, **options):
    encoder = learn_encoder(from_frame(train), list(train), **options)
    return encoder, encoder.encode(from_frame(train if new is None else new, encoder.formats))


def test_blanks_and_categories_become_features_and_constants_do_not():
    _, rows = encoded(pd.DataFrame({"x": [1, 3, None, 2], "kind": list("abaa"), "same": 7}))
    assert [name for name, _ in dense_names(rows.schema)] == ["x", "x is blank", "kind = a", "kind = b"]
    assert dense(rows).tolist() == [[-1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 0, 1, 0]]


def test_a_date_gives_its_parts():
    frame = pd.DataFrame({"at": pd.to_datetime(["2024-02-29 13:30", "2023-12-31 00:00"])})
    _, rows = encoded(frame, keep_constant=True)
    first = {number.name: value for number, value in zip(rows.schema.numbers, rows.numbers[0], strict=True)}
    assert [first[f"at.{part}"] for part in ("hour", "weekday", "day", "month")] == [13, 4, 29, 2]


@pytest.mark.parametrize("classes", [(), ("low", "high")])
def test_a_small_table_keeps_only_the_date_parts_that_matter(classes):
    rng, days = np.random.default_rng(0), pd.date_range("2023-01-01", periods=300)
    frame = pd.DataFrame({"x": rng.normal(size=300), "at": days})
    # As a quantity, the weekend's effect is lost beside that of x until x is allowed for.
    y = (2 if classes else 100) * frame.x.to_numpy() + 2 * (days.day_of_week > 4) + rng.normal(size=300)
    encoder, _ = encoded(frame, classes=classes, y=1 * (y > 0) if classes else y)
    assert [number.name for number in encoder.schema.numbers] == ["x", "at", "at.weekday"]
    assert [number.name for number in encoded(frame)[0].schema.numbers] == ["x", "at"]


def test_the_formats_keep_no_cell_that_the_model_does_not_use():
    frame = pd.DataFrame({"x": [f"{n},5" for n in range(90)], "town": [f"t{min(n, 30)}" for n in range(90)]})
    number, town = encoded(frame)[0].formats
    assert (number.spellings, town.levels) == ({}, ("t30",))


def test_each_of_many_levels_gets_one_column_dense_or_sparse():
    _, rows = encoded(pd.DataFrame({"town": [f"t{n % 300}" for n in range(900)]}))
    assert len(dense_names(rows.schema)) + len(sparse_names(rows.schema)) == 300
    assert (dense(rows).sum(axis=1) + sparse(rows).sum(axis=1) == 1).all()


def test_new_and_absurd_values_are_counted():
    train = pd.DataFrame({"x": [1.0, 2, 3], "kind": list("aba")})
    encoder, rows = encoded(train, pd.DataFrame({"x": [2.0, 300, 4], "kind": list("zza")}))
    assert sorted(encoder.oddities(rows).values()) == [1, 2]
    assert np.abs(dense(rows, clip=True)).max() == 1


def test_a_blank_is_counted_only_where_training_had_none():
    train = pd.DataFrame({"full": [1.0, 2, 3], "gappy": [1, None, 3]})
    encoder, rows = encoded(train, pd.DataFrame({"full": [None, 2], "gappy": [None, None]}))
    assert encoder.oddities(rows) == {"had a blank in 'full', which was never blank in training": 1}


def test_text_is_normalised_as_a_spam_filter_needs():
    assert words_of("WIN $500 at http://a.example/x!") == ("win", "$", "number", "at", "httpaddr")
