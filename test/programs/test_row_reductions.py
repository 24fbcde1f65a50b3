"""Softmax, layer norm and arg-reductions."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_close, assert_same
from support.elements import ELEMENTS
from support.references import softmax
from support.spelling import NO_SYNC, program, state, tensor

# Around each width at which a row gets more threads, leaves the registers or is split.
LENGTHS = [1, 3, 4, 33, 64, 256, 260, 2048, 2052, 4097, 9000, 33_001]
V, M, MASK = tensor(1, "f32"), tensor(2, "f32"), tensor(1, "i1")


def layer_norm(x, axis=-1, epsilon=1e-5):
    x, axes = x.astype(np.float64), tuple(range(axis % x.ndim, x.ndim))
    if x.size == 0:
        return x
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def plain_layer_norm(element):
    rows = tensor(2, element)
    return program({"x": rows}, f"%y = graph.layer_norm %x : {rows} -> {rows}", y=rows)


@pytest.mark.parametrize("axis", [-1, 1])
def test_layer_norm(build, rng, axis):
    rows, parameter = tensor(3, "f32"), tensor(3 - axis % 3, "f32")
    body = f"""%y = graph.layer_norm %x weight(%w : {parameter}) bias(%b : {parameter})
        axis {axis} epsilon 0.25 : {rows} -> {rows}"""
    run = build(program({"x": rows, "w": parameter, "b": parameter}, body, y=rows), *NO_SYNC)
    for shape in [(0, 2, 4), (2, 3, 0), *((2, 3, length) for length in LENGTHS)]:
        x, w, b = (rng.standard_normal(s, np.float32) for s in (shape, shape[axis:], shape[axis:]))
        assert_close(run(x, w, b)[0], layer_norm(x, axis, 0.25) * w + b)
    with pytest.raises(Error, match=r"2:6: graph.layer_norm: sizes must be equal"):
        run(x, w, b[1:])


def test_layer_norm_of_a_large_mean_and_of_special_rows(build, rng):
    run = build(plain_layer_norm("f32"), *NO_SYNC)
    x = rng.standard_normal((5, 3000), np.float32) + np.float32(1e6)
    x[1], x[2], x[3, 7], x[4, 9] = 123456.789, -0.0, np.nan, np.inf
    with np.errstate(invalid="ignore"):
        assert_close(run(x)[0], layer_norm(x), 1e-4)


def test_layer_norm_of_a_large_mean_in_f16(build):
    x = np.full((1, 3000), 1001, np.float16)
    x[0, 0] = 1001.5
    y = build(plain_layer_norm("f16"), *NO_SYNC)(x)[0]
    np.testing.assert_allclose(y.astype(np.float64), layer_norm(x), rtol=2**-10)


@pytest.mark.parametrize(("element", "step"), [("f16", 2**-10), ("bf16", 2**-7)])
def test_narrow_floats_accumulate_in_f32(build, rng, element, step):
    rows, row, one = (tensor(rank, element) for rank in (2, 1, 0))
    body = f"""%normal = graph.layer_norm %x : {rows} -> {rows}
    %shares = linalg.softmax dimension(1) ins(%x : {rows}) outs(%x : {rows}) -> {rows}
    %sums = linalg.reduce {{ arith.addf }} ins(%x : {rows}) outs(%zeros : {row}) dimensions = [1]
    %zero = tensor.empty() : {one}
    %sum = linalg.reduce {{ arith.addf }} ins(%x : {rows}) outs(%zero : {one})
        dimensions = [0, 1]"""
    results = {"normal": rows, "shares": rows, "sums": row, "sum": one}
    run = build(program({"x": rows, "zeros": row}, body, **results), *NO_SYNC)
    narrow = (1 + rng.random((3, 6000))).astype(ELEMENTS[element])
    x = narrow.astype(np.float64)
    expected = layer_norm(x), softmax(x, 1), x.sum(1), x.sum()
    for result, reference in zip(run(narrow, np.zeros(3, narrow.dtype)), expected, strict=True):
        np.testing.assert_allclose(result.astype(np.float64), reference, rtol=step, atol=1e-6)


def test_softmax_names_itself_and_spreads_nan_within_a_row(build):
    body = f"%y = linalg.softmax dimension(1) ins(%x : {M}) outs(%room : {M}) -> {M}"
    run = build(program({"x": M, "room": M}, body, y=M), *NO_SYNC)
    x = np.array([[0, np.nan], [-np.inf, -np.inf], [-np.inf, -3e38], [1e30, 1e30]], np.float32)
    with pytest.raises(Error, match=r"2:6: linalg.softmax: sizes must be equal"):
        run(x, x[1:])
    assert_close(run(x, x)[0], [[np.nan, np.nan], [np.nan, np.nan], [0, 1], [0.5, 0.5]])


def arg_reductions(rank, element, axis):
    source, result = tensor(rank, element), tensor(0 if axis is None else rank - 1, "i64")
    rest = f"%x {'' if axis is None else f'axis {axis}'} : {source} -> {result}"
    body = f"%largest = graph.argmax {rest}\n%smallest = graph.argmin {rest}"
    return program({"x": source}, body, largest=result, smallest=result)


def assert_arg_reductions(run, x, axis):
    largest, smallest = run(x)
    assert_same(largest, x.argmax(axis))
    assert_same(smallest, x.argmin(axis))


@pytest.mark.parametrize("axis", [-1, 1, None])
def test_argmax_and_argmin(build, rng, axis):
    run = build(arg_reductions(3, "f32", axis), *NO_SYNC)
    for length in LENGTHS:
        shape = (3, length, 5) if axis == 1 else (3, 5, length)
        assert_arg_reductions(run, rng.standard_normal(shape, np.float32), axis)
        for choices in ([0, -0.0], [-np.inf], [np.inf], range(50), [*range(300), np.inf, np.nan]):
            assert_arg_reductions(run, rng.choice(choices, shape).astype(np.float32), axis)
    with pytest.raises(Error, match=r"2:12: graph.argmax: the axis must not be empty"):
        run(np.zeros((2, 0, 0), np.float32))
    if axis is not None:
        assert_arg_reductions(run, np.zeros((0, 2, 2), np.float32), axis)


@pytest.mark.parametrize("element", ["i1", "i8", "ui8", "i64", "f16"])
def test_arg_reductions_of_other_elements(build, rng, element):
    run = build(arg_reductions(2, element, 1), *NO_SYNC)
    for reach in (2, 2**63 if element == "i64" else 200):
        x = rng.integers(-reach, reach, (40, 70)).astype(ELEMENTS[element])
        assert_arg_reductions(run, x, 1)


def test_rows_of_a_length_on_the_device(build, rng):
    body = f"""%kept = graph.boolean_mask %x[%mask] : {V}, {MASK} -> {V}
    %best = graph.argmax %kept : {V} -> tensor<i64>
    %normal = graph.layer_norm %kept : {V} -> {V}
    %shares = linalg.softmax dimension(0) ins(%kept : {V}) outs(%kept : {V}) -> {V}
    graph.write %s, %best : {state(0, "i64")}"""
    arguments = {"x": V, "mask": MASK, "s": state(0, "i64")}
    run = build(program(arguments, body, normal=V, shares=V), *NO_SYNC)
    x, s = rng.standard_normal(300_000, np.float32), np.array(-1)
    with pytest.raises(Error, match=r"3:13: graph.argmax: the axis must not be empty"):
        run(x, x > 99, s)
    assert s == -1
    run(x + np.nan, x < 99, s)
    for mask in (x < -3.5, x < 1, x == x[5]):
        normal, shares = run(x, mask, s)
        assert s == x[mask].argmax()
        assert_close(normal, layer_norm(x[mask]), 1e-4)
        assert_close(shares, softmax(x[mask], 0))
