import pandas as pd
from report_samples import outcomes_named

from trynext.contracts.exhibit import Exhibit
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import Settings
from trynext.stages import report


def test_every_exhibit_has_its_table_and_the_declared_plots_always_exist(tmp_path):
    report.run(Job(Settings(), outcomes_named("age"), tmp_path, links={"Photos": "ocr/report.html"}))
    assert 'href="ocr/report.html"' in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "tables/lines.csv")["y"].tolist() == [0.5, 0.25, -1.0, 2.0]
    curve = pd.read_csv(tmp_path / "tables/plot_learning_curve.csv")
    assert curve.empty and list(curve) == ["rows", "train", "CV"]


def test_an_exhibit_named_after_a_column_stays_under_tables(tmp_path):
    exhibit = Exhibit("../" + "价" * 300, "", "", {"a": [1]})
    report.run(Job(Settings(), {"errors": Outcome(exhibits=(exhibit,))}, tmp_path))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["report.html", "tables"]
    assert len(list((tmp_path / "tables").glob("*价.csv"))) == 1
