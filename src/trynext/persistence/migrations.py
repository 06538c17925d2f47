"""From the entries of a saved model in an earlier format to those of the present one."""

from collections.abc import Callable
from typing import Any

Entry = dict[str, Any]  # {"type": tag, "fields": {name: encoded value}}

# Format 1 named each class by where it stood in the package.
_FORMAT_1_TAGS = {
    "contracts.rows.Category": "category",
    "contracts.rows.Number": "number",
    "contracts.rows.Layout": "schema",
    "contracts.rows.Vocabulary": "vocabulary",
    "contracts.table.ColumnFormat": "column_format",
    "features.encoder.Encoder": "encoder",
    "features.polynomial.Polynomial": "polynomial",
    "features.space.Space": "dense_features",
    "models.anomaly.density.Density": "density",
    "models.anomaly.gaussian.Gaussian": "gaussian",
    "models.anomaly.measures.Measures": "anomaly_measures",
    "models.anomaly.transforms.Transforms": "anomaly_transforms",
    "models.blend.BlendModel": "blend",
    "models.constant.ConstantModel": "constant",
    "models.estimator.model.EstimatorModel": "estimator",
    "models.estimator.model.Packed": "packed_estimator",
    "models.linear.losses.Sigmoid": "sigmoid_loss",
    "models.linear.losses.Softmax": "softmax_loss",
    "models.linear.losses.Squared": "squared_loss",
    "models.linear.model.LinearModel": "linear",
    "models.log_target.LogScale": "log_scale",
    "models.log_target.LogTargetModel": "log_target",
    "models.network.layers.Architecture": "network_architecture",
    "models.network.model.NetworkModel": "network",
    "numerics.trace.Trace": "trace",
    "models.pca.Components": "components",
    "models.recommender.factors.Factors": "factors",
    "models.recommender.factors.History": "rating_history",
    "models.recommender.habits.Habits": "implicit_factors",
    "models.recommender.ranking.Ranker": "ranker",
    "models.recommender.ratings.Lists": "lists",
    "models.reduced.Projection": "projection",
    "models.reduced.ReducedModel": "reduced",
    "models.svm.kernels.Gaussian": "gaussian_kernel",
    "models.svm.kernels.Polynomial": "polynomial_kernel",
    "models.svm.model.KernelMachine": "kernel_machine",
    "models.svm.model.LinearMachine": "linear_machine",
    "models.svm.model.SvmModel": "svm",
    "models.target_scale.TargetScale": "target_scale",
    "models.trees.model.TreesModel": "trees",
    "ocr.classification.CharacterClassifier": "ocr_classifier",
    "ocr.detection.WindowDetector": "ocr_detector",
    "ocr.network.Layer": "ocr_layer",
    "ocr.network.Network": "ocr_network",
    "ocr.prior.WordPrior": "ocr_word_prior",
    "ocr.reader.Reader": "ocr_reader",
    "ocr.reader.OwnStage": "ocr_own_stage",
    "ocr.segmentation.GapSegmenter": "ocr_segmenter",
    "tasks.anomaly.predictor.AnomalyPredictor": "anomaly_predictor",
    "tasks.clustering.predictor.ClusterPredictor": "cluster_predictor",
    "tasks.pca.predictor.PcaPredictor": "pca_predictor",
    "tasks.recommender.outcomes.Names": "rating_names",
    "tasks.recommender.predictor.RatingsPredictor": "ratings_predictor",
    "tasks.supervised.predictor.SupervisedPredictor": "supervised_predictor",
}


def _descent_from_figure(fields: dict[str, Any]) -> Entry:
    """A network kept the figure of its descent, whose table and caption hold the numbers."""
    (steps, costs), caption = fields["table"]["dict"][1], fields["caption"]
    if fields["name"] == "early_stopping":
        return {"type": "stopping_curve", "fields": {"passes": steps, "costs": costs}}
    names = {
        "Gradient": "gradient_descent",
        "Conjugate": "conjugate_gradient",
        "BFGS": "bfgs",
        "L-BFGS": "lbfgs",
    }
    return {
        "type": "trace",
        "fields": {
            "method": names[caption.split()[0]],
            "costs": costs,
            "converged": "levelled off" in caption,
        },
    }


def _from_format_1(entries: list[Entry]) -> list[Entry | None]:
    migrated: list[Entry | None] = []
    for entry in entries:
        path, fields = entry["type"].removeprefix("trynext."), entry["fields"]
        if path == "contracts.exhibit.Exhibit":
            migrated.append(_descent_from_figure(fields))
        elif path.startswith("contracts.exhibit."):
            migrated.append(None)  # a chart, whose place is kept since entries refer to each other by place
        else:
            renamed = {
                {"layout": "schema", "habits": "implicit"}.get(name, name): value
                for name, value in fields.items()
            }
            migrated.append({"type": _FORMAT_1_TAGS[path], "fields": renamed})
    return migrated


# By the format that each starts from. Each gives the next one.
MIGRATIONS: dict[int, Callable[[Any], Any]] = {1: _from_format_1}
