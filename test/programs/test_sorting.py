"""sort, argsort, topk and searchsorted."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS, assert_identical
from support.ordering import ORDERABLE, Masked, hard_values, stable_order, wide
from support.spelling import NO_SYNC, program, tensor

# Around each length at which a device changes its method.
ROW_SHAPES = [(0, 5), (3, 0), (1, 1), (300, 32), (130, 33), (9, 256), (9, 257), (3, 2048)]
ROW_SHAPES += [(3, 2049), (1, 2049), (2, 4097), (2, 16384), (1, 50_000)]


def sort_line(element, rank, options="", k=None):
    x, order = tensor(rank, element), tensor(rank, "i64")
    op = f"graph.topk %x, %{k}" if k else "graph.sort %x"
    return f"%values, %order = {op} {options} : {x} -> {x}, {order}"


def sorting(element, rank, options="", k=None):
    arguments = {"x": tensor(rank, element)} | ({k: "index"} if k else {})
    body = sort_line(element, rank, options, k)
    return program(arguments, body, values=tensor(rank, element), order=tensor(rank, "i64"))


def check_sorted(results, x, axis=-1, descending=False, k=None):
    order = stable_order(x, axis, descending)
    order = order if k is None else np.take(order, np.arange(k), axis)
    assert_same(results[1], order)
    assert_identical(results[0], np.take_along_axis(x, order, axis))


@pytest.mark.parametrize("element", ORDERABLE)
def test_every_type_in_both_directions(build, rng, element):
    x, order = tensor(2, element), tensor(2, "i64")
    body = f"""{sort_line(element, 2)}
        %down = graph.argsort %x descending : {x} -> {order}"""
    run = build(program({"x": x}, body, values=x, order=order, down=order), *NO_SYNC)
    for shape in ROW_SHAPES if element in ("f32", "i64") else [(20, 20), (2, 2500), (1, 2500)]:
        data = hard_values(rng, element, shape)
        results = run(data)
        check_sorted(results, data)
        assert_same(results[2], stable_order(data, -1, descending=True))


@pytest.mark.parametrize("axis", [0, -2])
def test_sort_and_topk_along_another_axis(build, rng, axis):
    sort = build(sorting("f32", 3, f"axis {axis} descending"), *NO_SYNC)
    topk = build(sorting("f32", 3, f"axis {axis} smallest", "k"), *NO_SYNC)
    for shape in [(40, 50, 4), (2, 2, 0), (0, 0, 3), (5, 7, 3)]:
        x, k = hard_values(rng, "f32", shape), shape[axis] // 2
        check_sorted(sort(x), x, axis, descending=True)
        check_sorted(topk(x, np.int64(k)), x, axis, k=k)


def test_equal_elements_keep_their_order(build):
    sort, topk = build(sorting("f32", 2, "descending")), build(sorting("f32", 2, "", "k"))
    for shape in [(5, 7), (2, 20_000), (1, 60_000)]:
        x = np.full(shape, 2.5, np.float32)
        check_sorted(sort(x), x)
        check_sorted(topk(x, np.int64(shape[1] // 3)), x, k=shape[1] // 3)


@pytest.mark.parametrize("element", ["f32", "i64", "bf16", "ui8"])
def test_topk(build, rng, element):
    run = build(sorting(element, 2, "", "k"), *NO_SYNC)
    for shape in ROW_SHAPES if element in ("f32", "i64") else [(20, 20), (2, 2500)]:
        x = hard_values(rng, element, shape)
        for k in {min(k, shape[1]) for k in (0, 1, 256, 257, 2049, shape[1])}:
            check_sorted(run(x, np.int64(k)), x, descending=True, k=k)


def test_topk_with_a_constant_k_has_a_static_size(build, rng):
    values, order = "tensor<?x3xf32>", "tensor<?x3xi64>"
    body = f"""%k = arith.constant 3 : index
        %values, %order = graph.topk %x, %k : tensor<?x?xf32> -> {values}, {order}"""
    run = build(program({"x": tensor(2, "f32")}, body, values=values, order=order), *NO_SYNC)
    for length in (3, 64):
        x = hard_values(rng, "f32", (100, length))
        check_sorted(run(x), x, descending=True, k=3)
    with pytest.raises(Error, match=r"graph.topk: k is 3, but the axis has only 2 elements"):
        run(np.zeros((4, 2), np.float32))


def test_a_bad_k_fails_before_a_later_update(build):
    body = f"""{sort_line("f32", 1, "", "k")}
        graph.write %state, %x : !graph.state<?xf32>"""
    arguments = {"x": tensor(1, "f32"), "k": "index", "state": "!graph.state<?xf32>"}
    run = build(program(arguments, body, values=tensor(1, "f32")), *NO_SYNC)
    x, state = np.float32([1, 3, 2]), np.zeros(3, np.float32)
    for k, message in [
        (4, "k is 4, but the axis has only 3"),
        (-1, "k must not be negative, got -1"),
    ]:
        with pytest.raises(Error, match=rf":2:\d+: graph.topk: {message}"):
            run(x, np.int64(k), state)
        assert not state.any()
    assert_same(run(x, np.int64(2), state)[0], np.float32([3, 2]))
    assert_same(state, x)


@pytest.mark.parametrize(("rank", "axis"), [(1, 0), (2, 0), (2, 1)])
def test_sizes_on_the_device(build, rng, rank, axis):
    x, order = tensor(rank, "f32"), tensor(rank, "i64")
    body = f"""{sort_line("f32", rank, f"axis {axis}")}
        %top, %where = graph.topk %x, %k axis {axis} : {x} -> {x}, {order}"""
    masked = Masked(build, x, {"k": "index"}, body, values=x, order=order, top=x, where=order)
    shape = (20_000, 3)[:rank]
    for kept, run in masked.cases(rng, hard_values(rng, "f32", shape)):
        k = kept.shape[axis] // 2
        results = run(np.int64(k))
        check_sorted(results, kept, axis)
        check_sorted(results[2:], kept, axis, descending=True, k=k)


def test_ids_with_a_known_bound(build, rng):
    ids = tensor(1, "i64")
    body = f"""%ranks = graph.argsort %x : {tensor(1, "f32")} -> {ids}
        %ids = graph.take %ranks[%picks] : {ids}, {ids} -> {ids}
        %up, %a = graph.sort %ids : {ids} -> {ids}, {ids}
        %down, %b = graph.sort %ids descending : {ids} -> {ids}, {ids}
        %top, %c = graph.topk %ids, %k : {ids} -> {ids}, {ids}"""
    results = dict.fromkeys(["up", "a", "down", "b", "top", "c"], ids)
    arguments = {"x": tensor(1, "f32"), "picks": ids, "k": "index"}
    run = build(program(arguments, body, **results), *NO_SYNC)
    for bound in (1, 2, 512, 513):
        for count in (40, 3000, 50_000):
            x, picks = rng.random(bound, np.float32), rng.integers(0, bound, count)
            got, expected = run(x, picks, np.int64(30)), stable_order(x)[picks]
            check_sorted(got, expected)
            check_sorted(got[2:], expected, descending=True)
            check_sorted(got[4:], expected, descending=True, k=30)


def searches(element, rank, value_rank):
    types = f"{tensor(rank, element)}, {tensor(value_rank, element)} -> {tensor(value_rank, 'i64')}"
    return f"""%left = graph.searchsorted %x, %v : {types}
        %right = graph.searchsorted %x, %v right : {types}"""


def searching(element, rank, value_rank):
    arguments = {"x": tensor(rank, element), "v": tensor(value_rank, element)}
    results = dict.fromkeys(["left", "right"], tensor(value_rank, "i64"))
    return program(arguments, searches(element, rank, value_rank), **results)


def ascending(x):
    return np.take_along_axis(x, stable_order(x), -1)


def check_searched(results, x, values):
    for result, side in zip(results, ("left", "right"), strict=True):
        assert_same(result, np.asarray(np.searchsorted(wide(x), wide(values), side), np.int64))


@pytest.mark.parametrize(
    ("element", "shape"),
    [("f32", (7, 30)), ("f64", ()), ("bf16", (99,)), ("i64", (99,)), ("ui8", (99,)), ("i1", (9,))],
)
def test_searchsorted(build, rng, element, shape):
    run = build(searching(element, 1, len(shape)), *NO_SYNC)
    for length in (0, 1, 2, 3, 64, 65, 1000):
        x, values = ascending(hard_values(rng, element, length)), hard_values(rng, element, shape)
        check_searched(run(x, values), x, values)


def test_searchsorted_in_a_sequence_for_each_row(build, rng):
    run = build(searching("f32", 2, 2), *NO_SYNC)
    for rows, length, count in [(5, 40, 30), (3, 0, 4), (2, 9, 0), (0, 3, 3)]:
        x = ascending(hard_values(rng, "f32", (rows, length)))
        values = hard_values(rng, "f32", (rows, count))
        left, right = run(x, values)
        assert left.shape == right.shape == values.shape
        for row in range(rows):
            check_searched((left[row], right[row]), x[row], values[row])
    with pytest.raises(Error, match=r"graph.searchsorted: sizes must be equal"):
        run(np.zeros((2, 3), np.float32), np.zeros((3, 3), np.float32))


def test_searchsorted_in_a_sequence_that_does_not_ascend(build, rng):
    x = rng.integers(0, 100, 37).astype(ELEMENTS["i64"])
    for result in build(searching("i64", 1, 1), *NO_SYNC)(x, np.arange(100)):
        assert ((result >= 0) & (result <= len(x))).all()


def test_searchsorted_with_a_length_on_the_device(build, rng):
    x, found = tensor(1, "f32"), tensor(1, "i64")
    masked = Masked(build, x, {"v": x}, searches("f32", 1, 1), left=found, right=found)
    values = hard_values(rng, "f32", 200)
    for kept, run in masked.cases(rng, ascending(hard_values(rng, "f32", 5000))):
        check_searched(run(values), kept, values)
