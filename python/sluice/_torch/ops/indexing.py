"""Ops that pick elements by index or by mask."""

from collections.abc import Sequence

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from sluice._native.builder import Value
from sluice._torch.rules import Op, Size, cast, ranked, rule, value
from sluice._tracing.indexing import Key
from sluice._tracing.operands import axis_in, flat, sizes
from sluice._tracing.trace import graph
from sluice._tracing.tracer import wrap


def key_of(x: Value, indices: Sequence[Value | None]) -> Key:
    def part(index: Value | None) -> object:
        if index is None:
            return slice(None)
        return wrap(cast(index, "bool") if index.dtype == "uint8" else index, is_array=True)

    return Key((*map(part, indices),), x)


def cut_to(
    x: Value, index: Value, examples: Sequence[torch.Tensor], but: int | None = None
) -> Value:
    """`gather` and `scatter` ignore what lies past their index. `examples` stand for the two."""
    pairs = enumerate(zip(*(example.shape or [1] for example in examples), strict=True))
    ends = [
        None if axis == but or statically_known_true(own == wanted) else graph().dim(index, axis)
        for axis, (own, wanted) in pairs
    ]
    return graph().slice(x, [(None, end, 1) for end in ends])


@rule("index.Tensor", "_unsafe_index")
def index(op: Op, x: Value, indices: Sequence[Value | None]) -> Value:
    return key_of(x, indices).get(x)


@rule("index_select")
def index_select(op: Op, x: Value, axis: int, ids: Value) -> Value:
    return graph().take(ranked(x), ranked(ids), axis, "raise")


@rule("take")
def take(op: Op, x: Value, ids: Value) -> Value:
    return graph().take(flat(x), ids, 0, "raise")


@rule("gather")
def gather(op: Op, x: Value, axis: int, ids: Value) -> Value:
    if 0 in ids.shape:
        return graph().full(sizes(ids), Value(0), x.dtype)
    x, ids = ranked(x), ranked(ids)
    axis = axis_in(axis, len(x.shape))
    x = cut_to(x, ids, [op.example(0), op.example(2)], but=axis)
    return graph().take_along_axis(x, ids, axis)


@rule("nonzero")
def nonzero(op: Op, x: Value) -> Value:
    return graph().nonzero(x)


@rule("nonzero_static")
def nonzero_static(op: Op, x: Value) -> Value:
    found = graph().nonzero(x)
    size: Size = op.options["size"]
    lacking = graph().binary("subtract", value(size), graph().dim(found, 0))
    widths = [(Value(0), lacking), (Value(0), Value(0))]
    return graph().pad(found, widths, value(op.options["fill_value"]))


def broadcast_together(x: Value, y: Value) -> tuple[Value, Value]:
    if x.shape == y.shape:
        return x, y
    shape = sizes(graph().binary("logical_and", x, y))
    return graph().broadcast_to(x, shape), graph().broadcast_to(y, shape)


@rule("masked_select")
def masked_select(op: Op, x: Value, mask: Value) -> Value:
    return graph().boolean_mask(*broadcast_together(ranked(x), ranked(mask)))
