"""The sparse format of libsvm and SVMlight: a label, then index:value for each feature that is not 0."""

import io

import numpy as np
from sklearn.datasets import load_svmlight_file

from trynext.data.readers.cells import Cells, whole_if_possible
from trynext.data.readers.limits import check_sheet
from trynext.errors import InputError


def read_libsvm(text: str) -> Cells:
    """The feature with index 3 is X3, the label is y, and a query's id is qid."""
    try:
        x, y, queries = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True, query_id=True)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"The file cannot be read as libsvm ({error}). Give each line one label, then index:value pairs"
            " in rising order or, if it is another kind of text, set read.separator."
        ) from None
    first = 0 if (x.indices == 0).any() else 1
    check_sheet(len(y), x.shape[1] - first)
    columns = {f"X{j}": column for j, column in enumerate(x[:, first:].T.toarray(), first)} | {"y": y}
    if len(queries) == len(y):
        columns["qid"] = queries.astype(np.float64)
    return Cells({name: whole_if_possible(values) for name, values in columns.items()})
