"""Large tables: whole jobs, agreement of the engines, Dask beside dask-ml, two workers, and `update`.

    python -m benchmarks.scale [PART ...] [--rows 2000000 20000000] [--engines stream dask] [--folder DIR]

The tables are generated: 24 correlated numeric columns and a target. The largest takes 4 GB, and a job
on it needs as much again.
"""

import argparse
import json
import os
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import ROOT, peer_python, print_table, timed, timed_process
from benchmarks.inputs.large_tables import COLUMNS, table
from trynext.data.engines.cluster import WORKER_ENVIRONMENT, clustered
from trynext.data.engines.scan import scan_of
from trynext.data.engines.streamed import streamed
from trynext.data.readers.pieces import open_pieces
from trynext.data.readers.reading import read_chunks
from trynext.data.target import Target
from trynext.features.encoder import learn_encoder
from trynext.models.linear.cost import design_of, loss_and_gradient
from trynext.models.linear.learners import LinearRegression, LogisticRegression
from trynext.persistence.model_folder import load_model
from trynext.settings import Settings
from trynext.settings.reading import ReadSettings
from trynext.settings.scale import DaskSettings
from trynext.tasks.supervised.online import Update
from trynext.tasks.tabular.full_dataset import encode_chunk

FIT_ROWS, ONLINE_ROWS, RIVER_ROWS = 4_000_000, 5_000_000, 100_000
TRYNEXT = Path(sys.executable).with_name("trynext")
LEARNERS = {"linear": LinearRegression, "logistic": LogisticRegression}


def _job(folder, path, *keys):
    out = folder / "-".join([path.stem, *keys])
    return out, *timed_process([TRYNEXT, "run", path, "--target", "y", "--out", out, *keys], cwd=folder)


def jobs(arguments):
    found = []
    for rows in arguments.rows:
        path = table(arguments.folder, "linear", rows)
        for engine in arguments.engines:
            out, seconds, peak = _job(arguments.folder, path, "model=linear", f"engine={engine}")
            timings = json.loads((out / "timings.json").read_bytes())
            stages = {f"{name} s": timings[name] for name in ("split", "train")}
            found.append(
                {"rows": f"{rows:,}", "engine": engine, "s": seconds, **stages, "peak MB": round(peak)}
            )
    print_table("File to report and MLflow run, model=linear, all processes together", found)


def agreement(arguments):
    found = []
    for kind in LEARNERS:
        path = table(arguments.folder, kind, 300_000)
        keys = f"model={kind}", "select.degrees=[1]", "select.lambdas=[1]", "track.enabled=false"
        keys += "diagnose.effort=0.1", "stream.piece_mb=4"
        plain = _job(arguments.folder, path, *keys)[0]
        theta, scores = load_model(plain).model.theta, json.loads((plain / "metrics.json").read_bytes())
        for engine in arguments.engines:
            out = _job(arguments.folder, path, *keys, f"engine={engine}", "stream.sample_rows=20000")[0]
            cost = json.loads((out / "metrics.json").read_bytes())["test"]["cost"]
            found.append(
                {
                    "model": kind,
                    "engine": engine,
                    "same split": (out / "split.csv").read_bytes() == (plain / "split.csv").read_bytes(),
                    "weights": float(np.abs(load_model(out).model.theta - theta).max()),
                    "test cost": abs(cost - scores["test"]["cost"]),
                }
            )
    print_table("Largest difference from an unsampled run in memory, 300,000 rows", found)


def _warm(_):
    """A worker imports what it will need by unpickling the argument. The peer is warmed likewise."""


def _fit_on_dask(kind, path, workers, scratch):
    """Seconds to read every row and to fit them from zero, on a cluster that is already running."""
    stream, classes = Settings().stream, ("0", "1") if kind == "logistic" else ()
    opened = open_pieces(path, ReadSettings(), piece_bytes=int(stream.piece_mb * 2**20))
    head = next(opened.pieces[0].read(opened.formats))
    encoder = learn_encoder(head, [f"x{j}" for j in range(COLUMNS)], classes)
    encode = partial(encode_chunk, encoder, Target(head["y"].format, classes), ())
    room = 2 * stream.keep_mb * 2**20 / workers  # the same in all, so that only cores differ
    with clustered(DaskSettings(workers=workers), room, name="dask", scratch=str(scratch)) as engine:
        engine.client.run(_warm, (encode, opened.pieces[0], LEARNERS))

        def read():
            scan = scan_of(engine, opened.pieces, opened.formats)
            return streamed(scan, encoder.schema, encode, np.arange(len(scan), dtype=np.int32))

        reading, source = timed(read)
        fit = partial(LEARNERS[kind](Settings()).fit_source, source, [{"degree": 1, "lambda": 0.0}])
        fitting, ((model,),) = timed(lambda: fit([len(source)]))
        designs = source.prepare(partial(design_of, model.polynomial, model.loss, float), keep=False)
        cost = designs.map_reduce(partial(loss_and_gradient, model.loss, model.theta))[0] / len(source)
    return reading, fitting, cost


def dask_ml(arguments):
    python, found = peer_python("dask-ml", "dask-ml", "distributed", "pyarrow"), []
    for kind in arguments.models:
        path = table(arguments.folder, kind, FIT_ROWS)
        path.read_bytes()  # so that neither side waits for the disk
        reading, fitting, cost = _fit_on_dask(kind, path, 2, arguments.folder)
        command = [
            python,
            ROOT / "benchmarks/peers/dask_ml_fits.py",
            kind,
            path,
            repr(cost),
            *arguments.solvers,
        ]
        fits = subprocess.check_output(command, env=os.environ | WORKER_ENVIRONMENT)  # its workers gain too
        peer = min(json.loads(fits), key=lambda fit: fit["fitting"])
        found.append(
            {
                "model": kind,
                "read s": reading,
                "fit s": fitting,
                "dask-ml": peer["solver"],
                "its read s": peer["reading"],
                "its fit s": peer["fitting"],
                "fit": peer["fitting"] / fitting,
                "read and fit": (peer["reading"] + peer["fitting"]) / (reading + fitting),
                "its cost - ours": peer["cost"] - cost,
            }
        )
    print_table(f"Two workers, {FIT_ROWS:,} rows, beside dask-ml's fastest solver", found)


def workers(arguments):
    found = []
    for kind in arguments.models:
        path = table(arguments.folder, kind, 2 * FIT_ROWS)
        # The best of two turns each, since whichever goes first may find the file on disk.
        seconds = np.array([_fit_on_dask(kind, path, count, arguments.folder)[:2] for count in (2, 1, 2, 1)])
        for work, taken in {"read": seconds[:, 0], "fit": seconds[:, 1], "both": seconds.sum(axis=1)}.items():
            one, two = taken[1::2].min(), taken[::2].min()
            found.append({"model": kind, "work": work, "one s": one, "two s": two, "ratio": one / two})
    print_table(f"Reading and fitting {2 * FIT_ROWS:,} rows on Dask", found)


def online(arguments):
    folder, python = arguments.folder, peer_python("online", "river", "pyarrow")
    text, parquet = table(folder, "logistic", ONLINE_ROWS, "csv"), table(folder, "logistic", 2 * FIT_ROWS)
    run = _job(folder, table(folder, "logistic", 1000, "csv"), "model=logistic", "select.degrees=[1]")[0]

    def beside_river(source, path, rows, seconds, cost, peak="-"):
        script = ROOT / "benchmarks/peers/river_logistic.py"
        peer = json.loads(subprocess.check_output([python, script, source, path, str(RIVER_ROWS)]))
        rates = {"rows a second": round(rows / seconds), "river's": round(peer["rate"])}
        costs = {"last log loss": cost, "river's last": peer["cost"]}
        return {"from": source, **rates, "ratio": rows / seconds / peer["rate"], **costs, "peak MB": peak}

    learning = Update(load_model(run))
    chunks = list(islice(read_chunks(text, ReadSettings(), learning.formats), 40))
    learning.learn(chunks[:1])  # compiles the kernel, which is cached from then on
    seconds, _ = timed(partial(learning.learn, chunks[1:]))
    metrics = learning.latest.metrics
    found = [beside_river("memory", text, sum(map(len, chunks[1:])), seconds, metrics["recent_cost"])]
    for source, path in {"parquet": parquet, "csv": text}.items():
        path.read_bytes()
        seconds, peak = timed_process([TRYNEXT, "update", run, path, "--out", folder / "updated"], cwd=folder)
        metrics = json.loads((folder / "updated/metrics.json").read_bytes())["stream"]
        found.append(
            beside_river(source, path, metrics["rows"], seconds, metrics["recent_cost"], round(peak))
        )
    print_table("Predict, then learn. From a file, ours is the whole process with MLflow", found)


PARTS = {part.__name__: part for part in (jobs, agreement, dask_ml, workers, online)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--rows", nargs="+", type=int, default=[2_000_000, 20_000_000])
    parser.add_argument("--engines", nargs="+", default=["stream", "dask"])
    parser.add_argument("--models", nargs="+", default=list(LEARNERS))
    parser.add_argument("--solvers", nargs="+", default=["lbfgs", "newton"], help="dask-ml's; admm is slower")
    parser.add_argument("--folder", type=Path, help="keeps the tables for another time")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        arguments.folder = (arguments.folder or Path(scratch)).resolve()
        for name in arguments.parts:
            PARTS[name](arguments)


if __name__ == "__main__":
    main()
