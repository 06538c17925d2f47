"""river's logistic regression on a CSV file, row by row: predict, then learn. Prints JSON.

Its features are already standardised, so it is spared a scaler.
"""

import json
import math
import sys
import time
from itertools import islice

from river import linear_model, stream

path, rows = sys.argv[1], int(sys.argv[2])


def learn(examples):
    model, start, costs = linear_model.LogisticRegression(), time.perf_counter(), []
    for x, y in examples:
        costs.append(-math.log(model.predict_proba_one(x)[y]))
        model.learn_one(x, y)
    return rows / (time.perf_counter() - start), sum(costs[-rows // 10 :]) / (rows // 10)


def read():
    converters = {f"x{j}": float for j in range(24)} | {"y": lambda cell: cell == "1"}
    return islice(stream.iter_csv(path, target="y", converters=converters), rows)


(from_file, cost), (from_memory, _) = learn(read()), learn(list(read()))
print(json.dumps({"from_file": from_file, "from_memory": from_memory, "cost": cost}))
