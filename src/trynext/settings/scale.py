"""Tables beyond memory, more than one machine, and learning row by row."""

from typing import Annotated

from trynext.settings.section import Section, about


class StreamSettings(Section, frozen=True):
    sample_rows: Annotated[
        int, about("Of a larger table, selection and diagnostics use a sample of this many rows.", ge=100)
    ] = 500_000
    sample_cells: Annotated[int, about("The same limit in cells, for wide tables.", ge=1000)] = 60_000_000
    all_rows: Annotated[
        bool, about("false stops growing the training set once more rows would gain nothing.")
    ] = True
    passes: Annotated[int, about("L-BFGS steps that carry a network on over all rows.", ge=1)] = 15
    above_mb: Annotated[int, about("engine=auto streams a table larger than this in memory.", ge=0)] = 250
    piece_mb: Annotated[float, about("How much of a file is one worker's task.", gt=0)] = 64
    keep_mb: Annotated[int, about("Memory in each process for rows kept between passes.", ge=0)] = 256
    folder: Annotated[str | None, about("Where parsed rows wait between passes; null is the run's.")] = None


class DaskSettings(Section, frozen=True):
    address: Annotated[str | None, about("A scheduler's address; null starts a cluster here.")] = None
    workers: Annotated[int, about("Processes of a cluster started here; 0 is one for each core.", ge=0)] = 0
    timeout: Annotated[float, about("Seconds to wait for the scheduler to answer.", gt=0)] = 5
    patience: Annotated[float, about("Seconds to wait while the cluster has no worker.", gt=0)] = 60
