"""A task's stages on a DataFrame, without the report, and the course's published values."""

import json
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import pandas as pd

from trynext.contracts.job import Job
from trynext.contracts.outcomes import Outcome
from trynext.contracts.settings import Settings
from trynext.pipeline.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.table import TABLE_STAGES
from trynext.tables.frames import from_frame


@cache
def composed(*overrides):
    return compose(as_params(Settings()), overrides)


def run_task(task, data, *overrides, until="diagnose"):
    """Each stage's outcome, by the stage's name."""
    frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data).add_prefix("x")
    settings, table, outcomes = composed(f"task={task}", *overrides), from_frame(frame), {}
    with TemporaryDirectory() as folder:
        for stage in TABLE_STAGES:
            module = f"trynext.tasks.{task}.{stage.name}"
            job = Job(settings, {name: outcomes[name] for name in stage.inputs}, Path(folder), table=table)
            outcomes[stage.name] = import_module(module).run(job) if find_spec(module) else Outcome()
            if stage.name == until:
                break
    return SimpleNamespace(**outcomes)


def predict(run, frame):
    predictor = run.train.predictor
    return predictor.predict(from_frame(frame, predictor.formats)).columns


def exhibit(outcome, name):
    return next(each for each in outcome.exhibits if each.name == name)


def assert_published(reference, name, value):
    checks = json.loads((reference / "course" / "expected.json").read_text())["checks"]
    check = next(check for check in checks if check["id"] == name)
    np.testing.assert_allclose(value, check["published"], rtol=0, atol=check["atol"])
