"""Compiles with the command, so that a crash fails one test, and runs through the package."""

import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import sluice
from support.commands import SLUICE


def cuda_available():
    return sluice.cuda_device_count() > 0


def compile_file(path, *flags):
    """Returns the .slx file's content; with no --target, for the devices of this machine."""
    if not any(flag.startswith("--target") for flag in flags):
        target = f"sm_{sluice._native.cuda_architecture(0)}" if cuda_available() else "cpu"
        flags = (*flags, "--target", target)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "program.slx")
        command = [SLUICE, "compile", path, "-o", output, *flags]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        # A crash must not pass for a refusal in a test that expects one.
        if done.returncode < 0:
            raise RuntimeError(f"the compiler died of signal {-done.returncode}:\n{done.stderr}")
        if done.returncode > 0:
            raise sluice.CompileError(done.stderr)
        return output.read_bytes()


def compile_text(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "source.mlir")
        path.write_text(source)
        return compile_file(path, *flags)


def download(value):
    if isinstance(value, sluice.Csr):
        return value.to_scipy()
    if isinstance(value, sluice.RowSparse):
        return sluice.RowSparse(download(value.ids), download(value.values), int(value.rows))
    return np.array(value)


def address_of(array):
    return array.__cuda_array_interface__["data"][0]


def window(array, offset, shape):
    """Packed elements that start so many bytes into a `sluice.Array`."""
    if array.device == "cpu":
        return np.ndarray(shape, array.dtype, array.numpy(), offset)
    moved = {"data": (address_of(array) + offset, False), "shape": shape}
    return SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__ | moved)


class Context:
    """A compiled program on "cpu" or "cuda". An `adversary` seeds the CPU's adversarial mode."""

    def __init__(self, content, device="cpu", graphs=True, adversary=0, callbacks=None):
        self.program = sluice.Program(
            content, graphs=graphs, callbacks=callbacks, _adversary_seed=adversary
        )
        self.device = device

    def run(self, *arguments):
        """Runs one step on copies. State is copied back, after a failed step too."""
        copies = self.upload(*arguments)
        try:
            return self.step(*copies)
        finally:
            for declared, given, copy in zip(
                self.program.arguments, arguments, copies, strict=True
            ):
                if declared.is_state and isinstance(given, np.ndarray):
                    given[...] = copy.numpy()

    def upload(self, *arguments):
        """Copies each argument to where the program wants it. Only Python numbers change type."""
        return [
            sluice.to_device(
                np.asarray(given, declared.dtype if type(given) in (bool, int, float) else None)
                if np.isscalar(given) or isinstance(given, np.generic)
                else given,
                "pinned" if declared.on_host and self.device == "cuda" else self.device,
            )
            for declared, given in zip(self.program.arguments, arguments, strict=True)
        ]

    def step(self, *arguments):
        """Runs one step in place, and returns a list of its results on the host."""
        # Only a stream can choose the GPU if no argument is there.
        on_host = all(declared.on_host for declared in self.program.arguments)
        results = self.program(*arguments, stream=0 if on_host and self.device == "cuda" else None)
        self.program.wait()
        count = len(self.program.results)
        return [download(result) for result in ([results] if count == 1 else results or [])]
