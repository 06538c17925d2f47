"""Evidently's classification report on a CSV file and, given a second, its report on drift too."""

import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset, DataDriftPreset

frames = [pd.read_csv(path) for path in sys.argv[1:]]
definition = DataDefinition(
    classification=[BinaryClassification(target="y", prediction_probas="p")],
    numerical_columns=[name for name in frames[0] if name.startswith("x")],
    categorical_columns=[name for name in frames[0] if name.startswith("c")],
)
presets = [ClassificationPreset(), DataDriftPreset()][: len(frames)]
Report(presets).run(*(Dataset.from_pandas(frame, definition) for frame in frames)).save_html("evidently.html")
