"""One factorisation of 100,000 ratings beside Surprise's SVD, and the whole job on 10 million."""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

from benchmarks.harness import ROOT, peer_python, print_table, reference_data, timed_process
from benchmarks.inputs.generated_ratings import generate
from trynext.evaluation.scores import rmse
from trynext.models.recommender.learners import Collaborative
from trynext.pipeline.hydra.composition import compose
from trynext.pipeline.params import as_params
from trynext.settings import Settings
from trynext.tasks.job import Job
from trynext.tasks.recommender import select, split


def beside_surprise(name, path, folder):
    """Both are tuned on the same CV ratings. Our CPU time includes grouping them; the peer's does not."""
    settings = compose(as_params(Settings()), ["task=recommender"]).changed({"data.path": str(path)})
    parts = split.run(Job(settings, {}, folder)).split
    arrays = {part: getattr(parts, part) for part in ("train", "cv", "test")}
    np.savez(
        folder / "parts.npz", **{k: np.column_stack([v.user, v.item, v.value]) for k, v in arrays.items()}
    )
    python = peer_python("surprise", "scikit-surprise==1.1.5")
    command = [python, ROOT / "benchmarks" / "peers" / "surprise_svd.py", folder / "parts.npz"]
    peer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    params = select.run(Job(settings, {"split": parts}, folder)).chosen.params

    def fit():
        return Collaborative(settings).fit_one(parts.train, params)

    seconds = min(timeit.repeat(fit, timer=time.process_time, repeat=3, number=1))
    return {
        "ratings": name,
        "trynext": params,
        "CPU s": seconds,
        "RMSE": rmse(parts.test.value, fit().predict(parts.test)).value,
        "Surprise": peer["params"],
        "its CPU s": peer["seconds"],
        "its RMSE": peer["rmse"],
        "speed-up": peer["seconds"] / seconds,
    }


def factorisation(folder):
    generate(100_000, users=2000, items=1000, seed=1)[0].to_csv(folder / "generated.csv", index=False)
    files = {
        "MovieLens 100K": reference_data() / "tables/ml-100k/u.data",
        "generated": folder / "generated.csv",
    }
    rows = [beside_surprise(name, path, folder) for name, path in files.items()]
    print_table("One factorisation of 100,000 ratings (60,000 train)", rows)


def whole_job(folder):
    command = [sys.executable, "-m", "trynext", "run", "ratings.csv", "task=recommender", "--out", "run"]
    seconds, peak = timed_process(command, cwd=folder)
    scores = json.loads((folder / "run" / "metrics.json").read_text())["test"]
    return {"s": seconds, "peak MB": peak, "RMSE": scores["rmse"]}


def ten_million(folder):
    generate(10_000_000, users=70_000, items=10_000)[0].to_csv(folder / "ratings.csv", index=False)
    print_table("10 million generated ratings, whole job", [whole_job(folder)])


if __name__ == "__main__":
    for benchmark in (factorisation, ten_million):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                benchmark(Path(folder))
