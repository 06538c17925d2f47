"""Outcomes with one figure of every kind, all named by the caller."""

import numpy as np

from trynext.diagnostics.by_refitting.forecast import Forecast
from trynext.diagnostics.from_predictions.slice_search import Slice
from trynext.evaluation.scores import Estimate
from trynext.models.learner import Candidate
from trynext.report.figure import Bars, Figure, Guide, Heatmap, Histograms, Lines, Picture, Points
from trynext.tasks.outcomes import Advice, Diagnosis, Finding, Outcome, Scores, Selection

AWKWARD_NAMES = [
    "<script>document.title='ran'</script><img src=x>",
    r"$\frac{1}{$ cost (%) @a,b {c} [red]x[/red] [/]",
    "价格 कीमत سعر 🙂",
    "long" * 75,
]
OVERRIDES = ("model=boosted_trees", "select.degrees=[1,2]", "data.drop=['a b']")


def every_chart(name):
    table = {"x": np.array([1.0, 2.0, 3.0, 4.0]), "y": [0.5, 0.25, -1.0, 2.0], "who": [name, name, "b", "b"]}
    table |= {"low": [0.4, 0.2, -1.5, 1.0], "high": [0.6, 0.3, 0.5, 3.0], name: [name] * 4}
    labels = {"x_label": name, "y_label": name}
    xy = {"x": "x", "y": "y", **labels}
    charts = {
        "lines": Lines(**xy, series="who", low="low", high="high", guides=(Guide(label=name, y=1),)),
        "points": Points(
            **xy, series="who", regions=np.eye(2, dtype=int), region_names=(name, "b"), extent=(0, 5, -2, 3)
        ),
        "cube": Points(**xy, z="low", z_label=name),
        "bars": Bars(label="who", value="y", low="low", high="high", **labels),
        "heat": Heatmap(x="who", y=name, value="y", **labels),
        "panels": Histograms(**xy, panel="who", curve="high"),
        "picture": Picture(pixels=np.eye(8, dtype=np.uint8) * 255),
        "table": None,
    }
    return tuple(Figure(kind, name, name, table, chart) for kind, chart in charts.items())


def outcomes_named(name):
    chosen = Candidate("logistic", {"degree": 2, "lambda": 0.1}, 0.3, 0.33)
    others = Candidate("logistic", {}, 0.2, 0.4), Candidate(name, {}, 0.1, 0.6), Candidate(name, {}, 0.2, 0.5)
    return {
        "split": Outcome(findings=(Finding("identifier", (name,), f"{name} is left out."),), notes=(name,)),
        "select": Selection(metric="log_loss", chosen=chosen, candidates=(*others, chosen)),
        "train": Scores(
            metrics={"cv": {"cost": 0.33, "log_loss": 0.33}, "test": {"cost": 0.35, "log_loss": 0.35}},
            intervals={"test": {"log_loss": Estimate(0.35, 0.31, 0.39)}},
        ),
        "errors": Outcome(figures=every_chart(name)),
        "diagnose": Diagnosis(
            headline="The model is too simple",
            evidence="Trees do better.",
            verdict="high_bias",
            advice=(Advice("Use trees", 0.03, 0.02, 0.04, OVERRIDES), Advice("Find columns", detail=name)),
            did_not_help=(Advice("Lower lambda", -0.01, -0.02, 0.0),),
            forecast=(Forecast(2, 0.01, 0.0, 0.02),),
            slices=(Slice((name,), f"{name} > 3", 40, 0.2, 1e-9),),
            findings=(Finding("leak", (name,), f"{name} gives the target away.", urgent=True),),
        ),
    }
