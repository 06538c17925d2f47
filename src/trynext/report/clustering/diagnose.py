"""Whether the clusters are real and what to try next, in words."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trynext.diagnostics.by_refitting.remedies import RemedyResult
from trynext.features.added import built_on, dropping
from trynext.formatting import counted, listed, number
from trynext.report.advice import remedy_advice
from trynext.report.clustering.profiles import describe
from trynext.settings import Settings
from trynext.settings.overrides import as_overrides
from trynext.settings.thresholds.unsupervised import ClusterLimits
from trynext.tasks.clustering.choice import choose, is_clear, is_marked, still_rising
from trynext.tasks.clustering.diagnose import ClusterDiagnosis
from trynext.tasks.clustering.image import MOST_COLOURS, bits_per_pixel
from trynext.tasks.clustering.outcomes import MOST_CLUSTERS, Clustering, ClusteringSelection
from trynext.tasks.clustering.profiles import Profiles
from trynext.tasks.clustering.validity import tiny
from trynext.tasks.job import Job
from trynext.tasks.outcomes import Advice, Diagnosis, Finding
from trynext.tasks.tabular.outcomes import TableSplit


def _other_ks(
    split: TableSplit, selection: ClusteringSelection, switches: dict[int, RemedyResult]
) -> Iterator[Advice]:
    best, options = selection.best, selection.options
    if len(options) == 1:
        if not is_clear(best):
            sweep = as_overrides({"select.clusters": list(range(2, max(13, min(best.k + 5, 31))))})
            yield Advice("Compare other values of K", overrides=sweep, detail="Only one K was tried.")
        return
    if is_clear(best):
        others = [o for o in options if o is not best and is_clear(o) and o.elbow >= ClusterLimits.SHARP]
        for option in sorted(others, key=lambda option: -option.elbow)[:2]:
            detail = (
                f"These clusters too are stable and apart; their silhouette is {option.silhouette.value:.2f}."
            )
            if option.k > best.k:
                yield replace(
                    remedy_advice(switches[option.k], detail), action=f"For finer groups, use K = {option.k}"
                )
            else:
                overrides = as_overrides({"select.clusters": [option.k]})
                yield Advice(f"For broader groups, use K = {option.k}", overrides=overrides, detail=detail)
    elif finer := [
        option for option in options if option.k > best.k and option.stability >= ClusterLimits.STABLE
    ]:
        option = choose(finer)
        detail = "With no natural K, take as many segments as you can act on. More always lowers distortion."
        action = f"Choose K by its use: K = {option.k} is also stable"
        yield replace(remedy_advice(switches[option.k], detail), action=action)
    last = options[-1].k
    if (
        still_rising(options)
        and ClusterLimits.ROWS_PER_CLUSTER * 2 * last <= len(split.train)
        and 2 * last <= MOST_CLUSTERS
    ):
        yield Advice(
            "Try more clusters",
            overrides=as_overrides({"select.clusters": list(range(last, 2 * last + 1, -(-last // 12)))}),
            detail=f"The silhouette is highest at the largest K that was tried, {last}.",
        )


def _columns(settings: Settings, profiles: Profiles, clear: bool) -> Iterator[Advice]:
    shares = profiles.shares_by_column()
    columns = list(shares)
    leading = columns[: int(np.searchsorted(np.cumsum(list(shares.values())), ClusterLimits.DOMINANT)) + 1]
    if len(columns) < 3 or 2 * len(leading) > len(columns):
        return
    share, verb = sum(shares[column] for column in leading), "makes" if len(leading) == 1 else "make"
    detail = f"{listed(leading)} alone {verb} {share:.0%} of the difference between the clusters."
    if len(leading) == 1 and not settings.clustering.scale:
        yield Advice("Scale the columns", overrides=as_overrides({"clustering.scale": True}), detail=detail)
    elif len(leading) == 1:
        drop = as_overrides(dropping(settings, leading))
        yield Advice(f"Look for groups beyond {leading[0]!r}", overrides=drop, detail=detail)
    elif not clear and len(rest := columns[len(leading) :]) <= ClusterLimits.MOST_DROPPED:
        if built_on(settings.features, rest).intersection(leading):
            return
        detail += " The other columns may blur any gaps between them."
        drop = as_overrides(dropping(settings, rest))
        yield Advice(f"Cluster on {len(leading)} columns alone", overrides=drop, detail=detail)


def _last_step(best: Clustering) -> Advice:
    if best.stability >= ClusterLimits.STABLE:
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
        elbow = " The distortion curve has its elbow there." if best.elbow >= ClusterLimits.SHARP else ""
        return (
            counted(best.k - strays, "clear cluster") + (f", and {strays} of outliers" if strays else ""),
            f"K = {best.k} {figures}, and rows thin out between clusters.{elbow}",
        )
    use = (
        "Its segments recur on other rows, so they are usable, but their borders are a convention."
        if best.stability >= ClusterLimits.STABLE
        else "Other rows would give other clusters, so do not rely on these."
    )
    faults = {
        "it is unstable": best.stability < ClusterLimits.STABLE,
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
    advice = Advice(f"Use {more} colours", overrides=as_overrides({"select.clusters": [more]}), detail=detail)
    return Diagnosis(
        headline=f"Compressed to {counted(best.k, 'colour')}",
        evidence=f"A pixel takes {counted(bits, 'bit')} in place of 24. On held-out pixels, a"
        f" channel is off by {number(error, 2)} of 255 (root mean square).",
        advice=(advice,) if more <= MOST_COLOURS and error > 0.5 else (),
    )


def present(found: ClusterDiagnosis, job: Job) -> Diagnosis:
    split: TableSplit = job.inputs["split"]
    selection: ClusteringSelection = job.inputs["select"]
    if found.profiles is None:
        return _for_image(selection)
    best, profiles = selection.best, found.profiles
    advice = [*_columns(job.settings, profiles, is_clear(best)), *_other_ks(split, selection, found.finer)]
    advice.append(_last_step(best))
    findings = []
    for cluster, size in enumerate(profiles.sizes.astype(int).tolist()):
        if tiny(profiles.sizes)[cluster]:
            message = (
                f"Cluster {cluster} holds only {counted(size, 'training row')}:"
                f" {describe(profiles, cluster)}."
            )
            findings.append(Finding("outliers", (), message))
    if findings:
        detail = "A few remote rows take a cluster for themselves. Check them, or find them all this way."
        overrides: dict[str, object] = {"task": "anomaly", "model": "auto", "metric": "auto"}
        if (target := job.settings.data.target) is not None:  # it would be taken for labels of anomalies
            overrides |= {"data.target": None, "data.drop": [*job.settings.data.drop, target]}
        advice.insert(0, Advice("Look at the outliers", overrides=as_overrides(overrides), detail=detail))
    if not is_clear(best) and len(split.train) < ClusterLimits.FEW_ROWS:
        detail = f"{counted(len(split.train), 'training row')} can show only very wide gaps."
        advice.insert(0, Advice("Get more rows", detail=detail))
    headline, evidence = _conclusion(selection, len(findings))
    return Diagnosis(headline=headline, evidence=evidence, advice=tuple(advice), findings=tuple(findings))
