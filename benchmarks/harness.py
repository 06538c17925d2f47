"""What every benchmark needs: reference data, clocks, peers' environments and a table of results."""

import os
import subprocess
import sys
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def reference_data():
    if "TRYNEXT_REFERENCE_DATA" not in os.environ:
        sys.exit("This benchmark needs the reference data: set TRYNEXT_REFERENCE_DATA to its folder.")
    return Path(os.environ["TRYNEXT_REFERENCE_DATA"]).resolve()


def timed(work, repeats=1):
    """The least wall time of `work()` in seconds, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def timed_process(command, cwd=None, env=None):
    """A command's wall seconds, and the peak MB of it and its children together (proportional set size)."""
    import psutil

    start, peak = time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], cwd=cwd, env=env, stdout=subprocess.DEVNULL)
    while True:
        try:
            status = process.wait(0.25)
            break
        except psutil.TimeoutExpired:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            except psutil.NoSuchProcess:
                continue
    if status:
        raise subprocess.CalledProcessError(status, command)
    return time.perf_counter() - start, peak / 2**20


def peer_python(name, *requirements):
    """The Python of an environment that holds a peer, whose versions need not agree with ours."""
    folder = ROOT / ".peers" / name
    python, receipt = folder / "bin" / "python", folder / "requirements.txt"
    if not receipt.exists() or receipt.read_text().split() != list(requirements):
        venv.create(folder, with_pip=True, clear=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
        receipt.write_text("\n".join(requirements))
    return python


def print_table(title, rows):
    """Dictionaries with the same keys, as a Markdown table."""
    lines = [list(rows[0]), ["---"] * len(rows[0])]
    lines += [
        [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row.values()] for row in rows
    ]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
