"""The public files of a run folder."""

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, ColumnFormat
from trynext.data.writing import table_writer, write_table
from trynext.evaluation.partition import PARTS
from trynext.persistence.model_folder import save_model
from trynext.tasks.job import Job
from trynext.tasks.outcomes import CeilingOutcome, Diagnosis, Finding, Outcome, Selection

ROWS_AT_ONCE = 500_000


def plain(value: Any) -> Any:
    """`value` in JSON's own types. JSON has no NaN or infinity, so these become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(plain(content), indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def write_split(path: Path, parts: Array) -> None:
    with table_writer(path) as write:
        for start in range(0, len(parts), ROWS_AT_ONCE):
            codes = parts[start : start + ROWS_AT_ONCE].astype(np.int32)
            part = Column(ColumnFormat("part", "string"), codes, PARTS)
            write({"row": np.arange(start, start + len(codes)), "part": part})


def all_findings(outcomes: Iterable[Outcome]) -> tuple[Finding, ...]:
    """Urgent ones first."""
    findings = dict.fromkeys(finding for outcome in outcomes for finding in outcome.findings)
    return tuple(sorted(findings, key=lambda finding: not finding.urgent))


def diagnosis_record(diagnosis: Diagnosis, outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """The content of diagnosis.json, with the findings of every stage among `outcomes`."""
    lists: dict[str, tuple[Any, ...]] = {
        "advice": diagnosis.advice,
        "did_not_help": diagnosis.did_not_help,
        "forecast": diagnosis.forecast,
        "slices": diagnosis.slices,
        "findings": all_findings([*outcomes.values(), diagnosis]),
    }
    return plain(
        {
            "verdict": diagnosis.verdict,
            "headline": diagnosis.headline,
            "evidence": diagnosis.evidence,
            "metric": getattr(outcomes["select"], "metric", None),
            **{key: [asdict(entry) for entry in entries] for key, entries in lists.items()},
            **{key: value for each in (*outcomes.values(), diagnosis) for key, value in each.records.items()},
        }
    )


def _selection_record(selection: Selection) -> dict[str, Any]:
    return {
        "metric": selection.metric,
        "chosen": asdict(selection.chosen),
        "candidates": list(map(asdict, selection.candidates)),
    }


def _ceiling_record(outcome: CeilingOutcome, job: Job) -> dict[str, Any]:
    return outcome.ceiling.record() | {"synthetic": job.settings.data.path is None}


# How each file that the stage table lists is written from its stage's outcome. A task fills outputs/ itself.
WRITERS: dict[str, Callable[[Path, Any, Job], None]] = {
    "split.csv": lambda path, split, job: write_split(path, split.parts),
    "selection.json": lambda path, selection, job: write_json(path, _selection_record(selection)),
    "metrics.json": lambda path, scores, job: write_json(path, scores.metrics),
    "model": lambda path, training, job: save_model(training.predictor, path),
    "outputs": lambda path, training, job: None,
    "diagnosis.json": lambda path, diagnosis, job: write_json(path, diagnosis_record(diagnosis, job.inputs)),
    "suspects.csv": lambda path, diagnosis, job: write_table(path, diagnosis.suspects),
    "ceiling.json": lambda path, outcome, job: write_json(path, _ceiling_record(outcome, job)),
}
