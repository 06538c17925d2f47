"""The threshold of a model that was fitted again after the CV rows chose one."""

from trynext.selection.decision import matched_threshold
from trynext.tasks.supervised.experiment import Experiment
from trynext.tasks.supervised.final_fit import FinalFit


def final_threshold(experiment: Experiment, fit: FinalFit) -> float:
    """A promise is about which rows are flagged. It is carried over on rows that both models saw."""
    chosen, decision = experiment.chosen, experiment.settings.decision.chosen or experiment.metric.decision
    if decision is None or decision.key == "miss_cost" or fit.model is chosen.model:
        return chosen.threshold
    after = fit.model.predict(fit.encoder.transform(experiment.train.data))
    return matched_threshold(chosen.threshold, chosen.model.predict(experiment.train), after)
