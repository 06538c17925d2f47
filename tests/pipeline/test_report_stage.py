import pandas as pd
from report_samples import outcomes_named

from trynext.pipeline import report_stage
from trynext.report.figure import Figure
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome


def test_every_figure_has_its_table_and_the_declared_plots_always_exist(tmp_path):
    report_stage.run(Job(Settings(), outcomes_named("age"), tmp_path, links={"Photos": "ocr/report.html"}))
    assert 'href="ocr/report.html"' in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "tables/lines.csv")["y"].tolist() == [0.5, 0.25, -1.0, 2.0]
    curve = pd.read_csv(tmp_path / "tables/plot_learning_curve.csv")
    assert curve.empty and list(curve) == ["rows", "train", "CV"]


def test_a_figure_named_after_a_column_stays_under_tables(tmp_path):
    figure = Figure("../" + "价" * 300, "", "", {"a": [1]})
    report_stage.run(Job(Settings(), {"errors": Outcome(figures=(figure,))}, tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "tables"]
    assert len(list((tmp_path / "tables").glob("*价.csv"))) == 1
