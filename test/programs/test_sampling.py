"""The random ops: each transform on known noise, and each distribution on fixed seeds."""

import re

import numpy as np
import pytest
from scipy import special, stats

from sluice import Error
from support import noise
from support.checks import assert_close, assert_same
from support.commands import sluice
from support.elements import ELEMENTS
from support.noise import GENERATOR
from support.spelling import NO_SYNC, program, tensor

SIZES = [0, 1, 2, 3, 4, 5, 1023, 1024, 70_001]
# A right sampler fails each statistical test for one seed in this many.
SIGNIFICANCE = 1e-3
LENGTH = "%c0 = arith.constant 0 : index\n%n = tensor.dim %like, %c0 : tensor<?xi1>\n"


@pytest.fixture
def generator():
    return np.array([-0x123456789ABCDEF, 2**32 - 3])


def like(size):
    return np.zeros(size, bool)


def sized(op, result, **operands):
    """An op on line 4, whose result has as many rows as the argument `like`."""
    arguments = {"g": GENERATOR, "like": "tensor<?xi1>", **operands}
    return program(arguments, f"{LENGTH}%y = {op} size [%n] : {result}", y=result)


def assert_fails(run, generator, arguments, message):
    before = generator.copy()
    with pytest.raises(Error, match=re.escape(message) + "$"):
        run(generator, *arguments)
    assert_same(generator, before)


def test_the_reference_gives_the_published_answers():
    for seed, offset, block, words in [
        (0, 0, 0, "6627e8d5 e169c58d bc57ac4c 9b00dbd8"),
        (-1, -1, 2**64 - 1, "408f276d 41c83b0e a20bc7c6 6d5451fd"),
        (
            0x299F31D0A4093822,
            0x0370734413198A2E,
            0x85A308D3243F6A88,
            "d16cfe09 94fdcceb 5001e420 24126ea1",
        ),
    ]:
        assert " ".join(f"{word:08x}" for word in noise.philox(seed, offset, [block])[0]) == words


@pytest.mark.parametrize("element", ["f16", "bf16", "f32", "f64"])
def test_uniform_is_philox_and_fresh_at_each_step(build, generator, element):
    run = build(sized("graph.uniform %g", f"tensor<?x3x{element}>"), *NO_SYNC)
    for size in [*SIZES, 4, 4]:
        before = generator.copy()
        assert_same(
            run(generator, like(size))[0], noise.uniform(before, (size, 3), ELEMENTS[element])
        )
        assert_same(generator, before + np.array([0, 1]))


def test_uniform_is_even_and_independent_across_elements_steps_and_seeds(build):
    run = build(sized("graph.uniform %g", "tensor<?x3xf32>"), *NO_SYNC)
    first, later, other = (
        run(np.array(g), like(50_000))[0].ravel() for g in [(0, 0), (0, 1), (1, 0)]
    )
    assert stats.kstest(first, "uniform").pvalue > SIGNIFICANCE
    for partner in (np.roll(first, 1), np.roll(first, 4), later, other):
        cells = np.histogram2d(first, partner, 16, [[0, 1], [0, 1]])[0]
        assert stats.chisquare(cells.ravel()).pvalue > SIGNIFICANCE


def test_ops_on_one_generator_are_ordered_even_if_unused_or_in_a_loop(build, generator):
    body = """
    %first = graph.uniform %g : tensor<5xf32>
    %unused = graph.uniform %g : tensor<5xf32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %sum = scf.for %i = %c0 to %rounds step %c1 iter_args(%total = %first) -> tensor<5xf32> {
      %u = graph.uniform %g : tensor<5xf32>
      %next = arith.addf %total, %u : tensor<5xf32>
      scf.yield %next : tensor<5xf32>
    }
    %last = graph.uniform %g : tensor<f64>"""
    run = build(
        program({"g": GENERATOR, "rounds": "index"}, body, sum="tensor<5xf32>", last="tensor<f64>"),
        *NO_SYNC,
    )
    for rounds in (0, 3):
        seed, offset = generator
        total, last = run(generator, rounds)
        steps = [0, *range(2, 2 + rounds)]
        assert_same(total, sum(noise.uniform((seed, offset + i), 5, np.float32) for i in steps))
        assert_same(last, noise.uniform((seed, offset + 2 + rounds), (), np.float64))
        assert generator[1] == offset + 3 + rounds


@pytest.mark.parametrize(
    ("parameter", "element"),
    [("f32", "i1"), ("f64", "f16"), ("f16", "i32"), ("f32", "ui8"), ("bf16", "f64")],
)
def test_bernoulli_compares_each_probability_with_the_noise(
    build, rng, generator, parameter, element
):
    source, result = tensor(1, parameter), tensor(1, element)
    body = f"%y = graph.bernoulli %g prob(%p : {source}) : {result}"
    run = build(program({"g": GENERATOR, "p": source}, body, y=result), *NO_SYNC)
    for size in SIZES:
        u = noise.uniform(generator, size, np.float64 if parameter == "f64" else np.float32)
        choices = [0, -0.0, 1, 0.5, rng.random(size), u, np.nextafter(u, 1)]
        p = np.choose(rng.integers(0, len(choices), size), choices).astype(ELEMENTS[parameter])
        assert_same(run(generator, p)[0], (p.astype(np.float64) > u).astype(ELEMENTS[element]))


def test_bernoulli_of_a_scalar_has_its_mean_and_refuses_a_bad_one(build, generator):
    run = build(sized("graph.bernoulli %g prob(%p : f32)", "tensor<?xi1>", p="f32"), *NO_SYNC)
    for bad in ("1.1", "-1e-30", "inf", "nan"):
        message = f":4:6: graph.bernoulli: a probability must be in [0, 1], got {bad}"
        assert_fails(run, generator, [like(0), float(bad)], message)
    for p in (0.0, 0.001, 0.3, 1.0):
        ones = int(run(generator, like(200_000), p)[0].sum())
        assert stats.binomtest(ones, 200_000, p).pvalue > SIGNIFICANCE


def test_bernoulli_of_logits_broadcasts_and_checks_nothing(build, generator):
    source = "tensor<7xf64>"
    run = build(
        sized(f"graph.bernoulli %g logit(%x : {source})", "tensor<?x7xi1>", x=source), *NO_SYNC
    )
    logits = np.array([-np.inf, -3, -0.0, 0.5, 800, np.inf, np.nan])
    u = noise.uniform(generator, (9000, 7), np.float64)
    assert_same(run(generator, like(9000), logits)[0], logits > special.logit(u))


@pytest.mark.parametrize(("element", "tolerance"), [("f16", 1e-3), ("f32", 1e-5), ("f64", 1e-13)])
def test_normal_broadcasts_both_parameters(build, rng, generator, element, tolerance):
    column, row, result = f"tensor<?x1x{element}>", tensor(1, element), tensor(2, element)
    body = f"%y = graph.normal %g loc(%m : {column}) scale(%s : {row}) : {result}"
    run = build(program({"g": GENERATOR, "m": column, "s": row}, body, y=result), *NO_SYNC)
    dtype = ELEMENTS[element]
    for rows, columns in [(0, 3), (3, 0), (1, 1), (5, 7), (300, 64)]:
        mean = rng.standard_normal((rows, 1)).astype(dtype)
        scale = rng.choice([0, -0.0, 0.25, 2], columns).astype(dtype)
        z = noise.normal(generator, (rows, columns), np.promote_types(dtype, np.float32))
        (y,) = run(generator, mean, scale)
        assert y.dtype == dtype
        assert_close(y, mean + scale * z, tolerance)
        assert np.all(y[:, scale == 0] == mean)
    for bad in ("-0.5", "-inf", "nan"):
        scale[40] = float(bad)
        message = f":2:6: graph.normal: a scale must be 0 or more, got {bad}"
        assert_fails(run, generator, [mean, scale], message)


def test_normal_has_its_distribution(build, generator):
    run = build(sized("graph.normal %g", "tensor<?xf32>"), *NO_SYNC)
    (z,) = run(generator, like(400_000))
    assert stats.kstest(z, "norm").pvalue > SIGNIFICANCE
    assert (
        stats.binomtest(int((abs(z) > 3.5).sum()), z.size, 2 * stats.norm.sf(3.5)).pvalue
        > SIGNIFICANCE
    )
    pairs = np.histogram2d(*special.ndtr(z).reshape(-1, 2).T, 16, [[0, 1], [0, 1]])[0]
    assert stats.chisquare(pairs.ravel()).pvalue > SIGNIFICANCE


def test_a_parameter_must_have_the_size_that_is_asked_for(build, generator):
    source = "tensor<?xf32>"
    run = build(sized(f"graph.normal %g loc(%m : {source})", source, m=source), *NO_SYNC)
    message = "axis 0 of 'like' is 3 and axis 0 of 'm' is 1"
    assert_fails(run, generator, [like(3), np.ones(1, np.float32)], message)


def multinomial(element):
    source = tensor(1, element)
    op = f"graph.multinomial %g prob(%p : {source}) trials %trials"
    return sized(op, "tensor<?x?xi64>", p=source, trials="index")


def test_the_reference_counts_the_worked_example():
    counts = noise.count_trials(np.array([0.25, 0.5, 0]), np.array([[0.1, 0.25, 0.6, 0.9]]))
    assert_same(counts, [[1, 2, 1]])


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_multinomial_counts_the_trials_of_the_noise(build, rng, generator, element):
    run = build(multinomial(element), *NO_SYNC)
    cases = [[], [1], [0], [0.25, 0.5, 0], [0, -0.0, 1, 0], [0.1] * 10 + [0], [0.5, 0.5, 1]]
    for p in [*cases, rng.dirichlet(np.ones(40)), rng.dirichlet(np.full(9000, 0.01))]:
        p = np.array(p, ELEMENTS[element])
        for rows, trials in [(0, 4), (2, 0), (1, 1), (1, 4), (70, 61), (3, 9001)]:
            u = noise.uniform(generator, (rows, trials), np.float64)
            assert_same(run(generator, like(rows), p, trials)[0], noise.count_trials(p, u))


def test_multinomial_has_its_distribution(build, generator):
    p = np.array([0.05, 0.2, 0.35, 0.4])
    (counts,) = build(multinomial("f64"), *NO_SYNC)(generator, like(20_000), p, 5)
    outcomes, seen = np.unique(counts, axis=0, return_counts=True)
    expected = 20_000 * stats.multinomial.pmf(outcomes, 5, p)
    common = expected > 10
    seen, expected = ([*x[common], 20_000 - x[common].sum()] for x in (seen, expected))
    assert stats.chisquare(seen, expected).pvalue > SIGNIFICANCE


def test_multinomial_refuses_bad_operands_and_carries_on(build, generator):
    run = build(multinomial("f64"), *NO_SYNC)
    too_much = "the probabilities before the last must sum to at most 1, but reach"
    for p, trials, message in [
        ([0.5, -0.25], 3, "a probability must be in [0, 1], got -0.25"),
        ([0, 1.5], 3, "a probability must be in [0, 1], got 1.5"),
        ([np.nan, 0], 3, "a probability must be in [0, 1], got nan"),
        ([0.75, 0.5, 0], 3, f"{too_much} 1.25"),
        ([0.5, 0.5 + 2**-36, 0], 3, f"{too_much} {1 + 2**-36}"),
        ([1.0] * 2049, 3, f"{too_much} 1023"),
        ([1.0], -2, f"the number of trials must be in [0, {2**55}], got -2"),
        ([1.0], 2**62, f"the number of trials must be in [0, {2**55}], got {2**62}"),
    ]:
        arguments = [like(2), np.array(p), trials]
        assert_fails(run, generator, arguments, f":4:6: graph.multinomial: {message}")
        assert_same(run(generator, like(1), np.array([0.0, 1]), 3)[0], [[0, 3]])


def test_sizes_on_the_device_and_updates_after_a_failure(build, rng, generator):
    vector, counts = "tensor<?xf32>", "tensor<?x?xi64>"
    body = f"""
    %p = graph.boolean_mask %x[%mask] : {vector}, tensor<?xi1> -> {vector}
    %c0 = arith.constant 0 : index
    %n = tensor.dim %p, %c0 : {vector}
    %u = graph.uniform %g size [%n] : {vector}
    %b = graph.bernoulli %g prob(%p : {vector}) : tensor<?xi1>
    %z = graph.normal %g loc(%u : {vector}) scale(%p : {vector}) : {vector}
    %trials = arith.constant 50 : index
    %c = graph.multinomial %g prob(%p : {vector}) trials %trials size [%n] : {counts}
    %later = graph.uniform %other : tensor<f32>"""
    arguments = {"g": GENERATOR, "other": GENERATOR, "x": vector, "mask": "tensor<?xi1>"}
    run = build(program(arguments, body, b="tensor<?xi1>", z=vector, c=counts), *NO_SYNC)
    x, other = np.full(500, np.nan, np.float32), np.array([1, 0])
    with pytest.raises(Error, match=r":6:10: graph.bernoulli: .* got nan"):
        run(generator, other, x, np.ones(500, bool))
    assert (generator[1], other[1]) == (2**32 - 2, 0)
    for live in (0, 1, 9, 130):
        mask = rng.permutation(500) < live
        p = rng.random(live, np.float32) / max(live, 1)
        x[:], x[mask] = np.nan, p
        states = [generator + np.array([0, step]) for step in range(4)]
        b, z, c = run(generator, other, x, mask)
        assert_same(b, p > noise.uniform(states[1], live, np.float32))
        mean = noise.uniform(states[0], live, np.float32)
        assert_close(z, mean + p * noise.normal(states[2], live, np.float32))
        assert_same(c, noise.count_trials(p, noise.uniform(states[3], (live, 50), np.float64)))
    assert other[1] == 4


def test_the_host_draws_the_same_numbers(build, generator):
    source = """
    func.func @f(%g: !graph.state<2xi64> {graph.host}) -> (tensor<9xf32>, tensor<9xf32>) {
      %0 = graph.uniform %g {graph.host} : tensor<9xf32>
      %1 = graph.uniform %g : tensor<9xf32>
      return %0, %1 : tensor<9xf32>, tensor<9xf32>
    }"""
    seed, offset = generator
    for step, drawn in enumerate(build(source)(generator)):
        assert_same(drawn, noise.uniform((seed, offset + step), 9, np.float32))


def test_dropout_is_one_kernel_after_the_generator_advances(tmp_path):
    vector = "tensor<?xf32>"
    body = f"""
    %c0 = arith.constant 0 : index
    %n = tensor.dim %x, %c0 : {vector}
    %p = arith.constant 0.9 : f32
    %keep = graph.bernoulli %g prob(%p : f32) size [%n] : {vector}
    %y = arith.mulf %x, %keep : {vector}"""
    path = tmp_path / "dropout.mlir"
    path.write_text(program({"g": GENERATOR, "x": vector}, body, y=vector))
    plan = sluice("compile", path, "--emit", "stream").stdout
    assert re.findall(r"stream\.(call|launch|copy|sync)\b", plan) == ["call", "launch"]
    assert plan.count("stream.store") == 1
