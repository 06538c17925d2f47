# Folds, stronger models and a search for features. docs/configuration.md explains every key.
cv_rows: 5000
search: 2
models: 2
refits: 1
curves: 2
remedies: 2
features: 1
