"""Whether the diagnosis is right, on generated problems whose truth is known and on real tables.

    python -m benchmarks.truth [verdicts] [advice] [nothing] [forecast] [slices] [suspects] [alarms]

Thresholds were chosen on seeds below 100 and on the reference and demo tables. These seeds start at 1,000.
The forecast's limit on noise was loosened after one look at all tables under seed 1,000, so it uses 1,001.
Back-tests of the verdict under default settings are in truth_on_tables.py.
"""

import sys
from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import print_table
from benchmarks.inputs import generated_problems as generated
from benchmarks.inputs import score_tables
from trynext.evaluation.metrics import METRICS
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.stages import compute
from trynext.tasks.job import Job
from trynext.tasks.supervised.assessment import forecast_of
from trynext.tasks.supervised.curves import measure_curves
from trynext.tasks.supervised.experiment import Setup

FIRST_SEED = 1000
FAULTS = ("high_bias", "high_variance", "both")


def problems(make, count, **options):
    """Regression and classification in turn."""
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        yield make(np.random.default_rng([seed, *make.__name__.encode()]), seed % 2, **options)


def share(hits):
    hits = list(hits)
    return f"{sum(hits)} of {len(hits)} ({np.mean(hits):.1%})"


def loss_on(selection, rows):
    metric = METRICS[selection.metric]
    return metric.loss(metric(rows.y, selection.finalists[0].model.predict(rows), selection.threshold).value)


def experiment_on(settings, parts):
    return Setup(settings, parts.encoder, parts.train, parts.cv).run()


def applied_gain(settings, outcomes, table=None):
    """The test gain of a new run with the top advice's overrides as they are printed; None without any."""
    top = next((advice for advice in outcomes["diagnose"].advice if advice.overrides and advice.gain), None)
    if top is None:
        return None
    changed = compose(as_params(settings), top.overrides)
    again = compute("split", Job(changed, {}, Path(), table=table))
    after = loss_on(experiment_on(changed, again).selection, again.test)
    return loss_on(outcomes["select"], outcomes["split"].test) - after


@cache
def diagnosed():
    """For 16 problems of each kind: the verdict and, where there is a fault, the top advice's test gain."""
    found = {}
    for make, truth in generated.TRUTHS.items():
        found[make] = []
        for problem in problems(make, 16):
            outcomes = problem.run()
            gain = applied_gain(problem.settings(), outcomes, problem.table()) if truth in FAULTS else None
            found[make].append((outcomes["diagnose"].verdict, gain))
    return found


def verdicts():
    rows, total = [], Counter()
    for make, truth in generated.TRUTHS.items():
        said = [verdict for verdict, _ in diagnosed()[make]]
        counts = {"right": said.count(truth), "inconclusive": said.count("inconclusive")}
        counts["wrong"] = len(said) - sum(counts.values())
        total.update(counts)
        rows.append({"problem": make.__name__.replace("_", " "), "truth": truth, **counts})
    last = {name: f"{count} ({count / total.total():.1%})" for name, count in total.items()}
    print_table("Verdicts", [*rows, {"problem": "all", "truth": "", **last}])


def straight_settings(settings, rows):
    return settings.changed(generated.straight(bool(rows.schema.classes)))


def advice():
    gains = {
        "generated, with a fault": [
            gain
            for make, truth in generated.TRUTHS.items()
            if truth in FAULTS
            for _, gain in diagnosed()[make]
        ],
        "real, with a straight-line model": [],
    }
    for problem in score_tables.reference() + score_tables.demos():
        settings, parts = problem.prepared(FIRST_SEED)
        settings = straight_settings(settings, parts.train)
        outcomes = generated.diagnose(settings, {"split": parts})
        gains["real, with a straight-line model"].append(applied_gain(settings, outcomes))
    rows = [
        {
            "problems": name,
            "test score improved": share(gain > 0 for gain in each if gain is not None),
            "no advice with overrides": each.count(None),
        }
        for name, each in gains.items()
    ]
    print_table("The top advice, applied", rows)


def nothing():
    found = [problem.run()["diagnose"] for problem in problems(generated.right_model, 200)]
    counted = {
        "significant advice": lambda each: any((advice.low or 0) > 0 for advice in each.advice),
        "any slice": lambda each: bool(each.slices),
        "any finding": lambda each: bool(each.findings),
    }
    print_table(
        "A right model, with nothing to find",
        [{name: share(map(hit, found)) for name, hit in counted.items()}],
    )


def quarter(rows, k):
    start, stop = (rows.data.boundary(j * len(rows) // 4) if j else 0 for j in (k, k + 1))
    return rows[start:stop]


def forecast_gain(experiment):
    """At four times the rows, for the chosen model, whose curve may be a proxy's. None if declined."""
    found = forecast_of(experiment, measure_curves(experiment).curve)
    return found.gain(4) if found else None


def back_tests(settings, parts, quarters):
    """Forecasts from quarters of the train and CV rows, beside the test gain of a run on all of them.

    Each is (true gain, forecast, low, high) as shares of the quarter's test loss, with NaN where declined.
    """
    whole = loss_on(experiment_on(settings, parts).selection, parts.test)
    for k in range(quarters):
        train, cv = (quarter(rows, k) for rows in (parts.train, parts.cv))
        experiment = Setup(settings, parts.encoder, train, cv).run()
        loss, gain = loss_on(experiment.selection, parts.test), forecast_gain(experiment)
        yield np.array([loss - whole, *((gain.value, gain.low, gain.high) if gain else [np.nan] * 3)]) / loss


def forecast_row(name, results):
    results = np.array(results)
    true, gain, low, high = results[~np.isnan(results[:, 1])].T
    missed = np.abs(results[:, 0] - np.nan_to_num(results[:, 1]))
    return {
        "tables": name,
        "declined": f"{len(results) - len(true)} of {len(results)}",
        "mean true gain": f"{true.mean():.1%}",
        "mean forecast": f"{gain.mean():.1%}",
        "error / error of no change": f"{np.abs(true - gain).sum() / np.abs(true).sum():.2f}",
        "with the declined as no change": f"{missed.sum() / np.abs(results[:, 0]).sum():.2f}",
        "covered": share((low <= true) & (true <= high)),
        "median width": f"{np.median(high - low):.1%}",
    }


def forecast():
    groups = {"reference": score_tables.reference() + score_tables.demos(), "further": score_tables.unseen()}
    each, pooled = {}, {}
    for (model, quarters), group in product({"auto": 2, "straight line": 4}.items(), groups):
        for problem in groups[group]:
            settings, parts = problem.prepared(FIRST_SEED + 1)
            if len(parts.cv) < 250:  # a quarter of these would leave too few to select on
                continue
            settings = settings if model == "auto" else straight_settings(settings, parts.train)
            results = list(back_tests(settings, parts, quarters))
            pooled.setdefault(f"{group}, {model}", []).extend(results)
            if not np.isnan(results)[:, 1].all():
                each[f"{problem.name}, {model}"] = results
    pooled["all"] = [result for results in pooled.values() for result in results]
    for title, found in {"by table": each, "pooled": pooled}.items():
        rows = [forecast_row(name, results) for name, results in found.items()]
        print_table(f"Forecasts at 4x, {title}; gains and widths are shares of the loss", rows)


def slices():
    rows = []
    for model, count in (("straight-line", 12), ("auto", 6)):
        overrides = {"model": "auto", "select.degrees": [1, 2, 3]} if model == "auto" else {}
        # Trees learn a shift, which is then no slice of their error.
        planted = problems(generated.planted_slice, count, shifts=model != "auto")
        found = [problem.run(**overrides)["diagnose"].slices for problem in planted]
        first = [
            bool(each) and set(each[0].columns) == {"x3", "region"} and "east" in each[0].rule
            for each in found
        ]
        rows.append(
            {
                "model": model,
                "ranked first": share(first),
                "further slices": sum(len(each[1:]) for each in found),
            }
        )
    print_table("A planted slice of two conditions in 10,000 rows", rows)


def suspects():
    from sklearn import datasets

    rng = np.random.default_rng(FIRST_SEED)
    x = rng.normal(size=(3000, 6))
    tables = {
        "generated plane": (x, np.where(x @ rng.normal(size=6) > 0, "yes", "no")),
        "generated ring": (x, np.where(x[:, 0] ** 2 + x[:, 1] ** 2 > 1.4, "out", "in")),
        "digits": datasets.load_digits(return_X_y=True),
    }
    for problem in score_tables.reference() + score_tables.demos():
        if problem.name in ("cardio", "mammography", "adult"):
            train = problem.prepared()[1].train[:5000]
            tables[problem.name] = np.hstack([train.numbers, train.codes]), train.y
    rows = []
    for name, (x, y) in tables.items():
        noisy, wrong = generated.flipped(rng, y.astype(str))
        found = generated.Generated(x, noisy).run()["diagnose"]
        noted = any(finding.kind == "label_noise" for finding in found.findings)
        rows.append(
            {
                "table": name,
                "flips in the top 50": share(wrong[found.suspects["row"][:50]]),
                "noise reported": noted,
            }
        )
    print_table("8% flipped labels", rows)


def alarms():
    rows = []
    for problem in score_tables.reference() + score_tables.demos() + score_tables.unseen():
        settings, parts = score_tables.Problem(problem.path, problem.target, task=problem.task).prepared(
            FIRST_SEED
        )
        settings = straight_settings(settings, parts.train).changed({"select.effort": 0.1})
        outcomes = generated.diagnose(settings, {"split": parts})
        findings = [*parts.findings, *outcomes["diagnose"].findings]
        named = {
            kind: ", ".join(c for f in findings if f.kind == kind for c in f.columns)
            for kind in ("leak", "identifier")
        }
        rows.append({"table": problem.name, **named})
    print_table("Leak and identifier alarms, with no column dropped", rows)


CLAIMS = {
    "verdicts": verdicts,
    "advice": advice,
    "nothing": nothing,
    "forecast": forecast,
    "slices": slices,
    "suspects": suspects,
    "alarms": alarms,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CLAIMS):
        sys.exit(f"No claim is called {unknown.pop()}. Choose from: {', '.join(CLAIMS)}.")
    for name in sys.argv[1:] or CLAIMS:
        CLAIMS[name]()
