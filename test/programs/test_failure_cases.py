"""Small inputs on which other GPU libraries have failed, where no one op is the subject."""

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.stall import LATE, LENGTH, STALL, VECTOR

MATRIX = "tensor<?x?xf32>"


def elementwise(op):
    return f"""func.func @f(%x: {MATRIX}) -> {MATRIX} {{
      %y = {op} : {MATRIX}
      return %y : {MATRIX}
    }}"""


def test_an_empty_axis_leaves_no_error_behind(build):
    run = build(elementwise("arith.negf %x"))
    for shape in [(0, 5), (1, 1), (5, 0), (0, 0), (2, 4)]:
        assert_same(run(np.ones(shape, np.float32))[0], np.full(shape, -1, np.float32))


def test_an_axis_may_be_longer_than_a_grid_is_high(build):
    run = build(elementwise("arith.addf %x, %x"))
    for shape in [(70_000, 3), (3, 70_000), (70_000, 4), (65_536, 1)]:
        assert_same(run(np.ones(shape, np.float32))[0], np.full(shape, 2, np.float32))


@pytest.mark.parametrize("sync", ["minimal", "eager"])
def test_a_count_is_not_read_before_its_kernel_has_ended(build, device, sync):
    source = f"""func.func @main(%x: {VECTOR}, %spins: index) -> tensor<?x1xi64> {{
      %late = call @late(%x, %spins) : ({VECTOR}, index) -> {VECTOR}
      %where = graph.nonzero %late : {VECTOR} -> tensor<?x1xi64>
      return %where : tensor<?x1xi64>
    }}"""
    run, x = build(source + LATE, "--sync", sync), np.zeros(LENGTH, np.int64)
    assert run(x, 0)[0].shape == (0, 1)
    x[:4] = [0, 7, 0, 9]
    assert_same(run(x, STALL if device == "cuda" else 1000)[0], [[1], [3]])


@pytest.mark.parametrize(
    ("length", "message"),
    [
        (2**62, r"source\.mlir:2:12: a size is too large"),
        (2**50, r"out of memory.*\n.* bytes for a result at .*source\.mlir:2:12"),
    ],
)
def test_a_huge_size_is_refused_with_its_location(build, length, message):
    run = build("""func.func @f(%x: f32, %n: index) -> tensor<?xf32> {
      %y = tensor.splat %x[%n] : tensor<?xf32>
      return %y : tensor<?xf32>
    }""")
    with pytest.raises(Error, match=message):
        run(1.0, length)
    assert_same(run(1.0, 2)[0], np.ones(2, np.float32))
