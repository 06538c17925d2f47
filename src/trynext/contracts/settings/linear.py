"""Linear and logistic regression, and how their costs are minimised."""

from trynext.contracts.settings.section import Section


class Linear(Section, frozen=True):
    pass


class Optimizer(Section, frozen=True):
    pass
