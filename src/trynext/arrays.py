"""Names for array types."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
# A scipy.sparse.csr_array. It goes unnamed so that tables without text never import SciPy.
Sparse = Any
