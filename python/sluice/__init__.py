"""Compiles graphs of tensor and sparse ops, and runs them on a GPU without stopping the host."""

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
)
from sluice._holders import Csr, RowSparse
from sluice._native import Array, BoundCall, cuda_device_count
from sluice._native import version as __version__
from sluice._program import Parameter, Program, load

__all__ = [
    "ArgumentError",
    "Array",
    "BoundCall",
    "CheckError",
    "CompileError",
    "Csr",
    "DeviceError",
    "Error",
    "LoadError",
    "OutOfMemoryError",
    "Parameter",
    "Program",
    "RowSparse",
    "__version__",
    "compile",
    "cuda_device_count",
    "load",
    "to_device",
]
