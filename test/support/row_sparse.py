"""Makes and compares row-sparse values."""

import numpy as np

from sluice import RowSparse
from support.checks import assert_same

X = RowSparse(np.array([0, 3]), np.array([[1, 2], [3, 4]], np.float32), 5)
Y = RowSparse(np.array([3, 4]), np.array([[-3, -4], [5, 6]], np.float32), 5)


def random_rows(rng, count, rows, width):
    ids = np.sort(rng.permutation(rows)[:count])
    return RowSparse(ids, rng.standard_normal((count, width), np.float32), rows)


def densify(value):
    dense = np.zeros((value.rows, *value.values.shape[1:]), value.values.dtype)
    dense[value.ids] = value.values
    return dense


def assert_rows(actual, ids, dense):
    """`actual` stores exactly the rows `ids` of `dense`."""
    assert actual.rows == len(dense)
    assert_same(actual.ids, np.asarray(ids, np.int64))
    assert_same(actual.values, dense[actual.ids])
