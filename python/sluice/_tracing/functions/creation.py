"""New arrays. NumPy sends those with no array operand here only when given `like=`."""

import numpy as np

from sluice._tracing.cells import Cell, Traced, cell_of
from sluice._tracing.dispatch import implements
from sluice._tracing.operands import (
    DTypeLike,
    Operand,
    Shape,
    Size,
    array_of,
    axis_in,
    dtype_name,
    shape_of,
    size_of,
    sizes,
    type_of,
    value_of,
)
from sluice._tracing.trace import graph
from sluice._tracing.tracer import Tracer, weak, wrap


@implements(np.asarray)
def asarray(a: Operand, dtype: DTypeLike = None) -> Tracer:
    """A traced array of a NumPy or SciPy array, which becomes a constant, or of nested lists."""
    if isinstance(a, Tracer) and not cell_of(a).is_scalar:
        return a if dtype is None else a.astype(dtype, copy=False)
    if dtype is None and isinstance(a, np.ndarray):
        refusal = "it is a constant; pass it as an argument, or update a copy()"
        return Tracer(Cell(value_of(a), refusal=refusal, is_array=True))
    return array(a, dtype)


@implements(np.array)
def array(a: Operand, dtype: DTypeLike = None) -> Tracer:
    value = value_of(a)
    return wrap(value if dtype is None else graph().cast(value, dtype_name(dtype)), is_array=True)


@implements(np.copy)
def copy(a: Operand) -> Tracer:
    return wrap(value_of(a), is_array=not (isinstance(a, Traced) and cell_of(a).is_scalar))


@implements(np.astype)
def astype(x: Tracer, dtype: DTypeLike, *, copy: bool = True) -> Tracer:
    return x.astype(dtype, copy=copy)


@implements(np.result_type)
def common_type(*arrays_and_dtypes: Operand) -> DTypeLike:
    def stand_in(x: Tracer) -> Operand:
        return np.zeros((), x.dtype).item() if type_of(x).is_weak else x.dtype

    return np.result_type(*(stand_in(x) if isinstance(x, Tracer) else x for x in arrays_and_dtypes))


@implements(np.full)
def full(shape: Shape, fill_value: Operand, dtype: DTypeLike = None) -> Tracer:
    """`np.full`, whose sizes may be traced."""
    fill = value_of(fill_value)
    name = fill.dtype if dtype is None else dtype_name(dtype)
    if fill.shape:
        return wrap(graph().broadcast_to(graph().cast(fill, name), shape_of(shape)))
    return wrap(graph().full(shape_of(shape), fill, name), is_array=True)


@implements(np.zeros, np.empty)
def zeros(shape: Shape, dtype: DTypeLike = None) -> Tracer:
    """`np.zeros`, whose sizes may be traced."""
    return full(shape, 0.0, dtype)


@implements(np.ones)
def ones(shape: Shape, dtype: DTypeLike = None) -> Tracer:
    """`np.ones`, whose sizes may be traced."""
    return full(shape, 1.0, dtype)


@implements(np.full_like)
def full_like(
    a: Operand, fill_value: Operand, dtype: DTypeLike = None, *, shape: Shape = None
) -> Tracer:
    model = type_of(a)
    shape = [*map(weak, sizes(model))] if shape is None else shape
    return full(shape, fill_value, model.dtype if dtype is None else dtype)


@implements(np.zeros_like, np.empty_like)
def zeros_like(a: Operand, dtype: DTypeLike = None, *, shape: Shape = None) -> Tracer:
    return full_like(a, 0, dtype, shape=shape)


@implements(np.ones_like)
def ones_like(a: Operand, dtype: DTypeLike = None, *, shape: Shape = None) -> Tracer:
    return full_like(a, 1, dtype, shape=shape)


@implements(np.arange)
def arange(
    start: Operand, stop: Operand = None, step: Operand = 1, dtype: DTypeLike = None
) -> Tracer:
    """`np.arange`, whose bounds may be traced."""
    bounds = (0, start, step) if stop is None else (start, stop, step)
    first, end, stride = map(value_of, bounds)
    numbers = wrap(graph().arange(first, end, stride))
    return numbers if dtype is None else numbers.astype(dtype)


def assume_bound(x: Operand, limit: Size, axis: int = 0) -> Tracer:
    """Gives back a size, or an array, with the promise that it or its `axis` is at most `limit`.

    Memory is allocated by the promise, and breaking it fails the step.
    """
    value = value_of(x)
    if not value.shape:
        return Tracer(Cell(graph().assume_bound(size_of(x), size_of(limit), 0)))
    return wrap(graph().assume_bound(array_of(x), size_of(limit), axis_in(axis, len(value.shape))))
