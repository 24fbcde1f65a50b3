"""Sums, extremes, moments and norms."""

from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.dispatch import implements
from sluice._tracing.operands import (
    Axis,
    DTypeLike,
    Operand,
    array_of,
    axes_in,
    axis_in,
    dtype_name,
    flat,
    kind_of,
    value_of,
)
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, weak, wrap


def _reduce(op: str, x: Value, axis: Axis, keepdims: bool) -> Tracer:
    axes = None if axis is None else axes_in(axis, len(x.shape))
    return wrap(graph().reduce(op, x, axes, bool(keepdims)))


def _in_type(a: Operand, dtype: DTypeLike) -> Value:
    return array_of(a) if dtype is None else graph().cast(value_of(a), dtype_name(dtype))


def _add_total(function: Any) -> None:
    @implements(function)
    def total(
        a: Operand, axis: Axis = None, dtype: DTypeLike = None, *, keepdims: bool = False
    ) -> Tracer:
        result = _reduce(function.__name__, _in_type(a, dtype), axis, keepdims)
        return result if dtype is None else result.astype(dtype)


def _add_extreme(op: str, *functions: Any) -> None:
    @implements(*functions)
    def extreme(
        a: Operand, axis: Axis = None, *, keepdims: bool = False, initial: Operand = None
    ) -> Tracer:
        x = array_of(a)
        if initial is not None:
            axes = axes_in(axis, len(x.shape))
            widths = [(Value(0), Value(int(one in axes))) for one in range(len(x.shape))]
            x = graph().pad(
                x if x.shape else flat(x), widths or [(Value(0), Value(1))], value_of(initial)
            )
        return _reduce(op, x, axis, keepdims)


def _add_plain(function: Any) -> None:
    @implements(function)
    def plain(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tracer:
        return _reduce(function.__name__, array_of(a), axis, keepdims)


for _total in (np.sum, np.prod, np.mean):
    _add_total(_total)
for _plain in (np.any, np.all, np.argmin, np.argmax):
    _add_plain(_plain)
_add_extreme("min", np.min, np.amin)
_add_extreme("max", np.max, np.amax)


def _inexact(a: Operand) -> Any:
    x = array_of(a)
    return wrap(x if kind_of(x) in ("float", "complex") else graph().cast(x, "float64"))


def _squared(x: Any) -> Any:
    return x.real * x.real + x.imag * x.imag if kind_of(value_of(x)) == "complex" else x * x


@implements(np.count_nonzero)
def count_nonzero(a: Operand, axis: Axis = None, *, keepdims: bool = False) -> Tracer:
    return _reduce("sum", graph().cast(value_of(a), "bool"), axis, keepdims)


@implements(np.var)
def var(a: Operand, axis: Axis = None, *, ddof: Operand = 0, keepdims: bool = False) -> Any:
    x, count = _inexact(a), 1
    for one in axes_in(axis, x.ndim):
        count = count * x.shape[one]
    freedom = weak(graph().binary("maximum", value_of(count - ddof), Value(0)))
    squares = _squared(x - x.mean(axis, keepdims=True))
    # A long sum, and its length, may be too large for 16 bits.
    wide = np.float64 if squares.dtype == np.float64 else np.float32
    return (squares.sum(axis, wide, keepdims=keepdims) / freedom).astype(squares.dtype)


@implements(np.std)
def std(a: Operand, axis: Axis = None, *, ddof: Operand = 0, keepdims: bool = False) -> Any:
    return np.sqrt(var(a, axis, ddof=ddof, keepdims=keepdims))


@implements(np.linalg.norm)
def norm(x: Operand, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> Any:
    x = _inexact(x)
    axes = len(axes_in(axis, x.ndim))
    if (ord is None and (axis is None or axes <= 2)) or (ord, axes) in [(2, 1), ("fro", 2)]:
        return np.sqrt(_squared(x).sum(axis, keepdims=keepdims))
    if axes != 1 or isinstance(ord, str):
        raise error(f"numpy.linalg.norm with ord={ord!r} over {axes} axes is not supported")
    sizes = abs(x)
    if ord == np.inf:
        return sizes.max(axis, keepdims=keepdims, initial=0)
    if ord == -np.inf:
        return sizes.min(axis, keepdims=keepdims)
    if ord == 0:
        return (sizes != 0).sum(axis, sizes.dtype, keepdims=keepdims)
    return (sizes**ord).sum(axis, keepdims=keepdims) ** (1 / ord)


@implements(np.cumsum)
def cumsum(a: Operand, axis: int | None = None, dtype: DTypeLike = None) -> Tracer:
    x = _in_type(a, dtype)
    x = flat(x) if axis is None else x
    result = wrap(graph().cumsum(x, axis_in(axis or 0, len(x.shape))))
    return result if dtype is None else result.astype(dtype)
