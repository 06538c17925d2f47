import numpy as np
import pandas as pd
import pytest

from trynext.data.dataset import Dataset
from trynext.data.readers.frames import from_frame
from trynext.errors import InputError
from trynext.features.added import compute, dropping
from trynext.features.encoder import columns_of, fit_encoder
from trynext.features.formulas.syntax import definition, parse_definition, quoted
from trynext.settings import Settings
from trynext.settings.features import FeatureSettings

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "a": [6.0, 1.0, NAN],
        "b c": [3.0, 0.0, 2.0],
        "start": pd.to_datetime(["2024-02-28 10:00", "2023-12-31 23:30", None]),
        "end": pd.to_datetime(["2024-03-01 10:00", "2024-01-01 00:15", "2024-01-01 00:00"]),
        "job": ["Head nurse-12", "cook", None],
        "y": [1.0, 2.0, 4.0],
    }
)


def dataset(frame, **fields):
    row, columns = np.arange(len(frame)), tuple(name for name in frame if name != "y")
    fields = {"group": row, "target": "y"} | fields
    return Dataset(from_frame(frame), columns, frame["y"].to_numpy(), row, **fields)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a / [b c]", [2, NAN, NAN]),
        ("-a ^ 2 + 2 * `b c` - 1 - 1", [-32, -3, NAN]),
        ("2 ^ [b c] ** 2", [512, 1, 16]),
        ("a ^ 0", [1, 1, NAN]),
        ("log([b c])", [np.log(3), NAN, np.log(2)]),
        ("sum(a, [b c], 1)", [10, 2, 3]),
        ("mean(a, [b c]) + max(a, [b c])", [10.5, 1.5, 4]),
        ("end - start", [2, 45 / 1440, NAN]),
        ("minutes(end - start)", [2880, 45, NAN]),
        ("year(start) + dayofyear(start + 1) / 1000", [2024.06, 2023.001, NAN]),
        ("end >= '2024-01-02'", [1, 0, 0]),
        ("distance(0, 0, 0, a * 15)", [10007.557, 1667.926, NAN]),
        ("length(job) + 100 * word_count(job)", [213, 104, 0]),
        ("contains(job, 'NURSE') + number(job)", [13, NAN, NAN]),
        ("if(a > 1 and not job == 'cook', a, -1)", [6, -1, NAN]),
        ("fill(a, 0) + is_blank(a) % 2", [6, 1, 1]),
        ("cross(job, [b c])", ["Head nurse-12 & 3", "cook & 0", "(blank) & 2"]),
        ("part(job, '-', -1)", ["12", "cook", ""]),
        ("fill(left(job, 2), 'none')", ["He", "co", "none"]),
    ],
)
def test_a_formula_gives_its_values(formula, expected):
    (column,) = compute(formula, dataset(FRAME))
    if column.kind == "string":
        assert column.texts() == expected
    else:
        np.testing.assert_allclose(column.values, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("formula", "fault"),
    [
        ("a / bc", "bc"),
        ("a + * 2", "*"),
        ("a = 1", "="),
        ("[b c + 1", "[b c + 1"),
        ("lgo(a)", "lgo(a)"),
        ("__import__('os')", "__import__('os')"),
        ("log(a, a)", "log(a, a)"),
        ("1 < a < 3", "<"),
        ("2 * job", "job"),
        ("a / 'b c'", "'b c'"),
        ("start * 2", "start"),
        ("month(a)", "month(a)"),
        ("1 + 2", "1 + 2"),
        ("last(a by job)", "last(a by job)"),
        ("a / y", "y"),
        ("mean(y, a)", "y"),
        ("count(by round(y))", "y"),
        ("mean(mean(y by job) by a)", "mean(y by job)"),
        ("max(a + known by a)", "known"),
        ("(" * 500 + "a" + ")" * 500, "("),
    ],
)
def test_a_bad_formula_is_refused_with_its_fault_underlined(formula, fault):
    with pytest.raises(InputError) as refusal:
        fit_encoder(dataset(FRAME), FeatureSettings(add=("known = mean(y by job)", f"x = {formula}")))
    *_, text, marks = str(refusal.value).splitlines()
    assert text[marks.index("^") : len(marks)] == fault


@pytest.mark.parametrize("name", ["by", "2024", "a]b[", "a = b", "`'\"${x}\\", "价 格", "Sepal.Length"])
def test_any_name_can_be_quoted(name):
    parsed = parse_definition(definition(name, f"{quoted(name)} == 1"))
    assert (parsed.name, parsed.tree.names[0].value) == (name, name)


def grouped(m=300):
    rng = np.random.default_rng(0)
    key = rng.integers(0, 12, m)
    return pd.DataFrame({"key": key, "x": rng.normal(size=m), "y": 3.0 * key + rng.normal(size=m)})


@pytest.mark.parametrize("name", ["mean", "median", "min", "max", "sum", "std", "count"])
def test_statistics_come_from_the_training_rows(name):
    frame = grouped()
    data = dataset(frame)
    _, held_out = compute(f"{name}(x by key)", data[:200], data[200:])
    groups = frame[:200].groupby("key")["x"]
    expected = groups.std(ddof=0) if name == "std" else groups.agg(name)
    np.testing.assert_allclose(held_out.values, expected[frame["key"][200:]])


@pytest.mark.parametrize("name", ["mean", "max"])
def test_no_row_sees_the_targets_of_its_own_group(name):
    frame, group = grouped(), np.arange(300) // 3
    changed = frame.assign(y=frame["y"] + 1000 * (group == 7))
    before, after = (
        compute(f"{name}(y by key)", dataset(f, group=group))[0].values for f in (frame, changed)
    )
    np.testing.assert_array_equal(before[group == 7], after[group == 7])
    assert (before != after).any()
    assert np.corrcoef(before, frame["key"])[0, 1] > 0.99


@pytest.mark.parametrize("name", ["mean", "last"])
def test_by_time_no_row_sees_its_own_time_or_a_later_one(name):
    frame, time = grouped(), np.arange(300.0) // 10
    changed = frame.assign(y=frame["y"] + 1000 * (time >= 20))
    before, after = (compute(f"{name}(y by key)", dataset(f, time=time))[0].values for f in (frame, changed))
    np.testing.assert_array_equal(before[time <= 20], after[time <= 20])
    assert (after > before + 10)[time > 22].any()


def test_a_new_row_gets_the_same_value_wherever_it_stands():
    frame = grouped()
    encoder = fit_encoder(dataset(frame), FeatureSettings(add=("level = mean(y by key)",)))
    new = pd.concat([frame, pd.DataFrame({"key": [99], "x": [0.0]})]).drop(columns="y")
    level = encoder.encode(from_frame(new)).numbers[:, -1]
    assert len(np.unique(level[:-1])) == 12
    assert level[-1] == pytest.approx(frame["y"].mean())


def test_columns_become_categories_and_words():
    frame = grouped().assign(job=["head nurse", "head cook", "driver"] * 100, id=np.arange(300))
    features = FeatureSettings(add=("odd = id % 2",), categories=("key",), words=("job",))
    schema = fit_encoder(dataset(frame, identifiers=("id",)), features).schema
    assert [number.name for number in schema.numbers] == ["x", "odd"]
    assert [(each.name, len(each.levels)) for each in schema.categories] == [("key", 12)]
    assert {"head", "nurse", "driver"} <= set(schema.vocabularies[0].words)
    assert set(columns_of(schema)) == {"x", "id", "key", "job"}


def test_dropping_a_column_drops_what_is_built_on_it():
    given = {"features.add": ["p = a / b", "q = p * 2", "r = c + 1"], "features.categories": ["q", "c"]}
    settings = Settings().changed(given)
    expected = {"features.add": ["r = c + 1"], "features.categories": ["c"]}
    assert dropping(settings, ["p"]) == expected
    assert dropping(settings, ["a"]) == expected | {"data.drop": ["a"]}
