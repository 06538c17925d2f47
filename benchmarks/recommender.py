"""One factorisation of 100,000 ratings beside Surprise's SVD, and the whole job on 10 million."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.generated_ratings import generate
from benchmarks.harness import ROOT, peer_python, print_table, reference_data, timed, timed_process
from trynext.contracts.job import Job
from trynext.contracts.settings import Settings
from trynext.models.recommender.learners import Collaborative, Evidence
from trynext.numerics.scores import rmse
from trynext.pipeline.composition import compose
from trynext.pipeline.params import as_params
from trynext.tasks.recommender import select, split


def beside_surprise(name, path, folder):
    """Both are tuned on the same CV ratings. Our time includes grouping the ratings; the peer's does not."""
    settings = compose(as_params(Settings()), ["task=recommender"]).changed({"data.path": str(path)})
    parts = split.run(Job(settings, {}, folder))
    arrays = {part: getattr(parts, part) for part in ("train", "cv", "test")}
    np.savez(
        folder / "parts.npz", **{k: np.column_stack([v.user, v.item, v.value]) for k, v in arrays.items()}
    )
    python = peer_python("surprise", "scikit-surprise==1.1.5")
    command = [python, ROOT / "benchmarks" / "surprise_svd.py", folder / "parts.npz"]
    peer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    chosen = select.run(Job(settings, {"split": parts}, folder)).chosen.params
    for choice, params in (("chosen on CV", chosen), ("rank 8", {**chosen, "rank": 8})):
        seconds, factors = timed(lambda p=params: Collaborative(settings).fit(Evidence(parts.train), p), 5)
        yield {
            "ratings": name,
            "trynext": f"{choice}: {params}",
            "s": seconds,
            "RMSE": rmse(parts.test.value, factors.predict(parts.test.user, parts.test.item)).value,
            "Surprise": peer["params"],
            "its s": peer["seconds"],
            "its RMSE": peer["rmse"],
            "speed-up": peer["seconds"] / seconds,
        }


def factorisation(folder):
    generate(100_000, users=2000, items=1000, seed=1)[0].to_csv(folder / "generated.csv", index=False)
    files = {
        "MovieLens 100K": reference_data() / "tables/ml-100k/u.data",
        "generated": folder / "generated.csv",
    }
    rows = [row for name, path in files.items() for row in beside_surprise(name, path, folder)]
    print_table("One factorisation of 100,000 ratings (60,000 train)", rows)


def ten_million(folder):
    generate(10_000_000, users=70_000, items=10_000)[0].to_csv(folder / "ratings.csv", index=False)
    command = [
        Path(sys.executable).with_name("trynext"),
        "run",
        "ratings.csv",
        "task=recommender",
        "--out",
        "run",
    ]
    seconds, peak = timed_process(command, cwd=folder)
    scores = json.loads((folder / "run" / "metrics.json").read_text())["test"]
    print_table(
        "10 million generated ratings, whole job", [{"s": seconds, "peak MB": peak, "RMSE": scores["rmse"]}]
    )


if __name__ == "__main__":
    for benchmark in (factorisation, ten_million):
        if benchmark.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                benchmark(Path(folder))
