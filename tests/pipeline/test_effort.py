import pytest
from diagnosed import plane, table
from task_runs import composed

from trynext.errors import InputError
from trynext.pipeline import display
from trynext.settings.effort import EffortOptions


def test_each_effort_allows_at_least_the_work_of_the_one_before():
    efforts = [composed(f"effort={name}").effort_options for name in ("quick", "standard", "thorough")]
    assert efforts[0] == EffortOptions() and len(set(efforts)) == 3
    for key in EffortOptions.__struct_fields__:
        values = [getattr(each, key) for each in efforts]
        assert values == sorted(values)


def test_advice_changes_the_effort_as_the_command_line_does():
    assert composed("effort=quick").changed({"effort": "thorough"}) == composed("effort=thorough")


@pytest.mark.parametrize(
    ("override", "message"),
    [("effort=fast", "quick, standard, thorough"), ("effort.search=0", "effort.search")],
)
def test_a_bad_effort_names_the_remedy(override, message):
    with pytest.raises(InputError, match=message):
        composed(override)


def test_the_model_and_its_score_are_shown_before_the_remedies_and_their_progress(cli, monkeypatch):
    monkeypatch.setattr(display, "QUIET_SECONDS", 0)
    table(plane, 100).to_csv("rows.csv", index=False)
    keys = "model=linear", "select.degrees=[1]", "select.effort=0.01", "track.enabled=false"
    told = cli("run", "rows.csv", "--target", "y", *keys).err
    parts = ["linear (degree 1", "Test RMSE", "Drawing learning curves", "Trying remedies: "]
    assert sorted(parts, key=told.index) == parts
