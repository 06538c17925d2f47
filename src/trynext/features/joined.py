"""The dense and sparse design matrices as one, for solvers that take a single matrix."""

from trynext.contracts.arrays import Array, Sparse
from trynext.contracts.rows import Rows
from trynext.features.design import dense, sparse


def every_feature(rows: Rows) -> Array | Sparse:
    x, words = dense(rows), sparse(rows)
    if words is None:
        return x
    from scipy.sparse import csr_array, hstack

    return hstack([csr_array(x), words], format="csr")
