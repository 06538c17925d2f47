"""A selection on principal components, beside the same selection on the raw features."""

from dataclasses import replace

from trynext.contracts.exhibit import Exhibit
from trynext.contracts.numerals import number
from trynext.contracts.outcomes import Finding
from trynext.contracts.rows import Rows
from trynext.contracts.settings import Settings
from trynext.contracts.settings.diagnosis import Diagnose
from trynext.contracts.wording import counted
from trynext.models.reduced import learn_projection
from trynext.numerics.metrics import METRICS
from trynext.tasks.supervised.outcomes import SupervisedSelection


def beside_raw(
    settings: Settings, reduced: SupervisedSelection, raw: SupervisedSelection, train: Rows, cv: Rows
) -> SupervisedSelection:
    """`reduced`, with a table and a finding that say what PCA gained or cost."""
    metric, components = METRICS[reduced.metric], learn_projection(settings, train).components
    scores = [metric(cv.y, each.finalists[0].cv_predictions, each.threshold) for each in (reduced, raw)]
    gain = metric.gain(scores[0], scores[1], cv.unit)
    span = abs(raw.baseline.candidate.cv - raw.chosen.cv)
    costly = gain.high < 0 and -gain.value > Diagnose().tolerance * span
    low, high = (-gain.high, -gain.low) if gain.high < 0 else (gain.low, gain.high)
    bounds = f"({number(low, 2)} to {number(high, 2)})"
    if gain.high < 0:
        reading = f"PCA makes CV {metric.label} worse by {number(-gain.value, 2)} {bounds}"
        reading += ". Set pca.before_model=false." if costly else ", which is too little to matter."
    elif gain.low > 0:
        reading = f"PCA improves CV {metric.label} by {number(gain.value, 2)} {bounds}."
    else:
        reading = f"PCA ties with the raw features: its gain is {number(gain.value, 2)} {bounds}."
    width = len(components.mean)
    table: dict = {
        "features": ["principal components", "raw"],
        "count": [components.k, width],
        "variance retained": [float(components.retained[components.k - 1]), 1.0],
        "model": [reduced.chosen.model, raw.chosen.model],
        f"train {metric.label}": [reduced.chosen.train, raw.chosen.train],
        f"CV {metric.label}": [reduced.chosen.cv, raw.chosen.cv],
    }
    caption = f"{counted(width, 'feature')} became {counted(components.k, 'component')}. {reading}"
    return replace(
        reduced,
        exhibits=(Exhibit("pca_or_raw", "PCA beside the raw features", caption, table), *reduced.exhibits),
        findings=(*reduced.findings, Finding("pca", (), caption, urgent=costly)),
    )
