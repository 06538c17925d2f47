# Anomaly detection with a full covariance matrix. See `anomaly` in params.yaml.
_target_: trynext.models.anomaly.density.MultivariateGaussian
shrinkages: [0.0, 0.03, 0.3] # shares by which correlations are pulled toward 0; CV chooses
most_features: 2000
