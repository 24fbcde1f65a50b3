"""What the CPU's generated kernels do in their own way so that they vectorize."""

import os
import subprocess
import sys

import numpy as np
import pytest

from sluice import Error
from support.checks import assert_same
from support.elements import ELEMENTS
from support.running import Context, compile_text
from support.spelling import program, tensor

FUNCTIONS = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "tanh"]
EXTREMES = {
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
}


def on_cpu(source):
    return Context(compile_text(source, "--target", "cpu")).run


def samples(rng, dtype):
    """Any bits, the range where the functions bend, and the edges of each one's domain."""
    limits = np.finfo(dtype)
    ends = np.array([limits.max, limits.tiny, limits.smallest_subnormal, limits.eps], np.float64)
    edges = np.concatenate([[0, 1, 0.5**0.5, 20], np.log(ends), np.log2(ends), ends[1:]])
    near = edges[:, None] + np.geomspace(1e-9, 1, 500) * rng.choice([-1, 1], 500)
    bits = np.frombuffer(rng.bytes(50_000 * limits.bits // 8), dtype)
    values = [*edges, ends[0], np.inf, np.nan, *near.ravel(), *rng.standard_normal(50_000)]
    values = np.concatenate([np.array(values, dtype), bits])
    return np.concatenate([values, -values])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("element", ["f32", "f64"])
def test_elementary_functions_are_within_three_units_of_the_last_place(rng, element):
    dtype, vector = ELEMENTS[element], tensor(1, element)
    body = "\n".join(f"%{name} = math.{name} %x : {vector}" for name in FUNCTIONS)
    run = on_cpu(program({"x": vector}, body, **dict.fromkeys(FUNCTIONS, vector)))
    x = samples(rng, dtype)
    results = dict(zip(FUNCTIONS, run(x), strict=True))
    for name, result in results.items():
        exact = getattr(np, name)(x.astype(np.longdouble))
        rounded = exact.astype(dtype)
        is_number = np.isfinite(rounded)
        assert_same(result[~is_number], rounded[~is_number])
        assert_same(np.signbit(result[is_number]), np.signbit(rounded[is_number]))
        unit = np.spacing(np.minimum(abs(rounded), np.finfo(dtype).max * 0.75))
        assert (abs(result - exact) / unit)[is_number].max() <= 3, name

    # Inputs this short take the loop's scalar remainder.
    for first in rng.integers(0, len(x) - 1, 200):
        for name, alone in zip(FUNCTIONS, run(x[first : first + 1]), strict=True):
            assert_same(alone, results[name][first : first + 1])


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_logarithms_and_powers_that_are_whole_come_out_whole(element):
    dtype, vector = ELEMENTS[element], tensor(1, element)
    body = f"""%powers = math.exp2 %x : {vector}
    %back = math.log2 %powers : {vector}
    %digits = math.log10 %y : {vector}"""
    results = dict.fromkeys(["powers", "back", "digits"], vector)
    limits = np.finfo(dtype)
    x = np.arange(limits.minexp - limits.nmant, limits.maxexp)
    y = np.arange(-10, 11)
    run = on_cpu(program({"x": vector, "y": vector}, body, **results))
    powers, back, digits = run(x.astype(dtype), (10.0**y).astype(dtype))
    assert_same(powers, np.ldexp(dtype(1), x))
    assert_same(back, x.astype(dtype))
    assert_same(digits, y.astype(dtype))


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_extremes_of_rows_with_special_values(rng, element):
    dtype, matrix, vector = ELEMENTS[element], tensor(2, element), tensor(1, element)
    body = "\n".join(
        f"%{op} = linalg.reduce {{ arith.{op} }} ins(%x : {matrix}) outs(%start : {vector})"
        " dimensions = [1]"
        for op in EXTREMES
    )
    run = on_cpu(program({"x": matrix, "start": vector}, body, **dict.fromkeys(EXTREMES, vector)))
    values = np.array([np.nan, -np.nan, np.inf, -np.inf, -2, -1, 1e-40, 1, 2], dtype)
    for length in (0, 1, 7, 64, 4100):
        # Each row repeats one value, but for one place.
        common, rare, start = (each.ravel() for each in np.meshgrid(values, values, values[::4]))
        x = np.repeat(common[:, None], length, 1)
        if length:
            x[np.arange(len(x)), rng.integers(0, length, len(x))] = rare
        for extreme, result in zip(EXTREMES.values(), run(x, start), strict=True):
            assert_same(result, extreme.reduce(np.column_stack([start, x]), 1))

    zeros = np.array([[0.0] * 40 + [-0.0], [-0.0] * 40 + [0.0]], dtype)
    highest, lowest, *_ = run(zeros, zeros[:, 0].copy())
    assert not np.signbit(highest).any()
    assert np.signbit(lowest).all()


def test_walks_down_columns_of_any_width(rng):
    cube, matrix = tensor(3, "f32"), tensor(2, "f32")
    body = f"""%sums = linalg.reduce {{ arith.addf }} ins(%x : {cube}) outs(%start : {matrix})
        dimensions = [1]"""
    run = on_cpu(program({"x": cube, "start": matrix}, body, sums=matrix))
    for shape in [(1, 0, 5), (2, 3, 0), (3, 70, 1), (2, 9, 511), (1, 130, 513), (3, 20, 1030)]:
        x = rng.integers(-9, 10, shape).astype(np.float32)
        start = rng.integers(-9, 10, shape[::2]).astype(np.float32)
        assert_same(run(x, start)[0], start + x.sum(1))


def test_a_vectorized_check_reports_its_largest_offender(rng):
    vector, ids = tensor(1, "f32"), tensor(1, "i64")
    body = f"%y = graph.take %x[%ids] : {vector}, {ids} -> {vector}"
    run = on_cpu(program({"x": vector, "ids": ids}, body, y=vector))
    x = rng.standard_normal(50, np.float32)
    for count, bad in [(2, [-(2**63)]), (100, [-60, -51]), (40_000, [50, 2**40, -99])]:
        picks = rng.integers(0, 50, count)
        assert_same(run(x, picks)[0], x[picks])
        picks[rng.choice(count, len(bad), replace=False)] = bad
        with pytest.raises(Error, match=f"index {max(bad)} is out of range .* size 50"):
            run(x, picks)


CORES_AND_FORKS = """
import gc, os, sys
import numpy as np, sluice

def step():
    return sluice.jit(
        lambda x: (np.exp(x).sum(), x.sum(axis=0), x @ x.T, np.fft.rfft(x), np.sort(x, axis=1)),
        target="cpu",
    )

def bits(program):
    x = np.random.default_rng(0).standard_normal((301, 1000), np.float32)
    return [np.asarray(result).tobytes() for result in program(x)]

program = step()
expected = bits(program)
if os.fork() == 0:
    same = bits(program) == expected
    del program
    gc.collect()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    os._exit(0 if same and bits(step()) == expected else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def test_a_forked_child_gets_the_same_bits_with_one_core(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(CORES_AND_FORKS)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, script], env=environment, check=True, timeout=120)
