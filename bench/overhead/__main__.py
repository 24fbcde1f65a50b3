"""Prints what a call, a compile and a load cost, and the size of the runtime. It needs a GPU."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bench.cases import WORKLOADS
from bench.markdown import table
from bench.paths import BUILD, EXAMPLES


def run_native(*arguments: str | Path) -> list[list[float]]:
    command = [BUILD / "bin" / "sluice-overhead", *arguments]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [[float(figure) for figure in line.split()] for line in output.splitlines()]


def call_table(language: str, launches: Mapping[str, list[float]]) -> str:
    def cells(times: list[float]) -> list[str]:
        pairs = zip(times, launches["bare graph"], strict=True)
        return [cell for time, bare in pairs for cell in (f"{time:.1f}", f"{time - bare:+.1f}")]

    return table(
        [f"Microseconds, from {language}", "To return", "Over bare", "To finish", "Over bare"],
        ([name, *cells(times)] for name, times in launches.items()),
    )


def native_calls() -> str:
    bare, bound = run_native("calls", EXAMPLES / "pull.mlir")
    return call_table("C", {"bare graph": bare, "bound call": bound})


def python_calls() -> str:
    from bench.overhead.python_calls import call_microseconds

    return call_table("Python", call_microseconds())


def start_cells(workload: str) -> list[str]:
    """Two new processes share a cache, which the first finds empty."""
    with tempfile.TemporaryDirectory() as cache:
        [[compiling, _]], [[finding, loading]] = (
            run_native("start", EXAMPLES / f"{workload}.mlir", cache) for _ in range(2)
        )
    return [f"{time / 1e3:,.1f}" for time in (compiling, finding, loading, finding + loading)]


def starts() -> str:
    return table(
        ["Milliseconds", "Cold compile", "Cache hit", "Load and context", "Both"],
        ([workload, *start_cells(workload)] for workload in WORKLOADS),
    )


def runtime_size() -> str:
    library = BUILD / "lib" / "libsluice-runtime.so"
    return f"`{library.name}` has {library.stat().st_size / 1e6:.1f} MB."


def main() -> int:
    status = 0
    for part in (runtime_size, native_calls, starts, python_calls):
        try:
            print(part(), end="\n\n", flush=True)
        except (OSError, ImportError, subprocess.CalledProcessError) as error:
            print(f"error: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
