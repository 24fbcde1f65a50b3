"""Activations, normalization and embeddings, inside `sluice.jit`. See docs/ops.md for each op."""

from typing import Literal

from sluice._tracing.cells import target_of
from sluice._tracing.operands import Operand, Size, array_of, maybe, maybe_size, size_of, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import Tracer, wrap

__all__ = [
    "boolean_mask_grad",
    "embedding",
    "embedding_bag",
    "embedding_bag_grad",
    "embedding_grad",
    "layer_norm",
    "rsqrt",
    "segment_sum",
    "sigmoid",
    "softmax",
]

_Pooling = Literal["sum", "mean", "max"]


def sigmoid(x: Operand) -> Tracer:
    """`1 / (1 + exp(-x))`."""
    return wrap(graph().unary("expit", array_of(x)))


def rsqrt(x: Operand) -> Tracer:
    """`1 / sqrt(x)`."""
    return wrap(graph().unary("rsqrt", array_of(x)))


def softmax(x: Operand, axis: int = -1) -> Tracer:
    """`exp(x)`, scaled to a sum of 1 along `axis`, without overflow."""
    return wrap(graph().softmax(array_of(x), axis))


def layer_norm(
    x: Operand,
    weight: Operand = None,
    bias: Operand = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
) -> Tracer:
    """Scales to a mean of 0 and a variance of 1, over `axis` and all axes after it."""
    return wrap(graph().layer_norm(array_of(x), maybe(weight), maybe(bias), axis, epsilon))


def embedding(table: Operand, ids: Operand) -> Tracer:
    """`table[ids]`, but the table may be row-sparse, and a negative id fails the step."""
    return wrap(graph().embedding(array_of(table), array_of(ids)))


def embedding_grad(
    gradient: Operand, ids: Operand, rows: Size, *, padding: int | None = None, atomic: bool = False
) -> Tracer:
    """The row-sparse gradient of a table of `rows` rows, from that of `embedding`'s result."""
    return wrap(
        graph().embedding_grad(array_of(gradient), array_of(ids), size_of(rows), padding, atomic)
    )


def embedding_bag(
    table: Operand,
    ids: Operand,
    *,
    offsets: Operand = None,
    weights: Operand = None,
    mode: _Pooling = "sum",
    padding: int | None = None,
) -> Tracer:
    """Pools the table's rows over each row of `ids`, or over each stretch between `offsets`."""
    bags = maybe(offsets), maybe(weights), mode, padding
    return wrap(graph().embedding_bag(array_of(table), array_of(ids), *bags))


def embedding_bag_grad(
    gradient: Operand,
    ids: Operand,
    table: Operand,
    *,
    offsets: Operand = None,
    weights: Operand = None,
    mode: _Pooling = "sum",
    padding: int | None = None,
    atomic: bool = False,
) -> Tracer:
    """The row-sparse gradient of the table. Its number of rows will do, unless the mode is max."""
    bags = maybe(offsets), maybe(weights), mode, padding, atomic
    return wrap(
        graph().embedding_bag_grad(array_of(gradient), array_of(ids), value_of(table), *bags)
    )


def segment_sum(
    x: Operand, ids: Operand = None, count: Size = None, *, offsets: Operand = None
) -> Tracer:
    """Sums rows into `count` segments by `ids`, or over each stretch between `offsets`."""
    return wrap(graph().segment_sum(array_of(x), maybe(offsets), maybe(ids), maybe_size(count)))


def boolean_mask_grad(gradient: Operand, mask: Operand, *, into: Tracer | None = None) -> Tracer:
    """The gradient of `x[mask]`. With `into`, it is added to that array in place."""
    operands = array_of(gradient), array_of(mask)
    if into is None:
        return wrap(graph().boolean_mask_grad(*operands, None))
    target_of(into).update(lambda held: graph().boolean_mask_grad(*operands, held))
    return into
