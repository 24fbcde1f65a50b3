"""Updates in place, and sparse arguments and results."""

import numpy as np
import pytest

from sluice import Error, RowSparse
from support.checks import assert_close, assert_same
from support.references import random_csr
from support.spelling import program


def test_a_read_keeps_its_value_across_a_write(build):
    swap = build("""
    !s = !graph.state<?xi64>
    func.func @f(%a: !s, %b: !s) -> tensor<?xi64> {
      %old = graph.read %a : !s
      %other = graph.read %b : !s
      graph.write %a, %other : !s
      graph.write %b, %old : !s
      %new = graph.read %a : !s
      %change = arith.subi %new, %old : tensor<?xi64>
      return %change : tensor<?xi64>
    }""")
    a, b = np.array([1, 2]), np.array([10, 30])
    assert_same(swap(a, b)[0], [9, 28])
    assert_same(a, [10, 30])
    assert_same(b, [1, 2])


def test_a_failed_check_stops_later_updates_and_no_earlier_one(build):
    run = build("""
    !s = !graph.state<?xi64>
    !v = tensor<?xi64>
    func.func @f(%before: !s, %after: !s, %x: !v, %ids: !v) -> !v {
      graph.write %before, %x : !s
      %taken = graph.take %x[%ids] : !v, !v -> !v
      graph.write %after, %x : !s
      return %taken : !v
    }""")
    before, after, x = np.zeros(2, np.int64), np.zeros(2, np.int64), np.array([5, 6])
    with pytest.raises(Error, match="index 2 is out of range"):
        run(before, after, x, np.array([0, 2]))
    assert_same(before, x)
    assert_same(after, [0, 0])
    run(before, after, x, np.array([0, 1]))
    assert_same(after, x)


def test_the_first_of_two_failed_checks_is_reported(build):
    run = build("""
    !v = tensor<?xi64>
    func.func @f(%x: !v, %i: !v, %j: !v) -> !v {
      %0 = graph.take %x[%i] : !v, !v -> !v
      %1 = graph.take %x[%j] : !v, !v -> !v
      %sum = arith.addi %0, %1 : !v
      return %sum : !v
    }""")
    with pytest.raises(Error, match=r"4:12: graph.take: index 7 "):
        run(np.array([1]), np.array([0, 7]), np.array([9, 0]))


SGD = """
func.func @f(%w: !graph.state<?x?xf64>, %g: !graph.rsp<?x?xf64>, %rate: f64) {
  graph.sgd %w, %g, %rate : !graph.state<?x?xf64>, !graph.rsp<?x?xf64>
  return
}"""


@pytest.mark.parametrize("ids", [[], [4], [0, 2, 5]])
def test_sgd_changes_only_the_stored_rows(build, rng, ids):
    w, rows = rng.standard_normal((6, 3)), rng.standard_normal((len(ids), 3))
    expected = w.copy()
    expected[ids] -= 0.5 * rows
    build(SGD)(w, RowSparse(np.array(ids, np.int64), rows, 6), 0.5)
    assert_same(w, expected)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([1, 6], "'g': row id 6 is out of range for 6 rows"),
        ([-1, 2], "'g': row id -1 is out of range for 6 rows"),
        ([3, 3], "'g': row ids must ascend strictly, but 3 does not"),
    ],
)
def test_a_malformed_gradient_changes_nothing(build, ids, message):
    w = np.ones((6, 3))
    with pytest.raises(Error, match=message):
        build(SGD)(w, RowSparse(np.array(ids), np.ones((2, 3)), 6), 0.5)
    assert_same(w, np.ones((6, 3)))


def test_sparse_results(build, rng):
    run = build("""
    !a = !graph.csr<?x?xf64>
    func.func @f(%a: !a, %b: tensor<?x3xf64>) -> (!graph.rsp<?x3xf64>, !a) {
      %0 = graph.dot transposed %a, %b : !a, tensor<?x3xf64> -> !graph.rsp<?x3xf64>
      return %0, %a : !graph.rsp<?x3xf64>, !a
    }""")
    for rows, per_row in [(40, 3), (5, 0)]:
        a, b = random_csr(rng, rows, 200, per_row, np.float64), rng.standard_normal((rows, 3))
        product, same = run(a, b)
        assert product.rows == 200
        assert_same(product.ids, np.unique(a.indices).astype(np.int64))
        assert_close(product.values, (a.T @ b)[product.ids], 1e-12)
        assert_same(same.toarray(), a.toarray())


def test_a_check_of_sizes_comes_before_any_update(build):
    body = """%c0 = arith.constant 0 : index
        %c3 = arith.constant 3 : i64
        graph.write %s, %x : !graph.state<?xf32>
        %n = tensor.dim %x, %c0 : tensor<?xf32>
        %count = graph.convert %n : index -> i64
        %fits = arith.cmpi slt, %count, %c3 : i64
        graph.check %fits, "the batch is too large" """
    run = build(program({"s": "!graph.state<?xf32>", "x": "tensor<?xf32>"}, body))
    few, many = np.zeros(2, np.float32), np.zeros(3, np.float32)
    run(few, few + 1)
    with pytest.raises(Error, match="check: the batch is too large"):
        run(many, many + 1)
    assert (few.tolist(), many.tolist()) == ([1, 1], [0, 0, 0])
