"""Sizes that depend on the data, and what is computed from them."""

import numpy as np
import pytest

from sluice import CompileError, Error
from support.checks import assert_close, assert_same
from support.spelling import NO_SYNC, program, state, tensor

IDS = tensor(1, "i64")


@pytest.fixture(params=[["--max-host-syncs", "0"], ["--sync", "eager"]], ids=["minimal", "eager"])
def flags(request):
    return request.param


def test_any_axis_may_live_on_the_device(build, rng, flags):
    run = build(
        """
    !m = tensor<?x?xi64>
    !v = tensor<?xi64>
    func.func @f(%x: !m, %ids: !v, %mask: tensor<?xi1>) -> (!m, !v, !v, index) {
      %c0 = arith.constant 0 : index
      %columns = graph.unique %ids : !v -> !v
      %rows = graph.boolean_mask %x[%mask] : !m, tensor<?xi1> -> !m
      %block = graph.take %rows[%columns] axis 1 : !m, !v -> !m
      %flat = tensor.collapse_shape %block [[0, 1]] : !m into !v
      %distinct = graph.unique %block : !m -> !v
      %count = tensor.dim %distinct, %c0 : !v
      return %block, %flat, %distinct, %count : !m, !v, !v, index
    }""",
        *flags,
    )
    x = rng.integers(0, 500, (60, 30))
    for ids, kept in [(20, 0.5), (0, 0.5), (20, 0), (200, 1)]:
        columns, mask = rng.integers(0, 30, ids), rng.random(60) < kept
        block = x[mask][:, np.unique(columns)]
        expected = block, block.ravel(), np.unique(block), np.int64(len(np.unique(block)))
        for result, reference in zip(run(x, columns, mask), expected, strict=True):
            assert_same(result, reference)


def test_a_mean_over_the_survivors(build, rng, flags):
    run = build(
        """
    func.func @f(%x: tensor<?x?xf64>, %mask: tensor<?xi1>, %zeros: tensor<?xf64>)
        -> (f64, tensor<?xf64>) {
      %c0 = arith.constant 0 : index
      %kept = graph.boolean_mask %x[%mask] : tensor<?x?xf64>, tensor<?xi1> -> tensor<?x?xf64>
      %zero = arith.constant dense<0.0> : tensor<f64>
      %sum = linalg.reduce { arith.addf } ins(%kept : tensor<?x?xf64>) outs(%zero : tensor<f64>)
          dimensions = [0, 1]
      %columns = linalg.reduce { arith.addf } ins(%kept : tensor<?x?xf64>)
          outs(%zeros : tensor<?xf64>) dimensions = [0]
      %k = tensor.dim %kept, %c0 : tensor<?x?xf64>
      %count = arith.index_cast %k : index to i64
      %rows = arith.sitofp %count : i64 to f64
      %total = tensor.extract %sum[] : tensor<f64>
      %mean = arith.divf %total, %rows : f64
      return %mean, %columns : f64, tensor<?xf64>
    }""",
        *flags,
    )
    x = rng.standard_normal((30_000, 6))
    for kept in (0.6, 0.001, 0):
        mask = rng.random(len(x)) < kept
        mean, columns = run(x, mask, np.zeros(6))
        assert_close(mean, x[mask].sum() / mask.sum() if kept else np.nan, 1e-10)
        assert_close(columns, x[mask].sum(0), 1e-10)


def test_sizes_that_disagree_on_the_device_fail_the_step(build, flags):
    run = build(
        """
    !v = tensor<?xi64>
    func.func @f(%a: !v, %b: !v) -> !v {
      %0 = graph.unique %a : !v -> !v
      %1 = graph.unique %b : !v -> !v
      %sum = arith.addi %0, %1 : !v
      return %sum : !v
    }""",
        *flags,
    )
    with pytest.raises(Error, match=r"6:14: arith.addi: .* one is 3 and another is 1"):
        run(np.array([1, 2, 3]), np.array([5, 5, 5]))
    assert_same(run(np.array([2, 1, 2]), np.array([30, 40]))[0], [31, 42])


def test_a_reshape_of_a_device_side_size_is_checked(build, flags):
    run = build(
        """
    func.func @f(%ids: tensor<?xi64>) -> tensor<?x2xi64> {
      %c0 = arith.constant 0 : index
      %c2 = arith.constant 2 : index
      %0 = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
      %k = tensor.dim %0, %c0 : tensor<?xi64>
      %half = arith.ceildivui %k, %c2 : index
      %1 = tensor.expand_shape %0 [[0, 1]] output_shape [%half, 2]
          : tensor<?xi64> into tensor<?x2xi64>
      return %1 : tensor<?x2xi64>
    }""",
        *flags,
    )
    assert_same(run(np.array([4, 3, 4, 2, 1]))[0], [[1, 2], [3, 4]])
    with pytest.raises(Error, match=r"tensor.expand_shape: .* one is 4 and another is 3"):
        run(np.array([1, 2, 3]))


def test_a_cast_to_a_static_size_is_checked(build, flags):
    run = build(
        """
    func.func @f(%ids: tensor<?xi64>) -> tensor<2xi64> {
      %0 = graph.unique %ids : tensor<?xi64> -> tensor<?xi64>
      %1 = tensor.cast %0 : tensor<?xi64> to tensor<2xi64>
      return %1 : tensor<2xi64>
    }""",
        *flags,
    )
    assert_same(run(np.array([8, 3, 8]))[0], [3, 8])
    with pytest.raises(Error, match="the fixed size is 2 and another is 1"):
        run(np.array([8]))


def test_a_remainder_of_sizes_needs_no_sync(build, flags):
    run = build(
        """
    func.func @f(%x: tensor<?x?xi8>) -> tensor<?xi64> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = tensor.dim %x, %c0 : tensor<?x?xi8>
      %columns = tensor.dim %x, %c1 : tensor<?x?xi8>
      %rest = arith.remui %rows, %columns : index
      %0 = tensor.empty(%rest) : tensor<?xi64>
      return %0 : tensor<?xi64>
    }""",
        *flags,
    )
    for shape, rest in [((11, 4), 3), ((8, 4), 0), ((5, 0), 0)]:
        assert run(np.zeros(shape, np.int8))[0].shape == (rest,)


RANGE = """
func.func @f(%n: index) -> tensor<?xindex> {
  %0 = tensor.generate %n {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex>
  return %0 : tensor<?xindex>
}"""


def test_a_size_with_no_bound_is_read_back(build):
    run = build(RANGE, "--max-host-syncs", "1")
    for n in (5, 0, 100_000):
        assert_same(run(n)[0], np.arange(n))
    with pytest.raises(Error, match="a size must not be negative, got -2"):
        run(-2)
    with pytest.raises(CompileError, match=r"3:8: note: the host stops here: .* no input size"):
        build(RANGE, "--max-host-syncs", "0")


LIMIT = "%limit = arith.constant 100 : index"
COUNT_UP = f"""%range = tensor.generate %count {{
    ^bb0(%i: index):
      %e = arith.index_cast %i : index to i64
      tensor.yield %e : i64
    }} : {IDS}"""


@pytest.mark.parametrize(
    "body",
    [
        f"""%count = graph.assume_bound %n at_most %limit : index
        {COUNT_UP}
        %y = arith.addi %range, %range : {IDS}""",
        f"""%count = arith.addi %n, %c0 : index
        {COUNT_UP}
        %twice = arith.addi %range, %range : {IDS}
        %y = graph.assume_bound %twice at_most %limit : {IDS}""",
    ],
    ids=["scalar", "axis"],
)
def test_a_promise_spares_the_sync_of_a_size_with_no_bound(build, body):
    body = f"""{LIMIT}
    %c0 = arith.constant 0 : index
    %n = tensor.extract %sizes[%c0] : tensor<1xindex>
    {body}
    graph.write %s, %one : {state(0, "i64")}"""
    arguments = {"sizes": "tensor<1xindex>", "one": "tensor<i64>", "s": state(0, "i64")}
    run, s = build(program(arguments, body, y=IDS), *NO_SYNC), np.array(0)
    for n in (101, 2**62):
        with pytest.raises(Error, match=f"_bound: the size is {n}, but .* at most 100"):
            run(np.array([n]), 1, s)
    with pytest.raises(Error, match="a size must not be negative, got -2"):
        run(np.array([-2]), 1, s)
    assert s == 0
    for n in (100, 0, 7):
        assert_same(run(np.array([n]), 1, s)[0], 2 * np.arange(n))


def test_a_promise_after_an_update_does_not_shorten_what_the_update_saw(build):
    body = f"""{LIMIT}
    {COUNT_UP}
    %zero = tensor.empty() : tensor<i64>
    %sum = linalg.reduce {{ arith.addi }} ins(%range : {IDS}) outs(%zero : tensor<i64>)
        dimensions = [0]
    graph.write %s, %sum : {state(0, "i64")}
    %y = graph.assume_bound %range at_most %limit : {IDS}"""
    run, s = build(program({"count": "index", "s": state(0, "i64")}, body, y=IDS)), np.array(0)
    with pytest.raises(Error, match="the size is 200, but was promised to be at most 100"):
        run(200, s)
    assert s == sum(range(200))


def test_a_promise_lowers_the_memory(build, rng):
    pairs = "tensor<?x?xi64>"
    body = f"""{LIMIT}
    %kept = graph.boolean_mask %x[%mask] : tensor<20000xi64>, tensor<20000xi1> -> {IDS}
    %few = graph.assume_bound %kept at_most %limit : {IDS}
    %c0 = arith.constant 0 : index
    %k = tensor.dim %few, %c0 : {IDS}
    %room = tensor.empty(%k, %k) : {pairs}
    %y = linalg.broadcast ins(%few : {IDS}) outs(%room : {pairs}) dimensions = [1]"""
    source = program({"x": "tensor<20000xi64>", "mask": "tensor<20000xi1>"}, body, y=pairs)
    run = build(source, *NO_SYNC, "--memory-limit", "1000000")
    x = rng.permutation(20_000)
    with pytest.raises(Error, match=r"4:12: graph.assume_bound: the size is 101, but"):
        run(x, x <= 100)
    for k in (100, 0, 3):
        assert_same(run(x, x < k)[0], np.broadcast_to(x[x < k, None], (k, k)))


def test_a_promise_on_a_later_axis(build, rng, flags):
    matrix = tensor(2, "i64")
    body = f"""%c0 = arith.constant 0 : index
    %limit = tensor.dim %x, %c0 : {matrix}
    %columns = graph.unique %ids : {IDS} -> {IDS}
    %block = graph.take %x[%columns] axis 1 : {matrix}, {IDS} -> {matrix}
    %y = graph.assume_bound %block axis -1 at_most %limit : {matrix}"""
    run = build(program({"x": matrix, "ids": IDS}, body, y=matrix), *flags)
    x = rng.integers(0, 99, (3, 9))
    with pytest.raises(Error, match="the size is 4, but was promised to be at most 3"):
        run(x, np.arange(4))
    assert_same(run(x, np.array([8, 2, 8, 8, 2]))[0], x[:, [2, 8]])


@pytest.mark.parametrize("streams", ["1", "2", "4"])
def test_host_arguments_and_results(build, rng, flags, streams):
    run = build(
        """
    !v = tensor<?xi64>
    func.func @f(%a: !v {graph.host}, %b: !v) -> (!v {graph.host}, !v {graph.host}, !v, !v) {
      %sum = arith.addi %a, %b : !v
      %distinct = graph.unique %sum : !v -> !v
      return %sum, %distinct, %distinct, %a : !v, !v, !v, !v
    }""",
        "--streams",
        streams,
        *flags,
    )
    for n in (300_000, 0, 7):
        a, b = rng.integers(0, 1000, (2, n))
        expected = a + b, np.unique(a + b), np.unique(a + b), a
        for result, reference in zip(run(a, b), expected, strict=True):
            assert_same(result, reference)


@pytest.mark.parametrize("rows", ["%huge", "%promised"])
def test_a_fixed_size_that_overflows_is_refused(build, rows):
    run = build(f"""
    func.func @f(%n: index) -> tensor<?x?xf32> {{
      %huge = arith.constant {2**32} : index
      %promised = graph.assume_bound %n at_most %huge : index
      %0 = tensor.empty({rows}, %huge) : tensor<?x?xf32>
      return %0 : tensor<?x?xf32>
    }}""")
    with pytest.raises(Error, match="a size is too large"):
        run(1)


def test_the_graphs_own_constants_wrap(build):
    run = build(f"""
    func.func @f() -> index {{
      %0 = arith.constant {2**32 + 1} : index
      %1 = arith.muli %0, %0 : index
      return %1 : index
    }}""")
    assert run()[0] == (2**32 + 1) ** 2 % 2**64


def test_reshapes_check_the_sizes_that_upstream_does_not(build):
    run = build("""
    func.func @f(%x: tensor<?xi64>, %n: index) -> tensor<?xi64> {
      %0 = tensor.collapse_shape %x [] : tensor<?xi64> into tensor<i64>
      %1 = tensor.expand_shape %0 [] output_shape [%n] : tensor<i64> into tensor<?xi64>
      return %1 : tensor<?xi64>
    }""")
    assert_same(run(np.array([7]), 1)[0], [7])
    for length, n in (0, 1), (2, 1), (1, 2):
        with pytest.raises(Error, match="sizes must be equal"):
            run(np.arange(length), n)
    run = build("""
    func.func @f(%x: tensor<?xi64>) -> tensor<?x?xi64> {
      %0 = tensor.expand_shape %x [[0, 1]] output_shape [-2, -3]
          : tensor<?xi64> into tensor<?x?xi64>
      return %0 : tensor<?x?xi64>
    }""")
    with pytest.raises(Error, match="a size must not be negative, got -2"):
        run(np.arange(6))
