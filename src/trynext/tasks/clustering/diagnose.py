"""Whether the clusters are real, and what to try next."""

import math
from collections.abc import Iterator

import numpy as np

from trynext.contracts.job import Job
from trynext.contracts.numerals import number, spelled
from trynext.contracts.outcomes import Advice, Diagnosis, Finding
from trynext.contracts.settings import Settings
from trynext.contracts.wording import counted, listed
from trynext.models.kmeans.lloyd import assign
from trynext.numerics import scores
from trynext.numerics.intervals import interval
from trynext.tasks.clustering.choice import SHARP, STABLE, choose, is_clear, is_marked, still_rising
from trynext.tasks.clustering.evidence import tiny
from trynext.tasks.clustering.image import MOST_COLOURS, bits_per_pixel
from trynext.tasks.clustering.outcomes import (
    MOST_CLUSTERS,
    ROWS_PER_CLUSTER,
    ClusteringSelection,
    ImageSplit,
    Option,
)
from trynext.tasks.clustering.profiles import Profiles
from trynext.tasks.encoded import EncodedSplit

# A few columns decide the clusters if they hold this share of the variance between them.
DOMINANT = 0.9
FEW_ROWS, MOST_DROPPED = 100, 30


def _switch(
    action: str, split: EncodedSplit, selection: ClusteringSelection, other: Option, detail: str
) -> Advice:
    """Another K, with the fall in CV distortion that it brings."""
    cv = split.cv[: selection.space.rows_that_fit]
    x = selection.space.points(cv)
    now, then = (assign(x, option.clusters.centroids)[1] for option in (selection.best, other))
    gain = interval(scores.mean(now - then), cv.unit)
    return Advice(action, gain.value, gain.low, gain.high, spelled({"select.clusters": [other.k]}), detail)


def _other_ks(split: EncodedSplit, selection: ClusteringSelection) -> Iterator[Advice]:
    best, options = selection.best, selection.options
    if len(options) == 1:
        if not is_clear(best):
            sweep = spelled({"select.clusters": list(range(2, max(13, min(best.k + 5, 31))))})
            yield Advice("Compare other values of K", overrides=sweep, detail="Only one K was tried.")
        return
    if is_clear(best):
        others = [o for o in options if o is not best and is_clear(o) and o.elbow >= SHARP]
        for option in sorted(others, key=lambda option: -option.elbow)[:2]:
            detail = (
                f"These clusters too are stable and apart; their silhouette is {option.silhouette.value:.2f}."
            )
            if option.k > best.k:
                yield _switch(f"For finer groups, use K = {option.k}", split, selection, option, detail)
            else:
                overrides = spelled({"select.clusters": [option.k]})
                yield Advice(f"For broader groups, use K = {option.k}", overrides=overrides, detail=detail)
    elif finer := [option for option in options if option.k > best.k and option.stability >= STABLE]:
        option = choose(finer)
        detail = "With no natural K, take as many segments as you can act on. More always lowers distortion."
        yield _switch(f"Choose K by its use: K = {option.k} is also stable", split, selection, option, detail)
    last = options[-1].k
    if (
        still_rising(options)
        and ROWS_PER_CLUSTER * 2 * last <= len(split.train)
        and 2 * last <= MOST_CLUSTERS
    ):
        yield Advice(
            "Try more clusters",
            overrides=spelled({"select.clusters": list(range(last, 2 * last + 1, -(-last // 12)))}),
            detail=f"The silhouette is highest at the largest K that was tried, {last}.",
        )


def _columns(settings: Settings, profiles: Profiles, clear: bool) -> Iterator[Advice]:
    shares = profiles.shares_by_column()
    columns = list(shares)
    leading = columns[: int(np.searchsorted(np.cumsum(list(shares.values())), DOMINANT)) + 1]
    if len(columns) < 3 or 2 * len(leading) > len(columns):
        return
    share, verb = sum(shares[column] for column in leading), "makes" if len(leading) == 1 else "make"
    detail = f"{listed(leading)} alone {verb} {share:.0%} of the difference between the clusters."
    if len(leading) == 1 and not settings.clustering.scale:
        yield Advice("Scale the columns", overrides=spelled({"clustering.scale": True}), detail=detail)
    elif len(leading) == 1:
        drop = spelled({"data.drop": [*settings.data.drop, *leading]})
        yield Advice(f"Look for groups beyond {leading[0]!r}", overrides=drop, detail=detail)
    elif not clear and len(rest := columns[len(leading) :]) <= MOST_DROPPED:
        detail += " The other columns may blur any gaps between them."
        drop = spelled({"data.drop": [*settings.data.drop, *rest]})
        yield Advice(f"Cluster on {len(leading)} columns alone", overrides=drop, detail=detail)


def _last_step(best: Option) -> Advice:
    if best.stability >= STABLE:
        detail = (
            "trynext predict gives each row its cluster. The real test of K is how well the clusters serve"
            " what you want them for."
        )
        return Advice("Put the clusters to use", detail=detail)
    detail = "K-means weighs every column alike. Name those that do not bear on your purpose in data.drop."
    return Advice("Choose the columns in which groups should differ", detail=detail)


def _conclusion(selection: ClusteringSelection, strays: int) -> tuple[str, str]:
    best, swept = selection.best, len(selection.options) > 1
    explained = max(1 - best.clusters.distortion / (selection.spread or 1), 0)
    figures = (
        f"explains {explained:.0%} of the variance, with a silhouette of {best.silhouette.value:.2f}"
        f" and a stability of {best.stability:.2f}"
    )
    if is_clear(best):
        elbow = " The distortion curve has its elbow there." if best.elbow >= SHARP else ""
        return (
            counted(best.k - strays, "clear cluster") + (f", and {strays} of outliers" if strays else ""),
            f"K = {best.k} {figures}, and rows thin out between clusters.{elbow}",
        )
    use = (
        "Its segments recur on other rows, so they are usable, but their borders are a convention."
        if best.stability >= STABLE
        else "Other rows would give other clusters, so do not rely on these."
    )
    faults = {
        "it is unstable": best.stability < STABLE,
        "its clusters are loose": not is_marked(best),
        "rows do not thin out between all its clusters": not best.separated,
    }
    why = " and ".join(fault for fault, found in faults.items() if found)
    if not swept:
        return f"K = {best.k} gives no clearly separate clusters", f"It {figures}, but {why}. {use}"
    return "No clear K", f"The best, K = {best.k}, {figures}, but {why}. {use}"


def _for_image(selection: ClusteringSelection) -> Diagnosis:
    best = selection.best
    bits, error = bits_per_pixel(best.k), math.sqrt(best.cv / 3)
    more = 2**bits if best.k < 2**bits else 2 * best.k
    detail = f"That takes {counted(bits_per_pixel(more), 'bit')} a pixel."
    advice = Advice(f"Use {more} colours", overrides=spelled({"select.clusters": [more]}), detail=detail)
    return Diagnosis(
        headline=f"Compressed to {counted(best.k, 'colour')}",
        evidence=f"A pixel takes {counted(bits, 'bit')} in place of 24. On held-out pixels, a"
        f" channel is off by {number(error, 2)} of 255 (root mean square).",
        advice=(advice,) if more <= MOST_COLOURS and error > 0.5 else (),
    )


def run(job: Job) -> Diagnosis:
    split: EncodedSplit = job.inputs["split"]
    selection: ClusteringSelection = job.inputs["select"]
    if isinstance(split, ImageSplit):
        return _for_image(selection)
    space, best = selection.space, selection.best
    sample = split.train[: space.rows_that_fit]
    labels = assign(space.points(sample), best.clusters.centroids)[0]
    profiles = Profiles.of(split.encoder, space, sample, labels, best.k)
    advice = [*_columns(job.settings, profiles, is_clear(best)), *_other_ks(split, selection)]
    advice.append(_last_step(best))
    findings = []
    for cluster, size in enumerate(profiles.sizes.astype(int).tolist()):
        if tiny(profiles.sizes)[cluster]:
            message = (
                f"Cluster {cluster} holds only {counted(size, 'training row')}: {profiles.describe(cluster)}."
            )
            findings.append(Finding("outliers", (), message))
    if findings:
        detail = "A few remote rows take a cluster for themselves. Check them, or find them all this way."
        overrides: dict[str, object] = {"task": "anomaly", "model": "auto", "metric": "auto"}
        if (target := job.settings.data.target) is not None:  # it would be taken for labels of anomalies
            overrides |= {"data.target": None, "data.drop": [*job.settings.data.drop, target]}
        advice.insert(0, Advice("Look at the outliers", overrides=spelled(overrides), detail=detail))
    if not is_clear(best) and len(split.train) < FEW_ROWS:
        detail = f"{counted(len(split.train), 'training row')} can show only very wide gaps."
        advice.insert(0, Advice("Get more rows", detail=detail))
    headline, evidence = _conclusion(selection, len(findings))
    return Diagnosis(headline=headline, evidence=evidence, advice=tuple(advice), findings=tuple(findings))
