"""Thresholds of clustering, PCA, anomaly detection and recommenders."""


class ClusterLimits:
    """Whether clusters are real."""

    # The least stability of clusters that can be relied on.
    STABLE = 0.8
    # At an elbow, distortion falls at least this many times faster before K than after.
    SHARP = 2.0
    # Below this silhouette, rows are hardly nearer to their own cluster than to the next.
    COMPACT = 0.25
    # Rows are counted in windows of this width along the line between two centroids, which is 1 long.
    WINDOW = 0.3
    # A gap must fall short of the sparser side by this many standard errors, and to this share of its rows.
    GAP_ERRORS, GAP_SHARE = 1.64, 0.7
    # A cluster with less than this share of an even split is not a group.
    TINY = 0.02
    # More clusters are tried only if each could have this many training rows.
    ROWS_PER_CLUSTER = 5
    # A few columns decide the clusters if they hold this share of the variance between them.
    DOMINANT = 0.9
    # Fewer rows show only very wide gaps. No more columns than this fit in an override.
    FEW_ROWS, MOST_DROPPED = 100, 30
    # A feature marks a cluster if its mean there is this many standard deviations from the other rows'.
    MARKED = 0.5


class PcaLimits:
    """Whether PCA is worth using."""

    # PCA saves little if it keeps more than this share of the features.
    LITTLE_SAVED = 0.8
    # Components overfit if CV rows lose more than training rows by this share of the variance.
    OVERFIT = 0.02
    # One unscaled feature with this share of the variance has it only by its units.
    DOMINANT = 0.9
    # Columns share a unit if there are this many, and most span this share of the widest range.
    FEWEST_ALIKE, SAME_SPAN = 5, 0.9
    # Another scaling is advised if it needs under this share of the components.
    CLEARLY_FEWER = 0.9
    # Among this many test rows, one is named if it makes these shares of the error and of the variance.
    FEWEST_ROWS, OUTLIER_ERROR, OUTLIER_VARIANCE = 20, 0.5, 0.01


class AnomalyLimits:
    """Anomaly detection."""

    # A quantile needs this many CV rows beyond it, or this many training rows for each feature.
    FEW_ALARMS, ROWS_PER_FEATURE = 10, 30
    # No one anomaly counts for more standard deviations than this toward a ratio.
    MOST_DEVIATIONS = 6.0
    # Few, so that each holds several of the CV anomalies.
    FOLDS = 3
    # As many as fit on a line.
    MOST_REASONS = 3
    # After the first, a reason must hold this share of the row's surprise.
    LEAST_SHARE = 0.15
    # Within this many standard deviations a value is ordinary, and strange only in combination.
    ORDINARY = 2.0
    # The likelihood leaves out this share of strangest rows, or it would favour the density that hides
    # anomalies.
    TRIMMED = 0.05
    # Each of these costs a refit: the ratios that are measured, and the columns weighed for leaving out.
    MEASURED_RATIOS, MOST_COLUMNS = 3, 20
    # With fewer CV anomalies than this, epsilon and every score rest on a handful of rows.
    FEW_ANOMALIES = 20
    # Above this score no new feature is asked for.
    NEARLY_PERFECT = 0.995


class RecommenderLimits:
    """Recommenders."""

    # A grid of up to this many points is tried in full.
    SMALL_GRID = 16
    # Where the walk starts, for ratings of unit spread.
    FIRST_RANK, FIRST_LAMBDA = 8, 10.0
    # A larger rank must lower the CV error by this share: it costs time in every later fit.
    WORTH_A_RANK = 2e-3
    # Errors within this share of each other are level.
    LEVEL = 1e-5
    # Each halves the step in log lambda, and two leave less than the CV rows can tell.
    REFINEMENTS = 2
    # Fewer CV ratings give no verdict. No larger rank is allowed in recommender.ranks.
    FEWEST_CV_RATINGS, LARGEST_RANK = 50, 256
    # Cold ratings are worth a remedy from this share of the CV ratings.
    MANY_COLD = 0.05
    # The learning curve's plan. Beyond this many training ratings, one draw is as good as several.
    CURVE_POINTS, CURVE_REPEATS, ONE_DRAW_FROM = 7, 3, 1_000_000
    # Errors are given apart from these numbers of training ratings, where a band has this many groups.
    BANDS, FEWEST_BAND_GROUPS = (0, 1, 5, 20, 100), 5
    # With under this share of warm CV ratings, the cold start is the headline.
    MOSTLY_COLD = 0.5
