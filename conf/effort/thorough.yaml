# For the last few percent of the error. docs/configuration.md explains every key.
cv_rows: 20000
search: 5
models: 4
refits: 3
curves: 4
remedies: 5
features: 3
