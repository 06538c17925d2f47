# Anomaly detection with an independent Gaussian for each feature. See `anomaly` in params.yaml.
_target_: trynext.models.anomaly.density.IndependentGaussians
