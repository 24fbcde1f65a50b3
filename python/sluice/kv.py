"""The key-value store, inside `sluice.jit`. An entry is an argument, and `jit(place=...)` says
where it lives. See docs/key-value-store.md."""

from collections.abc import Callable

from sluice._native.builder import Value
from sluice._tracing.cells import Cell, state_of
from sluice._tracing.operands import Operand, array_of
from sluice._tracing.regions import Regions
from sluice._tracing.trace import graph
from sluice._tracing.tracer import Tracer, wrap

__all__ = ["init", "pull", "push", "row_sparse_pull"]


def init(entry: Operand, value: Operand) -> None:
    """Stores a dense or row-sparse value."""
    stored = array_of(value)
    graph().kv_init(state_of(entry, "an entry"), stored)


def push(
    entry: Operand, *values: Operand, updater: Callable[[Tracer, Tracer], object] | None = None
) -> None:
    """Stores the sum of the values, or else lets `updater(sum, entry)` update the entry."""
    terms, regions = [*map(array_of, values)], Regions()
    state = state_of(entry, "an entry")

    def trace_updater(total: Value, stored: Value) -> None:
        assert updater
        with regions.enter(refusal="an updater"):
            updater(wrap(total), Tracer(Cell(stored, is_array=True)))

    regions.write(lambda: graph().kv_push(state, terms, trace_updater if updater else None))
    regions.finish([])


def pull(entry: Operand) -> Tracer:
    """The whole value, delivered to the current `sluice.placement`."""
    return wrap(graph().kv_pull(state_of(entry, "an entry")))


def row_sparse_pull(entry: Operand, ids: Operand) -> Tracer:
    """Each row that `ids` names, once, delivered to the current `sluice.placement`."""
    return wrap(graph().row_sparse_pull(state_of(entry, "an entry"), array_of(ids)))
