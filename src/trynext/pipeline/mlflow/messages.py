"""What a job and its MLflow writer say to each other, as lines of JSON."""

from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec import Struct, field

from trynext.formatting import escaped

Curves = dict[str, list[tuple[int, float]]]  # by name: steps and values
CLOSING_SECONDS = 5  # what a stopped writer is given to close its runs
# Without this tag the UI opens an experiment on its pages for language models, where no run is listed.
EXPERIMENT_TAG = ("mlflow.experimentKind", "custom_model_development")
DATABASES = ("sqlite", "postgresql", "mysql", "mssql")


class Store(Struct, frozen=True):
    root: str  # the project's folder
    uri: str  # MLFLOW_TRACKING_URI, or empty
    experiment_name: str = ""  # MLFLOW_EXPERIMENT_NAME
    experiment_id: str = ""  # MLFLOW_EXPERIMENT_ID

    @property
    def address(self) -> str:
        # Unescaped, these three would be read as parts of a URL, and another database would be opened.
        path = (Path(self.root) / "mlflow.db").as_posix()
        return self.uri or "sqlite:///" + "".join(quote(c) if c in "%?#" else c for c in path)

    @property
    def scheme(self) -> str:
        """Without a database's driver. A path has none, though on Windows it begins with a drive."""
        scheme = urlsplit(self.address).scheme.partition("+")[0]
        return "databricks" if self.uri == "databricks" else scheme if len(scheme) > 1 else ""

    @property
    def artifacts(self) -> str | None:
        """A server keeps artifacts where it likes; beside a bare database they stay with the project."""
        return (Path(self.root) / "mlruns").as_uri() if self.scheme in ("", "file", *DATABASES) else None


class Served(Struct):
    """A model's signature: MLflow's name for the type of each column."""

    inputs: dict[str, str]
    outputs: dict[str, str]
    example: dict[str, list[Any]]
    extras: str = ""  # such as "[ocr]", if serving needs more than trynext's core
    params: dict[str, float | bool] = field(default_factory=dict)  # that a request may set, with defaults


class Entry(Struct):
    """A run, or more of an open one. Keys are as the user spelled them, and values are whole."""

    experiment: str | None  # None leaves it to the store
    name: str
    run_id: str = ""  # of the open run that this adds to
    status: str = "FINISHED"  # once this is written
    seconds: float = 0  # how long ago the run began
    folder: str = ""  # a finished run folder
    tags: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    metrics: Curves = field(default_factory=dict)
    tables: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    model: Served | None = None

    def __post_init__(self) -> None:
        # MLflow stores only UTF-8, which a file's name need not be.
        self.name = escaped(self.name)
        self.tags = {key: escaped(text) for key, text in self.tags.items()}
        self.params = {key: escaped(text) for key, text in self.params.items()}


class Request(Struct):
    store: Store
    entry: Entry | None = None  # without one the store is only opened, and no receipt follows


class Receipt(Struct):
    run_id: str = ""
    error: str = ""
    warning: str = ""  # what a recorded run lacks
