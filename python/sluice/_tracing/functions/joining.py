"""Arrays made of copies of others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sluice._native.builder import Value
from sluice._tracing.dispatch import implements
from sluice._tracing.functions.creation import arange, asarray
from sluice._tracing.operands import (
    Operand,
    Shape,
    Size,
    along,
    array_of,
    axis_in,
    flat,
    shape_of,
    size_of,
    sizes,
    value_of,
)
from sluice._tracing.trace import error, graph
from sluice._tracing.tracer import Tracer, wrap


def _with_rank(x: Operand, rank: int) -> Value:
    value = array_of(x)
    return graph().expand_dims(value, range(max(rank - len(value.shape), 0)))


@implements(np.concatenate)
def concatenate(arrays: Sequence[Operand], axis: int | None = 0) -> Tracer:
    parts = [array_of(part) for part in arrays]
    if axis is None:
        return wrap(graph().concat([*map(flat, parts)], 0))
    return wrap(graph().concat(parts, axis_in(axis, len(parts[0].shape))))


@implements(np.append)
def append(arr: Operand, values: Operand, axis: int | None = None) -> Tracer:
    return concatenate([arr, values], axis)


@implements(np.stack)
def stack(arrays: Sequence[Operand], axis: int = 0) -> Tracer:
    parts = [array_of(part) for part in arrays]
    axis = axis_in(axis, len(parts[0].shape) + 1)
    return wrap(graph().concat([graph().expand_dims(part, [axis]) for part in parts], axis))


@implements(np.vstack)
def vstack(tup: Sequence[Operand]) -> Tracer:
    return wrap(graph().concat([_with_rank(part, 2) for part in tup], 0))


@implements(np.hstack)
def hstack(tup: Sequence[Operand]) -> Tracer:
    parts = [_with_rank(part, 1) for part in tup]
    return wrap(graph().concat(parts, int(len(parts[0].shape) > 1)))


@implements(np.column_stack)
def column_stack(tup: Sequence[Operand]) -> Tracer:
    parts = [_with_rank(part, 1) for part in tup]
    columns = [part if len(part.shape) > 1 else graph().expand_dims(part, [1]) for part in parts]
    return wrap(graph().concat(columns, 1))


@implements(np.pad)
def pad(
    array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Operand = 0
) -> Tracer:
    if mode != "constant":
        raise error(f"the mode '{mode}' of numpy.pad is not supported")

    def spread(widths: Any, count: int) -> list[Any]:
        each = list(widths) if isinstance(widths, list | tuple | np.ndarray) else [widths]
        return each * count if len(each) == 1 else each

    value = array_of(array)
    is_nested = isinstance(spread(pad_width, 1)[0], list | tuple | np.ndarray)
    pairs = spread(pad_width if is_nested else [pad_width], len(value.shape))
    widths = [(size_of(before), size_of(after)) for before, after in (spread(p, 2) for p in pairs)]
    if any(isinstance(width.literal, int) and width.literal < 0 for p in widths for width in p):
        raise error("numpy.pad takes no negative widths")
    return wrap(graph().pad(value, widths, value_of(constant_values)))


@implements(np.tile)
def tile(a: Operand, reps: Shape) -> Tracer:
    counts = shape_of(reps)
    value = _with_rank(a, len(counts))
    pairs = list(
        zip([Value(1)] * (len(value.shape) - len(counts)) + counts, sizes(value), strict=True)
    )
    spaced = graph().expand_dims(value, range(0, 2 * len(pairs), 2))
    copies = graph().broadcast_to(spaced, [size for pair in pairs for size in pair])
    return wrap(graph().reshape(copies, [graph().binary("multiply", *pair) for pair in pairs]))


@implements(np.repeat)
def repeat(a: Operand, repeats: Operand, axis: int | None = None) -> Tracer:
    value, axis = along(a, axis)
    return wrap(graph().repeat_interleave(value, value_of(repeats), axis, None))


@implements(np.roll)
def roll(a: Operand, shift: Size, axis: int | None = None) -> Any:
    a = asarray(a)
    if axis is None:
        return roll(a.ravel(), shift, 0).reshape(a.shape)
    axis = axis_in(axis, a.ndim)
    sources = graph().binary("subtract", value_of(arange(a.shape[axis])), size_of(shift))
    return wrap(graph().take(value_of(a), sources, axis, "wrap"))
