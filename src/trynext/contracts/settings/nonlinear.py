"""Networks, support vector machines and boosted trees."""

from trynext.contracts.settings.section import Section


class Network(Section, frozen=True):
    pass


class Svm(Section, frozen=True):
    pass


class Trees(Section, frozen=True):
    pass
