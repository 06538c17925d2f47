"""The name under which each type is stored. A tag never changes, so its class can move or be renamed.

A type without a tag is stored as `module:Class`. That serves a user's own model, and the outcomes that pass
between stages, which are made again whenever the code changes.
"""

from pkgutil import resolve_name

from trynext.errors import InputError
from trynext.persistence.stored import Stored

TAGS = {
    "category": "trynext.data.features:Category",
    "number": "trynext.data.features:Number",
    "schema": "trynext.data.features:Schema",
    "vocabulary": "trynext.data.features:Vocabulary",
    "column_format": "trynext.data.table:ColumnFormat",
    "origin": "trynext.data.origin:Origin",
    "encoder": "trynext.features.encoder:Encoder",
    "polynomial": "trynext.features.polynomial:Polynomial",
    "dense_features": "trynext.features.dense:DenseFeatures",
    "density": "trynext.models.anomaly.density:Density",
    "gaussian": "trynext.models.anomaly.gaussian:Gaussian",
    "anomaly_measures": "trynext.models.anomaly.measures:Measures",
    "anomaly_transforms": "trynext.models.anomaly.transforms:Transforms",
    "blend": "trynext.models.blend:BlendModel",
    "constant": "trynext.models.constant:ConstantModel",
    "estimator": "trynext.models.estimator.model:EstimatorModel",
    "packed_estimator": "trynext.models.estimator.model:Packed",
    "sigmoid_loss": "trynext.models.linear.losses:Sigmoid",
    "softmax_loss": "trynext.models.linear.losses:Softmax",
    "squared_loss": "trynext.models.linear.losses:Squared",
    "linear": "trynext.models.linear.model:LinearModel",
    "log_scale": "trynext.models.log_target:LogScale",
    "log_target": "trynext.models.log_target:LogTargetModel",
    "network_architecture": "trynext.models.network.layers:Architecture",
    "network": "trynext.models.network.model:NetworkModel",
    "stopping_curve": "trynext.models.network.model:StoppingCurve",
    "trace": "trynext.models.optimisers.batch:Trace",
    "components": "trynext.models.pca:Components",
    "factors": "trynext.models.recommender.factors:Factors",
    "rating_history": "trynext.models.recommender.factors:History",
    "implicit_factors": "trynext.models.recommender.implicit_factors:ImplicitFactors",
    "ranker": "trynext.models.recommender.ranking:Ranker",
    "lists": "trynext.models.recommender.ratings:Lists",
    "projection": "trynext.models.reduced:Projection",
    "reduced": "trynext.models.reduced:ReducedModel",
    "gaussian_kernel": "trynext.models.svm.kernels:GaussianKernel",
    "polynomial_kernel": "trynext.models.svm.kernels:PolynomialKernel",
    "kernel_machine": "trynext.models.svm.model:KernelMachine",
    "linear_machine": "trynext.models.svm.model:LinearMachine",
    "svm": "trynext.models.svm.model:SvmModel",
    "target_scale": "trynext.models.target_scale:TargetScale",
    "trees": "trynext.models.trees.model:TreesModel",
    "ocr_classifier": "trynext.ocr.classification:CharacterClassifier",
    "ocr_detector": "trynext.ocr.detection:WindowDetector",
    "ocr_layer": "trynext.ocr.network:Layer",
    "ocr_network": "trynext.ocr.network:Network",
    "ocr_word_prior": "trynext.ocr.prior:WordPrior",
    "ocr_reader": "trynext.ocr.reader:Reader",
    "ocr_own_stage": "trynext.ocr.reader:OwnStage",
    "ocr_segmenter": "trynext.ocr.segmentation:GapSegmenter",
    "anomaly_predictor": "trynext.tasks.anomaly.predictor:AnomalyPredictor",
    "cluster_predictor": "trynext.tasks.clustering.predictor:ClusterPredictor",
    "pca_predictor": "trynext.tasks.pca.predictor:PcaPredictor",
    "rating_names": "trynext.tasks.recommender.outcomes:Names",
    "ratings_predictor": "trynext.tasks.recommender.predictor:RatingsPredictor",
    "supervised_predictor": "trynext.tasks.supervised.predictor:SupervisedPredictor",
    "reference": "trynext.diagnostics.shift.reference:Reference",
    "column_profile": "trynext.diagnostics.shift.profile:ColumnProfile",
    "error_model": "trynext.diagnostics.shift.error_model:ErrorModel",
    "reference_score": "trynext.diagnostics.shift.expected_score:ReferenceScore",
    "added_features": "trynext.features.added:AddedFeatures",
    "group_statistic": "trynext.features.formulas.statistics:GroupStatistic",
    "embedded_network": "trynext.models.embedded.model:EmbeddedModel",
    "embedded_inputs": "trynext.models.embedded.inputs:Inputs",
    "embedded_architecture": "trynext.models.embedded.layers:Architecture",
    "prediction_intervals": "trynext.models.conformal.intervals:Intervals",
    "noise_model": "trynext.models.conformal.noise:NoiseModel",
    "noise_basis": "trynext.models.conformal.basis:Basis",
    "typical_rows": "trynext.models.explanation:TypicalRows",
}
_TAG_OF = {path: tag for tag, path in TAGS.items()}


def tag_of(kind: type) -> str:
    path = f"{kind.__module__}:{kind.__qualname__}"
    if "<locals>" in path:
        raise InputError(f"{kind.__name__} could not be loaded again. Define it at the top of a module.")
    return _TAG_OF.get(path, path)


def _require_trust(trust: bool) -> None:
    if not trust:
        raise InputError(
            "This model holds code from outside trynext, such as an estimator, and using it runs that code."
            " If you trust where it came from, add --trust (in Python, trust=True)."
        )


def type_of(tag: str, trust: bool) -> type:
    """Nothing outside trynext is imported without `trust`."""
    path = TAGS.get(tag, tag)
    if ":" not in path:
        raise ValueError(f"{tag!r} is no stored type")
    if not path.startswith("trynext."):
        _require_trust(trust)
    try:
        kind = resolve_name(path)
    except ImportError as error:
        raise InputError(f"This model needs {path} ({error}). Install the code that fitted it.") from error
    if not (isinstance(kind, type) and issubclass(kind, Stored)):
        raise ValueError(f"{tag!r} is no stored type")
    if kind.needs_trust:
        _require_trust(trust)
    return kind
