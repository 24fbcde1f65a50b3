"""Times the scheduling passes and the checker on large plans: `python -m bench.scheduling`."""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

from bench.markdown import table
from bench.paths import BUILD

PASSES = ["delay-host-work", "assign-streams", "plan-memory", "insert-sync", "verify-ordering"]
BUFFER = "!stream.buffer<f32>"
REPEATS = 5
# With no control flow, with ten branches that the host takes, and all in a loop of the host.
SHAPES = ["straight", "branches", "loop"]


def random_plan(commands: int, shape: str) -> str:
    """Each command reads two recent results, so that many chains fork and join."""
    rng = random.Random(0)
    lines = [f"func.func @plan(%b0: {BUFFER}, %n: index, %c: i1) {{"]
    for index in range(1, commands + 1):
        reads = ", ".join(f"%b{rng.randrange(max(index - 16, 0), index)}" for _ in range(2))
        lines.append(f"%b{index} = stream.alloc %n : {BUFFER}")
        lines.append(
            f'stream.call "work" on 0 reads({reads} : {BUFFER}, {BUFFER}) '
            f"writes(%b{index} : {BUFFER})"
        )
        if shape == "branches" and index % (commands // 10) == commands // 20:
            lines.append(f'scf.if %c {{ stream.call "work" on 0 writes(%b{index} : {BUFFER}) }}')
    if shape == "loop":
        lines = [lines[0], "scf.for %i = %n to %n step %n {", *lines[1:], "}"]
    return "\n".join([*lines, "return", "}"])


def schedule(source: Path, output: Path) -> tuple[float, float]:
    """The processor seconds and the peak megabytes of one run, parsing and printing included."""
    flags = [f"--sluice-{name}" for name in PASSES]
    process = subprocess.Popen([BUILD / "bin" / "sluice-opt", source, *flags, "-o", output])
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit("sluice-opt failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scheduling", description=__doc__)
    parser.add_argument("commands", type=int, nargs="*", default=[1000, 10_000])
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "plan.mlir"), Path(folder, "scheduled.mlir")
        for shape, commands in itertools.product(SHAPES, parser.parse_args().commands):
            source.write_text(random_plan(commands, shape))
            seconds, peaks = zip(*(schedule(source, output) for _ in range(REPEATS)), strict=True)
            waits = output.read_text().count("stream.wait")
            median = statistics.median(seconds)
            rows.append(
                [shape, f"{commands:,}", f"{waits:,}", f"{median:.3f}", f"{max(peaks):.0f}"]
            )
    print(table(["Plan", "Commands", "Waits", "Seconds", "Peak MB"], rows))


if __name__ == "__main__":
    main()
