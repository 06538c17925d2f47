"""The report stage: report.html, and the table behind each of its exhibits."""

from collections.abc import Mapping
from pathlib import Path

from trynext.contracts.exhibit import Exhibit, Lines
from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import Settings
from trynext.report.page import render
from trynext.report.sections import exhibits, file_stem
from trynext.tables.writing import write_table

# dvc.yaml declares these as plots, so every task writes them, if only as a header.
PLOTS = {
    "learning_curve": ("rows", "value", "series"),
    "precision_recall": ("recall", "precision", "series"),
}


def title_of(settings: Settings) -> str:
    if settings.task == "ocr":
        return f"photo OCR on {Path(settings.data.path).name if settings.data.path else 'artificial scenes'}"
    data = Path(settings.data.path).name if settings.data.path else "a table"
    return f"{settings.data.target} in {data}" if settings.data.target else data


def run(job: Job) -> Outcome:
    page = render(job.inputs, title_of(job.settings), job.command, job.links)
    (job.out / "report.html").write_text(page, encoding="utf-8")
    tables: dict[str, Mapping] = {name: {column: [] for column in columns} for name, columns in PLOTS.items()}
    tables |= {file_stem(exhibit): exhibit.table for exhibit in exhibits(job.inputs) if exhibit.table}
    (job.out / "tables").mkdir(exist_ok=True)
    for name, table in tables.items():
        write_table(job.out / "tables" / f"{name}.csv", table)
    return Outcome()


def warm_up() -> None:
    """Load fonts and compile the templates, for a thread to do while models are being fitted."""
    line = Exhibit("line", "", "", {"x": [0, 1]}, Lines(x="x", y="x"))
    render({"curves": Outcome(exhibits=(line,))}, "")
