"""Every key of params.yaml. The file that `trynext init` writes is rendered from these classes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from trynext.settings.data import DataSettings, SplitSettings
from trynext.settings.decision import DecisionSettings
from trynext.settings.diagnosis import CurvesSettings, DiagnoseSettings
from trynext.settings.effort import EffortOptions
from trynext.settings.errors import ErrorsSettings
from trynext.settings.features import FeatureSettings
from trynext.settings.linear import LinearSettings, OptimizerSettings
from trynext.settings.nonlinear import NetworkSettings, SvmSettings, TreesSettings
from trynext.settings.reading import ReadSettings
from trynext.settings.scale import DaskSettings, StreamSettings
from trynext.settings.section import Section, about
from trynext.settings.selection import SelectSettings
from trynext.settings.unsupervised import (
    AnomalySettings,
    ClusteringSettings,
    PcaSettings,
    RecommenderSettings,
)

Options = dict[str, Any]  # the contents of a file in conf/


class TrackSettings(Section, frozen=True):
    enabled: Annotated[bool, about("Whether to record the run in MLflow.")] = True
    experiment: Annotated[
        Annotated[str, Meta(min_length=1)] | None,
        about("The MLflow experiment; null is MLFLOW_EXPERIMENT_NAME, or else trynext."),
    ] = None


class Settings(Section, frozen=True):
    task: Annotated[
        str, about("auto (regression or classification), clustering, pca, anomaly, recommender or ocr.")
    ] = "auto"
    model: Annotated[str, about("A file in conf/model/; auto tries every family that suits.")] = "auto"
    metric: Annotated[
        str, about("What selection and diagnosis use: a name, or module:name for your own.")
    ] = "auto"
    effort: Annotated[str, about("A file in conf/effort/: quick, standard or thorough.")] = "standard"
    seed: Annotated[int, about("Seeds everything but the split.", ge=0)] = 0
    data: DataSettings = DataSettings()
    read: ReadSettings = ReadSettings()
    split: SplitSettings = SplitSettings()
    features: FeatureSettings = FeatureSettings()
    select: SelectSettings = SelectSettings()
    decision: DecisionSettings = DecisionSettings()
    curves: CurvesSettings = CurvesSettings()
    errors: ErrorsSettings = ErrorsSettings()
    diagnose: DiagnoseSettings = DiagnoseSettings()
    linear: LinearSettings = LinearSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    network: NetworkSettings = NetworkSettings()
    svm: SvmSettings = SvmSettings()
    trees: TreesSettings = TreesSettings()
    clustering: ClusteringSettings = ClusteringSettings()
    pca: PcaSettings = PcaSettings()
    anomaly: AnomalySettings = AnomalySettings()
    recommender: RecommenderSettings = RecommenderSettings()
    ocr: Annotated[str, about("A file in conf/ocr/: quick or full.")] = "quick"
    engine: Annotated[
        Literal["auto", "memory", "stream", "dask"], about("Where sums over rows are computed.")
    ] = "auto"
    stream: StreamSettings = StreamSettings()
    dask: DaskSettings = DaskSettings()
    track: TrackSettings = TrackSettings()

    # The contents of conf/, which have no place in params.yaml.
    candidates: dict[str, Options] = field(default_factory=dict)  # the files that `model` asks to try
    families: dict[str, Options] = field(default_factory=dict)  # those that model=auto would try
    ocr_options: Options = field(default_factory=dict)  # the file that `ocr` names
    effort_options: EffortOptions = EffortOptions()  # the file that `effort` names
    efforts: dict[str, EffortOptions] = field(default_factory=dict)  # every file of conf/effort/

    def changed(self, overrides: Mapping[str, Any]) -> "Settings":
        """A copy with keys such as `select.degrees` set."""
        settings = self
        for key, value in overrides.items():
            name, _, inner = key.partition(".")
            value = tuple(value) if isinstance(value, list) else value
            if inner:
                value = replace(getattr(settings, name), **{inner: value})
            settings = replace(settings, **{name: value})
        if "effort" in overrides:
            settings = replace(settings, effort_options=self.efforts[settings.effort])
        if "model" in overrides:
            known = self.families | self.candidates
            wanted = self.families if settings.model == "auto" else [settings.model]
            settings = replace(settings, candidates={name: known[name] for name in wanted})
        return settings
