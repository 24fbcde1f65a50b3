"""Runs the built commands."""

import subprocess

from bench.paths import BUILD, EXAMPLES

SLUICE = BUILD.resolve() / "bin" / "sluice"
FILTER = EXAMPLES / "filter.mlir"
LOGISTIC = EXAMPLES / "logistic.mlir"
PULL = EXAMPLES / "pull.mlir"
SPMM = EXAMPLES / "spmm.mlir"


def execute(command, *arguments, status=0):
    """Returns the finished process, which must have exited with `status`."""
    done = subprocess.run(
        [command, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stderr
    return done


def sluice(*arguments, status=0):
    return execute(SLUICE, *arguments, status=status)


def sluice_opt(*arguments, status=0):
    return execute(SLUICE.with_name("sluice-opt"), *arguments, status=status)


def run(program, inputs, outputs=(), *flags, device="cpu", status=0):
    """`sluice run`; each input and output is PATH or NAME=PATH."""
    files = [word for value in inputs for word in ("--input", value)]
    files += [word for value in outputs for word in ("--output", value)]
    return sluice("run", program, "--device", device, *files, *flags, status=status)
