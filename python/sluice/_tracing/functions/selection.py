"""Functions that pick or set elements by position."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from sluice._tracing.cells import target_of
from sluice._tracing.dispatch import implements
from sluice._tracing.functions.creation import arange, asarray
from sluice._tracing.indexing import nonzero_columns
from sluice._tracing.operands import Operand, along, array_of, axis_in, flat, value_of
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap
from sluice._tracing.ufuncs import store

IndexMode = Literal["raise", "clip", "wrap"]


@implements(np.nonzero)
def nonzero(a: Operand) -> tuple[Tracer, ...]:
    value = array_of(a)
    if not value.shape:
        raise error("nonzero needs an array of rank 1 or more")
    return tuple(map(wrap, nonzero_columns(value)))


@implements(np.flatnonzero)
def flatnonzero(a: Operand) -> Tracer:
    return wrap(nonzero_columns(flat(array_of(a)))[0])


@implements(np.argwhere)
def argwhere(a: Operand) -> Tracer:
    return wrap(graph().nonzero(array_of(a)))


@implements(np.take)
def take(
    a: Operand, indices: Operand, axis: int | None = None, *, mode: IndexMode = "raise"
) -> Tracer:
    x, axis = along(a, axis)
    return wrap(graph().take(x, value_of(indices), axis, mode))


@implements(np.take_along_axis)
def take_along_axis(arr: Operand, indices: Operand, axis: int | None = -1) -> Tracer:
    x, axis = along(arr, axis)
    return wrap(graph().take_along_axis(x, array_of(indices), axis))


@implements(np.put_along_axis)
def put_along_axis(arr: Operand, indices: Operand, values: Operand, axis: int | None) -> None:
    target_of(arr)
    arr, indices = arr.ravel() if axis is None else arr, asarray(indices)
    if indices.ndim != arr.ndim:
        raise error(f"the indices must have rank {arr.ndim}, got {indices.ndim}")
    key: list[Any] = [
        arange(size)[(..., *[None] * (arr.ndim - 1 - one))] for one, size in enumerate(arr.shape)
    ]
    key[axis_in(axis or 0, arr.ndim)] = indices
    arr[tuple(key)] = values


@implements(np.copyto)
def copyto(dst: Operand, src: Operand) -> None:
    store(target_of(dst), value_of(src))


def scatter(
    target: Tracer,
    indices: Operand,
    updates: Operand,
    kind: Literal["set", "add", "min", "max"] = "set",
    *,
    axis: int = 0,
    mode: IndexMode = "raise",
    atomic: bool = False,
) -> None:
    """`graph.scatter`, in place. It has the options that `x[ids] = v` and `np.add.at` lack."""
    ids, new = array_of(indices), value_of(updates)
    target_of(target).update(lambda held: graph().scatter(held, ids, new, kind, axis, mode, atomic))


def index_array(x: Operand, axes: Sequence[int] | None = None) -> Tracer:
    """Each element's coordinates on `axes`, by default all, along a new last axis."""
    return wrap(graph().index_array(array_of(x), axes))
