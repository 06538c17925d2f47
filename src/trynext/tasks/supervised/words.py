"""The most telling words, for a model that has no weight for each."""

from dataclasses import replace

import numpy as np

from trynext.contracts.exhibit import Exhibit
from trynext.contracts.rows import Rows
from trynext.models.linear.exhibits import telling_words


def associated_words(train: Rows) -> list[Exhibit]:
    """Each word's correlation with the target, or with each class."""
    if train.words is None:
        return []
    classes = len(train.layout.classes)
    y = train.y[:, None] == np.arange(classes) if classes > 2 else train.y[:, None]
    y = (y - y.mean(axis=0)) / np.maximum(y.std(axis=0), 1e-300)
    present = train.words.sign()
    share = present.mean(axis=0)
    correlations = (present.T @ y).T / len(train) / np.sqrt(np.maximum(share * (1 - share), 1e-12))
    aside = " The model has no weight for each word, so these are correlations in the training rows."
    return [replace(shown, caption=shown.caption + aside) for shown in telling_words(correlations, train)]
