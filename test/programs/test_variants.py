"""Generated kernels, at sizes on both sides of each switch between their GPU variants."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS, small_integers
from support.references import softmax
from support.running import Context, compile_text
from support.spelling import NO_SYNC, program, state, tensor

# A row gets more threads, leaves shared memory or the registers, or takes rounds or a cluster.
WIDTHS = [0, 1, 2, 7, 8, 17, 20, 21, 41, 64, 161, 319, 321, 520, 776, 2049, 8192, 8196, 16384]
WIDTHS += [16395, 40_001]


def shapes():
    """Short rows fill several blocks, of which the last is partial."""
    return [(0, 17), *((3 + 20_000 // (width + 2), width) for width in WIDTHS)]


def sized(width, element):
    return f"tensor<?x{width}x{element}>"


def scaled_by_row_sums(element, width="?"):
    """Has a store in each of two lane loops, a value of the row and one of the column."""
    rows, row, column = sized(width, element), tensor(1, element), f"tensor<{width}x{element}>"
    kind = "f" if "f" in element else "i"
    body = f"""%columns = linalg.broadcast ins(%w : {column}) outs(%x : {rows}) dimensions = [0]
    %shifted = arith.add{kind} %x, %columns : {rows}
    %sums = linalg.reduce {{ arith.add{kind} }} ins(%shifted : {rows}) outs(%zeros : {row})
        dimensions = [1]
    %spread = linalg.broadcast ins(%sums : {row}) outs(%x : {rows}) dimensions = [1]
    %y = arith.mul{kind} %x, %spread : {rows}"""
    return program({"x": rows, "w": column, "zeros": row}, body, shifted=rows, sums=row, y=rows)


def check_scaled_by_row_sums(run, rng, shape, dtype):
    x, w = small_integers(rng, shape, dtype), small_integers(rng, shape[1], dtype)
    sums = (x + w).astype(np.float64).sum(1).astype(np.int64).astype(dtype)
    results = run(x, w, np.zeros(len(x), dtype))
    for actual, expected in zip(results, (x + w, sums, x * sums[:, None]), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("element", ["i8", "bf16", "f32", "f64"])
def test_rows_of_any_width(build, rng, element):
    run = build(scaled_by_row_sums(element), *NO_SYNC)
    for shape in shapes():
        check_scaled_by_row_sums(run, rng, shape, ELEMENTS[element])


@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_large_rows(build, rng, element):
    """Many rows move to shared memory, and rows too long for it to a cluster, which has no room
    for the longest either. The last shape's graph must not keep the clusters."""
    run = build(scaled_by_row_sums(element), *NO_SYNC)
    for shape in [(4201, 1000), (2, 1_000_003), (66, 60_003), (11, 33)]:
        check_scaled_by_row_sums(run, rng, shape, ELEMENTS[element])


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_each_architecture_of_a_program_has_its_own_variants(device, rng):
    """Any GPU before sm_120 takes the first, which has no clusters."""
    content = compile_text(scaled_by_row_sums("f32"), "--target", "sm_80,sm_120")
    for shape in [(2, 100_003), (11, 33)]:
        check_scaled_by_row_sums(Context(content, device).run, rng, shape, np.float32)


@pytest.mark.parametrize("width", [17, 64, 1001])
def test_rows_of_a_fixed_width(build, rng, width):
    run = build(scaled_by_row_sums("f32", width), *NO_SYNC)
    for count in (0, 1, 300):
        check_scaled_by_row_sums(run, rng, (count, width), np.float32)


def test_gathered_rows_are_aligned_unlike_the_results(build, rng):
    rows, ids = tensor(2, "f32"), tensor(1, "i64")
    body = f"""%taken = graph.take %x[%ids] : {rows}, {ids} -> {rows}
    %y = linalg.softmax dimension(1) ins(%taken : {rows}) outs(%taken : {rows}) -> {rows}
    %others = graph.take %y[%order] : {rows}, {ids} -> {rows}"""
    run = build(program({"x": rows, "ids": ids, "order": ids}, body, others=rows), *NO_SYNC)
    for width in WIDTHS[1:]:
        x = rng.standard_normal((9, width), np.float32)
        chosen, order = rng.integers(0, 9, 6), rng.integers(0, 6, 5)
        np.testing.assert_allclose(run(x, chosen, order)[0], softmax(x[chosen], 1)[order], 2e-5)
    with pytest.raises(Error, match="index 9 is out of range"):
        run(x, np.full(6, 9), order)


@pytest.mark.parametrize("element", ["i1", "f16", "f32", "complex<f32>"])
def test_vectors_that_cross_the_ends_of_rows(build, rng, element):
    cube, plane = tensor(3, element), tensor(2, element)
    body = f"%y = linalg.broadcast ins(%x : {plane}) outs(%room : {cube}) dimensions = [1]"
    run = build(program({"x": plane, "room": cube}, body, y=cube), *NO_SYNC)
    for shape in [(5, 1, 1), (40, 2, 1), (9, 1, 3), (7, 3, 8), (31, 5, 17), (3, 0, 5)]:
        x = small_integers(rng, shape[::2], ELEMENTS[element])
        assert_same(run(x, np.zeros(shape, x.dtype))[0], np.broadcast_to(x[:, None], shape))


@pytest.mark.parametrize(
    ("element", "order"),
    [
        ("i1", (1, 0)),
        ("bf16", (1, 0)),
        ("complex<f64>", (1, 0)),
        ("f32", (0, 2, 1)),
        ("f32", (2, 1, 0)),
        ("f64", (0, 3, 1, 2)),
    ],
)
def test_transposes(build, rng, element, order):
    type_ = tensor(len(order), element)
    body = f"%y = linalg.transpose ins(%x : {type_}) outs(%room : {type_}) permutation = {[*order]}"
    run = build(program({"x": type_, "room": type_}, body, y=type_), *NO_SYNC)
    planes = [(0, 5), (5, 0), (1, 1), (3, 3), (64, 64), (65, 130), (3, 5000), (5000, 3), (17, 300)]
    planes += [(300, 12), (40, 40)]
    for plane in planes:
        x = small_integers(rng, (*(3, 2)[: len(order) - 2], *plane), ELEMENTS[element])
        expected = x.transpose(order)
        assert_same(run(x, np.zeros(expected.shape, x.dtype))[0], expected)


def test_a_transpose_within_other_work(build, rng):
    matrix = tensor(2, "f32")
    body = f"""%t = linalg.transpose ins(%x : {matrix}) outs(%z : {matrix}) permutation = [1, 0]
    %y = arith.subf %t, %z : {matrix}"""
    run = build(program({"x": matrix, "z": matrix}, body, y=matrix), *NO_SYNC)
    x, z = small_integers(rng, (70, 131)), small_integers(rng, (131, 70))
    assert_same(run(x, z)[0], x.T - z)


def test_errands_run_in_order_even_if_their_kernel_is_empty(build):
    row, one = tensor(1, "f32"), tensor(0, "f32")
    body = f"""%y = arith.addf %x, %x : {row}
    %square = arith.mulf %a, %a : f32
    graph.write %s, %b : {state(0, "f32")}
    %held = tensor.from_elements %square, %a : tensor<2xf32>
    %again = arith.addf %held, %held : tensor<2xf32>"""
    arguments = {"x": row, "a": "f32", "b": one, "s": state(0, "f32")}
    run = build(program(arguments, body, y=row, square="f32", again="tensor<2xf32>"), *NO_SYNC)
    for length in (0, 5, 100_000):
        x, kept = np.ones(length, np.float32), np.zeros((), np.float32)
        y, square, again = run(x, 3.0, np.array(7, np.float32), kept)
        assert_same(y, 2 * x)
        assert (square, list(again), kept) == (9, [18, 6], 7)


def test_ids_are_checked_even_if_their_rows_are_empty(build):
    rows, ids = tensor(2, "f32"), tensor(1, "i64")
    body = f"%y = graph.take %x[%ids] : {rows}, {ids} -> {rows}"
    run = build(program({"x": rows, "ids": ids}, body, y=rows), *NO_SYNC)
    for width, position in [(0, 2999), (1, 0), (64, 1500)]:
        chosen = np.zeros(3000, np.int64)
        chosen[position] = 4
        with pytest.raises(Error, match="index 4 is out of range"):
            run(np.zeros((4, width), np.float32), chosen)


def test_column_sums(build, rng):
    matrix, row = tensor(2, "f32"), tensor(1, "f32")
    body = f"""%y = linalg.reduce {{ arith.addf }} ins(%x : {matrix}) outs(%start : {row})
        dimensions = [0]"""
    run = build(program({"x": matrix, "start": row}, body, y=row), *NO_SYNC)
    for shape in [(0, 5), (1, 1), (15, 3), (64, 17), (65, 64), (1000, 33), (20_000, 2), (7, 3000)]:
        x, start = small_integers(rng, shape), small_integers(rng, shape[1])
        assert_same(run(x, start)[0], start + x.sum(0))


def test_a_tile_at_the_edge_reads_no_bias_past_its_end(build, rng):
    """The bias is the same in each turn of a thread's loop. memcheck sees a load that strays."""
    flipped, wide = "tensor<8x130xf32>", "tensor<8x130xf64>"
    body = f"""%t = tensor.empty() : {flipped}
    %u = linalg.transpose ins(%x : tensor<130x8xf32>) outs(%t : {flipped}) permutation = [1, 0]
    %v = arith.extf %u : {flipped} to {wide}
    %rows = linalg.broadcast ins(%b : tensor<130xf64>) outs(%v : {wide}) dimensions = [0]
    %y = arith.addf %v, %rows : {wide}"""
    run = build(program({"x": "tensor<130x8xf32>", "b": "tensor<130xf64>"}, body, y=wide))
    x, b = small_integers(rng, (130, 8), np.float32), small_integers(rng, 130, np.float64)
    assert_same(run(x, b)[0], x.T + b)
