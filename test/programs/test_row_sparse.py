"""Arithmetic and selections of row-sparse tensors."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from sluice import Error, RowSparse
from support.checks import assert_same
from support.row_sparse import X, Y, assert_rows, densify, random_rows
from support.sparse_steps import Step, in_both_modes
from support.spelling import NO_SYNC

RSP = "!graph.rsp<?x?xf32>"


def arithmetic(build, masked=False):
    body = f"""
    %total = graph.add_n %a, %b, %c : {RSP}, {RSP}, {RSP} -> {RSP}
    %sum = graph.rsp_add %a, %b : {RSP}, {RSP} -> {RSP}
    %difference = graph.rsp_sub %a, %b : {RSP}, {RSP} -> {RSP}
    %product = graph.rsp_mul %a, %b : {RSP}, {RSP} -> {RSP}"""
    results = dict.fromkeys(["total", "sum", "difference", "product"], RSP)
    return Step(build, dict.fromkeys("abc", RSP), body, results, masked)


def retain(build, bits=64, masked=False):
    ids = f"tensor<?xi{bits}>"
    body = f"%kept = graph.sparse_retain %x[%ids] : {RSP}, {ids} -> {RSP}"
    return Step(build, {"x": RSP, "ids": ids}, body, {"kept": RSP}, masked)


def test_rows_that_cancel_stay_stored(build, rng):
    results = arithmetic(build)(X, Y, random_rows(rng, 0, 5, 2))
    total = [[1, 2], [0, 0], [5, 6]]
    expected = [total, total, [[1, 2], [6, 8], [-5, -6]], [[0, 0], [-9, -16], [0, 0]]]
    for result, values in zip(results, expected, strict=True):
        assert_same(result.ids, [0, 3, 4])
        assert_same(result.values, np.float32(values))


@in_both_modes
def test_arithmetic_covers_the_union_in_operand_order(build, rng, masked):
    step = arithmetic(build, masked)
    for counts, rows, width in [
        ((0, 0, 0), 0, 3),
        ((0, 0, 0), 9, 3),
        ((0, 1, 0), 9, 3),
        ((2, 3, 4), 9, 0),
        ((9, 9, 9), 9, 4),
        ((1023, 1024, 1025), 2000, 5),
        ((4096, 4096, 1), 9000, 1),
        ((30000, 1, 7000), 50000, 8),
    ]:
        terms = [random_rows(rng, count, rows, width) for count in counts]
        total, *pairs = step(*terms)
        a, b, c = map(densify, terms)
        assert_rows(total, functools.reduce(np.union1d, [term.ids for term in terms]), a + b + c)
        for result, expected in zip(pairs, (a + b, a - b, a * b), strict=True):
            assert_rows(result, np.union1d(terms[0].ids, terms[1].ids), expected)


def test_an_absent_row_times_inf_is_nan(build):
    a = RowSparse(np.array([1]), np.float32([[np.inf, -0.0]]), 5)
    _, total, _, product = arithmetic(build)(a, X, X)
    assert_same(total.values, np.float32([[1, 2], [np.inf, 0], [3, 4]]))
    assert_same(product.values, np.float32([[0, 0], [np.nan, 0], [0, 0]]))


@pytest.mark.parametrize("count", [0, 4, 7])
def test_a_dense_operand_makes_the_sum_dense(build, rng, count):
    run = build(
        """
    !r = !graph.rsp<?x3xf32>
    !t = tensor<?x?xf32>
    func.func @f(%a: !r, %b: !t) -> (tensor<?x3xf32>, !t, !r) {
      %mixed = graph.add_n %a, %b, %a : !r, !t, !r -> tensor<?x3xf32>
      %dense = graph.add_n %b, %b : !t, !t -> !t
      %alone = graph.add_n %a : !r -> !r
      return %mixed, %dense, %alone : tensor<?x3xf32>, !t, !r
    }""",
        *NO_SYNC,
    )
    a, b = random_rows(rng, count, 7, 3), rng.standard_normal((7, 3), np.float32)
    mixed, dense, alone = run(a, b)
    assert_same(mixed, densify(a) + b + densify(a))
    assert_same(dense, b + b)
    assert_rows(alone, a.ids, densify(a))


def test_counts_on_the_device_in_a_huge_integer_vector(build):
    run = build(
        """
    !r = !graph.rsp<?xi64>
    func.func @f(%a: !r, %b: !r) -> !r {
      %inner = graph.add_n %a, %b : !r, !r -> !r
      %outer = graph.add_n %inner, %a, %inner : !r, !r, !r -> !r
      return %outer : !r
    }""",
        *NO_SYNC,
    )
    a = RowSparse(np.array([1, 2**40]), np.array([1, 2]), 2**41)
    b = RowSparse(np.array([0, 2**40]), np.array([10, 20]), 2**41)
    (total,) = run(a, b)
    assert_same(total.ids, [0, 1, 2**40])
    assert_same(total.values, [20, 3, 46])


def test_arithmetic_checks_its_operands(build, rng):
    step = arithmetic(build)
    for rows, width in [(6, 2), (5, 3)]:
        step.fails("add_n", "sizes must be equal", X, Y, random_rows(rng, 2, rows, width))
    for ids, message in [([0, 2**40], f"row id {2**40} is out"), ([3, 1], "row ids must ascend")]:
        with pytest.raises(Error, match=rf"mlir:1:\d+: 'b': {message}"):
            step(X, replace(Y, ids=np.array(ids)), X)
    assert_rows(step(X, X, X)[0], X.ids, 3 * densify(X))


@pytest.mark.parametrize(("bits", "masked"), [(32, True), (64, False)])
def test_retain_stores_exactly_the_given_rows(build, rng, bits, masked):
    step = retain(build, bits, masked)
    for stored, wanted in [(0, 0), (0, 5), (5, 0), (1, 900), (900, 900), (256, 200), (257, 1)]:
        x, ids = random_rows(rng, stored, 900, 3), random_rows(rng, wanted, 900, 0).ids
        x.values[:1] = [np.nan, -0.0, np.inf]
        assert_rows(step(x, ids.astype(f"int{bits}"))[0], ids, densify(x))


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([1, 5], "row id 5 is out of range for 5 rows"),
        ([0, 1, 2, 3, 4, 5], "row id 5 is out of range for 5 rows"),
        ([-1, 2], "row id -1 is out of range for 5 rows"),
        ([3, 3], "row ids must ascend strictly, but 3 does not"),
        ([3, 1], "row ids must ascend strictly, but 1 does not"),
    ],
)
def test_retain_checks_its_ids(build, ids, message):
    step = retain(build)
    step.fails("sparse_retain", message, X, np.array(ids))
    assert_rows(step(X, np.array([1, 3]))[0], [1, 3], densify(X))
