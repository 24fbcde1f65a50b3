"""Reductions, broadcasts and other linalg ops."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_close, assert_same
from support.references import softmax
from support.spelling import NO_SYNC, program, tensor

# Around each width at which a row gets more threads, leaves the registers or is split.
LENGTHS = [0, 1, 3, 4, 8, 12, 33, 64, 255, 256, 260, 1024, 2048, 2052, 4096, 4097, 9000]


def reduction(op, element, rank, axes):
    kept = [axis for axis in range(rank) if axis not in axes]
    source, result = (f"tensor<{'?x' * count}{element}>" for count in (rank, len(kept)))
    return f"""func.func @f(%x: {source}, %init: {result}) -> {result} {{
      %0 = linalg.reduce {{ {op} }} ins(%x : {source}) outs(%init : {result}) dimensions = {axes}
      return %0 : {result}
    }}"""


@pytest.mark.parametrize(
    ("op", "element", "dtype", "reference"),
    [
        ("arith.addf", "f32", np.float32, np.add),
        ("arith.addf", "f64", np.float64, np.add),
        ("arith.maximumf", "f32", np.float32, np.maximum),
        ("arith.minnumf", "f64", np.float64, np.fmin),
        ("arith.addi", "i64", np.int64, np.add),
        ("arith.xori", "i32", np.int32, np.bitwise_xor),
        ("arith.minsi", "i8", np.int8, np.minimum),
        ("arith.andi", "i1", bool, np.logical_and),
        ("arith.maxsi", "index", np.int64, np.maximum),
        ("complex.add", "complex<f32>", np.complex64, np.add),
    ],
)
@pytest.mark.parametrize("axes", [[1], [0], [0, 1]], ids=["rows", "columns", "all"])
def test_matrix_reductions(build, rng, op, element, dtype, reference, axes):
    run = build(reduction(op, element, 2, axes))
    for length in LENGTHS:
        for others in (0, 1, 37):
            shape = (length, others) if axes == [0] else (others, length)
            # Small whole numbers add exactly in any order.
            x = rng.integers(-100, 100, shape).astype(dtype)
            x = x * (1 + 2j) if dtype == np.complex64 else x
            init = np.asarray(rng.integers(-100, 100, np.delete(shape, axes))).astype(dtype)
            flat = x.ravel() if len(axes) == 2 else np.moveaxis(x, axes[0], 0)
            expected = reference.reduce(np.concatenate([init[None], flat]), 0, dtype)
            assert_same(run(x, init)[0], expected)


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 2], [1, 2]])
def test_reductions_of_rank_three(build, rng, axes):
    x = rng.standard_normal((5, 130, 12), np.float32)
    init = np.zeros(np.delete(x.shape, axes), np.float32)
    expected = x.sum(tuple(axes), np.float64)
    assert_close(build(reduction("arith.addf", "f32", 3, axes))(x, init)[0], expected, 1e-4)


def test_a_long_sum_is_accurate_and_repeats_exactly(build, rng):
    run = build(reduction("arith.addf", "f32", 1, [0]))
    x = rng.random(5_000_001, np.float32)
    first, second = (run(x, np.float32(0))[0] for _ in range(2))
    assert_close(first, x.sum(dtype=np.float64))
    assert_same(second, first)


def test_one_long_row_is_summed_accurately(build):
    x = np.full((1, 8_000_000), 0.1, np.float32)
    run = build(reduction("arith.addf", "f32", 2, [1]))
    assert_close(run(x, np.zeros(1, np.float32))[0], x.sum(1, np.float64), 5e-4)


def test_fast_math_leaves_an_empty_maximum_alone(build):
    run = build(reduction("arith.maxnumf {fastmath = #arith.fastmath<fast>}", "f32", 2, [1]))
    init = np.array([1, 2], np.float32)
    assert_same(run(np.zeros((2, 0), np.float32), init)[0], init)


def test_maximum_spreads_nan_and_maxnum_does_not(build):
    x = np.ones((2, 300), np.float32)
    x[0, 177] = np.nan
    init = np.zeros(2, np.float32)
    assert_close(build(reduction("arith.maximumf", "f32", 2, [1]))(x, init)[0], [np.nan, 1])
    assert_close(build(reduction("arith.maxnumf", "f32", 2, [1]))(x, init)[0], [1, 1])


@pytest.mark.parametrize(("shape", "axis"), [("?x?", 1), ("?x?", 0), ("?x?x?", 2), ("?x?x?", 1)])
def test_softmax(build, rng, shape, axis):
    type_ = f"tensor<{shape}xf32>"
    run = build(f"""func.func @f(%x: {type_}) -> {type_} {{
      %0 = linalg.softmax dimension({axis}) ins(%x : {type_}) outs(%x : {type_}) -> {type_}
      return %0 : {type_}
    }}""")
    for length in LENGTHS:
        sizes = [5] * shape.count("?")
        sizes[axis] = length
        x = 20 * rng.standard_normal(sizes, np.float32)
        assert_close(run(x)[0], softmax(x, axis))


@pytest.mark.parametrize("shape", [(3, 1), (1, 2), (7, 4), (7, 6), (7, 64), (2, 5000)])
def test_softmax_of_a_static_shape(build, rng, shape):
    type_ = f"tensor<{shape[0]}x{shape[1]}xf64>"
    x = rng.standard_normal(shape)
    run = build(f"""func.func @f(%x: {type_}) -> {type_} {{
      %0 = linalg.softmax dimension(1) ins(%x : {type_}) outs(%x : {type_}) -> {type_}
      return %0 : {type_}
    }}""")
    assert_close(run(x)[0], softmax(x, 1), 1e-12)


@pytest.mark.parametrize("shape", [(0, 4), (3, 4), (6, 7), (130, 64)])
def test_broadcast_transpose_and_matmul(build, rng, shape):
    run = build("""
    !m = tensor<?x?xf32>
    func.func @f(%x: !m, %row: tensor<?xf32>, %column: tensor<?xf32>) -> (!m, !m) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = tensor.dim %x, %c0 : !m
      %n = tensor.dim %x, %c1 : !m
      %rows = linalg.broadcast ins(%row : tensor<?xf32>) outs(%x : !m) dimensions = [0]
      %columns = linalg.broadcast ins(%column : tensor<?xf32>) outs(%x : !m) dimensions = [1]
      %scaled = arith.mulf %x, %rows : !m
      %y = linalg.add ins(%scaled, %columns : !m, !m) outs(%x : !m) -> !m
      %room = tensor.empty(%n, %m) : !m
      %t = linalg.transpose ins(%y : !m) outs(%room : !m) permutation = [1, 0]
      %one = arith.constant 1.0 : f32
      %square = tensor.empty(%n, %n) : !m
      %ones = linalg.fill ins(%one : f32) outs(%square : !m) -> !m
      %gram = linalg.matmul ins(%t, %x : !m, !m) outs(%ones : !m) -> !m
      return %t, %gram : !m, !m
    }""")
    x, row, column = (rng.standard_normal(s, np.float32) for s in (shape, shape[1], shape[0]))
    transposed, gram = run(x, row, column)
    assert_same(transposed, (x * row + column[:, None]).T)
    assert_close(gram, transposed.astype(np.float64) @ x + 1, 1e-4)


def test_a_reduction_that_needs_its_order_keeps_it(build, rng):
    run = build("""
    #all = affine_map<(i, j) -> (i, j)>
    #row = affine_map<(i, j) -> (i)>
    func.func @f(%x: tensor<?x?xf32>, %low: tensor<?xf32>, %none: tensor<?xi64>) -> tensor<?xi64> {
      %best, %where = linalg.generic
          {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
          ins(%x : tensor<?x?xf32>) outs(%low, %none : tensor<?xf32>, tensor<?xi64>) {
      ^bb0(%e: f32, %top: f32, %at: i64):
        %j = linalg.index 1 : index
        %here = arith.index_cast %j : index to i64
        %wins = arith.cmpf ogt, %e, %top : f32
        %0 = arith.select %wins, %e, %top : f32
        %1 = arith.select %wins, %here, %at : i64
        linalg.yield %0, %1 : f32, i64
      } -> (tensor<?xf32>, tensor<?xi64>)
      return %where : tensor<?xi64>
    }""")
    x = rng.integers(0, 9, (40, 300)).astype(np.float32)
    assert_same(run(x, np.full(40, -1, np.float32), np.full(40, -1))[0], x.argmax(1))


def test_a_window_is_held_to_its_input(build):
    run = build("""
    !v = tensor<?xf32>
    func.func @f(%x: !v, %taps: !v, %init: !v) -> !v {
      %0 = linalg.conv_1d ins(%x, %taps : !v, !v) outs(%init : !v) -> !v
      return %0 : !v
    }""")
    x, taps = np.arange(20, dtype=np.float32), np.array([1, 2, 0, -1, 5], np.float32)
    assert_same(run(x, taps, np.zeros(16, np.float32))[0], np.correlate(x, taps))
    with pytest.raises(Error, match="index 20 is out of range for an axis of size 20"):
        run(x, taps, np.zeros(17, np.float32))


def generic(loops, outputs, body):
    """Each of `outputs` spells the indices of a result, which starts as the argument so named."""
    source, types = tensor(len(loops), "i64"), {}
    for name, indices in outputs.items():
        types[name] = tensor(len(indices), "i64")
    maps = ", ".join(
        f"affine_map<({', '.join(loops)}) -> ({', '.join(indices)})>"
        for indices in (loops, *outputs.values())
    )
    kinds, listed = ", ".join(['"reduction"'] * len(loops)), ", ".join(types.values())
    op = f"""{", ".join(f"%new_{name}" for name in outputs)} = linalg.generic
        {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        ins(%x : {source}) outs({", ".join(f"%{name}" for name in outputs)} : {listed}) {{
      ^bb0(%e: i64, {", ".join(f"%old_{name}: i64" for name in outputs)}):
        {body}
      }} -> ({listed})"""
    return program({"x": source, **types}, op, **{f"new_{n}": t for n, t in types.items()})


FOLDS = {
    "sum": ("%0 = arith.addi %old_y, %e : i64", lambda old, e: old + e),
    "ordered": ("%0 = arith.subi %e, %old_y : i64", lambda old, e: e - old),
}


@pytest.mark.parametrize(
    ("indices", "place", "shape", "fold"),
    [
        (["i + j"], lambda i, j: i + j, 13, "sum"),
        (["i + j"], lambda i, j: i + j, 13, "ordered"),
        (["j", "j"], lambda _, j: (j, j), (5, 5), "ordered"),
        (["2 * i - j + 4", "1"], lambda i, j: (2 * i - j + 4, 1), (17, 2), "ordered"),
        (["i + j", "i"], lambda i, j: (i + j, i), (11, 7), "sum"),
        (["i + j", "j - i + 6"], lambda i, j: (i + j, j - i + 6), (11, 11), "sum"),
        (["i floordiv 2", "j mod 3"], lambda i, j: (i // 2, j % 3), (4, 3), "ordered"),
    ],
)
def test_a_result_may_have_any_affine_map(build, rng, indices, place, shape, fold):
    op, reference = FOLDS[fold]
    run = build(generic("ij", {"y": indices}, f"{op}\nlinalg.yield %0 : i64"), *NO_SYNC)
    x, init = rng.integers(-99, 99, (7, 5)), rng.integers(-99, 99, shape)
    with pytest.raises(Error, match=r"2:10: linalg.generic: (index|sizes)"):
        run(x, init[:3])
    expected = init.copy()
    for point in np.ndindex(x.shape):
        expected[place(*point)] = reference(expected[place(*point)], x[point])
    assert_same(run(x, init)[0], expected)
    assert_same(run(x[:, :0] if "i" in indices else x[:0], init)[0], init)


def test_results_may_be_indexed_in_different_ways(build, rng):
    body = """%0 = arith.addi %old_rows, %e : i64
    %1 = arith.muli %e, %e : i64
    %2 = arith.maxsi %old_columns, %1 : i64
    linalg.yield %0, %1, %2 : i64, i64, i64"""
    run = build(generic("ij", {"rows": "i", "squares": "ji", "columns": "j"}, body), *NO_SYNC)
    x = rng.integers(-99, 99, (70, 300))
    expected = x.sum(1) + x[:, 0], (x * x).T, (x * x).max(0)
    for result, reference in zip(run(x, x[:, 0], x.T, x[0]), expected, strict=True):
        assert_same(result, reference)
