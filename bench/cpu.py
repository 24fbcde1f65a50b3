"""Checks each workload on the CPU, and then times it beside NumPy and SciPy.

python -m bench.cpu [--cores 1 16] [--scale large] [--workloads pull] [--json cpu.json]
"""

import argparse
import functools
import json
import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.testing import assert_allclose

import sluice
from bench import markdown
from bench.cases import TABLE, WORKLOADS, Case
from bench.cpu_inputs import MAKERS, Array, Inputs
from bench.cpu_peers import FORMS, Results
from bench.paths import EXAMPLES
from bench.timing import median_microseconds, wait_for_nothing

INPUT_SETS = 4
ROUNDS = 3
# Otherwise the system takes NumPy's temporaries back, and they fault in again at every step.
KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
}


@dataclass(frozen=True)
class Timing:
    row: str
    cores: int
    numpy_us: float
    sluice_us: float


def _assert_near(actual: Array, expected: Array, tolerance: float = 1e-4) -> None:
    assert_allclose(actual, expected, rtol=0, atol=tolerance * np.abs(expected).max(initial=0))


def _assert_same_results(workload: str, actual: Results, expected: Results) -> None:
    if workload in ("filter", "peaks"):
        # Among millions of candidates, a few are so near the threshold that rounding decides.
        ours, theirs = (each[0].reshape(len(each[0]), -1) for each in (actual, expected))
        keys = [where[:, 0] << 32 | where[:, -1] for where in (ours, theirs)]
        assert len(np.setxor1d(*keys)) <= len(theirs) // 10_000
        actual = tuple(each[np.isin(keys[0], keys[1])] for each in actual)
        expected = tuple(each[np.isin(keys[1], keys[0])] for each in expected)
    for found, wanted in zip(actual, expected, strict=True):
        assert found.shape == wanted.shape
        _assert_near(found, wanted, 1e-4 if wanted.dtype.kind == "f" else 0)


def _changed_rows(workload: str, inputs: Inputs) -> Array:
    if workload == "logistic":
        return np.unique(inputs[1].indices)
    return np.unique(inputs[4] if workload == "embedding" else [])


def check(workload: str, program: sluice.Program, inputs: Inputs) -> None:
    """Runs each form from the same state as Sluice, which it puts back in the rows in use."""
    states = [each for each, kind in zip(inputs, program.arguments, strict=True) if kind.is_state]
    rows = _changed_rows(workload, inputs)
    before = [state[rows] for state in states]

    def run(step: Any) -> tuple[Results, list[Array]]:
        results = step(*inputs)
        changes = [state[rows] - old for state, old in zip(states, before, strict=True)]
        for state, old in zip(states, before, strict=True):
            state[rows] = old
        return tuple(map(np.asarray, results if isinstance(results, tuple) else [results])), changes

    results, changes = run(program)
    for form in FORMS[workload]:
        expected, expected_changes = run(form)
        _assert_same_results(workload, results, expected)
        for change, wanted in zip(changes, expected_changes, strict=True):
            # Adam magnifies the rounding of the few sums that cancel, so this is no maximum.
            assert np.linalg.norm(change - wanted) <= 1e-3 * np.linalg.norm(wanted)


def measure(case: Case) -> Timing:
    """On the cores that this process may use."""
    program = sluice.compile(EXAMPLES / f"{case.workload}.mlir", target="cpu")
    sets = [MAKERS[case.workload](case, np.random.default_rng(seed)) for seed in range(INPUT_SETS)]
    for inputs in sets:
        check(case.workload, program, inputs)

    def time(step: Any) -> float:
        calls = [functools.partial(step, *inputs) for inputs in sets]
        return median_microseconds(calls, wait_for_nothing)

    # The sides take turns and keep their best, since a machine's speed drifts.
    rounds = [(time(program), min(map(time, FORMS[case.workload]))) for _ in range(ROUNDS)]
    sluice_us, numpy_us = map(min, zip(*rounds, strict=True))
    return Timing(case.row, len(os.sched_getaffinity(0)), numpy_us, sluice_us)


def _measure_on(cores: int, cases: list[Case]) -> list[Timing]:
    """In a new process, since the libraries count their cores once."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return list(process.map(measure, cases))
    finally:
        os.sched_setaffinity(0, allowed)


def _table(columns: list[list[Timing]]) -> str:
    headings = ["Microseconds"]
    rows = [[timing.row] for timing in columns[0]]
    for timings in columns:
        cores = timings[0].cores
        headings += [f"{cores} core{'s' * (cores > 1)}: NumPy", "Sluice", "Ratio"]
        for row, each in zip(rows, timings, strict=True):
            ratio = each.numpy_us / each.sluice_us
            row += [f"{each.numpy_us:,.0f}", f"{each.sluice_us:,.0f}", f"{ratio:.1f}x"]
    return markdown.table(headings, rows)


def _machine() -> dict[str, str]:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {"CPU": name[1] if name else "?", "NumPy": np.__version__, "SciPy": scipy.__version__}


def main() -> None:
    most = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("python -m bench.cpu", description=__doc__.splitlines()[0])
    parser.add_argument("--cores", nargs="+", type=int, default=sorted({1, most}), metavar="N")
    parser.add_argument("--scale", choices=["small", "large"], default="small")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--json", type=Path, metavar="PATH", help="where to write the figures")
    options = parser.parse_args()
    if not all(1 <= cores <= most for cores in options.cores):
        parser.error(f"--cores must be from 1 to {most}")

    os.environ.update(KEEP_FREED_MEMORY)
    cases = [c for c in TABLE if c.scale == options.scale and c.workload in options.workloads]
    columns = [_measure_on(cores, cases) for cores in options.cores]
    machine = _machine()
    print(", ".join(f"{name}: {value}" for name, value in machine.items()), end="\n\n")
    print(_table(columns))
    if options.json:
        timings = [asdict(timing) for column in columns for timing in column]
        options.json.write_text(json.dumps({"machine": machine, "timings": timings}, indent=2))


if __name__ == "__main__":
    main()
