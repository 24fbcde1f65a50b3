"""Where ops run, and calls back into Python."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

from sluice._tracing import trees
from sluice._tracing.cells import cell_of
from sluice._tracing.operands import Operand, array_of, sizes, type_of
from sluice._tracing.trace import current, error, graph
from sluice._tracing.tracer import Tracer, wrap

Place: TypeAlias = Literal["host"] | int

HOST = -1
_DEVICES = range(8)


def place_number(place: Place) -> int:
    if place == "host":
        return HOST
    if not isinstance(place, int) or place not in _DEVICES:
        raise error(f"a place is 'host' or a device from 0 to {_DEVICES[-1]}, got {place!r}")
    return place


@contextlib.contextmanager
def placement(place: Place) -> Iterator[None]:
    """Runs the ops of a `with` block on "host" or on a numbered device."""
    previous = graph().set_place(place_number(place))
    try:
        yield
    finally:
        graph().set_place(previous)


def transfer(x: Operand, place: Place) -> Tracer:
    """A copy of a dense array in another place. If the function returns it, it stays there."""
    moved = wrap(graph().transfer(array_of(x), place_number(place)))
    cell_of(moved).place = place_number(place)
    return moved


def callback(function: Callable[..., Any], *args: Any, returns: Any = None) -> Any:
    """Calls `function(*args)` in every step, with the values as NumPy arrays. Costs a host sync.

    `returns` is an array, or tuples, lists and dicts of them, with the types and the shapes of what
    `function` returns. Their elements are not used.
    """
    inputs: list[Any] = []
    outputs: list[Any] = []
    given, expected = trees.flatten(args, inputs), trees.flatten(returns, outputs)

    def call(*arrays: Any) -> Any:
        returned = function(*trees.rebuild(given, iter(arrays)))
        leaves: list[Any] = []
        if not outputs:
            return None
        if expected is not None and trees.flatten(returned, leaves) != expected:
            raise ValueError(f"the callback must return {trees.sketch(expected)}")
        return tuple(leaves) if len(outputs) > 1 else (leaves or [returned])[0]

    known = current().callbacks
    stem = getattr(function, "__name__", "callback").strip("<>")
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    name = next(name for name in names if name not in known)
    known[name] = call
    types = [(value.dtype, sizes(value)) for value in map(type_of, outputs)]
    results = graph().callback(name, [*map(array_of, inputs)], types)
    return trees.rebuild(expected, map(wrap, results))
