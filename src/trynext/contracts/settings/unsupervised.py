"""Clustering, PCA, anomaly detection and recommenders."""

from trynext.contracts.settings.section import Section


class Clustering(Section, frozen=True):
    pass


class Pca(Section, frozen=True):
    pass


class Anomaly(Section, frozen=True):
    pass


class Recommender(Section, frozen=True):
    pass
