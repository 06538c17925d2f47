"""Seeded tables whose fault is known by construction, and a run of the stages on one."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from trynext.data.table import Column, ColumnFormat, Table
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.pipeline.stages import compute
from trynext.settings import Settings
from trynext.tasks.job import Job


@cache
def defaults():
    return compose(as_params(Settings())).changed({"data.target": "y"})


def table_of(columns):
    def column(name, values):
        if values.dtype.kind in "fi":
            return Column(ColumnFormat(name, "number"), values.astype(float))
        if values.dtype.kind == "M":
            return Column(ColumnFormat(name, "date"), values.astype("datetime64[s]").astype(float))
        levels, codes = np.unique(values.astype(str), return_inverse=True)
        return Column(ColumnFormat(name, "string"), codes.astype(np.int32), tuple(levels.tolist()))

    return Table({name: column(name, np.asarray(values)) for name, values in columns.items()})


def diagnose(settings, done, table=None):
    """The outcome of each stage up to the diagnosis, by name. Those in `done` are not computed again."""
    outcomes = dict(done)
    for stage in ("split", "select", "curves", "diagnose"):
        if stage not in done:
            outcomes[stage] = compute(stage, Job(settings, outcomes, Path(), table=table))
    return outcomes


@dataclass
class Generated:
    x: np.ndarray
    y: np.ndarray
    overrides: dict = field(default_factory=dict)
    others: dict = field(default_factory=dict)  # further columns

    def settings(self, **overrides):
        return defaults().changed(self.overrides | overrides)

    def table(self):
        return table_of({f"x{j}": values for j, values in enumerate(self.x.T)} | self.others | {"y": self.y})

    def run(self, **overrides):
        return diagnose(self.settings(**overrides), {}, self.table())


def _between(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def _standard(signal):
    return (signal - signal.mean()) / signal.std()


def _plane(rng, x):
    return _standard(x @ rng.normal(size=x.shape[1]))


def _bent(rng, x):
    """A signal that is mostly beyond a plane."""
    shapes = (
        x[:, 0] * x[:, 1],
        x[:, 0] ** 2 + x[:, 1] ** 2,
        np.cos(2 * x[:, 0]) + np.abs(x[:, 1]),
        np.sign(x[:, 0]) * np.sign(x[:, 1]),
    )
    return _standard(_standard(shapes[rng.integers(len(shapes))]) + 0.5 * _plane(rng, x))


def _observed(rng, signal, classes, noise=None):
    """A number, or the class that it falls in. Logistic noise makes logistic regression the right model."""
    noise = rng.uniform(0.3, 0.7) if noise is None else noise
    if classes:
        return np.where(signal + 0.55 * noise * rng.logistic(size=len(signal)) > 0, "yes", "no")
    return signal + noise * rng.normal(size=len(signal))


def straight(classes, **select):
    overrides = {"model": "logistic" if classes else "linear", "select.degrees": [1]}
    return overrides | {f"select.{key}": value for key, value in select.items()}


def right_model(rng, classes):
    x = rng.normal(size=(_between(rng, 1000, 3000), rng.integers(2, 7)))
    return Generated(x, _observed(rng, _plane(rng, x), classes), straight(classes))


def right_polynomial(rng, classes):
    x = rng.normal(size=(_between(rng, 2000, 4000), rng.integers(2, 4)))
    signal = _standard(x[:, 0] * x[:, 1] + _plane(rng, x))
    return Generated(x, _observed(rng, signal, classes), straight(classes, degrees=[1, 2]))


def levelled_booster(rng, classes):
    """Trees can learn a step exactly, after which more rows add nothing."""
    x = rng.integers(0, 10, size=(_between(rng, 2000, 4000), rng.integers(2, 6)))
    signal = _standard(1.0 * (x[:, 0] > 4) + 0.3 * (x[:, 1] > 2))
    return Generated(x, _observed(rng, signal, classes), {"model": "boosted_trees"})


def too_straight(rng, classes):
    x = rng.normal(size=(_between(rng, 600, 3000), rng.integers(2, 7)))
    return Generated(x, _observed(rng, _bent(rng, x), classes), straight(classes))


def too_regularised(rng, classes):
    x = rng.normal(size=(_between(rng, 400, 2000), rng.integers(2, 10)))
    overrides = straight(classes, lambdas=[float(len(x) * rng.integers(1, 6))], widen=False)
    return Generated(x, _observed(rng, _plane(rng, x), classes), overrides)


def too_wide(rng, classes):
    """Every column counts, and there are few rows for each."""
    rows = _between(rng, 300, 800)
    x = rng.normal(size=(rows, round(rows * rng.uniform(0.1, 0.2) * (1 if classes else 2))))
    return Generated(x, _observed(rng, _plane(rng, x), classes), straight(classes))


def weak_columns(rng, classes):
    """Three columns count, and nothing restrains the weights of the rest."""
    rows = _between(rng, 200, 600)
    x = rng.normal(size=(rows, round(rows * rng.uniform(0.12, 0.2) * (1 if classes else 2))))
    overrides = straight(classes, lambdas=[0.01], widen=False)
    return Generated(x, _observed(rng, _plane(rng, x[:, :3]), classes), overrides)


def too_flexible(rng, classes):
    x = rng.uniform(-1, 1, size=(_between(rng, 250, 450), 5))
    overrides = straight(classes, degrees=[4], lambdas=[0.001], widen=False)
    return Generated(x, _observed(rng, _plane(rng, x), classes), overrides)


def straight_and_wide(rng, classes):
    rows = _between(rng, 600, 1000)
    x = rng.normal(size=(rows, round(rows * rng.uniform(0.1, 0.15))))
    signal = _standard(_standard(np.abs(x[:, 0])) + 0.7 * x[:, 1])
    overrides = straight(classes, lambdas=[0.01], widen=False)
    return Generated(x, _observed(rng, signal, classes, noise=0.25), overrides)


def right_choice(rng, classes):
    """Every family competes, on numbers in unlike units, a category and, for classes, three labels."""
    x = rng.normal(size=(_between(rng, 2000, 4000), rng.integers(2, 6)))
    kind = rng.integers(3, size=len(x))
    signals = np.column_stack([_plane(rng, x) + rng.normal(0, 0.5, 3)[kind] for _ in range(3)])
    y = _observed(rng, signals[:, 0], False)
    if classes:  # Gumbel noise makes softmax regression the right model
        y = np.array(["low", "mid", "high"])[(2.5 * signals + rng.gumbel(size=signals.shape)).argmax(axis=1)]
    return Generated(x * 10 ** rng.uniform(-2, 3, x.shape[1]), y, {}, {"kind": np.array(list("abc"))[kind]})


def stunted_booster(rng, classes):
    x = rng.normal(size=(_between(rng, 1000, 3000), rng.integers(2, 7)))
    overrides = {"model": "boosted_trees", "trees.rounds": int(rng.integers(2, 9))}
    return Generated(x, _observed(rng, _bent(rng, x), classes), overrides)


def narrow_network(rng, classes):
    x = rng.normal(size=(_between(rng, 1000, 3000), rng.integers(2, 7)))
    overrides = {"model": "neural_network", "network.hidden": [1]}
    return Generated(x, _observed(rng, _bent(rng, x), classes), overrides)


def pure_noise(rng, classes):
    x = rng.normal(size=(_between(rng, 400, 2000), rng.integers(2, 20)))
    return Generated(x, _observed(rng, np.zeros(len(x)), classes), {"model": "auto"})


TRUTHS = {
    right_model: "good_fit",
    right_polynomial: "good_fit",
    levelled_booster: "good_fit",
    right_choice: "good_fit",
    stunted_booster: "high_bias",
    narrow_network: "high_bias",
    too_straight: "high_bias",
    too_regularised: "high_bias",
    too_wide: "high_variance",
    weak_columns: "high_variance",
    too_flexible: "high_variance",
    straight_and_wide: "both",
    pure_noise: "no_signal",
}


def planted_slice(rng, classes, rows=10_000, shifts=True):
    """In 4 to 12% of the rows, marked by a number and a category, the target is far noisier or shifted."""
    x, region = rng.normal(size=(rows, 6)), rng.choice(["north", "south", "east", "west"], rows)
    inside = (x[:, 3] > rng.uniform(0, 1)) & (region == "east")
    signal = _plane(rng, x)
    y = _observed(rng, signal, classes, noise=0.3)
    if classes:
        y[inside] = rng.choice(["yes", "no"], inside.sum())
    else:
        y[inside] += (
            rng.choice([-1, 1]) if shifts and rng.random() < 0.5 else 0.7 * rng.normal(size=inside.sum())
        )
    return Generated(x, y, straight(classes), {"region": region})


def flipped(rng, y, share=0.08):
    """Labels of which a share were changed to another class, and which those are."""
    names, codes = np.unique(y, return_inverse=True)
    wrong = rng.random(len(y)) < share
    return names[(codes + wrong * rng.integers(1, len(names), len(y))) % len(names)], wrong
