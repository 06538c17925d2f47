import re
import shlex

import numpy as np
import pytest
from browsing import chromium
from report_samples import AWKWARD_NAMES, OVERRIDES, outcomes_named

from trynext.report.figure import Bars, Figure, Guide, Heatmap, Lines, Points
from trynext.report.page import render
from trynext.tasks.outcomes import Outcome


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser, tmp_path):
    with browser.new_context(permissions=["clipboard-read"]) as context:

        def open_page(html, width=1280, height=720):
            file = tmp_path / "report.html"
            file.write_text(html, encoding="utf-8")
            page, faults = context.new_page(), []
            page.on("request", lambda request: request.url == file.as_uri() or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", faults.append)
            page.set_viewport_size({"width": width, "height": height})
            page.goto(file.as_uri())
            assert faults == []
            return page

        yield open_page


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (375, 667)])
def test_the_first_screen_holds_the_warning_then_the_verdict_then_the_advice(visit, width, height):
    page = visit(render(outcomes_named("age"), "income", "trynext run a.csv"), width, height)
    boxes = [page.locator(part).first.bounding_box() for part in (".urgent", "h1", "#next code")]
    assert boxes[0]["y"] < boxes[1]["y"] < boxes[2]["y"] < height - boxes[2]["height"]
    assert page.inner_text("h1") == "The model is too simple"
    assert "0.350 0.310 to 0.390" in page.inner_text("#result")
    assert page.inner_text("#reproduce code") == "trynext run a.csv"


def test_copied_overrides_pass_through_a_shell_unchanged(visit):
    page = visit(render(outcomes_named("age"), "income"))
    page.click("#next button")
    assert tuple(shlex.split(page.evaluate("navigator.clipboard.readText()"))) == OVERRIDES


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD_NAMES, ids=range(len(AWKWARD_NAMES)))
def test_names_stay_text_and_never_widen_the_page(visit, name):
    page = visit(render(outcomes_named(name), name, name, {name: "ocr/report.html"}), width=375)
    assert page.title().startswith("trynext: ")
    assert page.locator("script").count() == page.locator("img").count() == 1
    assert page.inner_text("#figure-lines h3") == name
    for label in (
        "#figure-lines .axis.x",
        "#figure-lines .legend",
        "#figure-bars .name",
        "#figure-heat th",
    ):
        assert name[:20] in page.locator(label).first.inner_text()
    assert page.get_attribute("nav .other", "href") == "ocr/report.html"
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_bars_are_as_long_as_their_values_on_either_side_of_zero(visit):
    figure = Figure("b", "", "", {"n": ["a", "b", "c"], "v": [4.0, 1.0, -2.0]}, Bars(label="n", value="v"))
    bars = [bar.bounding_box() for bar in visit(shown(figure)).locator(".bar").all()]
    assert [bar["width"] / bars[1]["width"] for bar in bars] == pytest.approx([4, 1, 2], rel=0.01)
    assert bars[2]["x"] + bars[2]["width"] == pytest.approx(bars[0]["x"], abs=1)


@pytest.mark.parametrize(("width", "side_by_side"), [(1280, True), (375, False)])
def test_small_figures_share_a_row_where_the_screen_is_wide(visit, width, side_by_side):
    figures = (Figure(name, "", "", {"v": [1.0, 2.0]}, Lines(x="v", y="v")) for name in "ab")
    first, second = (each.bounding_box() for each in visit(shown(*figures), width).locator("figure").all())
    assert (first["y"] == second["y"]) == side_by_side


def shown(*figures):
    return render({"curves": Outcome(figures=figures)}, "")


def test_the_same_outcomes_give_the_same_page():
    assert render(outcomes_named("age"), "t") == render(outcomes_named("age"), "t")


@pytest.mark.parametrize("stage", ["split", "select", "train", "errors", "diagnose"])
def test_any_stage_may_be_the_only_one(stage):
    page = render({stage: outcomes_named("age")[stage]}, "t")
    assert ("<h1>" in page) == (stage == "diagnose")
    assert ('id="result"' in page) == (stage in ("select", "train"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "values",
    [[], [1.0], [0.0, 0.0], [0.0, 10.0], [np.nan, np.nan], [1.0, np.inf], [-3.0, None], [1e-200, 1e200]],
    ids=str,
)
def test_degenerate_values_are_drawn_without_complaint(values):
    table, xy = {"v": values}, {"x": "v", "y": "v"}
    charts = [
        Lines(**xy, low="v", high="v", guides=(Guide(label="g", x=0.0),)),
        Lines(**xy, log_x=True, log_y=True, guides=(Guide(label="g", x=0.0), Guide(label="h", y=0.0))),
        Points(**xy),
        Bars(label="v", value="v", low="v", high="v"),
        Heatmap(**xy, value="v"),
        None,
    ]
    page = shown(*(Figure(str(i), "", "", table, chart) for i, chart in enumerate(charts)))
    assert page.count("<figure") == len(charts)
    assert not re.search(r"\bnan\b", page)


def test_a_large_scatter_is_thinned_but_keeps_a_rare_series_whole():
    x = np.random.default_rng(0).normal(size=100_000)
    table = {"x": x, "kind": ["rare"] * 30 + ["common"] * 99_970}
    page = shown(Figure("s", "", "", table, Points(x="x", y="x", series="kind")))
    assert len(re.findall(r"<use [^>]*#1f6fb5", page)) == 30
    assert len(page) < 400_000


def test_a_long_table_says_where_the_rest_is():
    page = shown(Figure("long", "", "", {"row": np.arange(1000)}))
    assert "The first 200 of 1,000 rows are shown. See tables/long.csv." in page
