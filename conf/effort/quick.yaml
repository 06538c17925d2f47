# A first look, in seconds. docs/configuration.md explains every key.
cv_rows: 200
search: 1
models: 1
refits: 1
curves: 1
remedies: 1
features: 0
