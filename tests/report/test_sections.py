from dataclasses import replace

from report_samples import outcomes_named

from trynext.contracts.exhibit import Exhibit
from trynext.contracts.outcomes import Outcome
from trynext.report.sections import exhibits, sections


def titled(name, title):
    return Outcome(exhibits=(Exhibit(name, title, "", {}),))


def test_a_later_exhibit_takes_the_place_of_an_earlier_one():
    (section,) = sections({"curves": titled("curve", "plain"), "errors": titled("curve", "with a forecast")})
    assert section.heading == "Evidence"
    assert [exhibit.title for exhibit in section.exhibits] == ["with a forecast"]


def test_a_stage_may_replace_a_standard_table():
    outcomes = outcomes_named("age")
    outcomes["select"] = replace(outcomes["select"], exhibits=titled("leaderboard", "its own").exhibits)
    assert [exhibit.title for exhibit in exhibits(outcomes) if exhibit.name == "leaderboard"] == ["its own"]


def test_the_leaderboard_takes_each_familys_best_in_the_metrics_direction():
    selection = outcomes_named("other")["select"]
    assert exhibits({"select": selection})[0].table["CV log loss"] == [0.33, 0.5]
    assert exhibits({"select": replace(selection, metric="f1")})[0].table["CV F1"] == [0.33, 0.6]
