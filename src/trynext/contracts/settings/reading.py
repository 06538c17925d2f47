"""Options that settle what a file leaves ambiguous."""

from trynext.contracts.settings.section import Section


class Read(Section, frozen=True):
    pass
