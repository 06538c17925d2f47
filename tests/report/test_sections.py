from dataclasses import replace

from report_samples import outcomes_named

from trynext.report.figure import Figure
from trynext.report.sections import figures, sections
from trynext.tasks.outcomes import Outcome


def titled(name, title):
    return Outcome(figures=(Figure(name, title, "", {}),))


def test_a_later_figure_takes_the_place_of_an_earlier_one():
    (section,) = sections({"curves": titled("curve", "plain"), "errors": titled("curve", "with a forecast")})
    assert section.heading == "Evidence"
    assert [figure.title for figure in section.figures] == ["with a forecast"]


def test_a_stage_may_replace_a_standard_table():
    outcomes = outcomes_named("age")
    outcomes["select"] = replace(outcomes["select"], figures=titled("leaderboard", "its own").figures)
    assert [figure.title for figure in figures(outcomes) if figure.name == "leaderboard"] == ["its own"]


def test_the_leaderboard_takes_each_familys_best_in_the_metrics_direction():
    selection = outcomes_named("other")["select"]
    assert figures({"select": selection})[0].table["CV log loss"] == [0.33, 0.5]
    assert figures({"select": replace(selection, metric="f1")})[0].table["CV F1"] == [0.33, 0.6]
