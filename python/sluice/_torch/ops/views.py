"""Ops whose results share their operand's memory. `undo` passes an update of one on to its base."""

from collections.abc import Callable, Sequence
from typing import Any

from sluice._native.builder import Value
from sluice._torch.layouts import inverse
from sluice._torch.nodes import fake, static_size
from sluice._torch.rules import Op, Size, UnsupportedError, rule, value
from sluice._tracing.indexing import Key
from sluice._tracing.operands import axis_in, flat, sizes
from sluice._tracing.trace import graph
from sluice._tracing.tracer import weak

# PyTorch's end of a slice that has none.
_NO_END = 2**63 - 1


def _whole(back: Callable[..., Value]) -> Callable[..., Value]:
    """`back` rearranges the view's new contents as the base."""
    return lambda op, base, new, *args: graph().slice_assign(base, [], back(op, new, *args))


def _reshape_back(op: Op, base: Value, new: Value, *_: object) -> Value:
    return graph().slice_assign(base, [], graph().reshape(new, sizes(base)))


def undo_by_position(get: Callable[[Value], Value], base: Value, new: Value) -> Value:
    """Serves any view that only picks elements."""
    elements = flat(graph().read(base) if base.storage == "state" else base)
    positions = graph().arange(Value(0), graph().dim(elements, 0), Value(1))
    picked = get(graph().reshape(positions, sizes(base)))
    changed = graph().put(elements, [flat(picked)], flat(new), "set", 0)
    return graph().slice_assign(base, [], graph().reshape(changed, sizes(base)))


@rule("alias", "detach", "lift_fresh", "prims::view_of")
def alias(op: Op, x: Value) -> Value:
    return x


@rule("view.default", "_unsafe_view", "_reshape_alias", undo=_reshape_back)
def reshape(op: Op, x: Value, shape: Sequence[Size], *_: object) -> Value:
    # PyTorch has worked out a static -1, even beside a size that may be 0.
    known = map(static_size, fake(op.node).shape)
    pairs = zip(shape, known, strict=True)
    return graph().reshape(x, [value(given if size is None else size) for given, size in pairs])


@rule("unsqueeze", undo=_reshape_back)
def unsqueeze(op: Op, x: Value, axis: int) -> Value:
    return graph().expand_dims(x, [axis])


@rule("squeeze", "prims::squeeze", undo=_reshape_back)
def squeeze(op: Op, x: Value, axes: int | Sequence[int] | None = None) -> Value:
    if axes is None or not x.shape:
        return graph().squeeze(x, None)
    named = [axes] if isinstance(axes, int) else axes
    return graph().squeeze(x, [axis for axis in named if x.shape[axis] == 1])


def _permute_back(op: Op, new: Value, order: Sequence[int]) -> Value:
    return permute(op, new, inverse([axis_in(axis, len(order)) for axis in order]))


@rule("permute", "prims::transpose", undo=_whole(_permute_back))
def permute(op: Op, x: Value, order: Sequence[int]) -> Value:
    return graph().transpose(x, order)


def transpose(op: Op, x: Value, first: int = 0, second: int = -1) -> Value:
    order = list(range(len(x.shape)))
    if order:
        order[first], order[second] = order[second], order[first]
    return permute(op, x, order)


rule("transpose.int", "t", undo=_whole(transpose))(transpose)


@rule("expand")
def expand(op: Op, x: Value, shape: Sequence[Size]) -> Value:
    wanted = [
        graph().dim(x, axis - len(shape)) if isinstance(size, int) and size == -1 else value(size)
        for axis, size in enumerate(shape)
    ]
    is_same = len(shape) == len(x.shape) and all(
        own != 1 or size.literal == 1 for own, size in zip(x.shape, wanted, strict=True)
    )
    return x if is_same else graph().broadcast_to(x, wanted)


@rule("prims::broadcast_in_dim")
def broadcast_in_dim(op: Op, x: Value, shape: Sequence[Size], kept: Sequence[int]) -> Value:
    added = [axis for axis in range(len(shape)) if axis not in kept]
    return expand(op, graph().expand_dims(x, added), shape)


def key_on(x: Value, axis: int, part: Any) -> Key:
    return Key((*[slice(None)] * axis_in(axis, len(x.shape)), part), x)


def _traced(size: Size | None) -> Any:
    return weak(size) if isinstance(size, Value) else size


def slice_key(x: Value, axis: int, start: Size | None, end: Size | None, step: Size) -> Key:
    if isinstance(step, Value):
        raise UnsupportedError("with a step that is known only at run time")
    first = None if start == 0 else _traced(start)
    return key_on(x, axis, slice(first, None if end == _NO_END else _traced(end), step))


@rule("slice_scatter", is_update=True)
def put_slice(op: Op, base: Value, new: Value, *window: Any) -> Value:
    return slice_key(base, *window).put(base, new)


@rule("slice.Tensor", undo=put_slice)
def get_slice(op: Op, x: Value, *window: Any) -> Value:
    return slice_key(x, *window).get(x)


@rule("select_scatter", is_update=True)
def put_selected(op: Op, base: Value, new: Value, axis: int, index: Size) -> Value:
    return key_on(base, axis, _traced(index)).put(base, new)


@rule("select.int", undo=put_selected)
def select(op: Op, x: Value, axis: int, index: Size) -> Value:
    return key_on(x, axis, _traced(index)).get(x)


@rule("diagonal.default")
def diagonal(op: Op, x: Value, offset: int, first: int, second: int) -> Value:
    rank = len(x.shape)
    pair = [axis_in(first, rank), axis_in(second, rank)]
    x = graph().transpose(x, [*(axis for axis in range(rank) if axis not in pair), *pair])
    x = get_slice(op, x, -1 if offset > 0 else -2, abs(offset), None, 1)
    length = graph().binary("minimum", graph().dim(x, -1), graph().dim(x, -2))
    positions = graph().arange(Value(0), length, Value(1))
    return graph().gather(x, [positions, positions], -2)


@rule("diagonal_scatter")
def put_diagonal(op: Op, base: Value, new: Value, *which: int) -> Value:
    return undo_by_position(lambda positions: diagonal(op, positions, *which), base, new)


@rule("unfold")
def unfold(op: Op, x: Value, axis: int, size: int, step: int) -> Value:
    if not x.shape:
        return get_slice(op, flat(x), 0, 0, size, 1)
    axis = axis_in(axis, len(x.shape))
    end = graph().binary("subtract", graph().dim(x, axis), Value(size - 1))
    starts = graph().expand_dims(graph().arange(Value(0), end, Value(step)), [1])
    within = graph().arange(Value(0), Value(size), Value(1))
    windows = graph().take(x, graph().binary("add", starts, within), axis, "raise")
    others = [one for one in range(len(windows.shape)) if one != axis + 1]
    return graph().transpose(windows, [*others, axis + 1])


@rule("view_as_real", undo=_whole(lambda op, new: graph().view_as_complex(new)))
def view_as_real(op: Op, x: Value) -> Value:
    return graph().view_as_real(x)


@rule("view_as_complex", undo=_whole(view_as_real))
def view_as_complex(op: Op, x: Value) -> Value:
    return graph().view_as_complex(x)


def conjugate(op: Op, x: Value) -> Value:
    return graph().unary("conjugate", x)


def negative(op: Op, x: Value) -> Value:
    return graph().unary("negative", x)


rule("_conj", undo=_whole(conjugate))(conjugate)
rule("_neg_view", undo=_whole(negative))(negative)
