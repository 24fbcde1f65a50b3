"""Runs sparse ops on arguments, or on operands whose every count lives on the device."""

import contextlib
import re

import numpy as np
import pytest
import scipy.sparse

from sluice import Error, RowSparse
from support.checks import assert_same
from support.elements import small_integers
from support.spelling import NO_SYNC

in_both_modes = pytest.mark.parametrize("masked", [False, True], ids=["given", "masked"])

FLAGS = "tensor<?xi1>"
INDICES = "tensor<?xi64>"


class Step:
    """One context, which takes no host sync. `body` stands from line 2 of the program on.

    Usually a state counts the steps after `body` has run, and must not count one that fails.
    With `masked`, each array comes out of a `graph.boolean_mask` whose capacity is far larger, and
    which a first step fills with NaN or huge numbers. So do the sizes of sparse operands.
    """

    def __init__(self, build, arguments, body, results, masked=False):
        self.body, self.masked = body.strip("\n"), masked
        self.parameters, self.prologue = [], []
        for name, kind in arguments.items():
            self._declare(name, kind)
        names, kinds = ", ".join(f"%{name}" for name in results), ", ".join(results.values())
        epilogue = ""
        if not masked:
            self.parameters.append("%steps: !graph.state<i64>")
            epilogue = """
            %old_steps = graph.read %steps : !graph.state<i64>
            %one_step = arith.constant dense<1> : tensor<i64>
            %new_steps = arith.addi %old_steps, %one_step : tensor<i64>
            graph.write %steps, %new_steps : !graph.state<i64>"""
        head = f"func.func @f({', '.join(self.parameters)}) -> ({kinds}) {{"
        source = f"{head} {' '.join(self.prologue)}\n{self.body}{epilogue}\n"
        self.run = build(f"{source}return {names} : {kinds}\n}}", *NO_SYNC)

    def __call__(self, *values):
        if self.masked:
            arrays = [array for value in values for array in _arrays_of(value)]
            with contextlib.suppress(Error):
                self.run(*(part for array in arrays for part in _pad(array, poisons=True)))
            return self.run(*(part for array in arrays for part in _pad(array, poisons=False)))
        steps = np.zeros((), np.int64)
        try:
            results = self.run(*values, steps)
        except Error:
            assert steps == 0
            raise
        assert steps == 1
        return results

    def fails(self, op, message, *values):
        """The first `op` of the body must report exactly this."""
        before = self.body[: self.body.index(f"graph.{op}")].split("\n")
        place = f"source.mlir:{len(before) + 1}:{len(before[-1]) + 1}"
        with pytest.raises(Error, match=re.escape(f"{place}: graph.{op}: {message}")):
            self(*values)

    def _declare(self, name, kind):
        if not self.masked or "<" not in kind:
            self.parameters.append(f"%{name}: {kind}")
            return
        dense = "tensor" + kind[kind.index("<") :]
        if kind == dense:
            self._mask(name, kind)
            return
        self._mask(f"{name}_limit", FLAGS)
        self.prologue.append(
            f"%{name}_axis = arith.constant 0 : index "
            f"%{name}_size = tensor.dim %{name}_limit, %{name}_axis : {FLAGS}"
        )
        if kind.startswith("!graph.csr"):
            op, size = "pack_csr", "columns"
            parts = {"offsets": INDICES, "ids": INDICES, "values": dense.replace("?x", "", 1)}
        else:
            op, size, parts = "pack", "rows", {"ids": INDICES, "values": dense}
        for part, part_kind in parts.items():
            self._mask(f"{name}_{part}", part_kind)
        self.prologue.append(
            f"%{name} = graph.{op} {', '.join(f'%{name}_{part}' for part in parts)} "
            f"{size} %{name}_size : {', '.join(parts.values())} -> {kind}"
        )

    def _mask(self, name, kind):
        self.parameters += [f"%{name}_all: {kind}", f"%{name}_mask: {FLAGS}"]
        self.prologue.append(
            f"%{name} = graph.boolean_mask %{name}_all[%{name}_mask] : {kind}, {FLAGS} -> {kind}"
        )


def _arrays_of(value):
    if isinstance(value, RowSparse):
        return [np.ones(value.rows, bool), value.ids.astype(np.int64), value.values]
    if scipy.sparse.issparse(value):
        indices = [array.astype(np.int64) for array in (value.indptr, value.indices)]
        return [np.ones(value.shape[1], bool), *indices, value.data]
    return [value]


def _pad(array, poisons):
    """The array with poison behind it and the mask that recovers it, or all poison."""
    if not isinstance(array, np.ndarray):
        return [array]
    poison = np.iinfo(array.dtype).max // 2 if array.dtype.kind in "iu" else np.nan
    padded = np.full((2 * len(array) + 300, *array.shape[1:]), poison, array.dtype)
    if not poisons:
        padded[: len(array)] = array
    return [padded, poisons | (np.arange(len(padded)) < len(array))]


def csr_of(offsets, columns, values, width):
    """Holds exactly these arrays, which SciPy would otherwise check and trim."""
    matrix = scipy.sparse.csr_array((len(offsets) - 1, width))
    matrix.indptr, matrix.indices = np.array(offsets, np.int64), np.array(columns, np.int64)
    matrix.data = np.asarray(values, getattr(values, "dtype", np.float32))
    return matrix


def with_row_lengths(rng, lengths, width, dtype=np.float32):
    """Its columns are unsorted and repeat, and it stores zeros."""
    offsets = np.cumsum([0, *lengths])
    columns = rng.integers(0, max(width, 1), offsets[-1])
    return csr_of(offsets, columns, small_integers(rng, offsets[-1], dtype), width)


def varied_matrices(rng, dtype=np.float32):
    """Counts around the tiles of the selection, the sort and the sums, and very uneven rows."""
    cases = [([], 0), ([], 4), ([0, 0], 0), ([0, 0, 0], 5), ([1], 1), ([3, 0, 0, 7, 1], 6)]
    cases += [([count - 700, 0, 700], 90) for count in (1023, 1280, 1281, 8193, 32769)]
    cases += [
        ([40000], 1),
        ([0] * 900 + [9000] + [0] * 900 + [1], 50),
        ([1] * 3000, 40),
        (np.minimum(rng.zipf(1.5, 300) - 1, 3000), 700),
    ]
    return [with_row_lengths(rng, lengths, width, dtype) for lengths, width in cases]


def malformed_matrices():
    """Pairs of a 3 x 4 matrix and what is wrong with it."""
    offsets = "row offsets must rise from 0 to the 3 stored entries, but one is {}"
    columns = "column {} is out of range for a matrix of 4 columns"
    huge = 2**40
    for starts, ids, message in [
        ([1, 1, 2, 3], [0, 1, 2], offsets.format(1)),
        ([-huge, 1, 2, 3], [0, 1, 2], offsets.format(-huge)),
        ([0, 2, 1, 3], [0, 1, 2], offsets.format(1)),
        ([0, -5, 2, 3], [0, 1, 2], offsets.format(-5)),
        ([0, huge, 2, 3], [0, 1, 2], offsets.format(huge)),
        ([0, 1, 2, 2], [0, 1, 2], offsets.format(2)),
        ([0, 1, 2, 4], [9, 9, 9], offsets.format(4)),
        ([0, 1, 2, 3], [0, 4, 2], columns.format(4)),
        ([0, 1, 2, 3], [-1, 1, 2], columns.format(-1)),
        ([0, 1, 2, 3], [0, 1, huge], columns.format(huge)),
    ]:
        yield csr_of(starts, ids, [1, 2, 3], 4), message


def assert_matrix(actual, expected):
    """They store the same entries in the same order."""
    assert actual.shape == expected.shape
    np.testing.assert_array_equal(actual.indptr, expected.indptr)
    np.testing.assert_array_equal(actual.indices, expected.indices)
    assert_same(actual.data, expected.data)
