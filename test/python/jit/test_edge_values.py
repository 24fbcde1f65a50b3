"""Every elementwise function and reduction on every type, at the values where formulas go wrong,
and the arithmetic of slices on sizes that only the device knows."""

import itertools

import numpy as np
import pytest

import sluice
from support.tracing import check, of_lines

UNARY = """negative abs sign square sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan arcsin
arccos arctan sinh cosh tanh arcsinh arccosh arctanh floor ceil trunc isnan isinf isfinite signbit
logical_not invert conj"""
BINARY = """add subtract multiply divide floor_divide remainder fmod maximum minimum fmax fmin
arctan2 hypot copysign logaddexp equal not_equal less less_equal greater greater_equal logical_and
logical_or logical_xor bitwise_and bitwise_or bitwise_xor left_shift right_shift"""
REDUCTIONS = "min max any all argmin argmax"
NEED_AN_ORDER = ("arc", "max", "min", "fm", "less", "greater", "arg")


def edge_values(dtype):
    if dtype.kind == "f":
        return np.array([0, -0.0, 1, -1, 0.3, -2.5, 7, 100, np.inf, -np.inf, np.nan], dtype)
    if dtype.kind == "c":
        return np.array([1, -2j, 0.5 + 0.25j, -3 + 1.5j, -0.75 - 2j], dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    limits = np.iinfo(dtype)
    return np.array([0, 1, -1, 3, -7, 8, 33, 64, limits.min, limits.max]).astype(dtype)


def numpy_takes(line, x):
    try:
        with np.errstate(all="ignore"):
            eval(line, {"np": np, "x": x})
    except TypeError:
        return False
    return x.dtype.kind != "c" or not line.removeprefix("np.").startswith(NEED_AN_ORDER)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_edge_values(device, dtype):
    x = edge_values(np.dtype(dtype))
    lines = [f"np.{name}(x)" for name in UNARY.split()]
    lines += [f"np.{name}(x[:, None], x)" for name in BINARY.split()]
    lines += [f"np.{name}(x[:, None] * x, 1)" for name in REDUCTIONS.split()]
    lines += [
        "x[:, None] @ x[None]",
        "x @ x",
        "x ** (x != 0)",
        "x ** 3",
        "x[2:5].prod(dtype=x.dtype)",
    ]
    check(of_lines("\n".join(line for line in lines if numpy_takes(line, x)), "x"), device, x)


def test_slices_of_a_size_on_the_device(device):
    bounds = ["", "0", "2", "-1", "-3", "a", "b"]
    slices = itertools.product(bounds, bounds, [1, 2, -1, -3])
    chosen = [f"{start}:{stop}:{step}" for start, stop, step in slices][::5]
    function = of_lines("\n".join(f"x[x > 0][{key}]" for key in chosen), "x", "a", "b")
    for kept, a, b in itertools.product([0, 1, 2, 7], [-9, -2, 0, 3], [-1, 1, 9]):
        check(function, device, np.arange(kept - 7, kept + 1), a, b)


def test_arithmetic_on_sizes(device):
    lines = """
        (n := x[x > 0].size - 3) // 2, n % 4, n * 3, n * x.size, n // -2, n % -4, abs(n), n >> 1
        (n := x[x > 0].size - 3) // x.size, n % x.size, n // a, n % a, n * a, n**2, -n << 2
    """
    function = of_lines(lines, "x", "a")

    def ranges(x, a, module=np):
        n = x[x > 0].size - 3
        return module.arange(n, a, 2), module.arange(a, n, -3), module.arange(-4, n, a)

    traced = sluice.jit(lambda x, a: ranges(x, a, sluice))
    for kept, a in itertools.product(range(8), [-3, 1, 2, 9]):
        x = np.arange(kept - 7, kept + 1)
        check(function, device, x, a)
        check(traced, device, x, a, reference=ranges)


def test_batches_of_products(device, rng):
    lines = """
        x @ x.mT, x.mT @ x, x[0] @ x.mT, x @ x[0].mT, x[0, 0] @ x.mT, x @ x[0, 0].T, x[0] @ x[1].mT
        x[0][:, None] @ x[1].mT, x[0, 0].T @ x[0], x[0, 0, 0] @ x.mT, x[0][None, 0] @ x[1].mT
        x[x.sum((1, 2, 3)) > 0] @ x[0, 0].T, x.astype(int)[:, None, 0] @ x[0].mT.astype(int)
    """
    check(of_lines(lines, "x"), device, 3 * rng.standard_normal((2, 3, 4, 5)))


def test_a_state_takes_repeated_indices_on_several_axes(device):
    @sluice.jit
    def update(table, i, j):
        np.add.at(table, (i[:, None], j), 1)
        table[:, i, j] = i
        table[-1, j, 1] = 7
        table[::-2, 1:, :-1] *= 2

    table = np.arange(60.0).reshape(3, 4, 5)
    check(update, device, table, np.array([2, -1, 0, 2]), np.array([1, -3, 3, 1]))
