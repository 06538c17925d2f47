# Edit a value and run `dvc repro`: only the stages that it affects run again. A key is spelled
# the same here, after `dvc exp run -S` and after `trynext run`.

task: auto                     # auto (regression or classification), clustering, pca, anomaly, recommender or ocr.
model: auto                    # A file in conf/model/; auto tries every family that suits.
metric: auto                   # What selection and diagnosis use: a name, or module:name for your own.
effort: standard               # A file in conf/effort/: quick, standard or thorough.
seed: 0                        # Seeds everything but the split.
ocr: quick                     # A file in conf/ocr/: quick or full.
engine: auto                   # Where sums over rows are computed.

data:
  path: data/adult.csv.gz      # A table, a folder of tables, or a folder of photos.
  target: income               # The column to predict.
  cv: null                     # Your own CV rows: a table with the same columns.
  test: null                   # Your own test rows: a table with the same columns.
  weight: null                 # A column of row weights, for fits and scores.
  drop: []                     # Columns to leave out.
  keep: []                     # Columns to use though they look like identifiers.
  positive: null               # The positive class; null is the rarer of two.
  user: null                   # Ratings: the column of users.
  item: null                   # Ratings: the column of items.
  items: null                  # Ratings: a table of the items' titles and features.

read:
  separator: null              # comma, semicolon, tab, pipe, space or the characters; null detects it.
  quotes: null                 # Whether double quotes enclose cells, or single; null detects it.
  escapes: null                # Whether a backslash escapes a quote; null detects it.
  encoding: null               # Such as utf-8 or cp1252; null detects it.
  sheet: null                  # A sheet's name; null is the first that holds a table.
  skip: null                   # Rows above the table; null detects them.
  header: null                 # Whether the first row names the columns; null detects it.
  names: []                    # Names for the columns, in order.
  ragged: refuse               # Rows with too few or too many cells: refuse, skip or pad.
  every_row: null              # Whether empty rows and totals are data; null is true only in predict.
  decimal: null                # point or comma, where 1,234 could be read both ways.
  dates: null                  # day_first, month_first or year_first, where 01/02/20 could be read several ways.
  clock: null                  # hours or minutes: what the 14 of 14:05 counts.
  percent: null                # whole (12) or fraction (0.12), for 12% where only training or only a later file has the sign.
  missing: []                  # More values that mean a blank, such as -999, or 'age:99' for one column.
  text: []                     # Columns to keep as text, exactly as spelled.
  numbers: []                  # Columns to read as numbers; other cells become blank.

split:
  fractions: [0.6, 0.2, 0.2]   # Train, CV and test shares.
  seed: 0                      # Seeds the split alone.
  group: null                  # A column whose groups stay whole.
  time: null                   # A column to split by, oldest first.
  column: null                 # A column that says train, cv or test: your own split.
  folds: auto                  # Folds of the train and CV rows; 1 is a single CV part, auto four where that is too small.

features:
  add: []                      # Named formulas, such as ["ratio = cement / water"].
  categories: []               # Columns to use as categories.
  words: []                    # Columns to split into words.

select:
  degrees: []                  # Polynomial degrees; [] is 1 to 3, less any that are slow.
  lambdas: [0.0, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0] # The penalty is lambda/2m times the sum of squares.
  clusters: [2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12] # Values of K.
  threshold: auto              # auto, f1 or a probability.
  target: auto                 # Fit the target or its log; auto tries both under model=auto.
  blend: true                  # Whether model=auto may choose a weighted blend of its finalists.
  effort: 1.0                  # Multiplies the work that model=auto may do.
  widen: true                  # Whether to extend a grid whose best value is at its edge.
  refit: false                 # Supervised and ratings: fit the saved model again on all rows.
  drop_suspects: false         # Leave rows whose labels look wrong out of training; they are still scored.

decision:
  miss_cost: null              # What a miss costs, where a false alarm costs 1.
  precision: null              # The least precision that new rows must have.
  recall: null                 # The least recall that new rows must have.
  share: null                  # The greatest share of rows that may be flagged.

curves:
  points: null                 # Sizes on the learning curve; null is 5 to 8, by cost.
  repeats: null                # Draws at each size; null is 1 to 5, by cost.

errors:
  by: []                       # Columns for whose values the scores are given apart.

diagnose:
  goal: null                   # The score that you need, in the metric.
  tolerance: 0.04              # A gain under this share of the error that is left is no fault.
  effort: 1.0                  # Multiplies the work allowed for trying remedies.
  search: 1.0                  # Multiplies the work of the search for features; 0 turns it off.

linear:
  penalty: l2                  # l2 shrinks weights; l1, the lasso, zeroes some.
  multiclass: softmax          # softmax or one_vs_all.
  max_products: 500            # A degree that needs more terms than this adds each column's power only.

optimizer:
  method: auto                 # auto, gradient_descent, conjugate_gradient, bfgs, lbfgs, sgd or minibatch.
  learning_rate: null          # Alpha, for the three descents; null finds a safe one.
  iterations: 400              # The most steps of a method that uses all rows in each.
  tolerance: 1e-05             # Stop once only this share of the cost is left to gain.
  epochs: 20                   # sgd and minibatch: passes over the rows.
  batch_size: 32               # minibatch: the rows in each step.
  decay: 0.5                   # After t epochs the rate is alpha / (1 + decay t).
  window: 1000                 # The plotted cost is averaged over this many examples.

network:
  hidden: []                   # Units in each hidden layer; [] suits them to the task.
  form: fast                   # fast: ReLU, Adam, early stopping. course: sigmoid units, L-BFGS.
  passes: 200                  # The most passes over the training rows.
  rate: 0.005                  # Adam's step size.

svm:
  kernel: auto                 # auto is gaussian where the numbers of rows and features allow it, else linear.
  C: [0.3, 3.0, 30.0]          # Costs of a margin violation.
  sigmas: []                   # Gaussian widths, on scaled features; [] takes them from the data.
  degrees: [2, 3]              # Degrees of the polynomial kernel.

trees:
  leaves: []                   # Leaves in a tree; [] suits them to the rows.
  rate: null                   # The learning rate; null suits it to the rows.
  rounds: 1000                 # The most rounds; early stopping chooses how many.

clustering:
  starts: 100                  # Starts for each K; the lowest distortion is kept.
  init: kmeans++               # How a start is drawn: kmeans++ or random.
  resamples: 6                 # Refits that measure each K's stability.
  scale: true                  # Whether numbers are divided by their standard deviation.

pca:
  variance: 0.99               # The share of the variance to retain.
  components: null             # A fixed k; null is the smallest that retains the variance.
  scale: true                  # Whether numbers are divided by their standard deviation.
  before_model: false          # Whether supervised models are given principal components.

anomaly:
  transforms: [none, log, root, power, tails] # Ways to make features Gaussian; CV chooses.
  ratios: []                   # Extra features, as [[top, bottom], ...].
  false_alarm_rate: 0.01       # Without labels: the share of rows to flag.
  supervised_from: 50          # A classifier is tried too, given this many labelled anomalies.

recommender:
  ranks: [2, 4, 8, 16, 32]     # Numbers of learned features.
  solver: als                  # als, or gradient: the joint cost, minimised by `optimizer`.
  top: 10                      # The k of precision and recall at k.
  liked: null                  # The least rating that counts as liked; null is the mean.
  min_ratings: 5               # Items with fewer training ratings are listed last.
  popularity: auto             # How far lists lean to items that get rated; auto chooses on CV.

stream:
  sample_rows: 500000          # Of a larger table, selection and diagnostics use a sample of this many rows.
  sample_cells: 60000000       # The same limit in cells, for wide tables.
  all_rows: true               # false stops growing the training set once more rows would gain nothing.
  passes: 15                   # L-BFGS steps that carry a network on over all rows.
  above_mb: 250                # engine=auto streams a table larger than this in memory.
  piece_mb: 64                 # How much of a file is one worker's task.
  keep_mb: 256                 # Memory in each process for rows kept between passes.
  folder: null                 # Where parsed rows wait between passes; null is the run's.

dask:
  address: null                # A scheduler's address; null starts a cluster here.
  workers: 0                   # Processes of a cluster started here; 0 is one for each core.
  timeout: 5                   # Seconds to wait for the scheduler to answer.
  patience: 60                 # Seconds to wait while the cluster has no worker.

track:
  enabled: true                # Whether to record the run in MLflow.
  experiment: null             # The MLflow experiment; null is MLFLOW_EXPERIMENT_NAME, or else trynext.
