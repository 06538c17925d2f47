"""OpenFE's search at its defaults on one core. Prints its seconds. Usage: openfe_search.py FILE TARGET."""

import contextlib
import sys
import time

import pandas as pd
from openfe import OpenFE

if __name__ == "__main__":
    frame = pd.read_csv(sys.argv[1])
    label = frame.pop(sys.argv[2])
    if not pd.api.types.is_numeric_dtype(label):
        label = pd.Series(pd.factorize(label)[0], name=label.name)
    start = time.perf_counter()
    with contextlib.redirect_stdout(sys.stderr):
        OpenFE().fit(data=frame, label=label.to_frame(), n_jobs=1)
    print(time.perf_counter() - start)
