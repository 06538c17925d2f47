import pytest
from report_samples import AWKWARD_NAMES, outcomes_named
from rich.console import Console

from trynext.report.terminal import summary


def printed(outcomes):
    console = Console(width=400)
    with console.capture() as capture:
        console.print(summary(outcomes))
    return capture.get()


def test_the_warning_comes_first_and_the_advice_last():
    text = printed(outcomes_named("age"))
    parts = [
        "age gives the target away",
        "logistic (degree 2, lambda 0.1)",
        "log loss 0.350 (0.310 to 0.390)",
        "The model is too simple",
        "model=boosted_trees 'select.degrees=[1,2]'",
    ]
    assert sorted(parts, key=text.index) == parts


@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_names_are_not_read_as_markup(name):
    assert name in printed(outcomes_named(name))


def test_escape_sequences_in_names_do_not_reach_the_terminal():
    assert "\x1b[2J" not in printed(outcomes_named("a\x1b[2Jb"))
