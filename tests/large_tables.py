"""Small files that settings make large: many pieces, and a sample of a few hundred rows."""

import numpy as np
import pandas as pd
from made_up import MODELS
from ruamel.yaml import YAML

from trynext.pipeline.stages import compute
from trynext.progress import silent
from trynext.settings import Settings
from trynext.tasks.job import Job

SMALL_PIECES = {"stream__piece_mb": 0.03, "stream__sample_rows": 600}


def orders(m=3000, seed=0):
    """Blanks, categories, dates, an identifier, copied rows, and a clock whose mean dwarfs its spread."""
    random = np.random.default_rng(seed)
    size, clock, shop = random.normal(50, 10, m), random.normal(0, 1, m), random.integers(60, size=m)
    colour = random.choice(["red", "green", "blue"], m)
    signal = (size - 50) / 5 + clock + (colour == "red")
    frame = pd.DataFrame(
        {
            "size": np.where(random.random(m) < 0.02, np.nan, size),
            "clock": 1e9 + clock,
            "colour": colour,
            "shop": [f"shop {number}" for number in shop],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(6 * shop + random.integers(40, size=m), "D"),
            "price": np.where(random.random(m) < 0.01, np.nan, 1e6 + signal + random.normal(0, 0.5, m)),
            "sold": np.where(signal + random.logistic(size=m) > 1, "yes", "no"),
        }
    )
    frame.iloc[-40:] = frame.iloc[:40].to_numpy()
    return frame.assign(order_id=np.arange(m))


def settings_of(path, model="linear", **keys):
    family = {model: YAML(typ="safe").load(MODELS / f"{model}.yaml")}
    keys = {key.replace("__", "."): value for key, value in keys.items()}
    # With a single CV part memory learns from the training rows alone, as a stream does.
    return Settings(families=family).changed(
        {"model": model, "data.path": str(path), "split.folds": 1, **keys}
    )


def stages(path, out, names=("split", "select", "train"), progress=silent, **keys):
    """The outcomes of these stages. Keys are spelled `split__group`."""
    settings, outcomes = settings_of(path, **keys), {}
    for name in names:
        outcomes[name] = compute(name, Job(settings, outcomes, out, progress))
    return outcomes


def linear(path, out, target="price", **keys):
    model, other = ("linear", "sold") if target == "price" else ("logistic", "price")
    grid = {"select__degrees": [1], "select__lambdas": [1.0], "data__drop": [other, "day", "shop"]}
    return stages(path, out, **{"model": model, "data__target": target, **grid, **SMALL_PIECES, **keys})


def flat(metrics):
    return {f"{part} {name}": value for part, scores in metrics.items() for name, value in scores.items()}
