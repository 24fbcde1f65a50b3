"""Embeddings, their gradients and segment sums."""

from dataclasses import replace

import numpy as np
import pytest

from sluice import Error, RowSparse
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, small_integers
from support.embeddings import skewed_ids
from support.row_sparse import X, densify, random_rows
from support.spelling import NO_SYNC, program

# Around the sizes at which the sums get another level, and the sort another method.
COUNTS = [0, 1, 31, 32, 33, 64, 65, 1024, 1025, 16_384, 16_385, 16_416, 49_152, 49_153]
FORMS = ["", "atomic"]


def scatter_add(rows, ids, count):
    dense = np.zeros((count, *rows.shape[ids.ndim :]))
    np.add.at(dense, ids, rows.astype(np.float64))
    return dense


def assert_gradient(actual, g, ids, rows, padding=None):
    stored = np.unique(ids[ids != padding]).astype(np.int64)
    assert actual.rows == rows
    assert_same(actual.ids, stored)
    assert_same(actual.values, scatter_add(g, ids, rows)[stored].astype(g.dtype))


LOOKUP = """
!ids = tensor<?x?xi32>
!rows = tensor<?x?x?xf32>
func.func @f(%dense: tensor<?x?xf32>, %sparse: !graph.rsp<?x?xf32>, %all: !ids, %keep: tensor<?xi1>)
    -> (!rows, !rows) {
  %ids = graph.boolean_mask %all[%keep] : !ids, tensor<?xi1> -> !ids
  %0 = graph.embedding %dense[%ids] : tensor<?x?xf32>, !ids -> !rows
  %1 = graph.embedding %sparse[%ids] : !graph.rsp<?x?xf32>, !ids -> !rows
  return %0, %1 : !rows, !rows
}"""


def test_embedding_reads_dense_and_row_sparse_tables(build, rng):
    run = build(LOOKUP, *NO_SYNC)
    with pytest.raises(Error):
        run(densify(X), X, np.full((300, 3), 2**30, np.int32), np.ones(300, bool))
    for stored, width, kept in [(20, 8, 0.02), (0, 3, 1), (50, 1, 0.5), (20, 4, 0)]:
        table = random_rows(rng, stored, 50, width)
        ids, keep = rng.integers(0, 50, (300, 3), np.int32), rng.random(300) < kept
        for rows in run(densify(table), table, ids, keep):
            assert_same(rows, densify(table)[ids[keep]])
    rows = run(densify(X), X, np.array([[3, 1]], np.int32), np.ones(1, bool))[1]
    assert rows.tolist() == [[[3, 4], [0, 0]]]


@pytest.mark.parametrize("bad", [3, -1])
def test_embedding_refuses_an_id_outside_the_table(build, bad):
    run, table, keep = build(LOOKUP, *NO_SYNC), np.ones((3, 2), np.float32), np.ones(1, bool)
    empty = RowSparse(np.zeros(0, np.int64), table[:0], 3)
    with pytest.raises(Error, match=f"7:8: graph.embedding: index {bad} is out of range"):
        run(table, empty, np.array([[bad]], np.int32), keep)
    with pytest.raises(Error, match=r"8:8: graph.embedding: index 2 is out of range"):
        run(table, replace(empty, rows=2), np.array([[2]], np.int32), keep)
    assert_same(run(table, empty, np.array([[0]], np.int32), keep)[0], table[None, :1])


def gradient_program(form="", element="f32", id_type="i64", padding=""):
    return f"""
    !g = tensor<?x?x{element}>
    !ids = tensor<?x{id_type}>
    !sparse = !graph.rsp<?x?x{element}>
    func.func @f(%g: !g, %ids: !ids, %table: tensor<?x0xf32>) -> !sparse {{
      %c0 = arith.constant 0 : index
      %n = tensor.dim %table, %c0 : tensor<?x0xf32>
      %0 = graph.embedding_grad %g, %ids rows %n {padding} {form} : !g, !ids -> !sparse
      return %0 : !sparse
    }}"""


def build_gradient(build, *options, **named):
    run = build(gradient_program(*options, **named), *NO_SYNC)
    return lambda g, ids, rows: run(g, ids, np.zeros((rows, 0), np.float32))[0]


@pytest.mark.parametrize("form", FORMS)
def test_gradient_at_every_switch(build, rng, form):
    gradient = build_gradient(build, form)
    for count in COUNTS:
        g = small_integers(rng, (count, rng.choice([1, 3, 8])))
        for ids in skewed_ids(rng, 5000, count), np.full(count, 7), rng.permutation(count):
            assert_gradient(gradient(g, ids, 50_000), g, ids, 50_000)
    example = gradient(np.float32([[1, 2], [3, 4], [5, 6]]), np.array([3, 0, 3]), 5)
    assert (example.ids.tolist(), example.values.tolist()) == ([0, 3], [[3, 4], [6, 8]])


@pytest.mark.parametrize("form", FORMS)
def test_gradient_replays_with_other_ids(build, form):
    gradient, ones = build_gradient(build, form), np.ones((4096, 2), np.float32)
    assert densify(gradient(ones, np.arange(4096) % 4, 4)).tolist() == [[1024] * 2] * 4
    assert densify(gradient(ones, np.ones(4096, np.int64), 4))[:, 0].tolist() == [0, 4096, 0, 0]


@pytest.mark.parametrize("form", FORMS)
def test_the_padding_gets_no_gradient_at_any_size(build, form):
    gradient = build_gradient(build, form, id_type="i32", padding="padding 2")
    for count in [5000, *COUNTS]:
        ids = np.arange(count, dtype=np.int32) % 2 * 2
        g = np.where(ids == 2, np.nan, 1).astype(np.float32)[:, None]
        assert_gradient(gradient(g, ids, 3), g, ids, 3, padding=2)
    assert len(gradient(np.ones((9, 1), np.float32), np.full(9, 2, np.int32), 3).ids) == 0


def test_a_hot_id_gives_one_bit_pattern(build):
    gradient = build_gradient(build)
    g, ids = np.sin(np.arange(60_000, dtype=np.float32))[:, None], np.zeros(60_000, np.int64)
    sums = {gradient(g, ids, 10).values.item() for _ in range(200)}
    assert len(sums) == 1
    assert abs(sums.pop() - g.sum(dtype=np.float64)) < 1e-3


def test_nan_stays_in_its_row_and_sums_start_at_zero(build):
    g = np.float32([[np.nan, -0.0], [np.inf, 1], [2, 3]])
    values = build_gradient(build)(g, np.array([1, 0, 0]), 2).values
    assert_same(values, np.float32([[np.inf, 4], [np.nan, 0]]))


@pytest.mark.parametrize(
    ("form", "element"), [("", "f16"), ("", "bf16"), ("", "f64"), ("atomic", "bf16")]
)
def test_gradient_of_other_floats_is_rounded_once(build, rng, form, element):
    gradient = build_gradient(build, form, element)
    for width in 5, 8:
        g, ids = (
            rng.integers(0, 4, (9000, width)).astype(ELEMENTS[element]),
            skewed_ids(rng, 9, 9000),
        )
        assert_gradient(gradient(g, ids, 9), g, ids, 9)


@pytest.mark.parametrize("form", FORMS)
def test_gradient_of_few_live_ids_and_of_bad_ones(build, rng, form):
    run = build(
        f"""
    !g = tensor<?x2x4xf32>
    !ids = tensor<?x2xi64>
    !sparse = !graph.rsp<90x4xf32>
    func.func @f(%w: !graph.state<90x4xf32>, %gs: !g, %all: !ids, %keep: tensor<?xi1>) -> !sparse {{
      %g = graph.boolean_mask %gs[%keep] : !g, tensor<?xi1> -> !g
      %ids = graph.boolean_mask %all[%keep] : !ids, tensor<?xi1> -> !ids
      %0 = graph.embedding_grad %g, %ids {form} : !g, !ids -> !sparse
      %rate = arith.constant -1.0 : f32
      graph.sgd %w, %0, %rate : !graph.state<90x4xf32>, !sparse
      return %0 : !sparse
    }}""",
        *NO_SYNC,
    )
    w, size = np.zeros((90, 4), np.float32), 30_000
    poison = np.full((size, 2, 4), np.nan, np.float32)
    for bad in 90, -1, 2**62:
        with pytest.raises(Error, match=f"8:12: graph.embedding_grad: index {bad} is out"):
            run(w, poison, np.full((size, 2), [5, bad]), np.ones(size, bool))
        assert not w.any()
    for kept in 0.002, 0, 1:
        g, ids = small_integers(rng, poison.shape), skewed_ids(rng, 90, (size, 2))
        keep, w[:] = rng.random(size) < kept, 0
        assert_gradient(run(w, g, ids, keep)[0], g[keep], ids[keep], 90)
        assert_close(w, scatter_add(g[keep], ids[keep], 90), 0)


SEGMENTS = """
!x = tensor<?x?x2xf32>
!ids = tensor<?xi32>
func.func @f(%xs: !x, %all: !ids, %keep: tensor<?xi1>, %offsets: !ids) -> (!x, !x) {
  %x = graph.boolean_mask %xs[%keep] : !x, tensor<?xi1> -> !x
  %ids = graph.boolean_mask %all[%keep] : !ids, tensor<?xi1> -> !ids
  %0 = graph.segment_sum %x offsets(%offsets : !ids) : !x -> !x
  %c0 = arith.constant 0 : index
  %n = tensor.dim %0, %c0 : !x
  %1 = graph.segment_sum %x, %ids segments %n : !x, !ids -> !x
  return %0, %1 : !x, !x
}"""


def test_segment_sum_by_offsets_and_by_ids(build, rng):
    run = build(SEGMENTS, *NO_SYNC)
    nans, zeros = np.full((20_000, 2, 2), np.nan, np.float32), np.zeros(20_000, np.int32)
    run(nans, zeros, zeros == 0, np.int32([0, 20_000]))
    cases = [(20_000, 2, 1, 0.01), (0, 2, 0, 1), (0, 1, 3, 1), (50, 0, 4, 1), (9, 3, 500, 0.5)]
    for count, width, segments, kept in cases + [(count, 2, 40, 1) for count in COUNTS[:-2]]:
        x, keep = small_integers(rng, (count, width, 2)), rng.random(count) < kept
        ids = skewed_ids(rng, max(segments, 1), count).astype(np.int32)
        ascending = np.sort(ids[keep])
        offsets = np.searchsorted(ascending, np.arange(segments + 1)).astype(np.int32)
        by_offsets, by_ids = run(x, ids, keep, offsets)
        assert_close(by_offsets, scatter_add(x[keep], ascending, segments), 0)
        assert_close(by_ids, scatter_add(x[keep], ids[keep], segments), 0)


@pytest.mark.parametrize(
    ("bad_id", "offsets", "message"),
    [
        (0, [1, 100], "7:8: graph.segment_sum: offsets must rise from 0 to 100, but one is 1$"),
        (0, [0, 90, 7, 100], "but one is 7$"),
        (0, [0, 99], "but one is 99$"),
        (0, [0, 2**30, 100], f"but one is {2**30}$"),
        (0, [], "7:8: graph.segment_sum: offsets must have at least one element, got 0"),
        (1, [0, 100], "10:8: graph.segment_sum: index 1 is out of range for an axis of size 1"),
    ],
)
def test_segment_sum_refuses_bad_segments(build, bad_id, offsets, message):
    run, x = build(SEGMENTS, *NO_SYNC), np.ones((100, 1, 2), np.float32)
    ids, keep = np.zeros(100, np.int32), np.ones(100, bool)
    with pytest.raises(Error, match=message):
        run(x, ids + bad_id, keep, np.int32(offsets))
    assert run(x, ids, keep, np.int32([0, 100]))[1].tolist() == [[[100, 100]]]


@pytest.mark.parametrize(
    ("op", "result"),
    [
        ("embedding_bag %x[%ids] padding 3 : !x, !ids", "!x"),
        ("embedding_grad %x, %flat rows %n padding 3 : !x, tensor<?xi64>", "!sparse"),
        ("embedding_bag_grad %x, %ids rows %n padding 3 : !x, !ids", "!sparse"),
        ("embedding_bag_grad %x, %ids table(%x : !x) mode max padding 3 : !x, !ids", "!sparse"),
    ],
)
def test_the_padding_must_be_a_row_of_a_dynamic_table(build, op, result):
    types = "!x = tensor<?x2xf32> !ids = tensor<?x1xi64> !sparse = !graph.rsp<?x2xf32> "
    body = f"""%c0 = arith.constant 0 : index
    %n = tensor.dim %x, %c0 : !x
    %flat = tensor.collapse_shape %ids [[0, 1]] : !ids into tensor<?xi64>
    %y = graph.{op} -> {result}"""
    run = build(types + program({"x": "!x", "ids": "!ids"}, body, y=result), *NO_SYNC)
    with pytest.raises(Error, match="padding 3 is out of range for a table of 3 rows"):
        run(np.ones((3, 2), np.float32), np.zeros((3, 1), np.int64))
    run(np.ones((4, 2), np.float32), np.zeros((4, 1), np.int64))


@pytest.mark.parametrize(
    ("op", "name", "result"),
    [
        ("segment_sum", "segments", "tensor<?x2xf32>"),
        ("embedding_grad", "rows", "!graph.rsp<?x2xf32>"),
    ],
)
def test_a_negative_number_of_rows_is_named(build, op, name, result):
    arguments = {"x": "tensor<1x2xf32>", "ids": "tensor<1xi64>", "n": "index"}
    body = f"%y = graph.{op} %x, %ids {name} %n : tensor<1x2xf32>, tensor<1xi64> -> {result}"
    run = build(program(arguments, body, y=result))
    with pytest.raises(Error, match=f"{op}: {name} must not be negative, got -2"):
        run(np.ones((1, 2), np.float32), np.array([0]), -2)
