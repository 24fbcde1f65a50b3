"""`numpy.fft`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.dispatch import implements
from sluice._tracing.operands import Operand, Size, array_of, axes_in, size_of
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap


def _with_length(x: Value, axis: int, length: Value) -> Value:
    widths = [(Value(0), Value(0))] * len(x.shape)
    widths[axis] = Value(0), graph().binary("subtract", length, graph().dim(x, axis))
    return graph().pad(x, widths, Value(0))


def _transform(
    op: str, a: Operand, s: Sequence[Size] | None, axes: Sequence[int] | None, norm: str | None
) -> Tracer:
    x = array_of(a)
    axes = range(-len(s), 0) if axes is None and s is not None else axes
    along = axes_in(None if axes is None else list(axes), len(x.shape))
    if s is not None and len(s) != len(along):
        raise error(f"s has {len(s)} entries, but there are {len(along)} axes")
    lengths = {axis: size_of(size) for axis, size in zip(along, s or [], strict=False)}
    if any(length.literal == -1 for length in lengths.values()):
        raise error("a transform's length of -1 is not supported; give x.shape[axis]")
    n = lengths.pop(along[-1], None) if op == "irfft" else None
    for axis, length in lengths.items():
        x = _with_length(x, axis, length)
    return wrap(graph().fft(op, x, along, norm or "backward", n))


def _add_transforms(op: str) -> None:
    @implements(getattr(np.fft, op))
    def one(a: Operand, n: Size = None, axis: int = -1, norm: str | None = None) -> Tracer:
        return _transform(op, a, None if n is None else [n], [axis], norm)

    @implements(getattr(np.fft, f"{op}2"))
    def two(a: Operand, s: Any = None, axes: Any = (-2, -1), norm: str | None = None) -> Tracer:
        return _transform(op, a, s, axes, norm)

    @implements(getattr(np.fft, f"{op}n"))
    def many(a: Operand, s: Any = None, axes: Any = None, norm: str | None = None) -> Tracer:
        return _transform(op, a, s, axes, norm)


for _op in ("fft", "ifft", "rfft", "irfft"):
    _add_transforms(_op)
