import functools
import os
from pathlib import Path

import numpy as np
import pytest

from bench.paths import EXAMPLES
from support.commands import sluice
from support.running import Context, compile_text, cuda_available


@pytest.fixture
def gpu():
    if not cuda_available():
        pytest.skip("no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def shared_data():
    """Real matrices and tensors, which are not part of the repository."""
    folder = Path(os.environ.get("SLUICE_DATA", EXAMPLES.parents[1] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no data folder; set SLUICE_DATA")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def build(device):
    """Compiles MLIR text, and returns a function that runs one step on the device under test."""
    return lambda source, *flags: Context(compile_once(source, *flags), device).run


@functools.cache
def compile_once(source, *flags):
    # With no GPU to run it, the GPU's code is still generated and assembled.
    if not cuda_available() and "cuda" in sluice("--version").stdout:
        flags = (*flags, "--target", "sm_90")
    return compile_text(source, *flags)
