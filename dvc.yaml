# The config stage checks params.yaml, conf/ and the data's columns. For each later stage it writes
# the settings which that stage reads, with hashes of its code and of the data, to work/config/.
# So a stage reruns when, and only when, something that it depends on has changed.
# The data is among its deps, so DVC versions it, and first runs any stage of yours that makes it.
# DVC fails on a dependency that is null: list data.path, .cv, .test and .items there only while they are set.
stages:
  config:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage config ocr-demo tables
    always_changed: true
    deps: [conf, "${data.path}"]
    params: [{params.yaml: null}]
    outs: [{work/config: {cache: false}}]

  ocr_synthesize:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage ocr_synthesize
    deps: [work/config/ocr_synthesize.json]
    outs: [work/ocr_synthesize, reports/ocr/split.csv]

  ocr_train:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage ocr_train
    deps: [work/config/ocr_train.json, work/ocr_synthesize]
    outs: [work/ocr_train, reports/ocr/model]

  ocr_ceiling:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage ocr_ceiling
    deps: [work/config/ocr_ceiling.json, work/ocr_synthesize, work/ocr_train]
    outs: [work/ocr_ceiling, reports/ocr/ceiling.json]
    metrics: [{reports/ocr/metrics.json: {cache: false}}]

  ocr_report:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage ocr_report
    deps: [work/config/ocr_report.json, work/ocr_synthesize, work/ocr_train, work/ocr_ceiling]
    outs: [work/ocr_report, reports/ocr/report.html, reports/ocr/tables]

  ocr_track:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage ocr_track
    deps: [work/config/ocr_track.json, work/ocr_synthesize, work/ocr_train, work/ocr_ceiling, work/ocr_report]
    outs: [{work/ocr_track: {cache: false}}]

  split:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage split
    deps: [work/config/split.json]
    outs: [work/split, reports/split.csv]

  select:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage select
    deps: [work/config/select.json, work/split]
    outs: [work/select, reports/selection.json]

  train:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage train
    deps: [work/config/train.json, work/split, work/select]
    outs: [work/train, reports/model, reports/outputs]
    metrics: [{reports/metrics.json: {cache: false}}]

  curves:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage curves
    deps: [work/config/curves.json, work/split, work/select]
    outs: [work/curves]

  errors:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage errors
    deps: [work/config/errors.json, work/split, work/select]
    outs: [work/errors]

  diagnose:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage diagnose
    deps: [work/config/diagnose.json, work/split, work/select, work/curves, work/errors]
    outs: [work/diagnose, reports/diagnosis.json, reports/suspects.csv]

  report:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage report
    deps: [work/config/report.json, work/split, work/select, work/train, work/curves, work/errors, work/diagnose]
    outs: [work/report, reports/report.html, reports/tables]

  track:
    cmd: PATH="$PATH:$DVC_ROOT/.venv/bin" trynext stage track
    deps: [work/config/track.json, work/split, work/select, work/train, work/curves, work/errors, work/diagnose, work/report]
    outs: [{work/track: {cache: false}}]

plots:
- Learning curve:
    x: rows
    y: {reports/tables/plot_learning_curve.csv: [train, CV]}
    y_label: score
- Precision and recall:
    x: recall
    y: {reports/tables/plot_precision_recall.csv: precision}
