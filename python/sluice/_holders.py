"""Sparse values, as the arrays that they consist of. Those may be of any library."""

from dataclasses import dataclass
from operator import index
from typing import Any, SupportsIndex

import numpy as np

from sluice import _native


def _to_numpy(array: object) -> np.ndarray[Any, Any]:
    return _native.copy_to(array, (1, 0)).numpy()


@dataclass(frozen=True, slots=True, eq=False)
class RowSparse:
    """Some rows of a tensor that has `rows` of them. The others are zero."""

    ids: Any
    """Strictly ascending."""
    values: Any
    rows: SupportsIndex

    @property
    def shape(self) -> tuple[int, ...]:
        return (index(self.rows), *self.values.shape[1:])

    def numpy(self) -> np.ndarray[Any, Any]:
        """A dense copy on the host."""
        values = _to_numpy(self.values)
        dense = np.zeros(self.shape, values.dtype)
        dense[_to_numpy(self.ids)] = values
        return dense


@dataclass(frozen=True, slots=True, eq=False)
class Csr:
    """A matrix of `width` columns. Row i has the entries from `offsets[i]` to `offsets[i + 1]`."""

    offsets: Any
    columns: Any
    values: Any
    width: SupportsIndex

    @property
    def shape(self) -> tuple[int, int]:
        return self.offsets.shape[0] - 1, index(self.width)

    def to_scipy(self) -> Any:
        """A copy on the host, as a `scipy.sparse.csr_array`."""
        import scipy.sparse

        parts = tuple(map(_to_numpy, (self.values, self.columns, self.offsets)))
        return scipy.sparse.csr_array(parts, shape=self.shape)
