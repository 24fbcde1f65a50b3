"""Ops that change some elements of a tensor. Given a state, they touch only those."""

from collections.abc import Callable, Sequence

from sluice._native.builder import Value
from sluice._torch.ops.indexing import broadcast_together, cut_to, key_of
from sluice._torch.ops.pointwise import scaled
from sluice._torch.rules import Op, Operand, UnsupportedError, cast, ranked, rule, value
from sluice._tracing.operands import flat, kind_of, sizes
from sluice._tracing.trace import graph

_KINDS = {None: "set", "add": "add", "sum": "add", "mean": "add", "amax": "max", "amin": "min"}


def _contents(target: Value) -> Value:
    return graph().read(target) if target.storage == "state" else target


def _on_ranked(target: Value, change: Callable[[Value], Value]) -> Value:
    if target.shape:
        return change(target)
    return graph().slice_assign(target, [], change(ranked(_contents(target))))


def _scatter(
    target: Value, axis: int, ids: Value, new: Value, reduce: str | None, counts_self: bool = True
) -> Value:
    if reduce not in _KINDS or (reduce == "mean" and kind_of(target) != "float"):
        raise UnsupportedError(f"with reduce={reduce!r} of {target.dtype}")
    if 0 in ids.shape:
        return target
    ids, kind = ranked(ids), _KINDS[reduce]

    def put(held: Value, updates: Value, kind: str) -> Value:
        return graph().scatter(held, ids, updates, kind, axis, "raise", False)

    def change(held: Value) -> Value:
        if not counts_self:
            # A minimum or a maximum may start from any of the values that it will meet.
            held = put(held, Value(0) if kind == "add" else new, "set")
        held = put(held, new, kind)
        if reduce != "mean":
            return held
        counts = put(graph().full(sizes(held), Value(int(counts_self)), "int64"), Value(1), "add")
        divisor = cast(graph().binary("maximum", counts, Value(1)), held.dtype)
        return graph().slice_assign(held, [], graph().binary("divide", _contents(held), divisor))

    return _on_ranked(target, change)


@rule("copy", is_update=True)
def copy(op: Op, target: Value, source: Operand, *_: object) -> Value:
    return graph().slice_assign(target, [], value(source))


@rule("index_put", "_index_put_impl", "_unsafe_index_put", is_update=True)
def index_put(
    op: Op, target: Value, indices: Sequence[Value | None], new: Value, adds: bool, *_: object
) -> Value:
    return key_of(target, indices).put(target, new, "add" if adds else "set")


@rule("index_add", is_update=True)
def index_add(op: Op, target: Value, axis: int, ids: Value, terms: Value) -> Value:
    return _scatter(target, axis, ids, value(scaled(terms, op.options["alpha"], op.dtype)), "add")


@rule("index_copy", "index_fill", is_update=True)
def index_copy(op: Op, target: Value, axis: int, ids: Value, new: Operand) -> Value:
    return _scatter(target, axis, ids, value(new), None)


@rule("index_reduce", is_update=True)
def index_reduce(op: Op, target: Value, axis: int, ids: Value, new: Value, reduce: str) -> Value:
    return _scatter(target, axis, ids, new, reduce, op.options["include_self"])


@rule("scatter", "scatter_reduce", is_update=True)
def scatter(
    op: Op, target: Value, axis: int, ids: Value, new: Operand, reduce: str | None = None
) -> Value:
    new = value(new)
    if new.shape and 0 not in ids.shape:
        new = cut_to(new, ranked(ids), [op.example(3), op.example(2)])
    reduce = op.options.get("reduce", reduce)
    return _scatter(target, axis, ids, new, reduce, op.options.get("include_self", True))


@rule("scatter_add", is_update=True)
def scatter_add(op: Op, target: Value, axis: int, ids: Value, terms: Value) -> Value:
    return scatter(op, target, axis, ids, terms, "add")


@rule("masked_fill", is_update=True)
def masked_fill(op: Op, target: Value, mask: Value, fill: Operand) -> Value:
    new = cast(fill, op.dtype)
    if target.storage != "state" or not target.shape:
        filled = graph().where(mask, new, _contents(target))
        return copy(op, target, filled) if target.storage == "state" else filled
    return graph().boolean_mask_assign(target, graph().broadcast_to(mask, sizes(target)), new, 0)


@rule("masked_scatter", is_update=True)
def masked_scatter(op: Op, target: Value, mask: Value, source: Value) -> Value:
    if target.storage != "state":
        target = broadcast_together(target, mask)[0]

    def change(held: Value) -> Value:
        chosen = graph().broadcast_to(mask, sizes(held))
        count = graph().dim(graph().nonzero(chosen), 0)
        new = graph().slice(flat(source), [(None, count, 1)])
        return graph().boolean_mask_assign(held, chosen, graph().reshape(new, [count]), 0)

    return _on_ranked(target, change)
