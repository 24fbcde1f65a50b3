"""Counts calls into the CUDA driver and the memory that they allocate, as CUPTI reports them.

CUDA's runtime is linked statically into Sluice, so the driver is where all its calls can be seen.
"""

import contextlib
import ctypes
import functools
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

_LIBRARY = "libcupti.so.13"
_DRIVER_API = 1
_API_EXIT = 1


class _CallbackData(ctypes.Structure):
    """The first fields of CUpti_CallbackData."""

    _fields_ = (
        ("site", c_int),
        ("function_name", c_char_p),
        ("parameters", c_void_p),
        ("status", POINTER(c_int)),
    )


class _AllocationParameters(ctypes.Structure):
    """How those of cuMemAlloc and its stream-ordered forms start."""

    _fields_ = (("address", POINTER(c_uint64)), ("size", c_size_t))


_Callback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_uint32, POINTER(_CallbackData))


class Totals(NamedTuple):
    graph_launches: int = 0
    kernel_launches: int = 0
    host_syncs: int = 0
    allocations: int = 0
    instantiations: int = 0


_PATTERNS = {
    "graph_launches": r"cuGraphLaunch",
    "kernel_launches": r"cuLaunch",
    # Polling and blocking copies hold the host too.
    "host_syncs": r"cu\w+Synchronize|cu(Event|Stream)Query|cuMemcpy(?!\w*Async)",
    "allocations": r"cuMem(Alloc|Create|Free|HostAlloc|HostRegister)",
    "instantiations": r"cuGraphInstantiate",
}


def totals(calls: Counter[str]) -> Totals:
    return Totals(
        **{
            kind: sum(count for name, count in calls.items() if re.match(pattern, name))
            for kind, pattern in _PATTERNS.items()
        }
    )


def _find_library() -> str:
    """Looks in the toolkit, then in NVIDIA's wheel, then leaves it to the loader."""
    nvcc = shutil.which("nvcc")
    roots = [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))]
    roots += [Path(nvcc).resolve().parents[1]] if nvcc else []
    roots += [Path(folder, "nvidia", "cu13") for folder in sys.path]
    for root in roots:
        for folder in ("lib64", "lib", "extras/CUPTI/lib64"):
            if (path := root / folder / _LIBRARY).exists():
                return str(path)
    return _LIBRARY


@functools.cache
def _cupti() -> ctypes.CDLL:
    try:
        # A second copy in the process would lock out the one that PyTorch has loaded.
        library = ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD)
    except OSError:
        library = ctypes.CDLL(_find_library())
    library.cuptiSubscribe.argtypes = (POINTER(c_void_p), _Callback, c_void_p)
    library.cuptiEnableDomain.argtypes = (c_uint32, c_void_p, c_int)
    library.cuptiUnsubscribe.argtypes = (c_void_p,)
    library.cuptiGetResultString.argtypes = (c_int, POINTER(c_char_p))
    return library


def _check(result: int) -> None:
    if result:
        name = c_char_p()
        _cupti().cuptiGetResultString(result, name)
        raise RuntimeError(f"CUPTI failed with {(name.value or b'error').decode()} ({result})")


@contextlib.contextmanager
def _watch(on_return: Callable[[str, _CallbackData], None]) -> Iterator[None]:
    """Reports every thread's calls. CUPTI serves one user at a time, so none may nest."""

    def report(_user: int | None, domain: int, _id: int, data: Any) -> None:
        if domain == _DRIVER_API and data.contents.site == _API_EXIT:
            on_return(data.contents.function_name.decode(), data.contents)

    callback = _Callback(report)
    subscriber = c_void_p()
    _check(_cupti().cuptiSubscribe(subscriber, callback, None))
    try:
        _check(_cupti().cuptiEnableDomain(1, subscriber, _DRIVER_API))
        yield
    finally:
        _check(_cupti().cuptiUnsubscribe(subscriber))


@contextlib.contextmanager
def driver_calls() -> Iterator[Counter[str]]:
    """Counts the calls by name."""
    calls: Counter[str] = Counter()
    with _watch(lambda name, _: calls.update([name])):
        yield calls


class Allocations:
    def __init__(self) -> None:
        self.peak_bytes = 0
        self._sizes: dict[int, int] = {}

    def note(self, name: str, call: _CallbackData) -> None:
        if re.match(r"cuMemAlloc(_v2|Async|FromPoolAsync)", name) and call.status[0] == 0:
            parameters = _AllocationParameters.from_address(call.parameters)
            self._sizes[parameters.address[0]] = parameters.size
            self.peak_bytes = max(self.peak_bytes, sum(self._sizes.values()))
        elif re.match(r"cuMemFree(_v2|Async)", name):
            self._sizes.pop(c_uint64.from_address(call.parameters).value, None)


@contextlib.contextmanager
def device_allocations() -> Iterator[Allocations]:
    allocations = Allocations()
    with _watch(allocations.note):
        yield allocations
