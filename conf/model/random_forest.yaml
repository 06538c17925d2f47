# An example of your own estimator: any scikit-learn-compatible class, its arguments, and a grid.
# For a numeric target, name RandomForestRegressor here.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
grid:
  min_samples_leaf: [1, 5]
