"""The key-value store, with its entries on each kind of place."""

from dataclasses import replace

import numpy as np
import pytest

from bench.paths import EXAMPLES
from sluice import Error
from support.checks import assert_close, assert_same
from support.row_sparse import X, Y, assert_rows, densify, random_rows
from support.running import Context, compile_text
from support.spelling import NO_SYNC

EXAMPLE = (EXAMPLES / "key_value.mlir").read_text()

TYPES = """
!s = !graph.state<?x?xf32>
!r = !graph.rsp<?x?xf32>
!t = tensor<?x?xf32>
"""


@pytest.fixture(params=["graph.host", "graph.device = 0", "graph.device = 2"])
def home(request):
    return request.param


@pytest.fixture
def store(build, home):
    """Builds a program that may not stop the host, with its entries at HOME."""
    return lambda source: build(TYPES + source.replace("HOME", home), *NO_SYNC)


def check_example(run, rng, stored, batch):
    table = rng.standard_normal((500, 6), np.float32)
    gradients = [random_rows(rng, count, 500, 6) for count in stored]
    batches = [rng.integers(0, 500, (count, 3)) for count in batch]
    expected = table - 0.5 * sum(map(densify, gradients))
    pulled = run(table, 0.5, *gradients, *batches)
    assert_close(table, expected)
    for rows, ids in zip(pulled, batches, strict=True):
        assert_rows(rows, np.unique(ids), table)


@pytest.mark.parametrize(
    ("stored", "batch"), [((0, 0), (0, 0)), ((0, 9), (5, 0)), ((200, 500), (40, 3000))]
)
def test_devices_push_and_then_pull(build, home, rng, stored, batch):
    check_example(build(EXAMPLE.replace("graph.host", home), *NO_SYNC), rng, stored, batch)


def test_no_order_of_the_streams_changes_the_result(home, rng):
    program = compile_text(EXAMPLE.replace("graph.host", home), "--target", "cpu")
    for seed in range(1, 20):
        check_example(Context(program, adversary=seed).run, rng, (30, 40), (20, 10))


@pytest.mark.parametrize("count", [0, 2, 5])
def test_init_stores_a_copy(store, rng, count):
    run = store("""
    func.func @f(%a: !s {HOME}, %b: !s {HOME}, %dense: !t {graph.host}, %sparse: !r) {
      graph.kv_init %a, %dense : !s, !t
      graph.kv_init %b, %sparse : !s, !r
      return
    }""")
    a, b, dense = rng.standard_normal((3, 5, 2), np.float32)
    sparse = random_rows(rng, count, 5, 2)
    run(a, b, dense, sparse)
    assert_same(a, dense)
    assert_same(b, densify(sparse))


def test_init_in_a_branch_runs_only_when_asked(build, home):
    source = """
    func.func @f(%w: !s {HOME}, %first: i1, %value: !r) {
      scf.if %first {
        graph.kv_init %w, %value : !s, !r
      }
      return
    }"""
    run = build(TYPES + source.replace("HOME", home))
    w = np.ones((5, 2), np.float32)
    run(w, False, X)
    assert_same(w, np.ones_like(w))
    run(w, True, X)
    assert_same(w, densify(X))


def test_a_push_replaces_and_pulls_see_program_order(store):
    run = store("""
    func.func @f(%w: !s {HOME}, %x: !r, %y: !r {graph.device = 1})
        -> (!t, !t {graph.device = 1}, !t {graph.host}) {
      %before = graph.kv_pull %w : !s
      graph.kv_push %w, %x, %y : !s, !r, !r
      %after = graph.kv_pull %w {graph.device = 1} : !s
      graph.kv_push %w, %after, %x, %before : !s, !t, !r, !t
      %last = graph.kv_pull %w {graph.host} : !s
      return %before, %after, %last : !t, !t, !t
    }""")
    w = np.ones((5, 2), np.float32)
    before, after, last = run(w, X, Y)
    assert_same(before, np.ones_like(w))
    assert_same(after, densify(X) + densify(Y))
    assert_same(last, after + densify(X) + 1)
    assert_same(w, last)


ACCUMULATE = """
func.func private @add(%state: !s, %term: !t) {
  %old = graph.read %state : !s
  %new = arith.addf %old, %term : !t
  graph.write %state, %new : !s
  return
}
func.func @f(%w: !s {HOME}, %a: !t, %b: !t {graph.device = 1}) {
  graph.kv_push %w, %a, %b : !s, !t, !t updater {
  ^bb0(%sum: !t, %stored: !s):
    func.call @add(%stored, %sum) : (!s, !t) -> ()
  }
  return
}"""


def test_an_updater_holds_any_ops(store, rng):
    w, a, b = rng.standard_normal((3, 4, 3), np.float32)
    expected = w + (a + b)
    store(ACCUMULATE)(w, a, b)
    assert_same(w, expected)


def test_a_push_of_another_shape_changes_nothing(store):
    w, value = np.ones((4, 3), np.float32), np.ones((5, 3), np.float32)
    with pytest.raises(Error, match="kv_push: sizes must be equal"):
        store(ACCUMULATE)(w, value, value)
    assert_same(w, np.ones_like(w))


PULL_THEN_PUSH = """
func.func @f(%w: !s {HOME}, %ids: tensor<?x?xi32>, %one: tensor<i64>, %x: !r)
    -> (!r {graph.device = 1}, !r {graph.host}) {
  %rows = graph.row_sparse_pull %w[%ids] {graph.device = 1} : !s, tensor<?x?xi32> -> !r
  %row = graph.row_sparse_pull %w[%one] {graph.host} : !s, tensor<i64> -> !r
  graph.kv_push %w, %x : !s, !r
  return %rows, %row : !r, !r
}"""


def test_pulled_rows_outlast_a_push(store):
    w = densify(X)
    rows, row = store(PULL_THEN_PUSH)(w, np.array([[3, 1], [3, 0]], np.int32), np.array(3), Y)
    assert_rows(rows, [0, 1, 3], densify(X))
    assert_rows(row, [3], densify(X))
    assert_same(w, densify(Y))


@pytest.mark.parametrize(
    ("ids", "bad"), [([0, 5], 5), ([2, -1], -1), (range(6), 5), ([-(2**31)], -(2**31))]
)
def test_a_bad_id_stops_later_pushes(store, ids, bad):
    run, w = store(PULL_THEN_PUSH), densify(X)
    with pytest.raises(Error, match=f"pull: row id {bad} is out of range for 5 rows"):
        run(w, np.array([ids], np.int32), np.array(0), Y)
    assert_same(w, densify(X))
    run(w, np.array([[4]], np.int32), np.array(0), Y)
    assert_same(w, densify(Y))


def test_an_empty_table_has_no_row_to_pull(store, rng):
    w, nothing = np.ones((0, 2), np.float32), random_rows(rng, 0, 0, 2)
    with pytest.raises(Error, match="row id 0 is out of range for 0 rows"):
        store(PULL_THEN_PUSH)(w, np.zeros((0, 0), np.int32), np.array(0), nothing)


def test_a_malformed_push_changes_nothing(build, home):
    run = build(EXAMPLE.replace("graph.host", home), *NO_SYNC)
    w, ids = np.ones((5, 2), np.float32), np.array([[0]])
    with pytest.raises(Error, match="'grad1': row id 7 is out of range"):
        run(w, 0.5, X, replace(Y, ids=np.array([3, 7])), ids, ids)
    assert_same(w, np.ones_like(w))


def test_a_host_table_may_be_larger_than_the_memory_limit(build, rng):
    run = build(EXAMPLE, *NO_SYNC, "--memory-limit", str(2**22))
    table, ids = np.ones((2**16, 64), np.float32), np.array([[7, 2**16 - 1]])
    gradient = random_rows(rng, 10, *table.shape)
    assert_rows(run(table, 1.0, gradient, gradient, ids, ids)[1], ids[0], table)
