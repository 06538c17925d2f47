"""The report stage: report.html, and the table behind each of its exhibits."""

from collections.abc import Mapping
from pathlib import Path

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import Settings
from trynext.contracts.wording import escaped
from trynext.report.page import render
from trynext.report.sections import exhibits, file_stem
from trynext.tables.writing import write_table


def _line(table: Mapping | None, series: str, column: str) -> list[float]:
    return (
        [value for name, value in zip(table["series"], table[column], strict=True) if name == series]
        if table
        else []
    )


def _plots(tables: Mapping[str, Mapping]) -> dict[str, Mapping]:
    """What dvc.yaml declares as plots: a column for each line. Where one does not apply, it is a header."""
    curve, tradeoff = tables.get("learning_curve"), tables.get("precision_recall")
    errors = {part: _line(curve, part, "value") for part in ("train", "CV")}
    return {
        "plot_learning_curve": {"rows": _line(curve, "CV", "rows"), **errors},
        "plot_precision_recall": {
            name: _line(tradeoff, "every threshold", name) for name in ("recall", "precision")
        },
    }


def title_of(settings: Settings) -> str:
    if settings.task == "ocr":
        return f"photo OCR on {Path(settings.data.path).name if settings.data.path else 'artificial scenes'}"
    data = Path(settings.data.path).name if settings.data.path else "a table"
    return f"{settings.data.target} in {data}" if settings.data.target else data


def run(job: Job) -> Outcome:
    page = render(job.inputs, title_of(job.settings), job.command, job.links)
    (job.out / "report.html").write_text(escaped(page), encoding="utf-8")
    tables = {file_stem(exhibit): exhibit.table for exhibit in exhibits(job.inputs) if exhibit.table}
    (job.out / "tables").mkdir(exist_ok=True)
    for name, table in (tables | _plots(tables)).items():
        write_table(job.out / "tables" / f"{name}.csv", table)
    return Outcome()
