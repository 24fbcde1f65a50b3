"""Compiles graphs of tensor and sparse ops, and runs them on a GPU without stopping the host."""

from sluice import kv, nn, optim, random, sparse, vision
from sluice._compile import compile
from sluice._devices import to_device
from sluice._errors import (
    ArgumentError,
    CheckError,
    CompileError,
    DeviceError,
    Error,
    LoadError,
    OutOfMemoryError,
    TraceError,
)
from sluice._from_torch import TorchProgram, from_torch
from sluice._holders import Csr, RowSparse
from sluice._native import Array, cuda_device_count
from sluice._native import version as __version__
from sluice._program import Parameter, Program, load
from sluice._tracing.control import cond, fori_loop, while_loop
from sluice._tracing.functions.creation import arange, asarray, assume_bound, full, ones, zeros
from sluice._tracing.functions.selection import index_array, scatter
from sluice._tracing.functions.sorting import argsort, sort, topk, unique
from sluice._tracing.functions.views import view_as_complex, view_as_real
from sluice._tracing.host import callback, placement, transfer
from sluice._tracing.jit import Jitted, jit
from sluice._tracing.tracer import Tracer

__all__ = [
    "ArgumentError",
    "Array",
    "CheckError",
    "CompileError",
    "Csr",
    "DeviceError",
    "Error",
    "Jitted",
    "LoadError",
    "OutOfMemoryError",
    "Parameter",
    "Program",
    "RowSparse",
    "TorchProgram",
    "TraceError",
    "Tracer",
    "__version__",
    "arange",
    "argsort",
    "asarray",
    "assume_bound",
    "callback",
    "compile",
    "cond",
    "cuda_device_count",
    "fori_loop",
    "from_torch",
    "full",
    "index_array",
    "jit",
    "kv",
    "load",
    "nn",
    "ones",
    "optim",
    "placement",
    "random",
    "scatter",
    "sort",
    "sparse",
    "to_device",
    "topk",
    "transfer",
    "unique",
    "view_as_complex",
    "view_as_real",
    "vision",
    "while_loop",
    "zeros",
]


def _present() -> None:
    """Keeps private modules out of tracebacks and pickles, and imports out of `dir`."""
    for public in map(globals().get, __all__):
        if isinstance(public, type):
            public.__module__ = __name__
    for module in (kv, nn, optim, random, sparse, vision):
        vars(module)["__dir__"] = module.__all__.copy


_present()
