"""A task's stages on a DataFrame, without the report, and the course's published values."""

import json
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pandas as pd

from trynext.data.readers.frames import from_frame
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.stage_table import TABLE_STAGES
from trynext.pipeline.stages import compute
from trynext.settings import Settings
from trynext.tasks.job import Job


@cache
def composed(*overrides):
    return compose(as_params(Settings()), overrides)


def run_task(task, data, *overrides, until="diagnose"):
    """Each stage's outcome, by the stage's name."""
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data).add_prefix("x")
    settings, table, outcomes = composed(f"task={task}", *overrides), from_frame(frame), {}
    with TemporaryDirectory() as folder:
        for stage in TABLE_STAGES:
            job = Job(settings, {name: outcomes[name] for name in stage.inputs}, Path(folder), table=table)
            outcomes[stage.name] = compute(stage.name, job)
            if stage.name == until:
                break
    return SimpleNamespace(**outcomes)


@contextmanager
def recorded(stage):
    """The typed results of a stage's module, one for each run, before `report/` puts them into words."""
    results, run = [], stage.run

    def run_and_record(job):
        results.append(run(job))
        return results[-1]

    with patch.object(stage, "run", run_and_record):
        yield results


def predict(run, frame):
    predictor = run.train.predictor
    return predictor.predict(from_frame(frame, predictor.formats)).columns


def figure(outcome, name):
    return next(each for each in outcome.figures if each.name == name)


def assert_published(reference, name, value):
    checks = json.loads((reference / "course" / "expected.json").read_text())["checks"]
    check = next(check for check in checks if check["id"] == name)
    np.testing.assert_allclose(value, check["published"], rtol=0, atol=check["atol"])
