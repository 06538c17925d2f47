"""The process that `tracking` starts: it answers requests on standard input until that closes."""

import gc
import os
import signal
import sys
from contextlib import suppress

import msgspec

from trynext.pipeline.mlflow.messages import Receipt, Request


def _answer(request: Request, open_runs: dict) -> Receipt:
    try:
        from trynext.pipeline.mlflow import store, writer

        store.limit_requests()
        client = store.connect(request.store)
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        if request.entry is None:
            return Receipt()
        return writer.write(client, request.store, request.entry, open_runs)
    except Exception as error:
        return Receipt(error=str(error) or type(error).__name__)


def main() -> None:
    gc.disable()  # collecting while MLflow's 2,000 modules load would add a third to the time
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # unwinding closes the run that is being written
    receipts, sys.stdout = sys.stdout.buffer, sys.stderr  # MLflow prints links
    open_runs: dict = {}
    with suppress(SystemExit, BrokenPipeError):
        for line in sys.stdin.buffer:
            request = msgspec.json.decode(line, type=Request)
            receipt = _answer(request, open_runs)
            if request.entry:
                receipts.write(msgspec.json.encode(receipt) + b"\n")
                receipts.flush()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for run_id, client in open_runs.items():
        with suppress(Exception):
            client.set_terminated(run_id, "KILLED")
    os._exit(0)  # the job waits for this, and nothing is left that unloading the modules would save


if __name__ == "__main__":
    main()
