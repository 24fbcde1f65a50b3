"""Products, normalization and embeddings."""

from collections.abc import Sequence

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

from sluice._native.builder import Value
from sluice._torch.nodes import fake, written_roots
from sluice._torch.ops.pointwise import scaled
from sluice._torch.rules import Op, UnsupportedError, cast, ranked, rule, value, widened
from sluice._tracing.operands import value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import wrap

# By PyTorch's code.
POOLINGS = ("sum", "mean", "max")


@rule("mm", "bmm", "mv", "dot", takes_csr=True)
def matmul(op: Op, x: Value, y: Value, *_: object) -> Value:
    return graph().matmul(cast(x, op.dtype), cast(y, op.dtype))


@rule("addmm", "addmv", "baddbmm", "_sparse_addmm", takes_csr=True)
def add_matmul(op: Op, bias: Value, x: Value, y: Value, *_: object) -> Value:
    product = value(scaled(matmul(op, x, y), op.options["alpha"], op.dtype))
    # This also drops the NaNs of the bias.
    if op.options["beta"] == 0:
        return product
    return graph().binary("add", product, value(scaled(bias, op.options["beta"], op.dtype)))


@rule("_softmax")
def softmax(op: Op, x: Value, axis: int, *_: object) -> Value:
    return graph().softmax(ranked(cast(x, op.dtype)), axis)


@rule("native_layer_norm")
def layer_norm(
    op: Op,
    x: Value,
    shape: Sequence[int],
    weight: Value | None,
    bias: Value | None,
    epsilon: float,
) -> list[Value]:
    normalized = graph().layer_norm(x, weight, bias, -len(shape), epsilon)
    if not op.uses(1) and not op.uses(2):
        return [normalized]
    wide, axes = wrap(cast(x, widened(x.dtype))), (*range(-len(shape), 0),)
    mean, variance = wide.mean(axes, keepdims=True), wide.var(axes, keepdims=True)
    return [normalized, value_of(mean), graph().unary("rsqrt", value_of(variance + epsilon))]


@rule("embedding")
def embedding(op: Op, table: Value, ids: Value, *_: object) -> Value:
    return graph().embedding(table, ids)


def _bag_length(op: Op) -> int | torch.SymInt | None:
    """`embedding_bag` turns a matrix of ids into a vector and evenly spaced offsets. This gives
    their spacing, if the offsets are such."""
    offsets = op.node.args[2]
    if offsets.target is not torch.ops.aten.arange.start_step:
        return None
    if offsets in written_roots(offsets.graph.nodes):
        return None
    # A step of 1 is left out.
    start, stop, step = (*torch.fx.map_arg(offsets.args, fake), 1)[:3]
    covers = start == 0 and statically_known_true(stop == op.example(1).numel())
    return step if covers and statically_known_true(stop % step == 0) else None


@rule("_embedding_bag", "_embedding_bag_forward_only")
def embedding_bag(
    op: Op,
    table: Value,
    ids: Value,
    offsets: Value,
    scales_gradient: bool,
    mode: int,
    is_sparse: bool,
    weights: Value | None,
    has_last_offset: bool,
    padding: int,
) -> list[Value]:
    if any(map(op.uses, (1, 2, 3))):
        raise UnsupportedError("with this kind of gradient")
    options = POOLINGS[mode], None if padding < 0 else padding
    if not has_last_offset and (length := _bag_length(op)) is not None:
        is_static, rest = isinstance(length, int), Value(-1)
        shape = [rest, Value(length)] if is_static else [graph().dim(offsets, 0), rest]
        ids, weights = graph().reshape(ids, shape), weights and graph().reshape(weights, shape)
        return [graph().embedding_bag(table, ids, None, weights, *options)]
    if not has_last_offset:
        offsets = graph().pad(offsets, [(Value(0), Value(1))], graph().dim(ids, 0))
    return [graph().embedding_bag(table, ids, offsets, weights, *options)]
