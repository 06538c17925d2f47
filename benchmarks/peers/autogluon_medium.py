"""AutoGluon's medium preset on one core. It runs in the peer's own environment, which lacks trynext.

The arguments are a training file, a test file, the target, the task and the file for the predictions.
"""

import json
import sys
import tempfile
import time


def main(train_path, test_path, target, task, out):
    import pandas as pd
    from autogluon.tabular import TabularPredictor

    train, test = pd.read_csv(train_path), pd.read_csv(test_path)
    if task == "classification":
        task = "binary" if train[target].nunique() == 2 else "multiclass"
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(target, problem_type=task, path=folder, verbosity=0)
        predictor.fit(train, presets="medium", num_cpus=1, num_gpus=0)
        seconds, test = time.process_time(), test.drop(columns=target)
        predicted = predictor.predict(test) if task == "regression" else predictor.predict_proba(test)
        predicted.to_csv(out, index=False)
        models = predictor.leaderboard()[["model", "score_val"]]
    print(json.dumps({"cpu": seconds, "models": dict(models.to_numpy().tolist())}))


if __name__ == "__main__":
    main(*sys.argv[1:])
