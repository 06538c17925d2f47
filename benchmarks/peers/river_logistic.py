"""river's logistic regression on the first rows of a file, one at a time: predict, then learn. Prints JSON.

Its features are already standardised, so it is spared a scaler. Its imports are not timed.
"""

import json
import math
import sys
import time
from itertools import islice

import pyarrow.parquet
from river import linear_model, stream

source, path, rows = sys.argv[1], sys.argv[2], int(sys.argv[3])


def from_csv():
    converters = {f"x{j}": float for j in range(24)} | {"y": lambda cell: cell == "1"}
    return stream.iter_csv(path, target="y", converters=converters)


def from_parquet():
    for batch in pyarrow.parquet.ParquetFile(path).iter_batches(2000):
        for row in batch.to_pylist():
            yield row, row.pop("y") == 1


examples = islice(from_parquet() if source == "parquet" else from_csv(), rows)
if source == "memory":
    examples = list(examples)
model, costs, start = linear_model.LogisticRegression(), [], time.perf_counter()
for x, y in examples:
    costs.append(-math.log(model.predict_proba_one(x)[y]))
    model.learn_one(x, y)
seconds = time.perf_counter() - start
print(json.dumps({"rate": rows / seconds, "cost": sum(costs[-rows // 10 :]) / (rows // 10)}))
