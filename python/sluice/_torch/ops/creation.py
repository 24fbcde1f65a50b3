"""New tensors, and tensors made of copies of others."""

from collections.abc import Sequence

from sluice._native.builder import Value
from sluice._torch.rules import Op, Operand, Size, UnsupportedError, cast, rule, value
from sluice._tracing.functions.joining import tile
from sluice._tracing.operands import sizes, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import weak, wrap


@rule("full")
def full(op: Op, shape: Sequence[Size], fill: Operand) -> Value:
    return graph().full([*map(value, shape)], value(fill), op.dtype)


@rule("zeros", "empty", "empty_strided", "empty_permuted")
def zeros(op: Op, shape: Sequence[Size], *_: object) -> Value:
    return full(op, shape, 0)


@rule("ones")
def ones(op: Op, shape: Sequence[Size]) -> Value:
    return full(op, shape, 1)


@rule("scalar_tensor")
def scalar_tensor(op: Op, number: Operand) -> Value:
    return value(number)


@rule("full_like", "fill")
def full_like(op: Op, x: Value, fill: Operand) -> Value:
    return full(op, sizes(x), fill)


@rule("zeros_like", "empty_like", "zero")
def zeros_like(op: Op, x: Value) -> Value:
    return full(op, sizes(x), 0)


@rule("ones_like")
def ones_like(op: Op, x: Value) -> Value:
    return full(op, sizes(x), 1)


@rule("new_full")
def new_full(op: Op, x: Value, shape: Sequence[Size], fill: Operand) -> Value:
    return full(op, shape, fill)


@rule("new_zeros", "new_empty", "new_empty_strided")
def new_zeros(op: Op, x: Value, shape: Sequence[Size], *_: object) -> Value:
    return full(op, shape, 0)


@rule("new_ones")
def new_ones(op: Op, x: Value, shape: Sequence[Size]) -> Value:
    return full(op, shape, 1)


@rule("arange")
def arange(op: Op, *bounds: Operand) -> Value:
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if "int" in op.dtype and any(value(x).dtype == "float64" for x in bounds):
        raise UnsupportedError("of integers between floats")
    return graph().arange(value(start), value(stop), value(step))


@rule("cat", "prims::cat")
def concatenate(op: Op, parts: Sequence[Value], axis: int) -> Value:
    # A tensor of shape (0,) goes with any shape.
    kept = [cast(part, op.dtype) for part in parts if part.shape != [0]] or [parts[0]]
    return kept[0] if len(kept) == 1 else graph().concat(kept, axis)


@rule("constant_pad_nd")
def pad(op: Op, x: Value, widths: Sequence[Size], fill: Operand) -> Value:
    if not widths:
        return x
    every = [*map(value, widths), *[Value(0)] * (2 * len(x.shape) - len(widths))]
    pairs = [*zip(every[::2], every[1::2], strict=True)]
    return graph().pad(x, pairs[::-1], cast(fill, x.dtype))


@rule("flip", "prims::rev")
def flip(op: Op, x: Value, axes: Sequence[int]) -> Value:
    return graph().flip(x, axes) if x.shape else x


@rule("repeat")
def repeat(op: Op, x: Value, counts: Sequence[Size]) -> Value:
    return value_of(tile(wrap(x), [weak(value(count)) for count in counts]))


@rule("repeat_interleave.Tensor")
def repeat_interleave(op: Op, counts: Value) -> Value:
    positions = graph().arange(Value(0), graph().dim(counts, 0), Value(1))
    total = op.options["output_size"]
    return graph().repeat_interleave(positions, counts, 0, None if total is None else value(total))


@rule("repeat_interleave.self_int")
def repeat_evenly(op: Op, x: Value, count: Size, axis: int) -> Value:
    return graph().repeat_interleave(x, value(count), axis, None)
