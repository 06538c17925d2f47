"""Small generated tables whose truth is known."""

import numpy as np
import pandas as pd

QUICK = ("track.enabled=false", "select.degrees=[1,2]")


def customers(rows=300, seed=0):
    """`spend` is linear in the features, and `left` follows a logistic model of them."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.normal(40, 10, rows).round(2),
            "visits": rng.gamma(4, 2, rows).round(2),
            "plan": rng.choice(["basic", "plus", "NA"], rows),
        }
    )
    signal = (frame.age - 40) / 5 - (frame.visits - 8) / 4 + 2 * (frame.plan == "plus")
    frame["spend"] = (50 + 10 * signal + rng.normal(0, 3, rows)).round(2)
    frame["left"] = np.where(signal + rng.logistic(size=rows) > 1.5, "yes", "no")
    return frame


def write_customers(path, target="left", rows=300, seed=0):
    customers(rows, seed).drop(columns={"left": "spend", "spend": "left"}[target]).to_csv(path, index=False)
    return path
