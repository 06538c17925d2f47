"""Generated tables with one feature to find among noise columns, and tables with none. The target is y."""

import numpy as np
import pandas as pd


def _ratio(rng, rows):
    a, b = rng.lognormal(3, 0.8, (2, rows))
    return {"a": a, "b": b}, np.sin(2 * np.log(a / b))


def _nested_ratio(rng, rows):
    a, b, c = rng.uniform(1, 10, (3, rows))
    return {"a": a, "b": b, "c": c}, np.tanh(3 * (a / (b + c) - 0.5))


def _date_gap(rng, rows):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, rows), "D")
    days = rng.integers(0, 30, rows)
    return {"a": start, "b": start + pd.to_timedelta(days, "D")}, np.sqrt(days)


def _code(rng, rows):
    code = rng.integers(0, 150, rows)
    return {"a": 1000 + code}, rng.normal(size=150)[code]


def _words(rng, rows):
    ranks = [
        "junior",
        "senior",
        "lead",
        "chief",
        "trainee",
        "deputy",
        "acting",
        "principal",
        "assistant",
        "associate",
        "head",
        "staff",
    ]
    trades = [f"{a}{b}ist" for a in ("bio", "geo", "eco", "astro", "neuro", "hydro") for b in "lmnprstvxz"]
    rank, trade = rng.integers(0, len(ranks), rows), rng.integers(0, len(trades), rows)
    titles = [f"{ranks[i]} {trades[j]}" for i, j in zip(rank, trade, strict=True)]
    return {"a": titles}, rng.normal(size=len(ranks))[rank] + rng.normal(size=len(trades))[trade]


def _sum_of_five(rng, rows):
    parts = rng.uniform(0, 10, (5, rows))
    return dict(zip("abcde", parts, strict=True)), np.sin(parts.sum(axis=0) / 3.5)


def _distance(rng, rows):
    a, b, c, d = rng.uniform(0, 100, (4, rows))
    return {"a": a, "b": b, "c": c, "d": d}, np.hypot(a - c, b - d)


PLANTED = {
    "ratio": _ratio,
    "nested ratio": _nested_ratio,
    "date gap": _date_gap,
    "integer code": _code,
    "words": _words,
    "sum of five": _sum_of_five,
    "distance": _distance,
}


def _finished(columns, signal, rng, classes):
    y = signal + 0.3 * rng.normal(size=len(signal))
    return pd.DataFrame(columns).assign(y=np.where(y > np.median(y), "high", "low") if classes else y)


def planted(kind, rows=2000, noise_columns=10, seed=0, classes=False):
    """The feature's columns are a, b, ..., so names give no hint. n0 has an effect of its own."""
    rng = np.random.default_rng(seed)
    columns, signal = PLANTED[kind](rng, rows)
    noise = {f"n{j}": rng.uniform(0, 10, rows) for j in range(noise_columns)}
    return _finished(columns | noise, signal / signal.std() + 0.1 * noise["n0"], rng, classes)


def nothing_to_find(seed, rows=400):
    """Columns of every kind, and a target that is noise, or a sum of what single columns do by themselves."""
    rng = np.random.default_rng(seed)
    columns = {f"x{j}": rng.normal(size=rows) for j in range(3)}
    columns |= {f"size{j}": rng.lognormal(size=rows) for j in range(2)}
    columns |= {"store": rng.integers(0, 25, rows), "colour": rng.choice(["red", "green", "blue"], rows)}
    columns |= {"title": _words(rng, rows)[0]["a"]}
    columns |= dict(zip(("opened", "closed"), _date_gap(rng, rows)[0].values(), strict=True))
    signals = (
        np.zeros(rows),
        0.4 * columns["x0"] + 0.15 * columns["x1"] + 0.5 * (columns["colour"] == "red"),
        0.5 * (columns["x0"] > 0.5) + 0.3 * np.abs(columns["x1"]),
    )
    return _finished(columns, signals[seed % 3], rng, classes=seed % 2 == 1)
