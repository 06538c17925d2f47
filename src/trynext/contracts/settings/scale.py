"""Tables beyond memory, and more than one machine."""

from typing import Annotated

from trynext.contracts.settings.section import Section, about


class Stream(Section, frozen=True):
    pass


class Dask(Section, frozen=True):
    address: Annotated[str | None, about("A scheduler's address; null starts a cluster here.")] = None
