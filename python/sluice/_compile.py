"""Compiles MLIR text, through the user's cache."""

import functools
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from sluice import _native
from sluice._errors import CompileError
from sluice._program import Callbacks, Program


class Options(TypedDict, total=False):
    """Those of `compile` that the front ends pass on."""

    target: str | Sequence[str] | None
    sync: Literal["minimal", "eager"]
    streams: int
    max_host_syncs: int | None
    memory_limit: int | None
    graphs: bool


def check_names(options: Mapping[str, object]) -> None:
    """For a front end, before it spends time on tracing."""
    for name in options.keys() - Options.__annotations__.keys():
        known = ", ".join(Options.__annotations__)
        raise TypeError(f"there is no option '{name}'; those of the compiler are {known}")


def _cache_folder() -> str:
    """Empty for none."""
    if (chosen := os.environ.get("SLUICE_CACHE_DIR")) is not None:
        return chosen and str(Path(chosen).absolute())
    for base in (os.environ.get("XDG_CACHE_HOME", ""), os.path.expanduser("~/.cache")):  # noqa: PTH111
        if Path(base).is_absolute():
            return str(Path(base, "sluice"))
    return ""


@functools.lru_cache(maxsize=1)
def _cache_in(folder: str) -> _native.CompileCache:
    return _native.CompileCache(os.fsencode(folder))


def _local_targets() -> list[str]:
    devices = range(_native.cuda_device_count())
    return sorted({f"sm_{_native.cuda_architecture(device)}" for device in devices}) or ["cpu"]


def _require_count(name: str, value: int | None, least: int, bits: int) -> None:
    if value is not None and not least <= operator.index(value) < 2**bits:
        raise ValueError(f"{name} must be at least {least} and below 2**{bits}, got {value}")


def _import_onnx(model: bytes, path: bytes) -> bytes:
    source, printed = _native.import_onnx(model, path)
    if source is None:
        raise CompileError(printed.decode(errors="replace").rstrip())
    return source


def compile(
    text_or_path: str | os.PathLike[str],
    /,
    *,
    target: str | Sequence[str] | None = None,
    sync: Literal["minimal", "eager"] = "minimal",
    streams: int = 4,
    max_host_syncs: int | None = None,
    memory_limit: int | None = None,
    graphs: bool = True,
    callbacks: Callbacks | None = None,
) -> Program:
    """Compiles a program. A string with a brace in it is MLIR text, and any other is a path.

    A path that ends in .onnx is an ONNX model.

    `target` is "cpu", "cuda", or GPUs such as "sm_90"; the default is this machine's GPUs. Code for
    the CPU is always included. With `graphs` off, kernels are launched one by one.
    """
    if sync not in ("minimal", "eager"):
        raise ValueError(f"sync must be 'minimal' or 'eager', got {sync!r}")
    _require_count("streams", streams, 1, 31)
    _require_count("max_host_syncs", max_host_syncs, 0, 31)
    _require_count("memory_limit", memory_limit, 0, 63)
    if isinstance(text_or_path, str) and "{" in text_or_path:
        source, name = text_or_path.encode(errors="surrogateescape"), b"<source>"
    else:
        source, name = Path(text_or_path).read_bytes(), os.fsencode(text_or_path)
    if name.endswith(b".onnx"):
        source = _import_onnx(source, name)
    if target is None:
        target = _local_targets()
    targets = target.split(",") if isinstance(target, str) else list(target)

    def produce(kind: str) -> bytes:
        options = (sync == "eager", max_host_syncs, streams, memory_limit)
        cache = _cache_in(_cache_folder())
        output, printed = cache.compile(source, name, targets, _native.Output[kind], *options)
        diagnostics = printed.decode(errors="replace").rstrip()
        if output is None:
            raise CompileError(diagnostics)
        if diagnostics and kind == "program":
            warnings.warn(diagnostics, stacklevel=3)
        return output

    return Program(
        produce("program"),
        graphs=graphs,
        callbacks=callbacks,
        _explain=lambda kind: produce(kind).decode(errors="replace"),
    )
