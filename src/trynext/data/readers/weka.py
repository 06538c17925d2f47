"""ARFF, the format of Weka and OpenML."""

import re

import arff

from trynext.data.readers.cells import Cells, from_objects
from trynext.data.readers.limits import check_sheet
from trynext.errors import InputError

# liac-arff has no dates, so they are declared as strings and read as any text is.
_DATE = re.compile(r"""(?im)^([ \t]*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)[ \t]+)date\b.*""")


def read_arff(text: str) -> Cells:
    check_sheet(text.count("\n"), len(re.findall("(?i)@attribute", text)))
    try:
        content = arff.loads(_DATE.sub(r"\1string", text))
    except (arff.ArffException, ValueError) as error:
        raise InputError(f"The ARFF cannot be read ({error}). Correct it, or save it as CSV.") from None
    attributes, rows = content["attributes"], content["data"]
    return Cells(
        {name: from_objects([row[j] for row in rows]) for j, (name, _) in enumerate(attributes)},
        categories=frozenset(name for name, kind in attributes if isinstance(kind, list)),
    )
