"""The select stage: choose a model on CV rows and, behind PCA, see what the raw features would give."""

from dataclasses import dataclass

from trynext.evaluation.scores import Estimate
from trynext.models.learner import Candidate
from trynext.models.pca import Components
from trynext.models.reduced import learn_projection
from trynext.selection.supervised import ModelChoice, choose_model
from trynext.settings.diagnosis import DiagnoseSettings
from trynext.tasks.job import Job
from trynext.tasks.tabular.outcomes import TableSplit


@dataclass(frozen=True)
class PcaComparison:
    components: Components
    raw: Candidate
    gain: Estimate  # of the components over the raw features
    is_costly: bool


@dataclass(frozen=True)
class SelectResult:
    choice: ModelChoice
    pca: PcaComparison | None = None


def run(job: Job) -> SelectResult:
    split: TableSplit = job.inputs["split"]
    settings = job.settings
    choice = choose_model(settings, split.train, split.cv)
    if not settings.pca.before_model:
        return SelectResult(choice)
    raw = choose_model(settings.changed({"pca.before_model": False}), split.train, split.cv).finalists[0]
    gain = choice.scorer.lead(choice.finalists[0], raw)
    span = abs(choice.baseline.candidate.cv - raw.candidate.cv)
    is_costly = gain.high < 0 and -gain.value > DiagnoseSettings().tolerance * span
    components = learn_projection(settings, split.train).components
    return SelectResult(choice, PcaComparison(components, raw.candidate, gain, is_costly))
