"""Clustering, PCA, anomaly detection and recommenders."""

from typing import Annotated, Literal

from msgspec import Meta

from trynext.settings.section import Section, about

Transform = Literal["none", "log", "root", "power", "tails"]
Rank = Annotated[int, Meta(ge=1, le=256)]
Weight = Annotated[float, Meta(ge=0)]


class ClusteringSettings(Section, frozen=True):
    starts: Annotated[int, about("Starts for each K; the lowest distortion is kept.", ge=1, le=10_000)] = 100
    init: Annotated[Literal["kmeans++", "random"], about("How a start is drawn: kmeans++ or random.")] = (
        "kmeans++"
    )
    resamples: Annotated[int, about("Refits that measure each K's stability.", ge=2, le=100)] = 6
    scale: Annotated[bool, about("Whether numbers are divided by their standard deviation.")] = True


class PcaSettings(Section, frozen=True):
    variance: Annotated[float, about("The share of the variance to retain.", gt=0, le=1)] = 0.99
    components: Annotated[
        Annotated[int, Meta(ge=1)] | None, about("A fixed k; null is the smallest that retains the variance.")
    ] = None
    scale: Annotated[bool, about("Whether numbers are divided by their standard deviation.")] = True
    before_model: Annotated[bool, about("Whether supervised models are given principal components.")] = False


class AnomalySettings(Section, frozen=True):
    transforms: Annotated[
        tuple[Transform, ...], about("Ways to make features Gaussian; CV chooses.", min_length=1)
    ] = ("none", "log", "root", "power", "tails")
    ratios: Annotated[tuple[tuple[str, str], ...], about("Extra features, as [[top, bottom], ...].")] = ()
    false_alarm_rate: Annotated[float, about("Without labels: the share of rows to flag.", gt=0, lt=1)] = 0.01
    supervised_from: Annotated[
        int, about("A classifier is tried too, given this many labelled anomalies.", ge=12)
    ] = 50


class RecommenderSettings(Section, frozen=True):
    ranks: Annotated[tuple[Rank, ...], about("Numbers of learned features.", min_length=1)] = (
        2,
        4,
        8,
        16,
        32,
    )
    solver: Annotated[
        Literal["als", "gradient"], about("als, or gradient: the joint cost, minimised by `optimizer`.")
    ] = "als"
    top: Annotated[int, about("The k of precision and recall at k.", ge=1, le=1000)] = 10
    liked: Annotated[float | None, about("The least rating that counts as liked; null is the mean.")] = None
    min_ratings: Annotated[int, about("Items with fewer training ratings are listed last.", ge=0)] = 5
    popularity: Annotated[
        Literal["auto"] | Weight, about("How far lists lean to items that get rated; auto chooses on CV.")
    ] = "auto"
