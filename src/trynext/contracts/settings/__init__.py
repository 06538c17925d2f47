"""Every key of params.yaml. The file that `trynext init` writes is rendered from these classes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from trynext.contracts.settings.data import Data, Split
from trynext.contracts.settings.diagnosis import Curves, Diagnose
from trynext.contracts.settings.linear import Linear, Optimizer
from trynext.contracts.settings.nonlinear import Network, Svm, Trees
from trynext.contracts.settings.reading import Read
from trynext.contracts.settings.scale import Dask, Stream
from trynext.contracts.settings.section import Section, about
from trynext.contracts.settings.selection import Select
from trynext.contracts.settings.unsupervised import Anomaly, Clustering, Pca, Recommender

TaskName = Literal[
    "auto", "regression", "classification", "clustering", "pca", "anomaly", "recommender", "ocr"
]
MetricName = Literal[
    "auto", "rmse", "mae", "log_loss", "error", "f1", "roc_auc", "average_precision", "distortion"
]
Options = dict[str, Any]  # the contents of a file in conf/


def kind_of(task: str) -> str:
    """The task's package in `tasks/`, and its key in conf/model/auto.yaml."""
    return "supervised" if task in ("auto", "regression", "classification") else task


class Track(Section, frozen=True):
    enabled: Annotated[bool, about("Whether to record the run in MLflow.")] = True
    experiment: Annotated[
        Annotated[str, Meta(min_length=1)] | None,
        about("The MLflow experiment; null is MLFLOW_EXPERIMENT_NAME, or else trynext."),
    ] = None


class Settings(Section, frozen=True):
    task: Annotated[TaskName, about("auto is regression or classification, from the target.")] = "auto"
    model: Annotated[str, about("A file in conf/model/; auto tries every family that suits.")] = "auto"
    metric: Annotated[MetricName, about("What selection and diagnosis use.")] = "auto"
    seed: Annotated[int, about("Seeds everything but the split.", ge=0)] = 0
    data: Data = Data()
    read: Read = Read()
    split: Split = Split()
    select: Select = Select()
    curves: Curves = Curves()
    diagnose: Diagnose = Diagnose()
    linear: Linear = Linear()
    optimizer: Optimizer = Optimizer()
    network: Network = Network()
    svm: Svm = Svm()
    trees: Trees = Trees()
    clustering: Clustering = Clustering()
    pca: Pca = Pca()
    anomaly: Anomaly = Anomaly()
    recommender: Recommender = Recommender()
    ocr: Annotated[str, about("A file in conf/ocr/: quick or full.")] = "quick"
    engine: Annotated[
        Literal["auto", "memory", "stream", "dask"], about("Where sums over rows are computed.")
    ] = "auto"
    stream: Stream = Stream()
    dask: Dask = Dask()
    track: Track = Track()

    # The contents of conf/, which have no place in params.yaml.
    candidates: dict[str, Options] = field(default_factory=dict)  # the files that `model` asks to try
    families: dict[str, Options] = field(default_factory=dict)  # those that model=auto would try
    ocr_options: Options = field(default_factory=dict)  # the file that `ocr` names

    def changed(self, overrides: Mapping[str, Any]) -> "Settings":
        """A copy with keys such as `select.degrees` set."""
        settings = self
        for key, value in overrides.items():
            name, _, inner = key.partition(".")
            value = tuple(value) if isinstance(value, list) else value
            if inner:
                value = replace(getattr(settings, name), **{inner: value})
            settings = replace(settings, **{name: value})
        if "model" in overrides:
            known = self.families | self.candidates
            wanted = self.families if settings.model == "auto" else [settings.model]
            settings = replace(settings, candidates={name: known[name] for name in wanted})
        return settings
