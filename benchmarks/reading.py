"""Reading files beside pandas and PyArrow, at the usual size and ten times that, and refusing larger ones."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import ROOT, print_table, timed
from benchmarks.inputs import saved_files as files

sys.path.append(str(ROOT / "tests"))  # whose modules import each other by their bare names

from oversized_files import OVERSIZED, arguments_for, run_capped

# The maker of a table, its usual size, and how it is saved.
FILES = {
    "numbers.csv": (files.numbers, 100_000, files.save_csv),
    "orders.csv": (files.orders, 100_000, files.save_csv),
    "european.csv": (files.orders, 100_000, files.save_european),
    "orders.csv.gz": (files.orders, 100_000, files.save_gzip),
    "orders.parquet": (files.orders, 100_000, files.save_parquet),
    "text.csv": (files.messages, 20_000, files.save_csv),
    "wide.csv": (lambda columns: files.numbers(200, columns), 2000, files.save_csv),
    "orders.xlsx": (files.orders, 5000, files.save_workbook),
}


def measure(reader, path):
    """The quicker of two fresh processes."""
    command = [sys.executable, ROOT / "benchmarks/peers/read_once.py", reader, path]
    runs = [json.loads(subprocess.check_output(command)) for _ in range(2)]
    return min(runs, key=lambda run: run["seconds"])


def compare(path, shape):
    row = {"File": path.name, "Rows x columns": "{:,} x {:,}".format(*shape)}
    row["MB"] = f"{path.stat().st_size / 2**20:.1f}"
    ours = measure("trynext", path)
    for reader in ("trynext", "pandas", "pyarrow"):
        if (reader, path.suffix) == ("pyarrow", ".xlsx"):
            row[reader] = "cannot"
            continue
        found = ours if reader == "trynext" else measure(reader, path)
        np.testing.assert_allclose(found["sums"], ours["sums"], rtol=1e-9, atol=1e-9)
        row[reader] = f"{found['seconds']:.2f} s, {found['mb']:,.0f} MB"
    return row


def reading(folder):
    for name, (make, usual, save) in FILES.items():
        for size in (usual, 10 * usual):
            save(frame := make(size), folder / name)
            yield compare(folder / name, frame.shape)


def refusal(make, folder):
    arguments = arguments_for(make, folder)
    seconds, (ended,) = timed(lambda: run_capped([arguments], folder))
    assert ended["status"] == 2 and OVERSIZED[make][2] in ended["told"], ended
    return {"Input": make.__name__.replace("_", " "), "Seconds": f"{seconds:.1f}", "MB": round(ended["mb"])}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print_table("Reading a file: time and the process's peak memory", list(reading(Path(scratch))))
        print_table("Refusing, whole process", [refusal(make, Path(scratch)) for make in OVERSIZED])
