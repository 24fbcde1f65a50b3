"""Slices, concatenation, padding and reshapes."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.spelling import NO_SYNC, program, tensor

V, M, MASK = tensor(1, "f32"), tensor(2, "f32"), tensor(1, "i1")
KEEP = f"%kept = graph.boolean_mask %x[%mask] : {M}, {MASK} -> {M}"
SIZES = f"""%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%k = tensor.dim %kept, %c0 : {M}
%c = tensor.dim %kept, %c1 : {M}"""
WINDOW = {"offset": "index", "size": "index", "stride": "index"}
WINDOWS = [(0, 9, 1), (2, 3, 3), (8, 9, -1), (7, 3, -2), (4, 1, 2**62), (9, 0, 1), (-5, 0, 7)]
BAD_WINDOWS = [
    ((0, 10, 1), "10 elements do not fit in an axis of size 9"),
    ((0, -1, 1), "a size must not be negative, got -1"),
    ((3, 3, 3), "the slice reaches index 9, but the axis ends at 8"),
    ((-1, 2, 1), "the slice reaches index -1, but the axis starts at 0"),
    ((3, 3, -2), "the slice reaches index -1, but the axis starts at 0"),
    ((1, 2, 100), "the slice reaches index 101, but the axis ends at 8"),
    ((0, 5, 2**62), "the slice reaches index"),
    ((2**63 - 1, 2, 1), "the slice reaches index"),
    ((0, 2, 0), "a stride must not be 0"),
]


def positions(offset, size, stride):
    return np.array([offset + i * stride for i in range(size)], np.int64)


def survivors(rng, columns=4):
    """The first case fills the capacity with NaN, which later ones must not show."""
    yield np.full((600, columns), np.nan, np.float32), np.ones(600, bool)
    for kept in (0.02, 0, 1, 0.5):
        yield rng.standard_normal((600, columns), np.float32), rng.random(600) < kept


def test_a_slice_by_numbers_on_the_device(build, rng):
    body = (
        f"%y = tensor.extract_slice %x[%offset, 1][%size, 2][%stride, 2] : {M} to tensor<?x2xf32>"
    )
    run = build(program({"x": M, **WINDOW}, body, y="tensor<?x2xf32>"), *NO_SYNC)
    x = rng.standard_normal((9, 4), np.float32)
    for window, message in BAD_WINDOWS:
        with pytest.raises(Error, match=f"2:6: tensor.extract_slice: {message}"):
            run(x, *window)
    for window in WINDOWS:
        assert_same(run(x, *window)[0], x[positions(*window), 1::2])
    assert_same(run(x[:0], 0, 0, 1)[0], x[:0, 1::2])
    with pytest.raises(Error, match="the slice reaches index 3, but the axis ends at 2"):
        run(x[:, :3].copy(), 0, 1, 1)


@pytest.mark.parametrize(
    "kept", [KEEP, f"%kept = tensor.cast %x : {M} to {M}"], ids=["device", "host"]
)
def test_slices_by_sizes(build, rng, kept):
    body = f"""{kept}
    {SIZES}
    %most = arith.constant 5 : index
    %few = arith.minsi %k, %most : index
    %start = arith.subi %k, %few : index
    %last = arith.subi %k, %c1 : index
    %head = tensor.extract_slice %kept[0, 0][%few, %c][1, 1] : {M} to {M}
    %tail = tensor.extract_slice %kept[%start, 0][%few, %c][1, 1] : {M} to {M}
    %flip = tensor.extract_slice %kept[%last, 0][%k, %c][-1, 1] : {M} to {M}
    %column = tensor.extract_slice %kept[0, 2][%k, 1][1, 1] : {M} to {V}"""
    source = program({"x": M, "mask": MASK}, body, head=M, tail=M, flip=M, column=V)
    run = build(source, *NO_SYNC)
    for x, mask in [*survivors(rng), (np.zeros((0, 3), np.float32), np.zeros(0, bool))]:
        rows = x[mask] if kept == KEEP else x
        expected = rows[:5], rows[-5:], rows[::-1], rows[:, 2]
        for result, reference in zip(run(x, mask), expected, strict=True):
            assert_same(result, reference)


def test_a_fixed_stride_cannot_wrap_round_into_the_axis(build):
    body = f"%y = tensor.extract_slice %x[0][%n][{2**62}] : {V} to {V}"
    run, x = build(program({"x": V, "n": "index"}, body, y=V), *NO_SYNC), np.ones(5, np.float32)
    with pytest.raises(Error, match="the slice reaches index"):
        run(x, 5)
    assert_same(run(x, 1)[0], x[:1])


def test_a_failed_slice_stops_later_updates(build):
    body = f"""%kept = graph.boolean_mask %x[%mask] : {V}, {MASK} -> {V}
    %y = tensor.extract_slice %kept[0][2][1] : {V} to tensor<2xf32>
    graph.write %s, %y : !graph.state<2xf32>"""
    run = build(program({"x": V, "mask": MASK, "s": "!graph.state<2xf32>"}, body), *NO_SYNC)
    x, s = np.array([1, 2, 3], np.float32), np.zeros(2, np.float32)
    with pytest.raises(Error, match=r"3:10: .* 2 elements do not fit in an axis of size 1"):
        run(x, x > 2, s)
    assert not s.any()
    run(x, x > 1, s)
    assert_same(s, x[1:])


def test_a_slice_of_a_host_tensor_leaves_the_whole_for_others(build, rng):
    body = f"""%head = tensor.extract_slice %x[0][%n][1] : {V} to {V}
    %all = arith.negf %x : {V}"""
    run = build(program({"x": V + " {graph.host}", "n": "index"}, body, head=V, all=V), *NO_SYNC)
    x = rng.standard_normal(1000, np.float32)
    head, whole = run(x, 3)
    assert_same(head, x[:3])
    assert_same(whole, -x)


def test_insert_slice(build, rng):
    body = f"%y = tensor.insert_slice %u into %x[%offset, 1][%size, 1][%stride, 1] : {V} into {M}"
    run = build(program({"x": M, "u": V, **WINDOW}, body, y=M), *NO_SYNC)
    x = rng.standard_normal((9, 3), np.float32)
    for window, message in [*BAD_WINDOWS, ((0, 4, 1), "sizes must be equal")]:
        with pytest.raises(Error, match=f"2:6: tensor.insert_slice: {message}"):
            run(x, np.ones(3, np.float32), *window)
    for window in WINDOWS:
        u, expected = rng.standard_normal(window[1], np.float32), x.copy()
        expected[positions(*window), 1] = u
        assert_same(run(x, u, *window)[0], expected)


def test_insert(build):
    body = f"%y = tensor.insert %e into %x[%i, %j] : {M}"
    run = build(program({"x": M, "e": "f32", "i": "index", "j": "index"}, body, y=M), *NO_SYNC)
    x = np.zeros((2, 3), np.float32)
    with pytest.raises(Error, match=r"2:6: tensor.insert: index 3 is out of range"):
        run(x, 1.0, 0, 3)
    assert_same(run(x, 7.0, 1, 0)[0], np.array([[0, 0, 0], [7, 0, 0]], np.float32))


def test_survivors_are_inserted_and_padded(build, rng):
    body = f"""{KEEP}
    {SIZES}
    %n = tensor.dim %x, %c0 : {M}
    %gap = arith.subi %n, %k : index
    %fill = arith.constant -1.0 : f32
    %padded = tensor.pad %kept low[0, 1] high[%gap, 2] {{
    ^bb0(%i: index, %j: index):
      tensor.yield %fill : f32
    }} : {M} to {M}
    %inserted = tensor.insert_slice %kept into %x[%gap, 0][%k, %c][1, 1] : {M} into {M}"""
    run = build(program({"x": M, "mask": MASK}, body, padded=M, inserted=M), *NO_SYNC)
    for x, mask in survivors(rng):
        padded, inserted = run(x, mask)
        gap = len(x) - mask.sum()
        assert_same(padded, np.pad(x[mask], [(0, gap), (1, 2)], constant_values=-1))
        assert_same(inserted, np.concatenate([x[:gap], x[mask]]))


def test_padding_may_be_computed_or_negative(build):
    body = f"""%y = tensor.pad %x low[%low] high[%high] {{
    ^bb0(%i: index):
      %e = tensor.extract %edge[%i] : {V}
      tensor.yield %e : f32
    }} : {V} to {V}"""
    run = build(program({"x": V, "edge": V, "low": "index", "high": "index"}, body, y=V))
    x, edge = np.arange(1, 6, dtype=np.float32), np.array([8, 9], np.float32)
    with pytest.raises(Error, match="index 2 is out of range for an axis of size 2"):
        run(x, edge, 3, 0)
    with pytest.raises(Error, match="a size must not be negative, got -1"):
        run(x, edge, -3, -3)
    assert_same(run(x, edge, 2, 0)[0], np.concatenate([edge, x]))
    assert_same(run(x, edge, -1, -2)[0], x[1:3])
    assert_same(run(x[:0], edge, 1, 1)[0], edge)


@pytest.mark.parametrize(("count", "axis"), [(1, 0), (2, 0), (3, 1), (7, 0), (7, 1)])
def test_concat(build, rng, count, axis):
    arguments = {f"x{i}": M for i in range(count)}
    names, types = ", ".join(f"%{name}" for name in arguments), ", ".join(arguments.values())
    body = f"%y = tensor.concat dim({axis}) {names} : ({types}) -> {M}"
    run = build(program(arguments, body, y=M), *NO_SYNC)
    for other in (0, 1, 4, 5):
        for lengths in ([0] * count, *rng.choice([0, 1, 4, 259], (4, count))):
            shapes = [np.insert([other], axis, length) for length in lengths]
            parts = [rng.standard_normal(shape, np.float32) for shape in shapes]
            assert_same(run(*parts)[0], np.concatenate(parts, axis))
    if count > 1:
        with pytest.raises(Error, match=r"2:6: tensor.concat: sizes must be equal"):
            run(np.zeros((2, 2), np.float32), *parts[1:])


def test_concat_of_survivors(build, rng):
    body = f"""{KEEP}
    %rows = tensor.concat dim(0) %kept, %x, %kept : ({M}, {M}, {M}) -> {M}
    %columns = tensor.concat dim(1) %kept, %kept : ({M}, {M}) -> {M}"""
    run = build(program({"x": M, "mask": MASK}, body, rows=M, columns=M), *NO_SYNC)
    for x, mask in survivors(rng):
        rows, columns = run(x, mask)
        assert_same(rows, np.vstack([x[mask], x, x[mask]]))
        assert_same(columns, np.hstack([x[mask], x[mask]]))


def test_a_reshape_by_sizes_keeps_them_on_the_device(build, rng):
    body = f"""{KEEP}
    {SIZES}
    %shape = tensor.from_elements %c, %c1, %k : tensor<3xindex>
    %y = tensor.reshape %kept(%shape) : ({M}, tensor<3xindex>) -> tensor<?x1x?xf32>"""
    run = build(program({"x": M, "mask": MASK}, body, y="tensor<?x1x?xf32>"), *NO_SYNC)
    for x, mask in [*survivors(rng), *survivors(rng, 0)]:
        assert_same(run(x, mask)[0], x[mask].reshape(x.shape[1], 1, mask.sum()))


@pytest.mark.parametrize(("result", "syncs"), [("tensor<?x3xf32>", "0"), (M, "1")])
def test_a_reshape_by_a_tensor_of_sizes(build, rng, result, syncs):
    body = f"%y = tensor.reshape %x(%shape) : ({V}, tensor<2xi32>) -> {result}"
    run = build(
        program({"x": V, "shape": "tensor<2xi32>"}, body, y=result), "--max-host-syncs", syncs
    )
    for count, shape in [(12, [5, 3]), (13, [4, 3]), (12, [-4, -3]), (0, [4, 3])]:
        with pytest.raises(Error, match=r"2:6: tensor.reshape: "):
            run(np.zeros(count, np.float32), np.array(shape, np.int32))
    for rows in (4, 0, 1000):
        x = rng.standard_normal(3 * rows, np.float32)
        assert_same(run(x, np.array([rows, 3], np.int32))[0], x.reshape(rows, 3))


def test_a_reshape_to_a_constant_shape(build):
    body = """%shape = arith.constant dense<[2, 3]> : tensor<2xi64>
    %y = tensor.reshape %x(%shape) : (tensor<3x2xf32>, tensor<2xi64>) -> tensor<2x3xf32>"""
    run = build(program({"x": "tensor<3x2xf32>"}, body, y="tensor<2x3xf32>"), *NO_SYNC)
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    assert_same(run(x)[0], x.reshape(2, 3))


def test_one_element_of_an_empty_axis(build):
    run = build("""
    func.func @f(%x: tensor<?xi64>) -> tensor<i64> {
      %0 = tensor.extract_slice %x[0] [1] [1] : tensor<?xi64> to tensor<i64>
      return %0 : tensor<i64>
    }""")
    with pytest.raises(Error, match="the axis must not be empty"):
        run(np.arange(0))
