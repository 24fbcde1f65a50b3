"""Sorting, searching and counting."""

from sluice._native.builder import Value
from sluice._torch.rules import Op, Operand, Size, UnsupportedError, cast, ranked, rule, value
from sluice._tracing.functions.creation import arange, full
from sluice._tracing.functions.joining import append, roll
from sluice._tracing.functions.selection import flatnonzero
from sluice._tracing.functions.sorting import bincount, isin
from sluice._tracing.operands import flat, sizes, value_of
from sluice._tracing.trace import graph
from sluice._tracing.tracer import weak, wrap


@rule("sort")
def sort(op: Op, x: Value, axis: int = -1, descending: bool = False) -> list[Value]:
    x = ranked(x)
    axis, descending = op.options.get("dim", axis), op.options.get("descending", descending)
    if not op.uses(1):
        return [graph().sort(x, axis, descending)]
    order = graph().argsort(x, axis, descending)
    return [graph().take_along_axis(x, order, axis), order]


@rule("topk")
def topk(op: Op, x: Value, k: Size, axis: int, largest: bool, *_: object) -> tuple[Value, Value]:
    return graph().top_k(ranked(x), value(k), axis, not largest)


@rule("searchsorted")
def searchsorted(op: Op, sequence: Value, sought: Operand) -> Value:
    if (order := op.options.get("sorter")) is not None:
        sequence = graph().take_along_axis(sequence, order, -1)
    is_right = op.options["right"] or op.options.get("side") == "right"
    dtype = op.common_dtype()
    return graph().search_sorted(cast(sequence, dtype), cast(sought, dtype), is_right)


@rule("bucketize")
def bucketize(op: Op, sought: Operand, edges: Value) -> Value:
    return searchsorted(op, edges, sought)


@rule("isin")
def is_in(op: Op, sought: Operand, known: Operand) -> Value:
    first, second = (wrap(cast(x, op.common_dtype())) for x in (sought, known))
    return value_of(isin(first, second, invert=op.options["invert"]))


def _unique(op: Op, x: Value, axis: int | None, inverse: bool, counts: bool) -> list[Value]:
    """A result that was not asked for is empty."""
    wanted = inverse and op.uses(1), counts and op.uses(2)
    values, *rest = graph().unique(x, axis, False, *wanted)
    nothing = graph().full([Value(0)], Value(0), "int64")
    positions = rest[0] if wanted[0] else nothing
    if wanted[0] and axis is None:
        positions = graph().reshape(positions, sizes(x))
    return [values, positions, rest[-1] if wanted[1] else nothing]


@rule("_unique", "_unique2")
def unique(op: Op, x: Value, is_sorted: bool, inverse: bool, counts: bool = False) -> list[Value]:
    return _unique(op, x, None, inverse, counts)


@rule("unique_dim")
def unique_slices(op: Op, x: Value, axis: int, *_: object) -> list[Value]:
    return _unique(op, x, axis, True, True)


@rule("unique_consecutive")
def unique_consecutive(
    op: Op, x: Value, inverse: bool, counts: bool, axis: int | None
) -> list[Value]:
    if axis is not None and len(x.shape) > 1:
        raise UnsupportedError("of slices")
    items = wrap(flat(x))
    positions = arange(items.shape[0])
    starts_run = (positions == 0) | (items != roll(items, 1))
    starts = flatnonzero(starts_run)
    ends = append(starts, full([1], items.shape[0]))[1:]
    runs = graph().reshape(value_of(starts_run.cumsum() - 1), sizes(x))
    return [value_of(items[starts]), runs, value_of(ends - starts)]


@rule("bincount")
def count_values(op: Op, x: Value, weights: Value | None, least: Size) -> Value:
    return value_of(bincount(wrap(x), weights and wrap(weights), weak(value(least))))


@rule("torchvision::nms")
def nms(op: Op, boxes: Value, scores: Value, threshold: Operand) -> Value:
    return graph().nms(boxes, value(threshold), scores, None, None, None)[0]


@rule("sluice::batched_nms")
def batched_nms(op: Op, boxes: Value, scores: Value, classes: Value, threshold: Operand) -> Value:
    return graph().nms(boxes, value(threshold), scores, None, cast(classes, "int64"), None)[0]
