"""The report stage: report.html, and the table behind each of its figures."""

from pathlib import Path

from trynext.data.writing import write_table
from trynext.formatting import escaped
from trynext.report.page import render
from trynext.report.sections import figures, file_stem
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Outcome

# The plots that dvc.yaml declares, with their columns. Where one does not apply, its file is a header.
PLOTS = {"plot_learning_curve": ("rows", "train", "CV"), "plot_precision_recall": ("recall", "precision")}


def title_of(settings: Settings) -> str:
    if settings.task == "ocr":
        return f"photo OCR on {Path(settings.data.path).name if settings.data.path else 'artificial scenes'}"
    data = Path(settings.data.path).name if settings.data.path else "a table"
    return f"{settings.data.target} in {data}" if settings.data.target else data


def run(job: Job) -> Outcome:
    page = render(job.inputs, title_of(job.settings), job.command, job.links)
    (job.out / "report.html").write_text(escaped(page), encoding="utf-8")
    tables = {file_stem(figure): figure.table for figure in figures(job.inputs) if figure.table}
    (job.out / "tables").mkdir(exist_ok=True)
    tables |= {name: {column: [] for column in columns} for name, columns in PLOTS.items()}
    tables |= {name: plot for outcome in job.inputs.values() for name, plot in outcome.plots.items()}
    for name, table in tables.items():
        write_table(job.out / "tables" / f"{name}.csv", table)
    return Outcome()
