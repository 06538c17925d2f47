"""A metric of your own: the error as a share of the true value."""

import numpy as np

import trynext

MAPE = trynext.Metric(name="mape", task="regression", row_loss=lambda y, predicted: np.abs(predicted / y - 1))
