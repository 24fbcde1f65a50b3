import re

import numpy as np
import pytest
import scipy.special

from bench.paths import EXAMPLES
from sluice import CompileError, Error, OutOfMemoryError
from support.checks import assert_same
from support.commands import sluice

ROWS, WIDTH = 1000, 256
BYTES = ROWS * WIDTH * 4


def select(rows):
    table, mask = f"tensor<{rows}x{WIDTH}xf32>", f"tensor<{rows}xi1>"
    return f"""func.func @f(%x: {table}, %mask: {mask}) -> tensor<?x{WIDTH}xf32> {{
      %0 = graph.boolean_mask %x[%mask] : {table}, {mask} -> tensor<?x{WIDTH}xf32>
      return %0 : tensor<?x{WIDTH}xf32>
    }}"""


@pytest.fixture
def x(rng):
    return rng.standard_normal((ROWS, WIDTH), np.float32)


def test_a_limit_that_the_capacity_fits_costs_no_sync(build, x):
    run = build(select(ROWS), "--memory-limit", str(2 * BYTES), "--max-host-syncs", "0")
    assert_same(run(x, np.ones(ROWS, bool))[0], x)


def test_a_tighter_limit_reads_the_count_back(build, x):
    limit = "--memory-limit", str(BYTES // 4)
    with pytest.raises(CompileError, match=r"2:12: note: the host stops here: .* memory limit"):
        build(select(ROWS), *limit, "--max-host-syncs", "0")
    run, few = build(select(ROWS), *limit), np.arange(ROWS) % 10 == 0
    with pytest.raises(Error, match=f"{BYTES}") as failure:
        run(x, np.ones(ROWS, bool))
    assert failure.type is OutOfMemoryError
    assert_same(run(x, few)[0], x[few])


def test_dynamic_sizes_are_held_to_the_limit_at_the_call(build, x):
    run = build(select("?"), "--memory-limit", str(BYTES // 4))
    with pytest.raises(Error, match=r"source\.mlir:2:12"):
        run(x, np.ones(ROWS, bool))
    assert_same(run(x[:50], np.ones(50, bool))[0], x[:50])


def test_a_limit_that_cannot_be_met_says_what_needs_how_much(build):
    with pytest.raises(CompileError, match=f"2:12: note: {8 * ROWS} bytes are needed here"):
        build(select(ROWS), "--memory-limit", "1000")


def test_scratch_that_may_not_fit_is_named(tmp_path):
    source = tmp_path / "unique.mlir"
    source.write_text("""func.func @f(%x: tensor<100000xi64>) -> tensor<?xi64> {
      %0 = graph.unique %x : tensor<100000xi64> -> tensor<?xi64>
      return %0 : tensor<?xi64>
    }""")
    warning = sluice("compile", source, "--emit", "stream", "--memory-limit", "900000").stderr
    assert re.search(r"warning: with the scratch .* up to \d{7} bytes .* limit is 900000", warning)
    assert re.search(r"2:12: note: up to \d{7} bytes are needed here", warning)


def pull_within(rng):
    table, ids = rng.standard_normal((5000, 256), np.float32), rng.integers(0, 5000, 2048)
    return (table, ids), [np.unique(ids), table[np.unique(ids)]], 2048 * (8 + 1024)


def filter_within(rng):
    x, score = rng.standard_normal((8192, 64), np.float32), rng.random(8192, np.float32)
    probs = scipy.special.softmax(x[score < 0.5], 1)
    (confident,) = np.nonzero(probs.max(1) > 0.1)
    # Each survivor's position, maximum and total are needed to the end.
    return (x, score, np.array(0.5, np.float32)), [confident, probs[confident]], 8192 * (264 + 16)


def peaks_within(rng):
    signals, window = np.zeros((4096, 64), np.float32), np.ones(64, np.float32)
    bins = rng.integers(1, 32, 4096)
    signals[:] = np.cos(2 * np.pi * bins[:, None] * np.arange(64) / 64)
    where = np.stack([np.arange(4096), bins], 1)
    # So is the spectrum.
    return (signals, window), [where, np.full(4096, 1024, np.float32)], 4096 * 33 * (20 + 8)


@pytest.mark.parametrize("make", [pull_within, filter_within, peaks_within])
def test_what_is_done_with_lies_in_the_results(build, rng, make):
    arguments, expected, needed = make(rng)
    source = (EXAMPLES / make.__name__.replace("_within", ".mlir")).read_text()
    counts = 16
    run = build(source, "--memory-limit", str(needed + counts), "--max-host-syncs", "0")
    for result, reference in zip(run(*arguments), expected, strict=True):
        np.testing.assert_allclose(result, reference, rtol=1e-4)


FILL_THEN_UPDATE = """
func.func @f(%state: !graph.state<1xi64>, %sizes: tensor<?xi64>, %i: tensor<1xi64>)
    -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %taken = graph.take %sizes[%i] : tensor<?xi64>, tensor<1xi64> -> tensor<1xi64>
  %size = tensor.extract %taken[%c0] : tensor<1xi64>
  %n = arith.index_cast %size : i64 to index
  %filled = tensor.splat %size[%n] : tensor<?xi64>
  graph.write %state, %taken : !graph.state<1xi64>
  return %filled : tensor<?xi64>
}"""


def test_running_out_of_memory_keeps_program_order(build):
    run = build(FILL_THEN_UPDATE, "--memory-limit", "100000")
    state, sizes = np.array([-1]), np.array([2, 1_000_000])
    with pytest.raises(Error, match="out of memory"):
        run(state, sizes, np.array([1]))
    with pytest.raises(Error, match="index 7 is out of range"):
        run(state, sizes, np.array([7]))
    assert_same(state, [-1])
    assert_same(run(state, sizes, np.array([0]))[0], [2, 2])
    assert_same(state, [2])
