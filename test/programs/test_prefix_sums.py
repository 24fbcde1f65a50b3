"""cumsum and repeat_interleave."""

import numpy as np
import pytest

from sluice import CompileError, Error
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS, assert_identical, small_integers
from support.ordering import Masked, hard_values
from support.spelling import NO_SYNC, program, tensor


def cumsum_line(element, rank, axis, result=None):
    types = f"{tensor(rank, element)} -> {tensor(rank, result or element)}"
    return f"%sums = graph.cumsum %x axis {axis} : {types}"


def cumsum(element, rank, axis, result=None):
    body = cumsum_line(element, rank, axis, result)
    return program({"x": tensor(rank, element)}, body, sums=tensor(rank, result or element))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_cumsum_along_each_axis(build, rng, axis):
    run = build(cumsum("f32", 3, axis), *NO_SYNC)
    for length in (0, 1, 15, 16, 17, 2048, 2049, 16_384, 16_385):
        for others in [(1, 1), (3, 4), (0, 2), (2, 0)]:
            x = np.ascontiguousarray(np.moveaxis(small_integers(rng, (length, *others)), 0, axis))
            assert_same(run(x)[0], np.cumsum(x, axis))


def test_cumsum_down_a_few_static_rows(build, rng):
    type_ = "tensor<3x?xf64>"
    body = f"%sums = graph.cumsum %x axis 0 : {type_} -> {type_}"
    x = rng.standard_normal((3, 100))
    assert_same(build(program({"x": type_}, body, sums=type_), *NO_SYNC)(x)[0], np.cumsum(x, 0))


@pytest.mark.parametrize(
    ("element", "result", "axis"),
    [
        ("i1", "i64", 1),
        ("i8", "i32", 0),
        ("ui8", "i64", 1),
        ("i32", "i64", 0),
        ("i32", "i32", 1),
        ("i64", "i64", 1),
    ],
)
def test_cumsum_of_integers_wraps(build, rng, element, result, axis):
    x = hard_values(rng, element, (40, 300))
    sums = build(cumsum(element, 2, axis, result), *NO_SYNC)(x)[0]
    assert_same(sums, np.cumsum(x, axis, ELEMENTS[result]))


@pytest.mark.parametrize(("element", "axis"), [("f16", 0), ("bf16", 1)])
def test_cumsum_of_narrow_floats_is_taken_in_f32(build, element, axis):
    x = np.ones((5000, 2) if axis == 0 else (2, 5000), ELEMENTS[element])
    expected = np.cumsum(x.astype(np.float32), axis).astype(x.dtype)
    assert_identical(build(cumsum(element, 2, axis), *NO_SYNC)(x)[0], expected)


@pytest.mark.parametrize("axis", [0, -1])
def test_cumsum_keeps_nan_and_infinity_to_what_follows_them(build, rng, axis):
    x = small_integers(rng, (50, 2, 3000))
    x[7, 0, 2500], x[20, 1, 2999] = np.nan, np.inf
    assert_same(build(cumsum("f32", 3, axis), *NO_SYNC)(x)[0], np.cumsum(x, axis))


def test_float_sums_repeat_bit_for_bit(build):
    run = build(cumsum("f32", 3, -1), *NO_SYNC)
    x = np.sin(np.arange(600_000, dtype=np.float32)).reshape(1, 2, -1)
    first = run(x)[0].copy()
    assert_close(first, np.cumsum(x, -1, np.float64), 1e-3)
    for _ in range(10):
        assert_same(run(x)[0], first)


@pytest.mark.parametrize(("rank", "axis"), [(1, 0), (2, 0), (2, 1)])
def test_cumsum_with_sizes_on_the_device(build, rng, rank, axis):
    type_ = tensor(rank, "f32")
    masked = Masked(build, type_, {}, cumsum_line("f32", rank, axis), sums=type_)
    for kept, run in masked.cases(rng, small_integers(rng, (20_000, 3)[:rank])):
        assert_same(run()[0], np.cumsum(kept, axis))


MATRIX = tensor(2, "f32")


def repeat_lines(counts, axis=0):
    return f"""%0 = graph.repeat_interleave %x, %counts axis {axis} : {MATRIX}, {counts} -> {MATRIX}
        %most = arith.constant 100000 : index
        %y = graph.assume_bound %0 axis {axis} at_most %most : {MATRIX}"""


def repeating(counts, axis=0):
    return program({"x": MATRIX, "counts": counts}, repeat_lines(counts, axis), y=MATRIX)


@pytest.mark.parametrize(("axis", "index"), [(0, "i64"), (-1, "i32")])
def test_repeat_each_slice_by_its_own_count(build, rng, axis, index):
    run = build(repeating(tensor(1, index), axis), *NO_SYNC)
    for counts in [[], [0], [3], [0, 0, 0], [2, 0, 1], [0, 99_999, 1], rng.integers(0, 5, 3000)]:
        x = rng.random((len(counts), 3) if axis == 0 else (3, len(counts)), np.float32)
        counts = np.array(counts, ELEMENTS[index])
        assert_same(run(x, counts)[0], np.repeat(x, counts, axis))


@pytest.mark.parametrize(
    ("type_", "shape"), [("index", ()), ("tensor<i64>", ()), ("tensor<?xi64>", (1,))]
)
def test_repeat_all_slices_by_one_count(build, rng, type_, shape):
    run = build(repeating(type_), *NO_SYNC)
    for rows, count in [(5, 3), (5, 0), (0, 7), (1, 100_000), (4, 1)]:
        x = rng.random((rows, 2), np.float32)
        assert_same(run(x, np.full(shape, count))[0], np.repeat(x, count, 0))


def test_a_constant_count_needs_no_promise(build, rng):
    body = f"""%two = arith.constant 2 : index
        %y = graph.repeat_interleave %x, %two : {MATRIX}, index -> {MATRIX}"""
    masked = Masked(build, MATRIX, {}, body, y=MATRIX)
    for kept, run in masked.cases(rng, rng.random((5000, 4), np.float32)):
        assert_same(run()[0], np.repeat(kept, 2, 0))


@pytest.mark.parametrize(("type_", "counts"), [("index", 4), ("tensor<?xi64>", [2, 0, 300])])
def test_counts_with_no_promise_cost_one_sync(build, rng, type_, counts):
    body = f"%y = graph.repeat_interleave %x, %counts : {MATRIX}, {type_} -> {MATRIX}"
    source = program({"x": MATRIX, "counts": type_}, body, y=MATRIX)
    with pytest.raises(CompileError, match="no input size bounds it"):
        build(source, *NO_SYNC)
    run, x = build(source, "--max-host-syncs", "1"), rng.random((3, 2), np.float32)
    with pytest.raises(Error, match="a count must not be negative"):
        run(x, np.array(-np.array(counts)))
    assert_same(run(x, np.array(counts))[0], np.repeat(x, counts, 0))


def test_repeat_with_sizes_on_the_device(build, rng):
    counts = tensor(1, "i64")
    body = f"""%counts = graph.boolean_mask %every[%mask] : {counts}, tensor<?xi1> -> {counts}
        {repeat_lines(counts)}"""
    masked = Masked(build, MATRIX, {"every": counts}, body, y=MATRIX, counts=counts)
    for kept, run in masked.cases(rng, rng.random((20_000, 2), np.float32)):
        repeated, given = run(rng.integers(0, 4, 20_000))
        assert_same(repeated, np.repeat(kept, given, 0))


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ([1, -2, 1], r":2:\d+: graph.repeat_interleave: a count must not be negative, got -2"),
        ([2**62, 2**62, 2**62], rf"a count must be at most {2**63 // 3}, got {2**62}"),
        ([1, 1], "needs one count, or one for each of the 3 slices, got 2"),
        ([], "needs one count, or one for each of the 3 slices, got 0"),
        ([1, 100_000, 0], r":4:\d+: graph.assume_bound: .*100001"),
    ],
)
def test_bad_counts_fail_before_a_later_update(build, counts, message):
    state = "!graph.state<?x?xf32>"
    body = f"{repeat_lines(tensor(1, 'i64'))}\ngraph.write %state, %x : {state}"
    arguments = {"x": MATRIX, "counts": tensor(1, "i64"), "state": state}
    run = build(program(arguments, body, y=MATRIX), *NO_SYNC)
    x, stored = np.float32([[1], [2], [3]]), np.zeros((3, 1), np.float32)
    with pytest.raises(Error, match=message):
        run(x, np.array(counts, np.int64), stored)
    assert not stored.any()
    assert_same(run(x, np.array([0, 2, 1]), stored)[0], x[[1, 1, 2]])
    assert_same(stored, x)


def test_a_total_spares_the_sync_and_is_checked(build):
    ids = tensor(1, "i64")
    body = f"""%c0 = arith.constant 0 : index
        %n = tensor.dim %like, %c0 : {ids}
        %y, %starts = graph.repeat_interleave %x, %counts total %n
            : {ids}, {ids} -> {ids} offsets({ids})"""
    source = program({"x": ids, "counts": ids, "like": ids}, body, y=ids, starts=ids)
    run, x, counts = build(source, *NO_SYNC), np.arange(5, 9), np.array([2, 0, 3, 0])
    y, starts = run(x, counts, np.arange(5))
    assert_same(y, x.repeat(counts))
    assert_same(starts, np.cumsum([0, *counts]))
    with pytest.raises(Error, match="the counts add up to 5, but the total is given as 9"):
        run(x, counts, np.arange(9))
