"""Small tables whose truth is known, and a diagnosis that is checked for contradicting itself."""

import numpy as np
import pandas as pd
from task_runs import recorded

import trynext
from trynext.tasks.supervised import diagnose

# Only the cheap families compete, which is enough to show every fault.
QUICK = ("select.effort=0.2", "select.blend=false", "curves.points=6", "curves.repeats=3")
LINE = ("model=linear", "select.degrees=[1]")
LOGIT = ("model=logistic", "select.degrees=[1]")


def table(target, rows=800, width=3, seed=0):
    """Gaussian columns x0, x1, ... and y = target(x, rng)."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, width))
    return pd.DataFrame(x).add_prefix("x").assign(y=target(x, rng))


def plane(x, rng, noise=0.5):
    return x.sum(axis=1) / x.shape[1] ** 0.5 + noise * rng.normal(size=len(x))


def saddle(x, rng):
    return x[:, 0] * x[:, 1] + 0.5 * plane(x, rng)


def labels(signal, rng, noise=0.3):
    return np.where(signal + noise * rng.logistic(size=len(signal)) > 0, "yes", "no")


def assert_consistent(result):
    found = result.outcomes["diagnose"]
    steps = [step for step in found.advice if step.overrides and "time of prediction" not in step.action]
    steps = [step for step in steps if "select.refit=true" not in step.overrides]  # a forecast, placed last
    proven = [(step.low or 0) > 0 for step in steps]
    assert proven == sorted(proven, reverse=True)
    for step in found.advice:
        assert step.gain is None or step.low <= step.gain <= step.high
        assert step.gain is None or step.low > 0 or "unproven" in step.action
    assert not {step.action for step in found.advice} & {step.action for step in found.did_not_help}
    if "nothing that was tried helps" in found.headline:
        assert all(step.gain is None and "more rows" not in step.action for step in found.advice)
    if "more rows" in found.headline:
        assert any(step.action.startswith("Collect more rows") for step in found.advice)
    if "One remedy (" in found.evidence:
        assert any(step.action[1:].split(" (")[0] in found.evidence for step in found.advice)


def diagnosed(frame, *overrides, **keys):
    result = trynext.diagnose(frame, "y", overrides=[*QUICK, *overrides], **keys)
    assert_consistent(result)
    return result


def diagnosed_in_full(frame, *overrides, **keys):
    """The result, and the typed diagnosis behind its words."""
    with recorded(diagnose) as found:
        return diagnosed(frame, *overrides, **keys), found[0]


def findings(result, kind):
    return [finding for finding in result.findings if finding.kind == kind]
