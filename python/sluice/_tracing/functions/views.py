"""Functions whose results share memory with their operand in NumPy, and so act as views here."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.cells import View, cell_of
from sluice._tracing.dispatch import implements
from sluice._tracing.functions.creation import asarray, zeros_like
from sluice._tracing.operands import (
    Axis,
    Operand,
    Shape,
    array_of,
    axes_in,
    axis_in,
    kind_of,
    need_value,
    shape_of,
    sizes,
    value_of,
)
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap

Map = Callable[[Value], Value]


class TransposedCsr:
    """`a.T`, which exists only to be multiplied."""

    __array_ufunc__ = None

    def __init__(self, matrix: Tracer) -> None:
        self.T = matrix

    def __matmul__(self, other: Operand) -> Tracer:
        return wrap(graph().transposed_matmul(value_of(self.T), array_of(other)))

    dot = __matmul__


def _view(a: Operand, get: Map, undo: Map, *, is_packed: bool = True) -> Tracer:
    def put(target: Value, new: Value) -> Value:
        return graph().slice_assign(target, [], undo(new))

    return Tracer(View(cell_of(asarray(a)), get, put, is_packed=is_packed))


def _reshaped(a: Operand, get: Map) -> Tracer:
    a = asarray(a)
    return _view(a, get, lambda new: graph().reshape(new, sizes(cell_of(a).first)))


@implements(np.reshape)
def reshape(a: Operand, shape: Shape) -> Tracer:
    base, new_sizes = cell_of(asarray(a)), shape_of(shape)
    version = base.version
    doubt = "NumPy may or may not copy to reshape a strided array; call copy() before reshaping"

    def get(x: Value) -> Value:
        if not base.is_packed and base.version != version:
            raise error(f"the source of this array has been updated, and {doubt}")
        return graph().reshape(x, new_sizes)

    result = _reshaped(a, get)
    if not base.is_packed:
        cell_of(result).refusal = doubt
    return result


@implements(np.ravel)
def ravel(a: Operand) -> Tracer:
    return reshape(a, -1)


@implements(np.expand_dims)
def expand_dims(a: Operand, axis: Axis) -> Tracer:
    axes = axes_in(axis, a.ndim + (len(axis) if isinstance(axis, list | tuple) else 1))
    return _reshaped(a, lambda x: graph().expand_dims(x, axes))


@implements(np.squeeze)
def squeeze(a: Operand, axis: Axis = None) -> Tracer:
    # Only an argument's open sizes are known not to be 1.
    if axis is None and cell_of(a).argument is None:
        for size in filter(lambda size: isinstance(size, Tracer), a.shape):
            need_value(size, "squeeze() with no axis")
    axes = None if axis is None else axes_in(axis, a.ndim)
    return _reshaped(a, lambda x: graph().squeeze(x, axes))


@implements(np.transpose)
def transpose(a: Operand, axes: Sequence[int] | None = None) -> Any:
    if cell_of(a).first.storage == "csr" and axes is None:
        return TransposedCsr(a)
    order = list(range(a.ndim))[::-1] if axes is None else axes_in(list(axes), a.ndim)
    back = [int(axis) for axis in np.argsort(order)]
    return _view(
        a,
        lambda x: graph().transpose(x, order),
        lambda new: graph().transpose(new, back),
        is_packed=order == sorted(order),
    )


@implements(np.swapaxes)
def swapaxes(a: Operand, axis1: int, axis2: int) -> Any:
    order = list(range(a.ndim))
    first, second = axis_in(axis1, a.ndim), axis_in(axis2, a.ndim)
    order[first], order[second] = second, first
    return transpose(a, order)


@implements(np.matrix_transpose)
def matrix_transpose(x: Operand) -> Any:
    return swapaxes(x, -1, -2)


@implements(np.moveaxis)
def moveaxis(a: Operand, source: Axis, destination: Axis) -> Any:
    moved = axes_in(source, a.ndim)
    order = [axis for axis in range(a.ndim) if axis not in moved]
    for to, axis in sorted(zip(axes_in(destination, a.ndim), moved, strict=True)):
        order.insert(to, axis)
    return transpose(a, order)


@implements(np.flip)
def flip(m: Operand, axis: Axis = None) -> Tracer:
    def reverse(x: Value) -> Value:
        return graph().flip(x, axes_in(axis, m.ndim))

    return _view(m, reverse, reverse, is_packed=False)


@implements(np.broadcast_to)
def broadcast_to(array: Operand, shape: Shape) -> Tracer:
    new_sizes = shape_of(shape)
    result = _view(
        array, lambda x: graph().broadcast_to(x, new_sizes), lambda new: new, is_packed=False
    )
    cell_of(result).refusal = "it is broadcast"
    return result


def _complex_part(val: Tracer, part: str) -> Tracer:
    base = cell_of(val)
    if base.is_scalar:
        return wrap(graph().unary(part, base.read()))

    def undo(new: Value) -> Value:
        parts = [
            new if one == part else graph().unary(one, base.read()) for one in ("real", "imag")
        ]
        return graph().binary("complex", *parts)

    return _view(val, lambda x: graph().unary(part, x), undo, is_packed=False)


@implements(np.real)
def real(val: Tracer) -> Tracer:
    return _complex_part(val, "real") if kind_of(cell_of(val).first) == "complex" else val


@implements(np.imag)
def imag(val: Tracer) -> Tracer:
    if kind_of(cell_of(val).first) == "complex":
        return _complex_part(val, "imag")
    result = zeros_like(val)
    cell_of(result).refusal = "it is the imaginary part of a real array"
    return result


def view_as_real(z: Operand) -> Tracer:
    """The real and imaginary parts, along a new last axis."""
    return _view(z, lambda x: graph().view_as_real(x), lambda new: graph().view_as_complex(new))


def view_as_complex(x: Operand) -> Tracer:
    """Complex numbers from the pairs along the last axis."""
    return _view(x, lambda z: graph().view_as_complex(z), lambda new: graph().view_as_real(new))


@implements(np.split)
def split(ary: Operand, indices_or_sections: Any, axis: int = 0) -> list[Tracer]:
    ary = asarray(ary)
    axis = axis_in(axis, ary.ndim)
    before = (slice(None),) * axis
    if np.ndim(indices_or_sections):
        cuts = [None, *indices_or_sections, None]
        return [ary[(*before, slice(*cuts[at : at + 2]))] for at in range(len(cuts) - 1)]
    # Reshaping checks that the sections are equal.
    count, shape = int(indices_or_sections), ary.shape
    grouped = shape_of((*shape[:axis], count, shape[axis] // count, *shape[axis + 1 :]))
    sections = _reshaped(ary, lambda x: graph().reshape(x, grouped))
    return [sections[(*before, at)] for at in range(count)]


@implements(np.shape)
def shape(a: Tracer) -> tuple[Any, ...]:
    return a.shape


@implements(np.ndim)
def ndim(a: Tracer) -> int:
    return a.ndim


@implements(np.size)
def size(a: Tracer, axis: int | None = None) -> Any:
    return a.size if axis is None else a.shape[axis]
