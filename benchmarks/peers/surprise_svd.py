"""Surprise's SVD, tuned on CV ratings. It runs in the peer's own environment, which lacks trynext."""

import itertools
import json
import sys
import time

import numpy as np

GRID = {"n_factors": (20, 100), "n_epochs": (20, 40), "lr_all": (0.005, 0.01, 0.02), "reg_all": (0.05, 0.1)}


def tuned(path):
    import surprise

    parts = {name: list(map(tuple, array.tolist())) for name, array in np.load(path).items()}
    values = [value for *_, value in parts["train"]]
    reader = surprise.Reader(rating_scale=(min(values), max(values)))
    train = surprise.Dataset(reader).construct_trainset([(*rating, None) for rating in parts["train"]])

    def fit(params):
        start = time.process_time()
        model = surprise.SVD(random_state=0, **params).fit(train)
        return time.process_time() - start, model

    def rmse(model, part):
        return float(surprise.accuracy.rmse(model.test(parts[part]), verbose=False))

    grid = [dict(zip(GRID, point, strict=True)) for point in itertools.product(*GRID.values())]
    best = min(grid, key=lambda params: rmse(fit(params)[1], "cv"))
    seconds, model = min((fit(best) for _ in range(3)), key=lambda run: run[0])
    return {"params": best, "seconds": seconds, "rmse": rmse(model, "test")}


if __name__ == "__main__":
    print(json.dumps(tuned(sys.argv[1])))
