"""Sums of squares of row-sparse matrices, and their gradients."""

import ml_dtypes
import numpy as np
import pytest

from sluice import RowSparse
from support.checks import assert_close, assert_same
from support.elements import small_integers
from support.row_sparse import X, assert_rows, densify, random_rows
from support.sparse_steps import Step, in_both_modes

RSP, COLUMN, VECTOR = "!graph.rsp<?x?xf32>", "!graph.rsp<?x1xf32>", "tensor<?xf32>"
ROW, DENSE_COLUMN = "tensor<1x?xf32>", "tensor<?x1xf32>"
# Stored rows, rows and width, around the sizes at which a sum is split or a row leaves registers.
SIZES = [(0, 0, 2), (0, 9, 3), (3, 9, 0), (1, 1, 1), (64, 64, 4), (65, 900, 33), (5000, 9000, 2)]
SIZES += [(3, 7, 2048), (3, 7, 2049)]


def sums(build, masked=False):
    body = f"""
    %down = graph.square_sum %x axis 0 : {RSP} -> {VECTOR}
    %row = graph.square_sum %x axis -2 keepdims : {RSP} -> {ROW}
    %across = graph.square_sum %x axis 1 : {RSP} -> {VECTOR}
    %column = graph.square_sum %x axis 1 keepdims : {RSP} -> {COLUMN}"""
    results = {"down": VECTOR, "row": ROW, "across": VECTOR, "column": COLUMN}
    return Step(build, {"x": RSP}, body, results, masked)


def dense_gradients(build, masked=False):
    body = f"""
    %down = graph.square_sum_grad %g, %x axis 0 : {VECTOR}, {RSP} -> {RSP}
    %row = graph.square_sum_grad %g2, %x axis 0 keepdims : tensor<?x?xf32>, {RSP} -> {RSP}
    %across = graph.square_sum_grad %h, %x axis 1 : {VECTOR}, {RSP} -> {RSP}
    %column = graph.square_sum_grad %h2, %x axis 1 keepdims : {DENSE_COLUMN}, {RSP} -> {RSP}"""
    arguments = {"x": RSP, "g": VECTOR, "g2": "tensor<?x?xf32>", "h": VECTOR, "h2": DENSE_COLUMN}
    results = dict.fromkeys(["down", "row", "across", "column"], RSP)
    return Step(build, arguments, body, results, masked)


def sparse_gradient(build, masked=False):
    body = f"%dx = graph.square_sum_grad %g, %x axis 1 keepdims : {COLUMN}, {RSP} -> {RSP}"
    return Step(build, {"g": COLUMN, "x": RSP}, body, {"dx": RSP}, masked)


def test_worked_examples(build):
    down, _, across, _ = sums(build)(X)
    assert_same(down, np.float32([10, 20]))
    assert_same(across, np.float32([5, 0, 0, 25, 0]))
    (dx,) = sparse_gradient(build)(RowSparse(X.ids, np.float32([[1], [0.5]]), 5), X)
    assert_same(dx.ids, [0, 3])
    assert_same(dx.values, np.float32([[2, 4], [3, 4]]))


@in_both_modes
def test_sums_agree_with_numpy(build, rng, masked):
    step = sums(build, masked)
    special = RowSparse(np.arange(3), np.float32([[np.nan, 1], [-0.0, -0.0], [2, -np.inf]]), 4)
    for x in [special, *(random_rows(rng, *size) for size in SIZES)]:
        down, row, across, column = step(x)
        squares = np.float64(densify(x)) ** 2
        assert_close(down, squares.sum(0))
        assert_close(row, squares.sum(0, keepdims=True))
        assert_close(across, squares.sum(1))
        assert_rows(column, x.ids, across[:, None])


@in_both_modes
def test_a_dense_gradient_keeps_the_ids_of_the_input(build, rng, masked):
    step = dense_gradients(build, masked)
    for count, rows, width in SIZES:
        x = random_rows(rng, count, rows, width)
        g, h = (rng.standard_normal(length, np.float32) for length in (width, rows))
        results = step(x, g, g[None], h, h[:, None])
        for dx, gradient in zip(results, (g, g, h[:, None], h[:, None]), strict=True):
            assert_rows(dx, x.ids, 2 * densify(x) * gradient)
    g, h = np.ones(2, np.float32), np.ones(5, np.float32)
    step.fails("square_sum_grad", "sizes must be equal", X, g[:1], g[None], h, h[:, None])


@in_both_modes
def test_a_row_sparse_gradient_keeps_its_own_ids(build, rng, masked):
    step = sparse_gradient(build, masked)
    for count, rows, width in SIZES:
        x, full = random_rows(rng, count, rows, width), random_rows(rng, rows, rows, width)
        g = RowSparse(x.ids, small_integers(rng, (count, 1)), rows)
        assert_rows(step(g, x)[0], g.ids, 2 * densify(x) * densify(g))
        assert_rows(step(g, full)[0], g.ids, 2 * densify(full) * densify(g))
        assert_rows(step(g, random_rows(rng, 0, rows, width))[0], [], densify(x))
        assert_rows(step(random_rows(rng, 0, rows, 1), x)[0], [], densify(x))


@pytest.mark.parametrize(
    ("ids", "fault"),
    [
        ([0, 4], "has row 4 in place of another"),
        ([0], "it stores 1 and the input 2"),
        ([0, 1, 2, 3, 4], "it stores 5 and the input 2"),
    ],
)
def test_a_row_sparse_gradient_must_have_the_ids_of_the_input(build, ids, fault):
    step, g = (
        sparse_gradient(build),
        RowSparse(np.array(ids), np.ones((len(ids), 1), np.float32), 5),
    )
    step.fails(
        "square_sum_grad", f"the gradient must store the rows of the input, but {fault}", g, X
    )
    assert_rows(step(RowSparse(X.ids, np.ones((2, 1), np.float32), 5), X)[0], X.ids, 2 * densify(X))


@pytest.mark.parametrize(
    ("element", "dtype"), [("ui8", np.uint8), ("f16", np.float16), ("bf16", ml_dtypes.bfloat16)]
)
def test_narrow_elements_round_once_or_wrap(build, rng, element, dtype):
    rsp, column, vector = (kind.replace("f32", element) for kind in (RSP, COLUMN, VECTOR))
    body = f"""
    %down = graph.square_sum %x axis 0 : {rsp} -> {vector}
    %norms = graph.square_sum %x axis 1 keepdims : {rsp} -> {column}
    %dx = graph.square_sum_grad %norms, %x axis 1 keepdims : {column}, {rsp} -> {rsp}
    %twice = graph.rsp_add %x, %x : {rsp}, {rsp} -> {rsp}
    %scaled = graph.rsp_mul %twice, %y : {rsp}, {rsp} -> {rsp}
    %rest = graph.rsp_sub %x, %scaled : {rsp}, {rsp} -> {rsp}"""
    step = Step(build, {"x": rsp, "y": rsp}, body, {"down": vector, "dx": rsp, "rest": rsp})
    x, y = (
        RowSparse(
            random_rows(rng, 5000, 6000, 0).ids, rng.integers(0, 4, (5000, 70)).astype(dtype), 6000
        )
        for _ in range(2)
    )
    down, dx, rest = step(x, y)
    wide, other = densify(x).astype(np.int64), densify(y).astype(np.int64)
    norms = (wide**2).sum(1, keepdims=True).astype(dtype).astype(np.int64)
    assert_same(down, (wide**2).sum(0).astype(dtype))
    assert_rows(dx, x.ids, (2 * wide * norms).astype(dtype))
    assert_rows(rest, np.union1d(x.ids, y.ids), (wide - 2 * wide * other).astype(dtype))
