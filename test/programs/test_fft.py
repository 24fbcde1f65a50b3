import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bench.paths import EXAMPLES
from sluice import CompileError, Error
from support.checks import assert_same
from support.running import Context, compile_file, compile_text, window
from support.spelling import NO_SYNC

REFERENCES = {
    "fft": np.fft.fftn,
    "ifft": np.fft.ifftn,
    "rfft": np.fft.rfftn,
    "irfft": np.fft.irfftn,
}


def types_of(op, rank=2, part="f32"):
    real, spectrum = (f"tensor<{'?x' * rank}{element}>" for element in (part, f"complex<{part}>"))
    return real if op == "rfft" else spectrum, real if op == "irfft" else spectrum


def program(op, rank=2, part="f32", options=""):
    given, result = types_of(op, rank, part)
    return f"""func.func @f(%x: {given}) -> {result} {{
      %y = graph.{op} %x {options} : {given} -> {result}
      return %y : {result}
    }}"""


def signals(rng, op, shape, dtype=np.float32):
    real, imaginary = rng.standard_normal((2, *shape), dtype)
    return real if op == "rfft" else real + 1j * imaginary


def assert_transform(actual, op, x, axes=(-1,), **options):
    """The error of an FFT follows the size of the whole signal, not of each bin."""
    expected = REFERENCES[op](x.astype(np.promote_types(x.dtype, np.float64)), axes=axes, **options)
    assert actual.shape == expected.shape
    assert actual.real.dtype == x.real.dtype
    assert np.iscomplexobj(actual) == np.iscomplexobj(expected)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=30 * np.finfo(x.dtype).eps * scale)


@pytest.mark.parametrize("op", REFERENCES)
def test_any_length_and_batch_from_one_context(build, rng, op):
    run = build(program(op), *NO_SYNC)
    lengths = [2, 3, 4, 5, 7, 8, 30, 127, 131, 257, 1000, 4096, 10_007]
    shapes = [(3, n) for n in lengths] + [(0, 8), (1, 8), (5000, 6), (3, 8)]
    for shape in shapes + ([] if op == "irfft" else [(3, 1)]):
        x = signals(rng, op, shape)
        assert_transform(run(x)[0], op, x)


@pytest.mark.parametrize(
    ("op", "dims", "norm"),
    [
        ("fft", [0], "forward"),
        ("fft", [3, 0, 2], "ortho"),
        ("ifft", [-1, -2], "forward"),
        ("ifft", [1, 2], "backward"),
        ("rfft", [3, 1], "ortho"),
        ("rfft", [1, 2, 3], "forward"),
        ("irfft", [2, 0], "ortho"),
        ("irfft", [2, 1, 3], "backward"),
    ],
)
def test_any_axes_and_norm(build, rng, op, dims, norm):
    run = build(program(op, 4, "f64", f"axes {dims} norm {norm}"), *NO_SYNC)
    for shape in [(2, 3, 4, 5), (7, 6, 1, 4), (4, 11, 8, 2)]:
        x = signals(rng, op, shape, np.float64)
        assert_transform(run(x)[0], op, x, dims, norm=norm)


def test_the_worked_example(build):
    spectrum = build(program("rfft"), *NO_SYNC)(np.float32([[1, 2, 3, 4]]))[0]
    assert_same(spectrum, np.complex64([[10, -2 + 2j, -2]]))


@pytest.mark.parametrize("op", REFERENCES)
def test_a_nan_stays_in_its_signal(build, rng, op):
    run = build(program(op), *NO_SYNC)
    for length in [8, 15, 131, 1024]:
        x = signals(rng, op, (6, length))
        x[2, 1] = np.nan
        y = run(x)[0]
        assert np.isnan(y[2]).any()
        assert_transform(np.delete(y, 2, 0), op, np.delete(x, 2, 0))


@pytest.mark.parametrize("length", [3, 15, 131, 4097])
def test_real_signals_of_odd_length_keep_their_own_precision(build, rng, length):
    scales = np.float32([1e30, 1e-30, 0, 1, 1e-10, 1e10, 1])[:, None]
    x = signals(rng, "rfft", (7, length)) * scales
    y = build(program("rfft"), *NO_SYNC)(x)[0]
    assert not y[2].any()
    scales[2] = 1
    assert_transform(y / scales, "rfft", x / scales)


def test_irfft_cuts_or_pads_to_any_length(build, rng):
    run = build(
        """func.func @f(%x: tensor<?x?xcomplex<f32>>, %like: tensor<?xf32>)
            -> (tensor<?x?xf32>, tensor<?x?xf32>) {
          %c0 = arith.constant 0 : index
          %n = tensor.dim %like, %c0 : tensor<?xf32>
          %0 = graph.irfft %x n %n : tensor<?x?xcomplex<f32>> -> tensor<?x?xf32>
          %1 = graph.irfft %x n %n axes [0, 1] : tensor<?x?xcomplex<f32>> -> tensor<?x?xf32>
          return %0, %1 : tensor<?x?xf32>, tensor<?x?xf32>
        }""",
        *NO_SYNC,
    )
    for rows, n in enumerate([1, 2, 3, 7, 8, 9, 10, 23], start=1):
        x = signals(rng, "irfft", (rows, 5))
        lines, plane = run(x, np.zeros(n, np.float32))
        assert_transform(lines, "irfft", x, s=[n])
        assert_transform(plane, "irfft", x, (0, 1), s=[rows, n])


def test_irfft_leaves_its_input_alone(device):
    context = Context(compile_text(program("irfft", 2, "f64", "axes [0, 1]"), *NO_SYNC), device)
    ones = np.ones((2, 3), np.complex128)
    (x,) = context.upload(ones)
    for _ in range(2):
        np.testing.assert_allclose(context.step(x)[0], [[1, 0, 0, 0], [0] * 4], atol=1e-15)
        assert_same(x.numpy(), ones)


def test_real_signals_need_not_be_aligned_like_complex_ones(device, rng):
    context = Context(compile_text(program("rfft", 1), *NO_SYNC), device)
    samples = signals(rng, "rfft", (65,))
    (x,) = context.upload(samples)
    for start in [0, 1, 0]:
        (spectrum,) = context.step(window(x, 4 * start, (64,)))
        assert_transform(spectrum, "rfft", samples[start : start + 64])


def masked(op, options=""):
    given, result = types_of(op)
    return f"""func.func @f(%x: {given}, %keep: tensor<?xi1>) -> {result} {{
      %kept = graph.boolean_mask %x[%keep] : {given}, tensor<?xi1> -> {given}
      %y = graph.{op} %kept {options} : {given} -> {result}
      return %y : {result}
    }}"""


@pytest.mark.parametrize("op", REFERENCES)
def test_a_batch_on_the_device_needs_no_sync_and_ignores_its_tail(build, rng, op):
    run = build(masked(op, "norm ortho"), *NO_SYNC)
    for length in [16, 9]:
        x = signals(rng, op, (300, length))
        run(np.full_like(x, np.nan), np.ones(300, bool))
        for count in [3, 0, 1, 300]:
            keep = rng.permutation(300) < count
            assert_transform(run(x, keep)[0], op, x[keep], norm="ortho")


def test_a_length_on_the_device_costs_one_explained_sync(build, rng):
    source = masked("rfft", "axes [0]")
    with pytest.raises(CompileError, match="the length of this transform is on the device"):
        compile_text(source, *NO_SYNC)
    run = build(source, "--max-host-syncs", "1")
    x = signals(rng, "rfft", (50, 3))
    with pytest.raises(Error, match=r":3:\d+: graph.rfft: .* at least 1, got 0"):
        run(x, np.zeros(50, bool))
    for count in [7, 50, 1]:
        keep = rng.permutation(50) < count
        assert_transform(run(x, keep)[0], "rfft", x[keep], (0,))


def test_a_bad_length_fails_the_step_before_a_later_update(build, rng):
    run = build(
        """func.func @f(%x: tensor<?xcomplex<f32>>, %n: index, %last: !graph.state<f32>)
            -> tensor<?xf32> {
          %y = graph.irfft %x n %n : tensor<?xcomplex<f32>> -> tensor<?xf32>
          %one = arith.constant dense<1.0> : tensor<f32>
          graph.write %last, %one : !graph.state<f32>
          return %y : tensor<?xf32>
        }""",
        "--max-host-syncs",
        "1",
    )
    x, last = signals(rng, "irfft", (4,)), np.zeros((), np.float32)
    for n, message in (0, ".* at least 1"), (-3, "n must not be negative"):
        with pytest.raises(Error, match=rf":3:\d+: graph.irfft: {message}, got {n}$"):
            run(x, n, last)
        assert last == 0
    assert_transform(run(x, 7, last)[0], "irfft", x, s=[7])
    assert last == 1


@pytest.mark.parametrize(("op", "length"), [("fft", 0), ("rfft", 0), ("irfft", 1), ("irfft", 0)])
def test_an_empty_transformed_axis_is_refused(build, rng, op, length):
    run = build(program(op), *NO_SYNC)
    message = f"graph.{op}: a transformed length must be at least 1, got 0"
    with pytest.raises(Error, match=re.escape(message)):
        run(signals(rng, op, (2, length)))
    x = signals(rng, op, (2, 4))
    assert_transform(run(x)[0], op, x)


def test_the_first_call_plans_a_prime_length(build):
    impulse = np.eye(1, 257, dtype=np.complex64)
    np.testing.assert_allclose(build(program("fft"), *NO_SYNC)(impulse)[0], 1, atol=1e-5)


PAIR = """!signal = tensor<?xcomplex<f32>>
func.func @f(%a: !signal, %b: !signal) -> (!signal, !signal) {{
  %0 = graph.fft %a : !signal -> !signal
  %1 = graph.fft %b {place} : !signal -> !signal
  return %0, %1 : !signal, !signal
}}"""


def assert_constant_spectrum(spectrum, value):
    expected = np.zeros(len(spectrum))
    expected[0] = value * len(spectrum)
    np.testing.assert_allclose(spectrum, expected, rtol=0, atol=1e-5 * expected[0])


@pytest.mark.parametrize("graphs", [True, False])
def test_one_plan_serves_two_streams_and_two_contexts_at_once(device, graphs):
    compiled = compile_text(PAIR.format(place=""), *NO_SYNC)
    contexts = [Context(compiled, device, graphs) for _ in range(2)]
    ones = np.ones(65_537, np.complex64)

    def repeat(context, first):
        signals = context.upload(ones * first, ones * 2)
        for _ in range(100 if device == "cuda" else 1):
            for spectrum, value in zip(context.step(*signals), [first, 2], strict=True):
                assert_constant_spectrum(spectrum, value)

    with ThreadPoolExecutor() as threads:
        list(threads.map(repeat, contexts, [1, 3]))


def test_a_batch_that_outgrows_the_work_area_runs_in_parts(build, device):
    values = np.arange(1, 302 if device == "cuda" else 3)
    x = np.outer(values, np.ones(65_537)).astype(np.complex64)
    for spectrum, value in zip(build(program("fft"), *NO_SYNC)(x)[0], values, strict=True):
        assert_constant_spectrum(spectrum, value)


@pytest.mark.parametrize("place", ["{graph.device = 1}", "{graph.host}"])
def test_the_same_transform_runs_in_two_places(build, place):
    ones = np.ones(4, np.complex64)
    for spectrum in build(PAIR.format(place=place))(ones, ones):
        assert_same(spectrum, np.complex64([4, 0, 0, 0]))


@pytest.mark.parametrize("graphs", [True, False])
def test_more_lengths_than_any_cache_holds(device, rng, graphs):
    run = Context(compile_text(program("fft"), *NO_SYNC), device, graphs).run
    for batch in [*range(1, 300), 1]:
        x = signals(rng, "fft", (batch, 4))
        assert_transform(run(x)[0], "fft", x)


def test_transforms_run_inside_a_loop(build, rng):
    run = build(
        """!signal = tensor<?xcomplex<f32>>
        func.func @f(%x: !signal, %rounds: index) -> !signal {
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %y = scf.for %i = %c0 to %rounds step %c1 iter_args(%z = %x) -> !signal {
            %next = graph.fft %z norm ortho : !signal -> !signal
            scf.yield %next : !signal
          }
          return %y : !signal
        }""",
        *NO_SYNC,
    )
    for length, rounds in [(16, 1), (16, 5), (131, 5), (16, 1)]:
        x = signals(rng, "fft", (length,))
        assert_transform(run(x, rounds)[0], "fft", x, norm="ortho")


@pytest.mark.parametrize("graphs", [True, False])
def test_peaks(device, rng, graphs):
    run = Context(compile_file(EXAMPLES / "peaks.mlir", *NO_SYNC), device, graphs).run
    for count, length in [(16, 4096), (3, 101), (0, 8), (1, 1), (70, 1000), (16, 4096)]:
        x = rng.standard_normal((count, length), np.float32)
        window = np.hanning(length + 1)[:length].astype(np.float32)
        power = np.abs(np.fft.rfft(np.float64(x) * window)) ** 2
        bar = 5 * power.mean(1, keepdims=True)
        where, found = run(x, window)
        is_peak = np.zeros(power.shape, bool)
        is_peak[*where.T] = True
        assert_same(where, np.argwhere(is_peak))
        assert ((is_peak == (power > bar)) | np.isclose(power, bar, rtol=1e-5)).all()
        np.testing.assert_allclose(found, power[is_peak], rtol=1e-4)
