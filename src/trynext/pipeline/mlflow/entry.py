"""What MLflow is told about a run."""

import json
import math
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from trynext.pipeline.mlflow.messages import Curves, Entry
from trynext.pipeline.params import as_params, flattened
from trynext.pipeline.serving import signature_of
from trynext.report import wording
from trynext.report.digest import Digest, Outcomes
from trynext.report.figure import Figure, Lines, finite_column, series_of, thinned, to_list
from trynext.report.sections import figures
from trynext.settings import Settings

MOST_STEPS = 200  # of one curve


def _params(settings: Settings, digest: Digest) -> dict[str, str]:
    """The keys of params.yaml, then the files from conf/ that were used, then what selection chose."""
    values = as_params(settings)
    values["conf"] = settings.ocr_options if settings.task == "ocr" else settings.candidates
    if digest.selection:
        values["chosen"] = {"model": digest.selection.chosen.model, **digest.selection.chosen.params}
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for key, value in flattened(values).items()
    }


def _metrics(digest: Digest) -> Curves:
    parts = digest.scores.metrics if digest.scores else {}
    named = {f"{part}_{name}": value for part, values in parts.items() for name, value in values.items()}
    names = sorted(named, key=f"cv_{digest.metric}".__ne__)  # the UI compares runs by the first
    return {name: [(0, float(named[name]))] for name in names if math.isfinite(named[name])}


def _curves(figure: Figure, chart: Lines) -> Iterator[tuple[str, list[tuple[int, float]]]]:
    """A step is a whole number: x itself where it can be, otherwise a count, with x as one more curve."""
    x, y = finite_column(figure, chart.x), finite_column(figure, chart.y)
    known = np.isfinite(x + y)
    places = np.unique(x[known])
    whole = bool(((places == places.round()) & (np.abs(places) < 2**31)).all())
    steps = x if whole else np.searchsorted(places, x)
    if not whole:
        yield (
            f"{figure.name}/{chart.x}",
            [(int(i), float(places[i])) for i in thinned(np.arange(len(places)), MOST_STEPS)],
        )
    for name, rows in series_of(figure, chart.series).items():
        points = [(int(steps[i]), float(y[i])) for i in thinned(rows[known[rows]], MOST_STEPS)]
        yield f"{figure.name}/{name or chart.y}", points


def _git_commit() -> str:
    try:
        asked = subprocess.run(["git", "rev-parse", "--verify", "HEAD"], capture_output=True, text=True)
    except FileNotFoundError:
        return ""
    return asked.stdout.strip()


def source_tags() -> dict[str, str]:
    return {"mlflow.source.name": "trynext", "mlflow.source.git.commit": _git_commit()}


def _tags(digest: Digest) -> dict[str, str]:
    tags = source_tags()
    if diagnosis := digest.diagnosis:
        tags["verdict"] = diagnosis.verdict or ""
        tags["headline"] = diagnosis.headline
        if diagnosis.advice:
            tags["try_next"] = wording.overrides(diagnosis.advice[0]) or diagnosis.advice[0].action
    return tags


def entry_of(
    settings: Settings, outcomes: Outcomes, folder: Path, name: str, tags: Mapping[str, str], seconds: float
) -> Entry:
    digest, shown = Digest.of(outcomes), figures(outcomes)
    lines = [(figure, figure.chart) for figure in shown if isinstance(figure.chart, Lines)]
    return Entry(
        experiment=settings.track.experiment,
        name=name,
        seconds=seconds,
        folder=str(folder.resolve()),
        tags={**_tags(digest), **tags},
        params=_params(settings, digest),
        metrics=_metrics(digest) | {key: points for line in lines for key, points in _curves(*line)},
        tables={
            figure.name: {column: to_list(values) for column, values in figure.table.items()}
            for figure in shown
            if figure.name.startswith("ceiling")
        },
        model=signature_of(outcomes),
    )
